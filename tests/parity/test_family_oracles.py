"""Tercel and each other family's own code on the same models, from picture to result."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from support import parity, peers, ultralytics
from support.exports import export
from support.programs import ROOT, predict, probe, tercel

pytestmark = pytest.mark.peer
TOLERANCE = 1e-3  # Of a score, and of a coordinate as a part of the picture's side.
SHARED = [ROOT / "tests/peer/references.py"]


def oracle(library, model, pictures, inputs=()):
    answer = peers.run("TERCEL_REFERENCES", f"{library}_oracle.py", model, *pictures, inputs=[*SHARED, *inputs])
    return pickle.loads(answer.read_bytes())


def random_models(script):
    pictures = sorted(Path("in").iterdir())
    return peers.run("TERCEL_REFERENCES", script, "--make", "models", *pictures, outputs=["models"], inputs=SHARED)


def assert_same(model, expected, **keys):
    """Returns each pair of our row and theirs."""
    lines, pairs = predict(**{"model": model, "source": "in", "conf": parity.CONF, "backend": "tercel"} | keys), []
    for line, rows in zip(lines, expected, strict=True):
        side = max(line["width"], line["height"])
        theirs = [(row["class"], np.array([row["confidence"]]), np.array(row["box"])) for row in rows]
        found = parity.pair_up(line, theirs, side, within=(TOLERANCE, TOLERANCE * min(line["width"], line["height"])))
        pairs += [(line["results"][i], rows[j]) for i, j in found]
    assert len(pairs) >= 3, model
    return pairs


def assert_same_vectors(model, expected, **keys):
    for line, rows in zip(predict(model=model, source="in", **keys), expected, strict=True):
        vector = rows[0]["embedding"]
        assert np.allclose(line["embedding"], vector, 0, TOLERANCE * np.abs(vector).max()), model


def assert_same_masks(model, expected, conf):
    """Of those that are large enough for one pixel not to count."""
    ours = [mask[..., 0] for _, mask in probe("masks", model, "tercel", "usual", "plain", "in")]
    theirs = [
        row["mask"]
        for rows in expected
        for row in rows
        if row["confidence"] > conf + TOLERANCE and row["mask"].sum() > 300
    ]
    assert len(theirs) >= 3
    for mask in theirs:
        assert max(parity.iou(mask, other) for other in ours if other.shape == mask.shape) > parity.MASK_IOU


@pytest.mark.parametrize(
    ("library", "name", "export_keys"),
    [("yolov5", "pt/yolov5n_legacy/best.pt", {"dynamic": True}), ("yolox", "onnx/yolox_nano.onnx", {})],
)
def test_trained_detectors(data, photos, library, name, export_keys):
    shutil.copytree(photos, "in", ignore=lambda _, names: sorted(names)[20:])
    model = data / "models" / name
    expected = oracle(library, model, sorted(Path("in").iterdir()))
    assert_same(model, expected)
    assert_same(model, expected, speedups=False, backend="onnxruntime")
    assert_same(export(model, **export_keys), expected)


def test_other_legacy_checkpoints(pictures):
    models = sorted(random_models("yolov5_oracle.py").iterdir())
    assert len(models) == 5
    for model in models:
        expected = oracle("yolov5", model, pictures)
        assert_same(model, expected)
        if model.stem == "segment":
            assert_same_masks(model, expected, parity.CONF)


@pytest.mark.parametrize("name", ["nano", "two_levels", "masks"])
def test_rf_detr(pictures, name):
    checkpoint = random_models("rfdetr_oracle.py") / f"{name}.pth"
    expected = oracle("rfdetr", checkpoint, pictures)
    for model in (checkpoint, checkpoint.with_suffix(".onnx"), export(checkpoint)):
        pairs = assert_same(model, expected)
        assert {ours["name"] for ours, _ in pairs} <= {"cat", "dog", "hen"}
        if name == "masks":
            assert_same_masks(model, expected, 0.5)


@pytest.mark.parametrize(
    "name", ["rt_detr", "rt_detr_v2", "d_fine", "deim", "deim_lite", "deim_vit", "rf_detr", "dinov2"]
)
def test_transformers(pictures, name):
    folder = random_models("detr_oracle.py") / name
    expected = oracle("detr", folder, pictures)
    assert_same(folder, expected, batch=2)
    if (folder / "onnx").exists():
        assert_same(folder / "onnx/model.onnx", expected)
        assert_same(
            f"{folder}.onnx",
            oracle("detr", f"{folder}.onnx", pictures),
            **{"recipe": "ultralytics"} if name == "deim_vit" else {},
        )
    if name == "deim_vit":
        assert "recipe=imagenet" in tercel("predict", model=f"{folder}.onnx", source="in", status=2).stderr


def test_published_dinov2(pictures, monkeypatch):
    monkeypatch.delenv("YOLO_OFFLINE")
    name = "facebook/dinov2-small"
    lines = predict(model=f"hf://{name}", source=pictures[0])
    assert len(lines[0]["embedding"]) == 384
    expected = oracle("detr", name, pictures, inputs=[peers.KEPT / "hub" / name])
    assert_same_vectors(f"hf://{name}", expected)
    assert_same_vectors(export(f"hf://{name}"), expected)
    folder = random_models("detr_oracle.py") / "registers"
    assert_same_vectors(folder, oracle("detr", folder, pictures))


@pytest.mark.parametrize(
    "name",
    [
        "resnet18.a1_in1k",
        "mobilenetv3_large_100.ra_in1k",
        "efficientnet_b0.ra_in1k",
        "convnext_atto.d2_in1k",
        "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
    ],
)
def test_published_timm_models(pictures, name, monkeypatch):
    monkeypatch.delenv("YOLO_OFFLINE")
    model = f"hf://timm/{name}"
    assert len(predict(model=model, source=pictures[0])[0]["results"]) == 5
    expected = oracle("timm", f"timm/{name}", pictures, inputs=[peers.KEPT / "hub/timm" / name])
    assert_same(model, expected)
    assert_same(export(model), expected)
    assert_same_vectors(model, expected, embed=True)


def test_other_timm_architectures(pictures):
    folders = sorted(random_models("timm_oracle.py").iterdir())
    assert len(folders) == 12
    for folder in folders:
        expected = oracle("timm", folder, pictures)
        assert_same(folder, expected, batch=2)
        assert_same_vectors(folder, expected, embed=True)


@pytest.mark.parametrize("name", ["world", "world2", "yoloe", "yoloe-seg", "yoloe26-seg", "yoloe-fused"])
def test_open_vocabulary(pictures, name):
    ultralytics.compare(random_models("open_vocabulary.py") / f"{name}.pt", imgsz=320, source=pictures[0].parent)
