"""No call may crash or hang the interpreter: Ctrl-C, forks, and the exit."""

import socket
import threading
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

from support import python, stubs
from support.programs import make_video, video_facts
from tercel import YOLO

START = """
import multiprocessing, os, signal, sys, threading, time, warnings, numpy, tercel
warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # Python's own, from 3.12, at any fork.
model = tercel.YOLO("model.onnx")
model.overrides.update(verbose=False, rect=False)
picture = numpy.zeros((640, 640, 3), "u1")
"""


@pytest.fixture(params=["onnxruntime", "openvino"])
def run(request, detector):
    start = START.replace('"model.onnx"', f'"model.onnx", backend="{request.param}"')
    return lambda text, **options: python.script(start + "if True:" + text, timeout=60, **options)


@pytest.fixture
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.mark.parametrize(
    "call", ['model("rtsp://{}/a", stream_timeout=999)', 'model("http://{}/a.jpg")', 'tercel.YOLO("http://{}/a.onnx")']
)
def test_ctrl_c_ends_a_wait_and_the_model_goes_on(detector, silent_server, call):
    text = f"""
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call.format(silent_server)}
except KeyboardInterrupt:
    print(len(model(picture)[0]))
"""
    assert python.script(START + text, timeout=20).stdout == "2\n"


def test_other_threads_run_during_a_call(detector):
    model, picture = YOLO(detector), np.zeros((640, 640, 3), np.uint8)
    with socket.create_server(("127.0.0.1", 0)) as server:  # It answers only if this thread's GIL is free.

        def answer():
            with server.accept()[0] as connection:
                connection.recv(4096)
                time.sleep(0.1)
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + model(picture)[0]._repr_jpeg_())

        threading.Thread(target=answer).start()
        assert len(model(f"http://127.0.0.1:{server.getsockname()[1]}/a.jpg")[0]) == 2


FORK = """
    def count(_):
        result = model(picture)[0]
        return len(result), result.plot().shape[2]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(set(pool.map(count, range(3))), count(0))
"""


def test_a_fork_before_the_first_picture_works(run):
    assert run("\n    model.names, model.to('cpu').fuse()" + FORK).stdout == "{(2, 3)} (2, 3)\n"


def test_a_fork_after_calls_that_ran_no_picture_works(detector):
    calls = """
model([]), model(picture, stream=True)
for call in (lambda: model("missing.jpg"), lambda: model(picture, conf=7), lambda: model.val(data="missing.yaml")):
    try:
        call()
    except tercel.Error:
        pass
"""
    assert python.script(f"{START}{calls}if True:{FORK}", timeout=60).stdout == "{(2, 3)} (2, 3)\n"


def test_a_fork_after_calls_that_compile_works():
    stubs.model("model.onnx", stubs.raw([[320, 320, 100, 100, 0.9, 0], [100, 200, 40, 40, 0, 0.5]]))
    calls = "model.names, model.info(verbose=False), model.export(format='openvino'), tercel.AutoBackend('model.onnx')"
    assert python.script(f"{START}{calls}\nif True:{FORK}", timeout=60).stdout.endswith("{(2, 3)} (2, 3)\n")


def test_a_fork_after_it_raises_and_exits_cleanly(run):
    make_video("a.mp4", 30)
    done = run("""
    frames = model("a.mp4", stream=True, save=True, save_dir="out")
    first = next(frames)
    drawn = first.plot()
    if os.fork() == 0:
        for call in (lambda: model(picture), lambda: next(frames), lambda: tercel.YOLO("model.onnx")):
            try:
                call()
            except RuntimeError as error:
                print("spawn" in str(error))
        print(len(first.summary()), (first.plot() == drawn).all())
        del model, frames
        sys.exit(7)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    print(status, len(list(frames)))
    """)
    saved = f"Results saved to {Path('out').resolve()}"
    assert (done.stdout.splitlines(), done.stderr) == (["True"] * 3 + ["2 True", saved, "7 29"], "")
    assert video_facts("out/a.mp4")["nb_read_frames"] == "30"


def test_an_unfinished_generator_at_exit(run):
    make_video("a.mp4", 100)
    done = run("""
    frames = model("a.mp4", stream=True, save=True, save_dir="out")
    never_started = model("a.mp4", stream=True)
    next(frames)
    """)
    assert done.stderr == ""
    assert video_facts("out/a.mp4")["nb_read_frames"] == "1"


def test_daemon_threads_at_exit(run, silent_server):
    done = run(
        f"""
    def loop():
        while True:
            model(picture)[0].plot()
    def wait():
        model("rtsp://{silent_server}/a", stream_timeout=999)
    model(picture)
    for work in (loop, loop, wait):
        threading.Thread(target=work, daemon=True).start()
    time.sleep(0.5)
    sys.exit(3)
    """,
        status=3,
    )
    assert done.stderr == ""


def test_a_call_from_an_earlier_exit_handler(detector):
    first = "import atexit; atexit.register(lambda: print(len(model(picture)[0])))"
    assert python.script(first + START).stdout == "2\n"


def test_running_out_of_memory_is_one_of_tercels_errors(detector):
    done = python.script(f"""{START}
import resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
outcomes = []
for megabytes in range(2, 600, 7):
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.RLIM_INFINITY))
    try:
        model(picture)[0].plot()
        break
    except tercel.Error as error:
        outcomes.append(type(error).__name__)
print("LimitError" in outcomes, megabytes < 590)
""")
    assert done.stdout == "True True\n"


def test_each_thread_gets_the_warnings_of_its_own_call(model, frame, monkeypatch):
    heard = []
    monkeypatch.setattr(warnings, "warn", lambda text, *_, **__: heard.append((threading.current_thread().name, text)))

    def work(key):
        for _ in range(50):
            model(frame, **{key: 1})

    threads = [threading.Thread(target=work, name=key, args=[key]) for key in ("epochs", "patience")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(heard) == 100
    assert all(text.endswith(key) for key, text in heard)
