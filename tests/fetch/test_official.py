import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import checkpoints as pt
from support.programs import command, tercel


@pytest.fixture
def weights(tmp_path_factory):
    root = {"model": pt.model(), "train_args": {"imgsz": 128}, "padding": "x" * 200_000}
    return pt.save(tmp_path_factory.mktemp("weights") / "a.pt", root).read_bytes()


def run(scene, status=0, **keys):
    return tercel("predict", source=scene, save=False, status=status, **keys)


def leftovers():
    return sorted(path.name for path in Path().rglob("*") if path.is_file() and path.suffix != ".png")


def test_a_name_is_downloaded_once_with_its_licence(site, weights, scene):
    site.files["/yolo11n.pt"] = weights
    first, second = run(scene, model="yolo11n.pt"), run(scene, model="yolo11n")
    assert "downloading yolo11n.pt, 0.2 MB" in first.stderr
    assert first.stderr.count("AGPL") == 1
    assert "1 red, 1 blue" in second.stdout
    assert (second.stderr, len(site.requests), leftovers()) == ("", 1, ["yolo11n.pt"])


@pytest.mark.parametrize(
    ("keys", "file"),
    [
        ({"model": "new/folder/yolov5s.pt"}, "new/folder/yolov5su.pt"),
        ({"model": "yolov3-tiny"}, "yolov3-tinyu.pt"),
        ({"model": "rtdetr-l.pt"}, "rtdetr-l.pt"),
        ({"task": "detect"}, "yolo26n.pt"),
    ],
)
def test_other_spellings(site, weights, scene, keys, file):
    site.files[f"/{Path(file).name}"] = weights
    run(scene, **keys)
    assert Path(file).read_bytes() == weights


def test_nothing_is_fetched_for_a_file_at_hand_or_an_unknown_name(site, scene):
    run(scene, model=pt.checkpoint("yolov5n.pt"))
    pt.checkpoint("kept/yolo11s.pt")
    Path("settings/Ultralytics").mkdir(parents=True)
    Path("settings/Ultralytics/settings.json").write_text(json.dumps({"weights_dir": "kept"}))
    run(scene, model="yolo11s.pt")
    assert "no such file" in run(scene, 2, model="yolo11q.pt").stderr
    assert site.requests == []


def test_failures_that_pass_are_tried_again(site, weights, scene):
    site.files["/yolo11n.pt"] = weights
    site.faults = [503, "cut"]
    assert run(scene, model="yolo11n.pt").stderr.count("trying again") == 2
    assert Path("yolo11n.pt").read_bytes() == weights


def test_a_pause_that_the_server_asks_for_is_kept_unless_it_is_long(site, weights, scene):
    site.files["/yolo11n.pt"] = weights
    site.faults = [{"Retry-After": 3600}, {"Retry-After": 1}]
    assert "asks for a pause of 3600 seconds" in run(scene, 2, model="yolo11n.pt").stderr
    start = time.monotonic()
    run(scene, model="yolo11n.pt")
    assert time.monotonic() - start > 1
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("faults", "body", "requests"),
    [(["cut"] * 9, b"PK" * 99, 4), ([404], b"", 1), ([], b"<html>Log in", 1), ([], b"PK" * 99, 1)],
)
def test_a_failure_leaves_no_file_and_says_where_to_put_it(site, scene, faults, body, requests):
    site.files["/yolo11n.pt"] = body
    site.faults = list(faults)
    assert (
        f"Download {site.url}/yolo11n.pt yourself, and put it at {Path.cwd() / 'yolo11n.pt'}"
        in run(scene, 2, model="yolo11n.pt").stderr
    )
    assert (leftovers(), len(site.requests)) == ([], requests)


def test_an_interrupt_leaves_no_file(site, weights, scene):
    site.files["/yolo11n.pt"] = weights
    site.faults = ["stall"]
    with subprocess.Popen(command("predict", model="yolo11n.pt", source=scene)) as process:
        while not site.sent and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, leftovers()) == (130, [])
