"""Each task against its peer, on inputs so small that an emulated Arm CPU gets through them too."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import parity
from support.programs import predict
from support.ultralytics import compare, oracle

pytestmark = pytest.mark.peer
SIZE = 160


@pytest.fixture
def people(photos):
    Path("in").mkdir()
    for name in ("000000343803.jpg", "000000350679.jpg", "000000406129.jpg", "000000519208.jpg"):
        Path("in", name).symlink_to(photos / name)
    return "in"


@pytest.mark.parametrize("name", ["yolo11n", "yolo26n", "yolo11n-pose", "yolo11n-cls_dog_cat/best"])
def test_boxes_keypoints_and_classes(data, people, name):
    compare(data / f"models/pt/{name}.pt", imgsz=SIZE, source=people)


def filled(row):
    outline = np.int32([row["segments"]["x"], row["segments"]["y"]]).T
    return cv2.fillPoly(np.zeros((640, 640), np.uint8), [outline], 1)


def test_masks(data, people):
    for line, theirs, pairs in compare(data / "models/pt/yolo11n-seg.pt", imgsz=SIZE, source=people):
        for i, j in pairs:
            assert parity.iou(filled(line["results"][i]), filled(theirs["rows"][j])) >= parity.MASK_IOU


def test_rotated_boxes(data):
    Image.open(data / "photos/dota8/images/train/P0861__1024__0___1648.jpg").crop((400, 400, 656, 656)).save("tile.png")
    compare(data / "models/pt/yolo11n-obb.pt", imgsz=256, source="tile.png")


def maps(name, source):
    """Ours as it is saved, and theirs."""
    model = Path(os.environ["TERCEL_FAMILIES"], f"{name}.pt")
    lines = predict(model=model, source=source, imgsz=SIZE, save_txt=True, save_dir="ours")
    for line, theirs in zip(lines, oracle(model, source=source, imgsz=SIZE), strict=True):
        yield np.array(Image.open(f"ours/labels/{Path(line['path']).stem}.png")), theirs["pixels"]


def test_semantic_maps(people):
    assert min((ours == theirs).mean() for ours, theirs in maps("yolo26n-sem", people)) > 0.9999


def test_depth_maps(people):
    millimetres = max(np.abs(ours - theirs * 1000).max() for ours, theirs in maps("yolo26n-depth", people))
    assert millimetres < 0.5 + 1000 * parity.SCORE


def test_embeddings(data, people):
    model, keys = data / "models/pt/yolo11n.pt", {"source": people, "imgsz": SIZE, "embed": [10]}
    for line, theirs in zip(predict(model=model, **keys), oracle(model, **keys), strict=True):
        assert np.allclose(line["embedding"], theirs["embedding"], 0, parity.SCORE)


def test_text(data):
    reference, picture = json.loads((data / "reference/paddle/ocr.json").read_text()), "photos/ocr_unlabelled/ger_1.jpg"
    stages = {"model": "detection", "orientation": "orientation", "recognizer": "recognition"}
    (line,) = predict("ocr", source=data / picture, **{key: data / reference["models"][stages[key]] for key in stages})
    for row, theirs in zip(line["results"], reference["images"][picture]["lines"], strict=True):
        assert np.allclose(list(row["box"].values()), np.ravel(theirs["box"]), 0, 1)
        assert row["text"] == theirs["text"]
