"""The C API, through ctypes, as another language would call it."""

import ctypes as c
import json
import subprocess
from pathlib import Path

import cv2
import pytest

from support import checkpoints, samples, stubs, text
from support.programs import BIN, decode, make_video, predict, tercel, video_facts

pytestmark = pytest.mark.unsanitized  # It loads the library into this process.
ARGUMENT, MODEL, INPUT = range(3)
RGB = 2


class Detection(c.Structure):
    _fields_ = [
        ("label", c.c_int),
        ("score", c.c_float),
        ("box", c.c_double * 4),
        ("track_id", c.c_int64),
        ("corners", c.POINTER(c.c_double)),
        ("keypoints", c.POINTER(c.c_double)),
        ("keypoint_count", c.c_size_t),
        ("outline", c.POINTER(c.c_double)),
        ("outline_count", c.c_size_t),
        ("text", c.c_char_p),
    ]


class Failure(Exception):
    pass


def ask(name, kind, *arguments):
    function = getattr(c.CDLL(str(BIN.parent / "lib/libtercel_c.so")), f"tercel_{name}")
    function.restype = kind
    return function(*arguments)


def make(name, *arguments):
    """Calls a function that can fail, and gives the handle that it makes."""
    made = c.c_void_p(1)
    if error := c.c_void_p(ask(name, c.c_void_p, *arguments, c.byref(made))):
        failure = Failure(ask("error_get_kind", c.c_int, error), ask("error_message", c.c_char_p, error).decode())
        ask("error_free", None, error)
        assert not made
        raise failure
    return made


def options(*words):
    return (c.c_char_p * (len(words) + 1))(*(word.encode() for word in words))


def load(file, *words):
    return make("model_load", bytes(Path(file)), options(*words))


def encoded(model, file):
    return make("predict_encoded", model, file.read_bytes(), c.c_size_t(file.stat().st_size), None)


def detection(result, index=0):
    return ask("result_detection", c.POINTER(Detection), result, c.c_size_t(index))


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
def test_a_result_is_the_command_lines(task, scene):
    model = load(checkpoints.checkpoint(task=task))
    assert ask("model_task", c.c_char_p, model).decode() == task
    assert [ask("model_class_name", c.c_char_p, model, label) for label in (-1, 1, 2)] == [None, b"blue", None]
    pixels = checkpoints.scene().tobytes()
    result = make("predict_pixels", model, pixels, 128, 128, RGB, c.c_ssize_t(0), options("classes=1"))
    ask("model_free", None, model)

    (row,) = rows = predict(model="best.pt", source=scene, classes=1)[0]["results"]
    assert json.loads(ask("result_json", c.c_char_p, result))["results"] == rows
    found = detection(result)[0]
    assert (ask("result_count", c.c_size_t, result), bool(detection(result, 1))) == (1, False)
    assert (found.label, found.score) == pytest.approx((1, row["confidence"]), abs=1e-4)
    assert (found.corners[:8] if found.corners else found.box[:]) == pytest.approx(list(row["box"].values()), abs=1e-4)
    xs = [found.keypoints[3 * i] for i in range(found.keypoint_count)]
    assert xs == pytest.approx(row.get("keypoints", {"x": []})["x"], abs=1e-4)
    assert [found.outline[2 * i] for i in range(found.outline_count)] == row.get("segments", {"x": []})["x"]
    ask("result_free", None, result)


def test_classes_and_text():
    result = encoded(load(samples.twin()), stubs.picture("a.png", color=(255, 0, 0)))
    assert ask("result_probabilities", c.POINTER(c.c_float), result)[:3] == pytest.approx(samples.MIX[:, 0], abs=1e-4)
    assert not ask("result_depth", c.c_void_p, result)
    recognizer = text.recognizer(character="r\ng\nb")
    reader = load(text.detector(), f"recognizer={recognizer}")
    assert detection(encoded(reader, Path(text.page([("rgb", 40, 40, 0)]))))[0].text == b"rgb"


