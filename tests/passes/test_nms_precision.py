"""The NMS of an export keeps the same boxes when a runtime computes every step of it in float16."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator

from support import stubs
from support.exports import export, run
from support.programs import predict

EXTRAS = {"detect": 0, "segment": 4, "pose": 6, "obb": 1}


def in_half(file):
    model = onnx.load(file)
    for constant in model.graph.initializer:
        if constant.data_type == TensorProto.FLOAT:
            constant.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(constant).astype(np.float16), constant.name)
            )
    for attribute in (attribute for node in model.graph.node for attribute in node.attribute):
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT:
            attribute.i = TensorProto.FLOAT16
    return ReferenceEvaluator(model)


def head(path, task, classes, boxes):
    """`boxes` are (x, y, width, height, angle, label, score)."""
    rows = np.zeros((len(boxes), 4 + classes + EXTRAS[task]))
    for row, (*box, angle, label, score) in zip(rows, boxes, strict=True):
        row[:4], row[4 + label], row[4 + classes :] = box, score, angle
    outputs = [stubs.raw(rows, 84), *([np.ones((4, 16, 16))] if task == "segment" else [])]
    metadata = {"kpt_shape": [2, 3]} if task == "pose" else {}
    return stubs.model(
        path, *outputs, shape=(1, 3, 64, 64), task=task, names=list(map(str, range(classes))), **metadata
    )


def crowd(task, labels):
    """Tiny, thin and huge boxes of each class. Each has a twin that must go, and a neighbour that must stay."""
    boxes, angle = [], 0.7 if task == "obb" else 0
    for x, y, width, height in [(20, 20, 3, 3), (300, 40, 240, 6), (900, 900, 1500, 1100)]:
        for label in labels:
            for step in np.array([0, 0.03, 0.6]) * width:
                boxes.append((x + step * np.cos(angle), y + step * np.sin(angle), width, height, angle, label))
    return [(*box, 0.95 - index / 64) for index, box in enumerate(boxes)]


@pytest.mark.parametrize(
    ("task", "labels", "keys"),
    [
        *((task, [0, 9, 79], {}) for task in EXTRAS),
        *((task, labels, {}) for task in ("detect", "obb") for labels in ([0], [1, 2], [8, 1202])),
        *((task, [0, 9], {"agnostic_nms": True}) for task in ("detect", "obb")),
    ],
)
def test_float16_keeps_the_same_boxes(task, labels, keys):
    boxes = crowd(task, labels)
    file = export(head("raw.onnx", task, labels[-1] + 1, boxes), nms=True, **keys)
    picture = np.zeros((1, 3, 64, 64), np.float32)
    whole = run(file, picture)[0][0]
    with np.errstate(all="ignore"):
        half = in_half(file).run(None, {"images": picture.astype(np.float16)})[0][0]
    assert half.dtype == np.float16
    staying = [box[-1] for index, box in enumerate(boxes) if index % 3 != 1 and (not keys or box[-2] == labels[0])]
    for rows in (whole, half):
        np.testing.assert_allclose(rows[rows[:, 4] > 0, 4], staying, 1e-3)
    np.testing.assert_allclose(half, whole, 1e-3, 0.5)


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_float32_decides_as_prediction_does_close_to_the_threshold(backend):
    """Prediction rounds the boxes of label 79 to 1/16 px, which takes these overlaps across 0.7, in both directions."""
    boxes = []
    for index, shift in enumerate(np.linspace(0.66, 0.76, 40)):
        x, y = 5.01 + index % 7 * 8.013, 5 + index // 7 * 8
        boxes += [(x, y, 4, 4, 0, 79, 0.95 - index / 200), (x + shift, y, 4, 4, 0, 79, 0.5 - index / 200)]
    raw, keys = head("raw.onnx", "detect", 80, boxes), {"source": stubs.picture("a.png", (64, 64)), "backend": backend}
    ours, expected = (
        [row["confidence"] for row in predict(model=model, **keys)[0]["results"]]
        for model in (export(raw, nms=True), raw)
    )
    assert ours == expected
    assert 40 < len(ours) < 80
