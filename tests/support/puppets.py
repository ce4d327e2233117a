"""A model whose one box goes where the picture's colour says, so that a video is a script for a track."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

SIDE = 256
BOX = 40


def model(name="cat", path="puppet.onnx"):
    """The means of red, green and blue are the box's centre and its score."""
    gains, sizes = np.zeros((3, 5, 100), "f"), np.zeros((1, 5, 100), "f")
    gains[0, 0, 0] = gains[1, 1, 0] = 255
    gains[2, 4, 0] = 1
    sizes[0, 2:4, 0] = BOX
    constants = {"gains": gains.reshape(3, -1), "shape": np.array(sizes.shape), "sizes": sizes}
    nodes = [
        helper.make_node("ReduceMean", ["images"], ["means"], axes=[2, 3], keepdims=0),
        helper.make_node("MatMul", ["means", "gains"], ["flat"]),
        helper.make_node("Reshape", ["flat", "shape"], ["places"]),
        helper.make_node("Add", ["places", "sizes"], ["output0"]),
    ]
    ports = [[helper.make_tensor_value_info("images", 1, [1, 3, SIDE, SIDE])]]
    ports.append([helper.make_tensor_value_info("output0", 1, sizes.shape)])
    weights = [numpy_helper.from_array(value, key) for key, value in constants.items()]
    graph = helper.make_graph(nodes, "puppet", *ports, weights)
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(proto, {"task": "detect", "names": str({0: name})})
    onnx.save(proto, path)
    return Path(path)


def frame(x, y=100, score=0.9):
    """BGR, with a fine check pattern that only a blur takes away."""
    checks = np.indices((SIDE, SIDE)).sum(0) % 2 * 40 - 20
    return (checks[..., None] + [max(round(score * 255), 20), y, x]).clip(0, 255).astype(np.uint8)


def clip(path, frames):
    """Without loss, at 10 frames in a second."""
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{SIDE}x{SIDE}", "-r", "10", "-i", "-"]
    subprocess.run(["ffmpeg", "-v", "error", *raw, "-c:v", "ffv1", path], input=np.array(frames).tobytes(), check=True)
    return Path(path)


def walk(path, start=40, end=220):
    return clip(path, [frame(x) for x in range(start, end, 5 if end > start else -5)])
