import json
from pathlib import Path

import pytest

from support import checkpoints, stubs
from support.programs import make_video, tercel, video_facts


def track(**keys):
    return [json.loads(line) for line in tercel("track", jsonl="-", **keys).stdout.splitlines()]


def ids(lines):
    return [[row["track_id"] for row in line["results"]] for line in lines]


@pytest.mark.parametrize(
    ("tracker", "expected"), [("tracktrack.yaml", [1]), ("bytetrack", [1, 2]), ("botsort.yaml", [1, 2])]
)
def test_each_video_has_its_own_tracks(detector, tracker, expected):
    make_video("a.mp4", 3), make_video("b.mp4", 2)
    assert ids(track(model=detector, source="*.mp4", tracker=tracker)) == [expected] * 5


def test_the_saved_files_hold_the_ids(detector):
    source = make_video("a.mp4", 2, "640x640")
    tercel("track", "save_txt", "save_conf", "save_mot", model=detector, source=source, tracker="bytetrack")
    run = Path("runs/detect/track")
    assert (
        run / "labels/a_2.txt"
    ).read_text() == "0 0.5 0.5 0.15625 0.15625 0.9 1\n1 0.15625 0.3125 0.0625 0.0625 0.5 2\n"
    rows = ["1,270.00,270.00,100.00,100.00,0.90000", "2,80.00,180.00,40.00,40.00,0.50000"]
    assert (run / "mot/a.txt").read_text() == "".join(f"{frame},{row},-1,-1,-1\n" for frame in (1, 2) for row in rows)
    assert video_facts(run / "a.mp4")["nb_frames"] == "2"


@pytest.mark.parametrize(("task", "part"), [("segment", "segments"), ("pose", "keypoints"), ("obb", "box")])
def test_a_track_keeps_what_its_task_gives(scene, task, part):
    keys = {"model": checkpoints.checkpoint(task=task), "source": scene, "jsonl": "-"}
    plain = json.loads(tercel("predict", **keys).stdout)["results"]
    tracked = json.loads(tercel("track", **keys).stdout)["results"]
    assert [(row["track_id"], row[part]) for row in tracked] == [(i, row[part]) for i, row in enumerate(plain, 1)]


def test_persist_joins_a_folder_of_frames():
    for number, color in enumerate([(0, 0, 0), (255, 0, 0), (255, 0, 0)]):
        stubs.picture(f"frames/{number}.png", (32, 32), color)
    keys = {"model": checkpoints.checkpoint(), "source": "frames", "imgsz": 32, "tracker": "bytetrack"}
    assert ids(track(**keys)) == [[], [1], [1]]
    assert ids(track(**keys, persist=True, save_mot=True)) == [[], [], [1]]
    assert Path("runs/detect/track/mot.txt").read_text().startswith("3,1,0.00,0.00,32.00,32.00,")


def test_a_trackers_yaml(detector):
    keys = {"model": detector, "source": make_video("a.mp4", 1), "tracker": "bytetrack.yaml"}
    Path("bytetrack.yaml").write_text(
        "\ufefftracker_type: tracktrack\r\ntrack_high_thresh: 0.4\r\nnew_track_thresh: 0.4\r\ngmc_method: None\r\n"
    )
    assert ids(track(**keys)) == [[1, 2]]
    Path("bytetrack.yaml").write_text("tracker_type: botsort\nwith_reid: True\ngmc_method: orb\ntrack_bufer: 9")
    warnings = tercel("track", **keys).stderr
    assert all(
        word in warnings for word in ("with_reid has no effect", "in place of orb", "'track_bufer' is not a key")
    )


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("track_buffer: 30", "it has no 'tracker_type'"),
        ("tracker_type: ocsort", "no tracker 'ocsort'"),
        ("tracker_type: botsort\nmatch_thresh: 80", "my.yaml: match_thresh: "),
        ("tracker_type: botsort\ngmc_method: flow", "expected sparseOptFlow or none"),
    ],
)
def test_a_bad_yaml(detector, scene, yaml, cause):
    Path("my.yaml").write_text(yaml)
    assert cause in tercel("track", model=detector, source=scene, tracker="my.yaml", status=2).stderr


def test_only_objects_can_be_tracked(scene):
    assert (
        "task is classify"
        in tercel("track", model=checkpoints.checkpoint(task="classify"), source=scene, status=2).stderr
    )


def test_a_damaged_video_is_tracked_as_far_as_it_goes(detector):
    whole = make_video("whole.mkv", 100).read_bytes()
    Path("cut.mkv").write_bytes(whole[: len(whole) // 2])
    *frames, last = track(model=detector, source="cut.mkv", status=1)
    assert ids(frames) == [[1]] * len(frames)
    assert len(frames) > 10
    assert "cut short" in last["error"]
