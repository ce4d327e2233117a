"""Further tasks and precisions in each format, as Ultralytics exports and runs them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import parity
from support.parity import FP16, FP32, INTEGER
from support.programs import ROOT, predict, probe
from support.ultralytics import oracle

pytestmark = [pytest.mark.peer, pytest.mark.exporters]
SIDE = 256
CHECKPOINTS = {
    "detect": "yolo11n.pt",
    "nms-free": "yolo26n.pt",
    "segment": "yolo11n-seg.pt",
    "pose": "yolo11n-pose.pt",
    "obb": "yolo11n-obb.pt",
    "classify": "yolo11n-cls_dog_cat/best.pt",
}


def python_for(form):
    return {"saved_model": "TERCEL_TENSORFLOW", "pb": "TERCEL_TENSORFLOW", "imx": "TERCEL_IMX"}.get(
        form, "TERCEL_EXPORTERS"
    )


def exported(data, /, form, task, **keys):
    keys |= {"format": form, "imgsz": SIDE} | ({"nms": False} if task == "nms-free" else {})
    words = [ROOT / "tests/peer/export_format.py", data / "models/pt" / CHECKPOINTS[task], json.dumps(keys)]
    subprocess.run([os.environ[python_for(form)], *words], check=True)
    return Path(Path("exported").read_text())


def assert_same(model, source, expected, within, backend):
    lines = predict(model=model, source=source, backend=backend)
    pairs = [
        parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), SIDE, within=within)
        for line, theirs in zip(lines, expected, strict=True)
    ]
    assert sum(map(len, pairs)) >= 4
    if within == FP32 and any(len(theirs["masks"]) for theirs in expected):
        masks = iter(mask[..., 0] for _, mask in probe("masks", model, backend, "usual", "plain", source))
        for line, theirs, matched in zip(lines, expected, pairs, strict=True):
            ours = [next(masks) for _ in line["results"]]
            assert all(parity.iou(ours[i], theirs["masks"][j]) >= parity.MASK_IOU for i, j in matched)


@pytest.mark.parametrize(
    ("form", "task", "keys", "within", "backends"),
    [
        ("torchscript", "segment", {}, FP32, "libtorch"),
        ("executorch", "pose", {}, FP32, "executorch"),
        ("ncnn", "segment", {}, FP32, "ncnn"),
        ("ncnn", "classify", {}, FP32, "ncnn"),
        ("litert", "segment", {}, FP32, "litert openvino"),
        ("litert", "pose", {}, FP32, "litert openvino"),
        ("litert", "obb", {}, FP32, "litert openvino"),
        ("saved_model", "segment", {}, FP32, "openvino"),
        ("pb", "detect", {}, FP32, "openvino"),
        ("pb", "pose", {}, FP32, "openvino"),
        *(("mnn", task, {}, FP32, "onnxruntime") for task in ("segment", "pose", "obb", "classify", "nms-free")),
        ("mnn", "detect", {"quantize": 8}, INTEGER, "onnxruntime"),
    ],
)
def test_as_ultralytics_runs_it(data, sample, form, task, keys, within, backends):
    model = exported(data, form, task, **keys)
    source = str(data / "photos/dota8/images/train") if task == "obb" else sample
    task = "detect" if task == "nms-free" else task
    expected = oracle(model, python_for(form), source=source, imgsz=SIDE, task=task)
    assert any(len(theirs["masks"]) for theirs in expected) == (task == "segment")
    for backend in backends.split():
        assert_same(model, source, expected, within, backend)


@pytest.mark.parametrize("task", ["pose", "segment"])
def test_imx(data, sample, task):
    # A copy, since Ultralytics writes into the set that it calibrates with.
    folder = shutil.copytree(data / "photos" / {"pose": "coco8-pose", "segment": "coco8-seg"}[task], "set")
    (description,) = Path(folder).glob("*.yaml")
    description.write_text(re.sub(r"(?m)^path:.*", "", description.read_text()))
    model = exported(data, "imx", task, data=str(description.resolve()), fraction=0.25)
    expected = oracle(model, python_for("imx"), source=sample, imgsz=SIDE, task=task)
    assert_same(model, sample, expected, INTEGER, "onnxruntime")


@pytest.mark.parametrize("task", ["segment", "obb", "classify", "nms-free"])
def test_core_ml_as_its_checkpoint(data, sample, task):
    """Ultralytics runs Core ML only on macOS."""
    source = str(data / "photos/dota8/images/train") if task == "obb" else sample
    model = exported(data, "coreml", task)
    expected = oracle(
        "best.pt", source=source, imgsz=SIDE, rect=False, **({"nms": False} if task == "nms-free" else {})
    )
    assert_same(model, source, expected, FP16, "onnxruntime")


@pytest.mark.parametrize("task", ["segment", "pose", "obb", "classify"])
def test_opencv(data, exports, sample, task):
    name = CHECKPOINTS[task].removesuffix(".pt").removesuffix("/best")
    source = str(data / "photos/dota8/images/train") if task == "obb" else sample
    model = exports / f"{name}-dynamic.onnx"
    expected = oracle(model, source=source, imgsz=SIDE)
    lines = predict(model=model, source=source, imgsz=SIDE, dnn=True)
    for line, theirs in zip(lines, expected, strict=True):
        parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), SIDE)
    assert any(line["results"] for line in lines)
