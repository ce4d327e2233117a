"""`zones=`: what it reads, and the files that it writes."""

import csv
import json
import time
from pathlib import Path

import cv2
import pytest

from support import puppets, stubs
from support.programs import predict, tercel
from support.streams import Watch, ffmpeg_camera, free_port
from tercel import YOLO

GATE = "{gate: [(128, 0), (128, 256)]}"
BOTH = "{gate: [(128, 0), (128, 100%)], till: [(62, 50), (162, 50), (162, 150), (62, 150)]}"


def table(name):
    with Path("out", name).open(newline="") as file:
        return [row | {"source": Path(row["source"]).name} for row in csv.DictReader(file)]


def track(zones, source, **keys):
    keys = {"model": puppets.model(), "tracker": "bytetrack", "save": False, "save_dir": "out"} | keys
    return tercel("track", source=source, zones=zones, **keys)


def crossings():
    return [(row["source"], row["zone"], row["in"], row["out"]) for row in table("counts.csv")]


def test_each_video_has_its_counts_and_events():
    puppets.walk("a.mkv"), puppets.walk("b.mkv", 220, 40)
    said = track(BOTH, "*.mkv", jsonl="lines.jsonl").stdout
    assert "gate: 1 in, 1 out\ntill: 2 in, 2 out\nCounts saved to" in said
    till = ("till", "1", "1")
    assert crossings() == [("a.mkv", "gate", "1", "0"), ("a.mkv", *till), ("b.mkv", "gate", "0", "1"), ("b.mkv", *till)]
    gate, area = table("counts.csv")[:2]
    assert [gate[key] for key in ("class", "occupancy", "peak", "mean_dwell")] == ["cat", "", "", ""]
    assert [area[key] for key in ("occupancy", "peak", "mean_dwell", "longest_dwell")] == ["0", "1", "2", "2"]

    events = [list(row.values())[1:] for row in table("events.csv")[:3]]
    assert events == [
        ["6", "0.5", "till", "in", "cat", "1", ""],
        ["19", "1.8", "gate", "in", "cat", "1", ""],
        ["28", "2.7", "till", "out", "cat", "1", "2"],
    ]
    lines = [json.loads(line) for line in Path("lines.jsonl").read_text().splitlines()]
    assert lines[18]["events"] == [{"zone": "gate", "event": "in", "name": "cat", "class": 0, "track_id": 1}]
    assert [lines[number]["occupancy"] for number in (0, 18)] == [{"till": 0}, {"till": 1}]
    assert sum(len(line.get("events", [])) for line in lines) == len(table("events.csv")) == 6


def test_zones_are_drawn():
    track(GATE, puppets.walk("a.mkv", 40, 50), save_frames=True)
    drawn = cv2.imread("out/a_frames/a_1.jpg").astype(int)
    assert drawn[220, 127:129, 2].mean() > drawn[220, 200:202, 2].mean() + 100


@pytest.mark.parametrize(
    "text",
    [
        "gate: [(128, 0), (128, 256)]",
        "\ufeff# The door\r\ngate:\r\n  - (128, 0)\r\n  - (128, 256)\r\n",
        "gate:\n  - [50%, 0%]\n  - [50 %, '100%']",
        "gate: (128, 0), (128, 256)",
        "gate:\n  points: [[128.0, -10], [1.28e2, 999]]\n  point: Bottom\n  source: a.mkv",
    ],
)
def test_a_file_in_any_spelling(text):
    Path("zones.yaml").write_text(text)
    track("zones.yaml", puppets.walk("a.mkv"))
    assert crossings() == [("a.mkv", "gate", "1", "0")]


def test_a_zone_may_be_for_one_source():
    puppets.walk("a.mkv"), puppets.walk("b.mkv"), puppets.walk("c.mkv")
    zones = {name: {"points": [[128, 0], [128, 256]], "source": name} for name in ("a", "./b.mkv", "d.mkv")}
    assert "the zone 'd.mkv' is for d.mkv, which is not among" in track(json.dumps(zones), "*.mkv").stderr
    assert crossings() == [("a.mkv", "a", "1", "0"), ("b.mkv", "./b.mkv", "1", "0")]


