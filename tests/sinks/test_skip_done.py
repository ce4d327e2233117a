"""Continuing a job from its file of JSON lines."""

import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support import stubs
from support.programs import command, make_video, tercel

OUT = Path("out.jsonl")


@pytest.fixture
def job(small_model):
    for name in "abc":
        stubs.picture(f"in/{name}.png", (64, 64))

    def run(mode="predict", **keys):
        return tercel(mode, **{"model": small_model, "source": "in", "jsonl": OUT, "skip_done": True} | keys)

    return run


def names():
    return [Path(json.loads(line)["path"]).name for line in OUT.read_text().splitlines()]


def test_a_run_says_that_it_replaces_a_job(job):
    assert "Replacing" not in job(skip_done=False).stdout
    assert "Replacing" not in job().stdout
    assert "Replacing the earlier out.jsonl. skip_done=True" in job(skip_done=False).stdout


def test_a_job_that_is_cut_anywhere_ends_as_a_whole_one(job):
    make_video("in/b.mp4", 3)
    make_video("in/d.mp4", 2)
    job()
    whole = OUT.read_bytes()
    ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    for length in [0, 5, *ends[:-1], ends[-1] - 1]:
        OUT.write_bytes(whole[:length])
        job()
        assert OUT.read_bytes() == whole, length
    assert "Skipped 5 inputs" in job().stdout
    assert OUT.read_bytes() == whole


def test_it_goes_by_path_and_tries_failures_again(job):
    Path("in/b.png").write_text("still being copied")
    job(skip_done=False, status=1)
    stubs.picture("in/b.png")
    stubs.picture("in/0.png")
    Path("in/a.png").write_text("not read again")
    Path("in/c.png").unlink()
    job()
    assert names() == ["a.png", "c.png", "0.png", "b.png"]
    assert "error" not in OUT.read_text()


def test_saved_files_keep_their_names(job):
    stubs.picture("in/c.tif")
    keys = {"save": True, "save_dir": "out"}
    job(source=["in/c.png"], **keys)
    first = Path("out/c.jpg").read_bytes()
    job(source=["in/c.png", "in/c.tif"], **keys)
    assert Path("out/c.jpg").read_bytes() == first != Path("out/c-2.jpg").read_bytes()


def test_another_model_or_option_is_refused_and_nothing_is_lost(job, small_model):
    job(conf=0.4, source="in/a.png")
    before = OUT.read_bytes()
    assert "made with conf=0.4, and this run has conf=0.5" in job(conf=0.5, status=2).stderr
    assert "made with no iou, and this run has iou=0.5" in job(conf=0.4, iou=0.5, status=2).stderr
    moved = shutil.copy(small_model, "moved.onnx")
    stubs.detector(small_model)
    assert "made with another model" in job(conf=0.4, status=2).stderr
    assert OUT.read_bytes() == before
    job(conf="0.40", model=moved, threads=1, verbose=False)
    assert names() == ["a.png", "b.png", "c.png"]


def test_a_file_of_unknown_origin_is_left_alone(job):
    OUT.write_text("my notes\n")
    assert ".out.jsonl.job is not beside it" in job(status=2).stderr
    job(skip_done=False)
    OUT.write_text("my notes\n")
    assert "out.jsonl: line 1 is not one of Tercel's results" in job(status=2).stderr
    Path(".out.jsonl.job").write_text("{")
    assert ".out.jsonl.job: it is damaged" in job(status=2).stderr
    assert OUT.read_text() == "my notes\n"


def test_what_cannot_be_continued(job):
    assert "needs a file" in job(jsonl="-", status=2).stderr
    assert "jsonl" in job(jsonl=None, status=2).stderr
    assert "takes only videos" in job("track", status=2).stderr
    assert "no live stream" in job(source="rtsp://127.0.0.1:1/a", status=2).stderr


def test_an_interrupted_run_costs_no_finished_video_its_lines(job, small_model):
    make_video("in/d.mp4", 3)
    job()
    Path("in/d.mp4").unlink()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        source = f"http://127.0.0.1:{silent.getsockname()[1]}/e.jpg"
        words = command("predict", model=small_model, source=source, jsonl=OUT, skip_done=True)
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as run, silent.accept()[0]:
            run.send_signal(signal.SIGKILL)
    Path("in/d.mp4").write_text("not read again")
    job()
    assert names() == ["a.png", "b.png", "c.png", *["d.mp4"] * 3]


def test_a_cut_video_keeps_its_lines_until_it_is_done_again(job):
    job(source=make_video("v.mp4", 4))
    OUT.write_text("".join(OUT.read_text().splitlines(keepends=True)[:2]))
    job(source="in/a.png")
    job(source="in/b.png")
    assert names() == ["v.mp4", "v.mp4", "a.png", "b.png"]
    job(source="v.mp4")
    assert "Skipped 1 input" in job(source="v.mp4").stdout
    assert names() == ["a.png", "b.png", *["v.mp4"] * 4]