def test_results_go_on_after_a_failure_and_can_be_stopped(detector):
    make_video("a.mp4")
    Path("bad.jpg").write_text("text")
    results = make("track", load(detector), b".", options("tracker=bytetrack"))
    with pytest.raises(Failure, match=f"{INPUT}.*bad.jpg"):
        make("results_next", results)
    result = make("results_next", results)
    assert [ask(f"result_{fact}", c.c_int, result) for fact in ("frame", "width", "height")] == [1, 64, 48]
    assert detection(result)[0].track_id == 1
    ask("results_stop", None, results)
    assert not make("results_next", results)
    ask("results_free", None, results)


def test_a_cameras_frame_is_predicted_drawn_and_saved():
    model, none = load(checkpoints.checkpoint()), c.c_ssize_t(0)
    planes = cv2.cvtColor(checkpoints.scene(), cv2.COLOR_RGB2YUV_I420)
    cv2.imwrite("frame.png", cv2.cvtColor(planes, cv2.COLOR_YUV2BGR_I420))
    y, u, v = (planes[rows].tobytes() for rows in (slice(128), slice(128, 160), slice(160, None)))
    uv = bytes(sample for pair in zip(u, v, strict=True) for sample in pair)
    tercel("predict", "blur", model="best.pt", source="frame.png", save_dir="out")
    for frame in (
        make("picture_from_i420", y, none, u, v, none, 128, 128, 0),
        make("picture_from_nv12", y, none, uv, none, 128, 128, 0),
    ):
        assert ask("picture_pixels", c.POINTER(c.c_ubyte), frame)[: 128 * 128 * 3] == list(decode("frame.png").flat)
        drawn = make("result_draw", make("predict_picture", model, frame, options("blur=True")))
        assert not ask("picture_save", c.c_void_p, drawn, b"drawn.png")
        assert (decode("drawn.png") == decode("out/frame.png")).all()
        ask("picture_free", None, frame)


def test_results_are_drawn_into_a_video(detector):
    source = bytes(make_video("a.mp4", 5, "64x48", "10"))
    with pytest.raises(Failure, match="keep_image"):
        make("result_draw", make("results_next", make("predict", load(detector), source, None)))
    results, video = make("predict", load(detector), source, options("keep_image=True", "line_width=1")), None
    while result := make("results_next", results):
        video = video or make("video_open", b"b.mp4", 0, 0, 90, result)
        time = c.c_double(ask("result_time", c.c_double, result))
        assert not ask("video_write", c.c_void_p, video, make("result_draw", result), time)
    assert not ask("video_close", c.c_void_p, video)
    assert [video_facts("b.mp4")[key] for key in ("nb_read_frames", "duration")] == ["5", "0.500000"]


def test_mistakes_are_errors(detector):
    model = load(detector)
    for kind, message, call in (
        (MODEL, "absent.onnx: no such file", lambda: load("absent.onnx")),
        (ARGUMENT, "Did you mean 'device'", lambda: load(detector, "devcie=cpu")),
        (ARGUMENT, "location is empty", lambda: make("model_load", b"", None)),
        (ARGUMENT, "location is NULL", lambda: make("model_load", None, None)),
        (ARGUMENT, "model is NULL", lambda: make("predict", None, b".", None)),
        (ARGUMENT, "conf", lambda: make("predict", model, b".", options("conf=7"))),
        (ARGUMENT, "format is 9", lambda: make("predict_pixels", model, b"abc", 1, 1, 9, c.c_ssize_t(0), None)),
        (ARGUMENT, "row stride", lambda: make("predict_pixels", model, b"abc", 1, 1, RGB, c.c_ssize_t(1), None)),
    ):
        with pytest.raises(Failure, match=f"{kind}, .*{message}"):
            call()
    for handle in ("error", "model", "results", "result", "picture"):
        ask(f"{handle}_free", None, None)


def test_it_exports_only_its_own_names_and_loads_no_fonts():
    library = BIN.parent / "lib/libtercel_c.so"
    names = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", library], text=True).split()
    assert [name for name in names if not name.startswith("tercel_")] == []
    assert "pango" not in subprocess.check_output(["ldd", library], text=True)