def test_predict_gives_occupancy(detector):
    stubs.picture("in/a.png"), stubs.picture("in/b.png")
    zones = "{middle: [(200, 200), (400, 200), (300, 400)], far: [(700, 0), (800, 0), (800, 99)]}"
    run = tercel("predict", model=detector, source="in", zones=zones, save_dir="out")
    assert run.stderr.count("the zone 'far' lies outside") == 1
    rows = [(row["class"], row["in"], row["occupancy"]) for row in table("counts.csv") if row["zone"] == "middle"]
    assert rows == [("cat", "", "1"), ("dog", "", "0")] * 2
    assert predict(model=detector, source="in/a.png", zones=zones)[0]["occupancy"] == {"middle": 1, "far": 0}


def test_names_stay_text():
    track("{'=gate, A': [(128, 0), (128, 256)]}", puppets.walk("a.mkv"), model=puppets.model("@SUM(1)", "m.onnx"))
    for file in ("counts.csv", "events.csv"):
        assert [(row["zone"], row["class"]) for row in table(file)] == [("'=gate, A", "'@SUM(1)")]


def test_counts_go_on_from_call_to_call_with_their_tracks():
    model = YOLO(puppets.model())
    keys = {"zones": {"gate": [(128, 0), (128, 256)]}, "tracker": "bytetrack", "save_dir": "out", "verbose": False}
    for x in [*range(100, 160, 5), *range(160, 100, -5)]:
        model.track(puppets.frame(x), persist=True, **keys)
    assert crossings() == [("image0.jpg", "gate", "1", "1")]
    assert [row["event"] for row in table("events.csv")] == ["in", "out"]


def test_a_streams_counts_are_kept_current(detector):
    url = f"http://127.0.0.1:{free_port()}/live"
    zones = "{all: [(0, 0), (100%, 0), (100%, 100%), (0, 100%)]}"
    with ffmpeg_camera(url, "mpegts"):
        Path("one.streams").write_text(url)
        with Watch("track", model=detector, source="one.streams", zones=zones, save_dir="out") as watch:
            watch.next(key="events")
            first = table("counts.csv")[0]
            deadline = time.monotonic() + 20
            while table("counts.csv")[0] == first and time.monotonic() < deadline:
                watch.next()
            assert (first["in"], first["occupancy"]) == ("1", "1")
            assert float(table("counts.csv")[0]["mean_dwell"]) > float(first["mean_dwell"])


@pytest.mark.parametrize(
    ("zones", "cause"),
    [
        ("{door: [(1, 2)]}", "'door': a line has two points"),
        ("{door: []}", "'door': a line has two points"),
        ("{door: [(5, 2), (5, 2)]}", "'door': its two points are the same"),
        ("{door: [1, 2, 30, 40]}", "'door': (1, 2, 30, 40) is not a point"),
        ("{door: [(1, 2), 30, 40]}", "'door': expected points"),
        ("{door: [(1, two), (3, 4)]}", "'door': (1, two) is not a point"),
        ("{door: [(1, nan), (3, 4)]}", "'door': a coordinate is nan"),
        ("{door: [(0.5, 0), (0.5, 1)]}", "write 50%"),
        ("{door: [(0, 0), (5, 5), (9, 9)]}", "'door': its points enclose nothing"),
        ("{door: [(0, 0), (9, 0), (0, 9), (9, 9)]}", "'door': its sides 2 and 4 cross"),
        ("{door: {points: [(0, 0), (9, 9)], anchor: top}}", "'door': a zone has points, source and point"),
        ("{door: {points: [(0, 0), (9, 9)], point: feet}}", "'door': 'feet' is not one of"),
        ("{door: {points: [(0, 0), (9, 9)], source: b.mp4}}", "'door' is for b.mp4"),
        ("{door: [(0, 0), (9, 9)], door: [(1, 1), (8, 8)]}", "'door' stands twice"),
        ("[(0, 0), (9, 9)]", "expected names with points"),
        ("{}", "there is no zone"),
        ("absent.yaml", "absent.yaml: no such file"),
    ],
)
def test_a_bad_zone_is_named(zones, cause):
    assert cause in track(zones, stubs.picture("a.png"), status=2).stderr
    assert not Path("out").exists()


def test_what_cannot_count_is_refused(detector):
    keys = {"model": detector, "source": stubs.picture("a.png"), "zones": GATE, "status": 2}
    assert "'gate' is a line, and only track" in tercel("predict", **keys).stderr
    assert "skip_done cannot continue" in tercel("track", "skip_done", jsonl="a.jsonl", **keys).stderr
