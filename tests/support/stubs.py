"""Tiny ONNX models whose outputs are constants, so that the right answer can be worked out by hand. And pictures."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image


def model(path, *outputs, shape=(1, 3, 640, 640), dtype=np.float32, **metadata):
    """`outputs` are for one picture. Metadata is written as Ultralytics writes it."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    nodes = [helper.make_node("ReduceMean", ["images"], ["mean"], axes=[1, 2, 3], keepdims=0)]
    nodes.append(helper.make_node("Sub", ["mean", "mean"], ["zero"]))
    constants, ports = [], []
    for i, output in enumerate(np.asarray(output, dtype) for output in outputs):
        constants.append(numpy_helper.from_array(output[None], f"value{i}"))
        constants.append(numpy_helper.from_array(np.array([-1] + [1] * output.ndim), f"shape{i}"))
        nodes.append(helper.make_node("Reshape", ["zero", f"shape{i}"], [f"zero{i}"]))
        nodes.append(helper.make_node("Add", [f"zero{i}", f"value{i}"], [f"output{i}"]))
        ports.append(helper.make_tensor_value_info(f"output{i}", element, [shape[0], *output.shape]))
    graph = helper.make_graph(
        nodes, "stub", [helper.make_tensor_value_info("images", element, shape)], ports, constants
    )
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(proto, {key: str(value) for key, value in metadata.items()})
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(proto, path)
    return Path(path)


def rows(boxes, count):
    """[count, values]: these boxes, then zeros."""
    output = np.zeros((count, len(boxes[0])))
    output[: len(boxes)] = boxes
    return output


def raw(boxes, anchors=8400):
    return rows(boxes, anchors).T


def detector(path, names=("cat", "dog"), **options):
    output = raw([[320, 320, 100, 100, 0.9, 0], [100, 200, 40, 40, 0, 0.5]])
    return model(path, output, task="detect", names=dict(enumerate(names)), **options)


def noise(width, height, seed=0):
    """Smooth enough to survive lossy formats, and different under every flip and turn."""
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 5, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.BICUBIC)


def picture(path, size=(640, 640), color=(90, 90, 90)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, color).save(path)
    return Path(path)
