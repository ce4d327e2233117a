"""Counting and pre-labelling on real data, beside the peers."""

import csv
import json
from pathlib import Path

import cv2
import pytest

from support import peers
from support.programs import ffmpeg, tercel
from support.ultralytics import modes_oracle
from tercel import solutions

pytestmark = pytest.mark.peer
LINE = [[580, 0], [580, 432]]
AREA = [[330, 60], [620, 60], [660, 420], [300, 420]]


def test_counts_are_supervisions(data):
    keys = {"model": data / "models/pt/yolo11n.pt", "source": next(data.glob("video/*.mp4")), "classes": "person"}
    zones = json.dumps({"gate": LINE, "table": AREA})
    run = tercel("track", **keys, imgsz=320, gmc_method="none", zones=zones, jsonl="-", save_dir="out")
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    tracks = ([[*row["box"].values(), row["track_id"]] for row in line["results"]] for line in lines)
    Path("tracks").write_text("\n".join(map(json.dumps, tracks)))
    theirs = json.loads(
        peers.run("TERCEL_ADDONS", "counting_oracle.py", "supervision", "tracks", LINE, AREA).read_text()
    )

    gate, _ = csv.DictReader(Path("out/counts.csv").read_text().splitlines())
    assert [int(gate["in"]), int(gate["out"])] == [theirs["in"], theirs["out"]]
    assert theirs["in"] + theirs["out"] >= 6
    # supervision rounds each centre to a pixel.
    differ = [line["occupancy"]["table"] != inside for line, inside in zip(lines, theirs["inside"], strict=True)]
    assert sum(differ) <= 3 < sum(theirs["inside"])


def test_object_counter_counts_as_ultralytics_does(data):
    ffmpeg("-i", next(data.glob("video/*.mp4")), "-t", 45, "-r", 5, "-threads", 1, "clip.mp4")
    model, regions = data / "models/pt/yolo11n.pt", [LINE, [[560, 0], [610, 0], [610, 432], [560, 432]]]
    theirs = json.loads(
        peers.run("TERCEL_ADDONS", "counting_oracle.py", "solutions", model, "clip.mp4", regions).read_text()
    )
    keys = {"model": model, "tracker": "bytetrack.yaml", "imgsz": 320, "classes": [0]}
    counters = [solutions.ObjectCounter(region=region, **keys) for region in regions]
    capture = cv2.VideoCapture("clip.mp4")
    while (frame := capture.read()[1]) is not None:
        results = [counter(frame) for counter in counters]
    assert [[result.in_count, result.out_count] for result in results] == theirs
    assert min(map(sum, theirs)) >= 2


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-seg", "yolo11n-pose"])
def test_ultralytics_validates_on_a_saved_dataset(data, first_photos, name):
    model = data / f"models/pt/{name}.pt"
    tercel("predict", model=model, source=first_photos, imgsz=320, save_dataset="yolo", save_dir="set")
    (metrics,) = modes_oracle(["val", model, {"data": "set/data.yaml", "imgsz": 320}])
    assert min(value for key, value in metrics.items() if "mAP50(" in key) > 0.7
