"""Classes by name, a threshold for each, and a tracker's thresholds."""

import json

import pytest

from support import checkpoints, datasets, stubs
from support.programs import predict, tercel
from tercel import YOLO, ArgumentError


def names(model, **keys):
    return [row["name"] for row in predict(model=model, source=stubs.picture("a.png"), **keys)[0]["results"]]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("hot dog", ["hot dog"]),
        ("CAT", ["cat"]),
        ("hot dog, cat", ["cat", "hot dog"]),
        ("['hot dog', 0]", ["cat", "hot dog"]),
        ("(1,)", ["hot dog"]),
        ("[]", []),
    ],
)
def test_classes_by_name(classes, expected):
    assert names(stubs.detector("m.onnx", ("cat", "hot dog")), classes=classes) == expected


@pytest.mark.parametrize(
    ("conf", "expected"),
    [
        ("{dog: 0.6}", ["cat"]),
        ("{dog: 0.4, '*': 0.95}", ["dog"]),
        ("{0: 0.95}", ["dog"]),
        ("{'*': 0.6}", ["cat"]),
    ],
)
def test_a_threshold_for_each_class(detector, conf, expected):
    assert names(detector, conf=conf) == expected


def test_a_box_under_its_threshold_suppresses_none_and_takes_no_place():
    boxes = stubs.raw([[99, 99, 50, 50, 0.8, 0], [99, 99, 50, 50, 0, 0.2]])
    model = stubs.model("m.onnx", boxes, task="detect", names={0: "cat", 1: "dog"})
    assert names(model, conf="{cat: 0.9, dog: 0.1}", agnostic_nms=True, max_det=1) == ["dog"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"classes": "dogg"}, "classes: the model has no class 'dogg'. Did you mean 'dog'?"),
        ({"classes": "zebra"}, "It has cat, dog"),
        ({"conf": "{zebra: 0.5}"}, "conf: the model has no class 'zebra'"),
        ({"conf": "{dog: 50}"}, "conf: dog: expected a number from 0 to 1"),
        ({"conf": "{dog: 0.5, dog: 0.2}"}, "'dog' stands twice"),
    ],
)
def test_a_mistake_is_named(detector, keys, cause):
    assert cause in tercel("predict", model=detector, source=stubs.picture("a.png"), status=2, **keys).stderr


def test_val_scores_classes_by_name():
    yaml = datasets.scenes(f"{datasets.RED}\n{datasets.BLUE}")
    assert datasets.val(checkpoints.checkpoint(), yaml, classes="blue", rect=False)["instances"] == 1


def test_python_goes_by_the_names_that_it_has_set(detector):
    model = YOLO(detector)
    model.names = {0: "猫🐈", 1: "hound"}
    picture = stubs.picture("a.png")
    assert model(picture, classes=["hound"])[0].boxes.cls.tolist() == [1]
    assert model(picture, conf={"猫🐈": 0.95})[0].boxes.cls.tolist() == [1]
    with pytest.raises(ArgumentError, match="no class 'dog'"):
        model(picture, classes="dog")


def test_a_trackers_thresholds_are_keys(detector):
    keys = {"model": detector, "source": stubs.picture("a.png"), "jsonl": "-"}
    lenient = {"new_track_thresh": 0.4, "track_high_thresh": 0.4, "gmc_method": "none"}
    assert [len(json.loads(tercel("track", **keys, **more).stdout)["results"]) for more in ({}, lenient)] == [1, 2]
    assert "match_thresh: expected a number" in tercel("track", **keys, match_thresh=2, status=2).stderr
