"""ONNX's own node tests, for each operator that Tercel's back end claims."""

import functools
import re
import subprocess
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support.programs import BIN, ROOT

TABLES = "".join(path.read_text() for path in (ROOT / "src/cpu/ops").glob("*.cpp"))
CLAIMED = {"If", "Loop", *re.findall(r'\{(?:\.name = )?"([A-Z]\w+)",\s+[\[a-z.]', TABLES)}
# The only cases of those operators that it may hand on.
MAY_LACK = re.compile(
    r"values of the type|operator set|on (other than 4 axes|u?int\d+|float16|float64|bfloat16)"
    r"|with (blocks|indices|statistics as outputs|antialias|keep_aspect_ratio_policy|such a mode|max|a mean|peepholes"
    r"|a mask or a training mode|an ellipsis|other than the usual gates)"
)


@functools.cache
def node_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.random.seed(0)  # noqa: NPY002 - The cases draw from it.
        from onnx.backend.test.case.node import collect_testcases

        return [within_reach(case) for case in collect_testcases(None) if operators_of(case.model.graph) <= CLAIMED]


def within_reach(case):
    """Every case of these operators has something that the back end lacks, and that is beside their arithmetic."""
    graph, (inputs, outputs) = case.model.graph, case.data_sets[0]
    only = graph.node[0].op_type if len(graph.node) == 1 else None
    if only in ("And", "Not", "Or", "Xor"):  # They have not changed since an older set.
        case.model.opset_import[0].version = 11
    if only == "LayerNormalization":
        del graph.node[0].output[1:], graph.output[1:]
        case.data_sets = [(inputs, outputs[:1])]
    if only == "Einsum" and inputs[0].dtype == np.float64:
        for port in (*graph.input, *graph.output):
            port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        case.data_sets = [tuple([np.asarray(value, np.float32) for value in side] for side in (inputs, outputs))]
    return case


def operators_of(graph):
    inner = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    return {node.op_type for node in graph.node}.union(*map(operators_of, inner))


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def write_case(case, constants_from):
    """The inputs from that index on become constants, as weights are in a real model."""
    folder = Path(case.name)
    folder.mkdir()
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    values = [as_array(value) for value in case.data_sets[0][0]]
    if not all(isinstance(value, np.ndarray | np.generic) for value in values):
        values = []  # Sequences and optionals, which it lacks.
    tensors = [
        numpy_helper.from_array(np.asarray(value), port.name)
        for value, port in zip(values, model.graph.input, strict=False)
    ]
    model.graph.initializer.extend(tensors[constants_from:])
    onnx.save(model, folder / "model.onnx")
    onnx.save(
        helper.make_model(helper.make_graph([], "inputs", [], [], tensors[:constants_from])), folder / "inputs.onnx"
    )
    return folder


def fault_in(case):
    folder = Path(case.name)
    if (folder / "error.txt").exists():
        return (folder / "error.txt").read_text()
    if (folder / "lacks.txt").exists():
        lacks = (folder / "lacks.txt").read_text()
        return None if MAY_LACK.search(lacks) else f"lacks {lacks}"
    outputs = map(numpy_helper.to_array, onnx.load(folder / "outputs.onnx").graph.initializer)
    for actual, expected in zip(outputs, map(as_array, case.data_sets[0][1]), strict=True):
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return f"{actual.dtype}{actual.shape} in place of {expected.dtype}{expected.shape}"
        if not np.allclose(actual, expected, case.rtol, max(case.atol, 1e-6), equal_nan=True):
            return f"off by {np.abs(actual.astype(float) - expected).max()}"
    return None


def test_the_manual_lists_each_operator():
    table = (ROOT / "docs/cpu.md").read_text().partition("| Kind | Operators |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) == CLAIMED


@pytest.mark.parametrize(
    ("threads", "constants_from"), [("plain", 99), (2, 99), (2, 1)], ids=["plain", "kernels", "weights"]
)
def test_the_node_tests_of_onnx(threads, constants_from):
    cases = node_cases()
    subprocess.run(
        [BIN / "tercel_evaluate", str(threads), *(write_case(case, constants_from) for case in cases)], check=True
    )
    assert {case.name: fault for case in cases if (fault := fault_in(case))} == {}
    passed = [case for case in cases if Path(case.name, "outputs.onnx").exists()]
    assert len(passed) > 900
    assert CLAIMED - set().union(*(operators_of(case.model.graph) for case in passed)) == set()


def error_of(graph):
    """For a graph with no inputs, in ONNX's text format. None if it runs."""
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {graph}'), "model.onnx")
    onnx.save(helper.make_model(helper.make_graph([], "inputs", [], [])), "inputs.onnx")
    subprocess.run([BIN / "tercel_evaluate", "plain", "."], check=True)
    return Path("error.txt").read_text() if Path("error.txt").exists() else None


@pytest.mark.parametrize("node", ["Pad(x, pads)", "Resize(x, , , sizes)"])
def test_a_result_past_the_limit_is_refused_before_any_axis_has_grown(node):
    error = error_of(f"""
        grow () => (float[?, ?, ?] y)
        <float[1, 1, 1] x = {{1}}, int64[6] pads = {{0, 0, 0, 49999, 49999, 49999}},
         int64[3] sizes = {{50000, 50000, 50000}}>
        {{ y = {node} }}""")
    assert "a tensor of shape [50000, 50000, 50000] passes the limit" in error


def test_loops_inside_a_loop_count_towards_one_limit(monkeypatch):
    graph = """
        nested () => (float y) <int64 ten = {10}, float x = {1}> {
          y = Loop(ten, , x) <body = outer (int64 i, bool go, float a) => (bool again, float b) {
            again = Identity(go)
            b = Loop(ten, , a) <body = inner (int64 j, bool on, float c) => (bool more, float d) {
              more = Identity(on)
              d = Add(c, x)
            }>
          }>
        }"""
    monkeypatch.setenv("TERCEL_MAX_LOOP_ITERATIONS", "110")
    assert error_of(graph) is None
    assert numpy_helper.to_array(onnx.load("outputs.onnx").graph.initializer[0]) == 101
    monkeypatch.setenv("TERCEL_MAX_LOOP_ITERATIONS", "109")
    assert "passes the limit of 109 iterations, which TERCEL_MAX_LOOP_ITERATIONS sets" in error_of(graph)


def test_an_endless_loop_is_refused_once_its_output_passes_the_limit(monkeypatch):
    monkeypatch.setenv("TERCEL_MAX_TENSOR_BYTES", "1000")
    error = error_of("""
        endless () => (float[?, 4] y) <bool yes = {1}, float[4] x = {1, 2, 3, 4}> {
          y = Loop("", yes) <body = body (int64 i, bool go) => (bool again, float[4] item) {
            again = Identity(go)
            item = Identity(x)
          }>
        }""")
    assert "passes the limit of 1000 bytes, which TERCEL_MAX_TENSOR_BYTES sets" in error
