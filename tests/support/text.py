"""Tiny models for the stages of OCR, and pictures in a script that they read: a symbol is a block of one colour."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser
from PIL import Image

INKS = {"r": (200, 0, 0), "g": (0, 200, 0), "b": (0, 0, 200), " ": (0, 0, 0)}
HEIGHT = 20  # Of a line, and the width of a symbol.


def save(folder, text, constants=(), name="model.onnx", **metadata):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {text}')
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value), key) for key, value in dict(constants).items()
    )
    onnx.helper.set_model_props(model, metadata)
    Path(folder).mkdir(exist_ok=True)
    onnx.save(model, Path(folder) / name)
    return Path(folder) / name


def detector(folder="det"):
    """Text is whatever is not white, less a rim, as DB shrinks it."""
    graph = """g (float[N, 3, H, W] x) => (float[N, 1, H, W] y) {
        darkest = ReduceMin<axes = [1]>(x)
        shrunk = MaxPool<kernel_shape = [9, 9], pads = [4, 4, 4, 4]>(darkest)
        logits = Mul(shrunk, gain)
        y = Sigmoid(logits)
    }"""
    return save(folder, graph, {"gain": np.float32(-5)})


def recognizer(folder="rec", **metadata):
    """The classes are the blank, then r, g, b and the space. It reads the middle rows, eight columns at a step."""
    graph = """g (float[N, 3, 48, W] x) => (float[N, T, 5] y) {
        middle = Slice(x, top, bottom, rows)
        cells = AveragePool<kernel_shape = [8, 8], strides = [8, 8]>(middle)
        flat = Squeeze(cells, rows)
        steps = Transpose<perm = [0, 2, 1]>(flat)
        products = MatMul(steps, weights)
        logits = Add(products, bias)
        y = Softmax(logits)
    }"""
    colors = np.float32([(0, 0, 0), *(np.array(ink[::-1]) / 127.5 - 1 for ink in INKS.values())])
    constants = {"top": [20], "bottom": [28], "rows": [2], "weights": 4 * colors.T, "bias": -2 * (colors**2).sum(1)}
    return save(folder, graph, constants, **metadata)


def orientation(folder="cls"):
    """A line that starts with red is upright, and one that starts with blue is not."""
    graph = """g (float[N, 3, H, W] x) => (float[N, 2] y) {
        spot = Slice(x, starts, ends, axes)
        color = ReduceMean<axes = [2, 3], keepdims = 0>(spot)
        both = Gather<axis = 1>(color, red_and_blue)
        logits = Mul(both, gain)
        y = Softmax(logits)
    }"""
    return save(
        folder,
        graph,
        {"starts": [20, 20], "ends": [28, 26], "axes": [2, 3], "red_and_blue": [2, 0], "gain": np.float32(5)},
    )


def line(text):
    return Image.fromarray(np.uint8([[INKS[symbol] for symbol in text]]).repeat(HEIGHT, 0).repeat(HEIGHT, 1))


def page(lines, path="page.png"):
    """`lines` are (text, left, top, degrees anticlockwise)."""
    sheet = Image.new("RGB", (800, 736), "white")
    for text, left, top, angle in lines:
        sheet.paste(line(text).rotate(angle, Image.NEAREST, expand=True, fillcolor="white"), (left, top))
    sheet.save(path)
    return Path(path)
