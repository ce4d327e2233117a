"""Continuing a job from its file of JSON lines."""

import json
import shutil
from pathlib import Path

import pytest

from support import stubs
from support.programs import make_video, tercel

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