def test_other_spellings_of_a_path_are_one_input(job):
    Path("link").symlink_to("in")
    job(source="link")
    for source in ("in", "in/../in/b.png"):
        job(source=source)
    assert names() == ["a.png", "b.png", "c.png"]
    Path("in/twin.png").symlink_to("a.png")
    job(source="link")
    assert names() == ["a.png", "b.png", "c.png", "twin.png"]


def test_inputs_that_are_shown_alike_stay_apart(job, server):
    host = server.removeprefix("http://")
    odd = [shutil.copy("in/a.png", os.fsdecode(name)) for name in (b"\xfe.png", b"\xff.png")]
    sources = [
        *odd,
        *(f"{server}/in/a.png?key={key}" for key in "xy"),
        *(f"http://{user}:pw@{host}/in/a.png" for user in "xy"),
    ]
    for count, source in enumerate(sources, 1):
        job(source=source)
        assert len(names()) == count
    before = OUT.read_bytes()
    for source in sources:
        job(source=source)
    job(source=["in/a.png", "in/a.png"])
    job(source=["in/a.png", "in/a.png"])
    assert OUT.read_bytes().startswith(before)
    assert names()[6:] == ["a.png", "a.png"]


def test_names_in_earlier_runs_are_taken(job):
    keys = {"save_txt": True, "save_dir": "out"}
    stubs.picture("cam3/a.png").write_text("still being copied")
    job(source="cam3", status=1, **keys)
    for camera in ("cam2", "cam1", "cam3"):
        job(source=stubs.picture(f"{camera}/a.png"), **keys)
    assert [json.loads(line).get("saved_as") for line in OUT.read_text().splitlines()] == [None, "a-2", "a-3"]
    assert len(list(Path("out/labels").iterdir())) == 3


def test_a_model_at_a_url_goes_by_its_content(job, server, small_model):
    job(model=f"{server}/{small_model}?token=1", source="in/a.png")
    job(model=f"{server}/{small_model}?token=2", source="in/b.png")
    stubs.detector(small_model)
    assert "made with another model" in job(model=f"{server}/{small_model}?token=2", status=2).stderr


def fingerprint(content):
    return hashlib.sha256(len(content).to_bytes(8, "little") + content).hexdigest()


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_job_of_version_1_is_continued(job, server, small_model, is_remote):
    def line(path, **fields):
        return json.dumps({"path": str(path), **fields, "width": 64, "height": 64, "results": []}) + "\n"

    make_video("in/d.mp4", 2)
    shutil.copy("in/a.png", "get")
    done = (
        line(Path("in/a.png").resolve()) + line(f"{server}/in/b.png?size=2&token=***") + line(f"{server}/get?key=***")
    )
    OUT.write_text(done + line(Path("in/d.mp4").resolve(), frame=1, time=0))
    model = f"{server}/{small_model}?v=2" if is_remote else small_model
    identity = model if is_remote else "sha256:" + fingerprint(fingerprint(small_model.read_bytes()).encode())
    record = {"version": 1, "keys": {"conf": "0.4", "mode": "predict", "model": identity}}
    Path(".out.jsonl.job").write_text(json.dumps(record))

    sources = ["in/a.png", f"{server}/in/b.png?size=2&token=x", f"{server}/get?key=other", "in/c.png", "in/d.mp4"]
    assert "made with conf=0.4" in job(model=model, source=sources, status=2).stderr
    assert "Skipped 2 inputs" in job(model=model, source=sources, conf=0.4).stdout
    assert "Skipped 5 inputs" in job(model=model, source=sources, conf=0.4).stdout
    assert OUT.read_text().startswith(done)
    assert [name.partition("?")[0] for name in names()[3:]] == ["get", "c.png", "d.mp4", "d.mp4"]
    assert json.loads(Path(".out.jsonl.job").read_text())["version"] == 2


def test_a_job_of_version_1_goes_on_with_the_recipe_that_was_assumed_then(job):
    model = stubs.model("plain.onnx", [0.7, 0.3], shape=(1, 3, 32, 32))
    OUT.write_text(json.dumps({"path": str(Path("in/a.png").resolve()), "results": []}) + "\n")
    keys = {"mode": "predict", "model": "sha256:" + fingerprint(fingerprint(model.read_bytes()).encode())}
    Path(".out.jsonl.job").write_text(json.dumps({"version": 1, "keys": keys}))
    assert "made with recipe=ultralytics" in job(model=model, recipe="imagenet", status=2).stderr
    assert "Skipped 1 input" in job(model=model, recipe="ultralytics").stdout
