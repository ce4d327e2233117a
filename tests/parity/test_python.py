"""One script under both imports."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from support import parity, peers, python
from support.datasets import writable_copy
from support.programs import ROOT
from tercel import AutoBackend

pytestmark = pytest.mark.peer

SCORES = {"conf", "confidence", "top1conf", "top5conf"}


def assert_same(ours, theirs, tolerance, where=()):
    """Coordinates, and whole rows, get `tolerance`. Scores get 1e-4, and shares of the picture 0.02 px of 640."""
    name = next((step for step in reversed(where) if isinstance(step, str)), "")
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs), where
        for key, value in theirs.items():
            assert_same(ours[key], value, tolerance, (*where, key))
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs), where
        for index, value in enumerate(theirs):
            assert_same(ours[index], value, tolerance, (*where, index))
    elif isinstance(theirs, np.ndarray) and (name == "mask" or (name == "data" and theirs.dtype.kind in "iu")):
        assert ours.shape == theirs.shape, where
        assert np.count_nonzero(ours != theirs) <= 0.01 * np.count_nonzero(theirs), where
    elif np.asarray(theirs).dtype.kind == "f":
        assert np.shape(ours) == np.shape(theirs), where
        assert not isinstance(theirs, np.ndarray) or ours.dtype == theirs.dtype, where
        is_share = name.endswith("yn") or name in ("xywhn", "labels") or "normalised" in where
        limit = parity.PIXELS / 640 if is_share else parity.SCORE if name in SCORES else tolerance
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=limit, err_msg=str(where))
    else:
        assert np.array_equal(ours, theirs), (where, ours, theirs)


def compare(*jobs, tolerance=0.02):
    words = (ROOT / "tests/peer/same_script.py", "tercel", json.dumps(jobs, default=str))
    python.run(*words, python=os.environ["TERCEL_ADDONS"], timeout=900)
    seen = [pickle.loads(Path("answer").read_bytes())]
    seen.append(pickle.loads(peers.run("TERCEL_ADDONS", "same_script.py", "ultralytics", jobs).read_bytes()))
    for job, ours, theirs in zip(jobs, *seen, strict=True):
        assert_same(ours, theirs, tolerance, (f"{job[0]} {Path(job[1]).name}",))
    return seen[0]


def test_every_attribute_of_a_result(data, photos):
    models, photo = data / "models/pt", photos / "000000034417.jpg"
    aerial = sorted((data / "photos/dota8/images").rglob("*.jpg"))[0]
    families = Path(os.environ["TERCEL_FAMILIES"])
    seen = compare(
        *(("predict", models / f"{name}.pt", photos / "000000000139.jpg", {}) for name in ("yolo11n", "yolo11n-seg")),
        ("predict", models / "yolo26n.pt", photo, {"nms": False}),
        ("predict", models / "yolo11n-seg.pt", photo, {"retina_masks": True}),
        ("predict", models / "yolo11n-pose.pt", photo, {}),
        ("predict", models / "yolo11n-obb.pt", aerial, {"max_det": 5}),
        ("predict", models / "yolo11n-cls_dog_cat/best.pt", photo, {}),
        *(("predict", families / f"{name}.pt", photo, {"imgsz": 96}) for name in ("yolo26n-sem", "yolo26n-depth")),
        ("sources", models / "yolo11n.pt", photos / "000000000139.jpg"),
        ("track", models / "yolo11n.pt", next((data / "video").glob("*.mp4"))),
    )
    assert all(job["results"][0]["len"] > 0 for job in seen[:9])
    assert seen[-1][-1]["boxes"]["is_track"]


def test_every_attribute_of_the_metrics(data, photos):
    for split, (name, photo) in (
        (split, pair)
        for split in ("train", "val")
        for pair in zip(("cat", "dog"), sorted(photos.iterdir()), strict=False)
    ):
        Path("pets", split, name).mkdir(parents=True)
        shutil.copyfile(photo, Path("pets", split, name, photo.name))
    compare(
        ("val", data / "models/pt/yolo11n-pose.pt", writable_copy(data, "coco8-pose")),
        ("val", data / "models/pt/yolo11n-obb.pt", writable_copy(data, "dota8")),
        ("val", data / "models/pt/yolo11n-cls_dog_cat/best.pt", Path("pets").resolve()),
        tolerance=0.001,
    )


def test_the_network_alone(data):
    compare(
        ("forward", data / "models/pt/yolo11n.pt", 320),
        ("forward", next((data / "models/onnx").glob("yolo11n.onnx")), 640),
    )


def test_files_with_coordinates_in_0_to_1_give_pixels(data):
    files = sorted((data / "models").glob("*lite*/**/*.tflite"))
    assert len(files) >= 4
    for file in files:
        network = AutoBackend(file, verbose=False)
        outputs = network(np.full((1, 3, *network.imgsz), 0.5, np.float32))
        main, *prototypes = outputs if isinstance(outputs, list) else [outputs]
        assert main.max() > network.imgsz[0] / 2, file
        assert [each.shape[1] for each in prototypes] == [32] * (network.task == "segment"), file
