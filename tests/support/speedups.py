"""Reads what inspect says of a speed-up, and edits ONNX files into near misses."""

import json
from pathlib import Path

import numpy as np
import onnx

from support.programs import tercel


def verdict(model, name):
    report = json.loads(tercel("inspect", model=model, json=True).stdout)
    return next((each["applies"], each["detail"]) for each in report["speedups"] if each["name"] == name)


def insert_after(file, value, op_type, *operands, **attributes):
    """Makes everything that reads a value read this operator's result of it."""
    model = onnx.load(file)
    index, source = next((i, node) for i, node in enumerate(model.graph.node) if value in node.output)
    source.output[list(source.output).index(value)] = "before"
    names = [f"operand{i}" for i in range(len(operands))]
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, map(np.asarray, operands), names))
    model.graph.node.insert(index + 1, onnx.helper.make_node(op_type, ["before", *names], [value], **attributes))
    onnx.save(model, "edited.onnx")
    return Path("edited.onnx")


def nodes_of(file, op_type):
    return [node for node in onnx.load(file).graph.node if node.op_type == op_type]
