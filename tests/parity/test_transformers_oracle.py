"""Tercel and Transformers on the same models, from picture to result."""

import json

import numpy as np
import pytest

from support import peers
from support.exports import export
from support.programs import predict

pytestmark = pytest.mark.peer
TOLERANCE = 1e-3  # Of a score, and of a coordinate as a part of the picture's side.


def oracle(model, pictures, inputs=()):
    return json.loads(peers.run("TERCEL_PEER", "transformers_oracle.py", model, *pictures, inputs=inputs).read_text())


def assert_same(lines, expected):
    assert sum(map(len, expected)) >= 3
    for line, rows in zip(lines, expected, strict=True):
        sides = [line["width"], line["height"]] * 2
        ours = [
            (
                row["name"],
                [row["confidence"], *np.divide([*row.get("box", {}).values()], sides[: len(row.get("box", {}))])],
            )
            for row in line["results"]
        ]
        for row in rows:
            theirs = [row["confidence"], *np.divide(row["box"], sides[: len(row["box"])])]
            found = any(name == row["name"] and np.allclose(values, theirs, 0, TOLERANCE) for name, values in ours)
            assert found or abs(row["confidence"] - 0.25) < TOLERANCE, (row, ours)
        assert len(ours) <= len(rows) + sum(abs(values[0] - 0.25) < TOLERANCE for _, values in ours)


@pytest.mark.parametrize("name", ["facebook/detr-resnet-50", "microsoft/resnet-50", "google/vit-base-patch16-224"])
def test_published_models(pictures, name, monkeypatch):
    monkeypatch.delenv("YOLO_OFFLINE")
    lines = predict(model=f"hf://{name}", source="in")
    expected = oracle(name, pictures, inputs=[peers.KEPT / "hub" / name])
    assert_same(lines, expected)
    assert_same(predict(model=export(f"hf://{name}", dynamic=True), source="in", backend="openvino"), expected)


def test_other_configurations(pictures):
    folders = sorted(
        peers.run("TERCEL_PEER", "transformers_oracle.py", "--make", "models", outputs=["models"]).iterdir()
    )
    assert len(folders) == 5
    for folder in folders:
        assert_same(predict(model=folder, source="in", batch=2), oracle(folder, pictures))
