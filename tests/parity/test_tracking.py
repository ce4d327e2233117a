"""`track` beside Ultralytics."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from support.programs import ffmpeg, tercel
from support.ultralytics import modes_oracle

pytestmark = pytest.mark.peer

BYTE = {
    "track_high_thresh": 0.25,
    "track_low_thresh": 0.1,
    "new_track_thresh": 0.25,
    "match_thresh": 0.8,
    "fuse_score": True,
}
SHARED = {"track_buffer": 30, "with_reid": False, "model": "auto"}
TRACKERS = {
    "bytetrack": BYTE,
    "botsort": BYTE | {"proximity_thresh": 0.5, "appearance_thresh": 0.8},
    "tracktrack": {"track_high_thresh": 0.6, "track_low_thresh": 0.25, "new_track_thresh": 0.7, "match_thresh": 0.7},
}


def yaml(name, motion="none", **changes):
    path = Path(f"{name}-{len(list(Path().glob('*.yaml')))}.yaml")
    path.write_text(json.dumps({"tracker_type": name, "gmc_method": motion, **SHARED, **TRACKERS[name], **changes}))
    return path


def both(*jobs):
    """Our frames and theirs, for each model with its keys."""
    for (model, keys), theirs in zip(jobs, modes_oracle(*(("track", *job) for job in jobs)), strict=True):
        lines = tercel("track", model=model, jsonl="-", **keys).stdout.splitlines()
        assert sum(map(len, theirs)) >= len(theirs) / 2
        yield keys, [json.loads(line)["results"] for line in lines], theirs


def corners(row):
    return list(row["box"].values())


def assert_equal(*jobs):
    for keys, ours, theirs in both(*jobs):
        for number, (rows, expected) in enumerate(zip(ours, theirs, strict=True), 1):
            where = f"frame {number} with {keys}"
            assert [(row["track_id"], row["class"], [*row]) for row in rows] == [
                (row["track_id"], row["class"], [*row]) for row in expected
            ], where
            np.testing.assert_allclose([*map(corners, rows)], [*map(corners, expected)], 0, 0.1, err_msg=where)


def shaken(pictures, name, frames=60):
    """A view of four pictures side by side, which wanders and turns."""
    inputs = [word for picture in pictures for word in ("-loop", 1, "-i", picture)]
    scaled = "".join(f"[{i}]scale=480:360,setsar=1[p{i}];" for i in range(4))
    view = "rotate=0.05*sin(n/7),crop=640:480:160+150*sin(n/9):120+110*sin(n/13)"
    graph = f"{scaled}[p0][p1][p2][p3]xstack=4:0_0|w0_0|0_h0|w0_h0,{view},format=yuv420p"
    ffmpeg(*inputs, "-filter_complex", graph, "-frames:v", frames, "-preset", "ultrafast", name)
    return name


@pytest.fixture
def video(data):
    """Its first 40 seconds, in which two people come and go."""
    ffmpeg("-i", data / "video/one-by-one-person-detection.mp4", "-frames:v", 400, "-c", "copy", "-an", "people.mp4")
    return "people.mp4"


@pytest.fixture
def crowd(photos):
    def people(photo):
        return sum(
            line.startswith("0 ") for line in (photos.parent / f"labels/{photo.stem}.txt").read_text().splitlines()
        )

    return shaken(sorted(sorted(photos.iterdir()), key=people)[-4:], "crowd.mp4")


def test_the_shared_video(data, video):
    assert_equal(
        *((data / "models/pt/yolo11n.pt", {"source": video, "imgsz": 320, "tracker": yaml(name)}) for name in TRACKERS)
    )


def test_a_crowd_and_each_task(data, crowd):
    models = data / "models/pt"
    tiles = shaken(sorted((data / "photos/dota8/images").rglob("*.jpg"))[:4], "tiles.mp4")
    lenient = {"track_high_thresh": 0.3, "track_low_thresh": 0.1, "new_track_thresh": 0.35}
    trackers = [
        *map(yaml, TRACKERS),
        yaml("bytetrack", fuse_score=False, match_thresh=0.6),
        yaml("tracktrack", **lenient),
        yaml("tracktrack", **lenient, lost_match_thr=0.9, min_track_len=2, iou_weight=0.3, angle_weight=0.3),
    ]
    assert_equal(
        *((models / "yolo11n.pt", {"source": crowd, "tracker": tracker}) for tracker in trackers),
        (models / "yolo11n-seg.pt", {"source": crowd, "tracker": trackers[4], "imgsz": 320}),
        (models / "yolo11n-pose.pt", {"source": crowd, "tracker": trackers[1], "imgsz": 320}),
        *((models / "yolo11n-obb.pt", {"source": tiles, "tracker": trackers[i], "imgsz": 256}) for i in (0, 1, 4)),
    )


def test_with_camera_motion_the_ids_correspond(data, video, crowd):
    model = data / "models/pt/yolo11n.pt"
    sources = [{"source": video, "imgsz": 320}, {"source": crowd}]
    jobs = [
        (model, keys | {"tracker": yaml(name, "sparseOptFlow")})
        for name in ("botsort", "tracktrack")
        for keys in sources
    ]
    for keys, ours, theirs in both(*jobs):
        pairs = Counter(
            (row["track_id"], other["track_id"])
            for rows, others in zip(ours, theirs, strict=True)
            for row in rows
            for other in others
            if abs(row["confidence"] - other["confidence"]) < 2e-4 and np.allclose(corners(row), corners(other), 0, 5)
        )
        mapping = {}
        for (our_id, their_id), _ in pairs.most_common():
            if their_id not in mapping.values():
                mapping.setdefault(our_id, their_id)
        share = sum(pairs[pair] for pair in mapping.items()) / max(sum(map(len, ours)), sum(map(len, theirs)))
        assert share >= 0.98, keys
