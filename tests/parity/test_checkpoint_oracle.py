"""Tercel and Ultralytics on the same checkpoint, and Ultralytics on Tercel's exports."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import parity
from support.exports import export
from support.programs import predict, tercel
from support.ultralytics import compare, oracle

pytestmark = pytest.mark.peer


@pytest.fixture
def families():
    return Path(os.environ["TERCEL_FAMILIES"])


def test_augment(data, sample):
    compare(data / "models/pt/yolo11n.pt", source=sample, augment=True)


@pytest.mark.parametrize(
    "keys", [{"conf": 0.02}, {"conf": 0.02, "agnostic_nms": True}, {"conf": 0.0003, "classes": [0]}]
)
def test_the_nms_free_head(data, sample, keys):
    model = data / "models/pt/yolo26n.pt"
    lines = predict(model=model, source=sample, nms=False, **keys)
    pairs = [
        parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), 640, keys["conf"])
        for line, theirs in zip(lines, oracle(model, source=sample, nms=False, **keys), strict=True)
    ]
    assert sum(map(len, pairs)) >= 20


def test_embed(data, sample):
    keys = {"source": sample, "embed": [22, 4, 10]}
    expected = oracle(data / "models/pt/yolo11n.pt", **keys)
    for line, theirs in zip(predict(model=data / "models/pt/yolo11n.pt", **keys), expected, strict=True):
        assert np.allclose(line["embedding"], theirs["embedding"], 0, parity.SCORE)


@pytest.mark.parametrize(("name", "conf"), [("rtdetr-l", 0.81), ("grey", 0.8)])
def test_other_preprocessing(families, sample, name, conf):
    expected = oracle(families / f"{name}.pt", source=sample, conf=conf)
    lines = predict(model=families / f"{name}.pt", source=sample, conf=conf)
    assert (
        sum(
            len(parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), 160, conf))
            for line, theirs in zip(lines, expected, strict=True)
        )
        > 10
    )


@pytest.mark.parametrize(
    ("name", "files"), [("ten_bands", ["pages.tif"]), ("four_bands", ["alpha.png", "samples.tif"])]
)
def test_multispectral_pictures(families, photos, name, files):
    bands = [
        band for file in sorted(photos.iterdir())[:4] for band in cv2.split(cv2.resize(cv2.imread(file), (301, 203)))
    ]
    cv2.imwritemulti("pages.tif", bands[:10])
    cv2.imwrite("alpha.png", cv2.merge(bands[:4]))
    cv2.imwrite("samples.tif", cv2.merge(bands[:4]))
    for file in files:
        [theirs] = oracle(families / f"{name}.pt", source=file, conf=0.7)
        [line] = predict(model=families / f"{name}.pt", source=file, conf=0.7)
        assert len(parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), 160, 0.7)) > 3


def saved_maps(model, **keys):
    lines = predict(model=model, save_txt=True, save_dir="ours", **keys)
    return [np.array(Image.open(f"ours/labels/{Path(line['path']).stem}.png")) for line in lines]


@pytest.mark.parametrize(
    ("name", "keys"),
    [("yolo26n-sem", {}), ("yolo26n-sem", {"classes": [1, 4]}), ("one_class-sem", {}), ("yolo26n-sem.onnx", {})],
)
def test_semantic_maps(families, sample, name, keys):
    model = families / (name if name.endswith(".onnx") else f"{name}.pt")
    expected = oracle(model, source=sample, **keys)
    for ours, theirs in zip(saved_maps(model, source=sample, **keys), expected, strict=True):
        assert (ours == theirs["pixels"]).mean() > 0.9999
    for line, theirs in zip(predict(model=model, source=sample, **keys), expected, strict=True):
        shares = [{row["name"]: row["pixel_ratio"] for row in rows} for rows in (line["results"], theirs["rows"])]
        assert all(abs(shares[0].get(key, 0) - shares[1].get(key, 0)) < 1e-4 for key in shares[0] | shares[1])


@pytest.mark.parametrize("file", ["yolo26n-depth.pt", "yolo26n-depth.onnx"])
def test_depth_maps(families, sample, file):
    expected = oracle(families / file, source=sample)
    for ours, theirs in zip(saved_maps(families / file, source=sample), expected, strict=True):
        assert np.abs(ours - theirs["pixels"] * 1000).max() < 0.5 + 1000 * parity.SCORE
    assert expected[0]["summary"] in tercel("predict", model=families / file, source=sample, save=False).stdout


@pytest.mark.parametrize(
    ("name", "output", "keys"),
    [
        ("yolo11n", "a.onnx", {}),
        ("yolo11n", "a.onnx", {"nms": True, "opset": 12}),
        ("yolo11n-seg", "a.onnx", {"dynamic": True}),
        ("yolo11n-pose", "a_openvino_model", {"format": "openvino", "batch": 2}),
        ("yolo11n-pose", "a_openvino_model", {"format": "openvino", "nms": True}),
        ("yolo26n", "a.onnx", {"nms": False}),
        ("yolo11n-cls_dog_cat/best", "a.onnx", {}),
    ],
)
def test_ultralytics_gets_the_checkpoints_results_from_our_export(data, sample, name, output, keys):
    checkpoint = data / f"models/pt/{name}.pt"
    head = {"nms": False} if keys.get("nms") is False else {}
    lines = predict(model=checkpoint, source=sample, rect="dynamic" in keys, **head)
    expected = oracle(export(checkpoint, output, **keys), source=sample)
    pairs = [
        parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), 640)
        for line, theirs in zip(lines, expected, strict=True)
    ]
    assert sum(map(len, pairs)) >= 4
    assert [row["name"] for row in lines[0]["results"]] == [row["name"] for row in expected[0]["rows"]]


@pytest.mark.parametrize("name", ["yolo26n-sem", "yolo26n-depth"])
def test_ultralytics_gets_the_checkpoints_maps_from_our_export(families, sample, name):
    exported = oracle(export(families / f"{name}.pt"), source=sample)
    for ours, theirs in zip(exported, oracle(families / f"{name}.pt", source=sample, rect=False), strict=True):
        assert np.isclose(ours["pixels"], theirs["pixels"], 0, parity.SCORE).mean() > 0.9999
