"""Each rewrite for TensorRT fires, holds back, and keeps the numbers on ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from support import paddle
from support.programs import tercel

RELEASES = ["8.6", "10", "11", "rtx"]
RANDOM = np.random.default_rng(0)


def save(graph, opset=18, **constants):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "custom": 1]> g {graph}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items())
    onnx.save(model, "given.onnx")


def run(file, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(file, options)
    types = {value.name: value.type.tensor_type.elem_type for value in onnx.load(file).graph.input}
    return session.run(
        None, {name: np.asarray(value, helper.tensor_dtype_to_np_dtype(types[name])) for name, value in inputs.items()}
    )


def legalised(release="11", within=1e-6, keys=(), **inputs):
    """Of the model that was saved, once it has given the same numbers for these inputs."""
    tercel("export", model="given.onnx", tensorrt=release, output="legal.onnx", **dict(keys))
    onnx.checker.check_model("legal.onnx", full_check=True)
    for ours, expected in zip(run("legal.onnx", inputs), run("given.onnx", inputs), strict=True):
        assert ours.shape == expected.shape
        np.testing.assert_allclose(np.float64(ours), np.float64(expected), within, within)
    return onnx.shape_inference.infer_shapes(onnx.load("legal.onnx"))


def operators(model):
    return [node.op_type for node in model.graph.node]


def node_of(model, op_type):
    (node,) = (node for node in model.graph.node if node.op_type == op_type)
    return node


def attributes(node):
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def types(model):
    """By value, as (dtype, rank)."""
    graph = model.graph
    found = {each.name: (each.data_type, len(each.dims)) for each in graph.initializer}
    for value in (*graph.input, *graph.value_info, *graph.output):
        found[value.name] = (value.type.tensor_type.elem_type, len(value.type.tensor_type.shape.dim))
    return {name: (helper.tensor_dtype_to_np_dtype(code).name, rank) for name, (code, rank) in found.items()}


def dtypes(model):
    return {dtype for dtype, _ in types(model).values()}


def refusal(release):
    return tercel("export", model="given.onnx", tensorrt=release, output="legal.onnx", status=2).stderr


@pytest.mark.parametrize("release", RELEASES)
def test_a_legal_graph_stays(release):
    save("(float[N, 4] x) => (float[N, 4] y) { t = Mul(x, w) \n y = Relu(t) }", 17, w=np.float32([1, -2, 3, 4]))
    assert operators(legalised(release, x=RANDOM.normal(size=(2, 4)))) == ["Mul", "Relu"]


@pytest.mark.parametrize(("release", "opset"), [("8.6", 17), ("10", 20), ("11", 21)])
def test_the_opset_is_one_that_the_parser_reads(release, opset):
    save("(float[2, 4] x) => (float[2, 1] y) { y = ReduceMax(x, axes) }", 21, axes=[1])
    model = legalised(release, x=RANDOM.normal(size=(2, 4)))
    assert next(entry.version for entry in model.opset_import if not entry.domain) == opset


@pytest.mark.parametrize("release", ["8.6", "10"])
def test_operators_of_later_opsets_become_older_ones(release):
    save(
        """(float[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y) {
            levels = QuantizeLinear<output_dtype = 3>(x, step)
            rounded = DequantizeLinear(levels, step)
            gated = Gelu(rounded)
            normal = RMSNormalization(gated, gains)
            y = Attention(normal, x, x)
        }""",
        23,
        step=np.float32(0.05),
        gains=np.float32([1, 2, 3, 4]),
    )
    found = set(operators(legalised(release, 1e-5, x=RANDOM.normal(size=(1, 2, 4, 4)))))
    assert found & {"QuantizeLinear", "Gelu", "RMSNormalization", "Attention"} == {"QuantizeLinear"} | (
        {"Gelu"} if release == "10" else set()
    )


@pytest.mark.parametrize(("settings", "stays"), [("is_causal = 1", True), ("softcap = 2.0", False)])
def test_attention_stays_only_in_a_form_that_the_layer_has(settings, stays):
    save(f"(float[1, 2, 3, 8] x) => (float[1, 2, 3, 8] y) {{ y = Attention<{settings}>(x, x, x) }}", 23)
    assert ("Attention" in operators(legalised(within=1e-5, x=RANDOM.normal(size=(1, 2, 3, 8))))) == stays


def test_a_scatter_reduces_only_where_there_is_a_plugin_for_it():
    save('(float[2] x) => (float[2] y) { y = ScatterElements<reduction = "add">(x, places, x) }', 17, places=[0, 0])
    assert all("it reduces" in refusal(release) for release in ("8.6", "rtx"))
    assert operators(legalised("10", x=[1, 2])) == ["ScatterElements"]


def test_float64_becomes_float32():
    save(
        """(double[3] x, float[3] z) => (double[3] y) {
            wide = Cast<to = 11>(z) \n sum = Add(x, wide) \n y = Min(sum, bound)
        }""",
        bound=np.float64([1e300, np.inf, 0.1]),
    )
    assert dtypes(legalised(x=[1, 2, 3], z=[0.5, 0.25, 4])) == {"float32"}


@pytest.mark.parametrize("to", ["INT8", "UINT8", "INT16", "UINT16", "UINT32"])
def test_a_cast_to_a_narrow_integer_still_wraps(to):
    save(f"(int64[8] x) => ({to.lower()}[8] y) {{ y = Cast<to = {getattr(onnx.TensorProto, to)}>(x) }}")
    model = legalised(x=[0, 127, 128, 300, -1, -129, 70_000, -(2**33) - 5])
    assert dtypes(model) <= {"bool", "int32", "int64"}


def test_pictures_stay_8_bits_and_are_only_cast_to_floats():
    save("(uint8[2, 3] x) => (float[3, 2] y) { turned = Transpose(x) \n y = Cast<to = 1>(turned) }")
    model = legalised(x=[[0, 1, 2], [128, 254, 255]])
    assert [name for name, (dtype, _) in types(model).items() if dtype == "uint8"] == ["x"]
    assert [attributes(node) for node in model.graph.node if "x" in node.input] == [{"to": onnx.TensorProto.FLOAT}]


def test_subgraphs_are_rewritten_too():
    save(
        """(bool[1] c, double[2] x) => (double[2] y) {
            y = If(c) <then_branch = a () => (double[2] p) { p = Add(x, x) },
                       else_branch = b () => (double[2] q) <double[2] k = {3, 4}> { q = Mul(x, k) }>
        }"""
    )
    for condition in (True, False):
        model = legalised(c=[condition], x=[1, 2])
    assert "double" not in onnx.printer.to_text(model)
    assert types(model)[node_of(model, "If").input[0]] == ("bool", 0)


@pytest.mark.parametrize(
    ("node", "element", "takes"),
    [
        ("CumSum(x, axis)", "int64", "float32"),
        ("MatMul(x, x)", "int32", "float32"),
        ("Pow(x, x)", "int64", "float32"),
        ("Pow(x, two)", "float", "float32"),
    ],
)
def test_operands_get_a_type_that_the_layer_takes(node, element, takes):
    save(f"({element}[2, 2] x) => ({element}[2, 2] y) {{ y = {node} }}", axis=1, two=2)
    model = legalised(x=[[1, 2], [3, 7]])
    inputs = node_of(model, node.partition("(")[0]).input
    assert {types(model)[name][0] for name in inputs if name != "axis"} == {takes}


def test_operators_that_lack_a_type_are_spelled_with_others():
    save(
        "(bool[4] a, bool[4] b, int32[4] x) => (bool[4] y, int32[4] z) { y = Equal(a, b) \n z = Clip(x, low, high) }",
        low=np.int32(-1),
        high=np.int32(2**30 + 1),
    )
    model = legalised(within=0, a=[0, 0, 1, 1], b=[0, 1, 0, 1], x=[-5, 0, 2**30, 2**30 + 2])
    assert not {"Equal", "Clip"} & set(operators(model))


def test_a_list_of_one_number_becomes_a_scalar():
    save("(int64[1] n) => (int64[?] y) { y = Range(zero, n, one) }", zero=0, one=[1])
    tercel("export", model="given.onnx", tensorrt=11, output="legal.onnx")
    model = onnx.shape_inference.infer_shapes(onnx.load("legal.onnx"))
    assert [types(model)[name][1] for name in node_of(model, "Range").input] == [0, 0, 0]
    assert run("legal.onnx", {"n": [3]})[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(("op_type", "counts_padding"), [("MaxPool", None), ("AveragePool", 0), ("AveragePool", 1)])
@pytest.mark.parametrize(("kernel", "stride", "pads"), [(3, 2, [1, 1]), (2, 2, [1, 1]), (3, 3, [0, 1]), (2, 3, [0, 0])])
def test_pools_need_no_ceil_mode_and_count_no_uneven_padding(op_type, counts_padding, kernel, stride, pads):
    settings = f"kernel_shape = [{kernel}], strides = [{stride}], pads = {pads}, ceil_mode = 1"
    settings += "" if counts_padding is None else f", count_include_pad = {counts_padding}"
    save(f"(float[1, 2, W] x) => (float[1, 2, ?] y) {{ y = {op_type}<{settings}>(x) }}", 22)
    for width in range(5, 5 + stride):
        found = attributes(node_of(legalised(x=RANDOM.normal(size=(1, 2, width))), op_type))
        assert not found.get("ceil_mode")
        assert not found.get("count_include_pad") or found["pads"][0] == found["pads"][1]


def test_a_pool_with_even_padding_stays():
    pool = "AveragePool<kernel_shape = [3], pads = [1, 1], count_include_pad = 1>"
    save(f"(float[1, 2, 6] x) => (float[1, 2, 6] y) {{ y = {pool}(x) }}")
    assert operators(legalised(x=RANDOM.normal(size=(1, 2, 6)))) == ["AveragePool"]


QUANTISED = """(float[2, 3] x) => (float[2, 3] y) {
    levels = QuantizeLinear(x, step, zero)
    rounded = DequantizeLinear(levels, step, zero)
    w = DequantizeLinear<axis = 1>(weights, steps, zeros)
    y = Mul(rounded, w)
}"""


@pytest.mark.parametrize(("dtype", "zero", "stays"), [("int8", 0, True), ("uint8", 128, True), ("uint8", 7, False)])
def test_quantisation_is_int8_around_zero_or_else_arithmetic(dtype, zero, stays):
    save(
        QUANTISED,
        step=np.float32(0.25),
        zero=np.array(zero, dtype),
        weights=np.array([[0, 5, 127], [9, 100, 1]], dtype),
        steps=np.float32([0.5, 2, 0.1]),
        zeros=np.full(3, zero, dtype),
    )
    model = legalised(x=[[-100, -0.375, 0.125], [0.3, 31.9, 100]])
    assert operators(model).count("DequantizeLinear") == (2 if stays else 0)
    assert "uint8" not in dtypes(model)


def test_half_precision_is_in_the_graph_and_its_ports_stay():
    save("(float[2, 4] x) => (float[2, 4] y) { y = MatMul(x, w) }", w=np.float32(RANDOM.normal(size=(4, 4))))
    model = legalised(within=0.01, keys={"quantize": 16}, x=RANDOM.normal(size=(2, 4)))
    found = types(model)
    assert [found[name][0] for name in ("x", *node_of(model, "MatMul").input, "y")] == [
        *("float32", "float16", "float16", "float32")
    ]


def test_each_output_has_a_node_of_its_own():
    save("(float[2] x) => (float[2] y, float[2] k, float[2] x) { y = Neg(x) }", k=np.float32([1, 2]))
    graph = legalised(x=[3, 4]).graph
    assert [value.name for value in graph.output[:2]] == ["y", "k"]
    assert sorted(value.name for value in graph.output) == sorted(node.output[0] for node in graph.node)


def test_long_names_get_shorter_and_stay_apart():
    first, second, port = ("ü" * 3000 + end for end in "abc")
    nodes = [
        helper.make_node("Neg", ["x"], [first], first),
        helper.make_node("Abs", ["x"], [second], second),
        helper.make_node("Sub", [first, second], [port]),
    ]
    ports = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2])] for name in ("x", port))
    model = helper.make_model(helper.make_graph(nodes, "g", *ports), opset_imports=[helper.make_opsetid("", 18)])
    model.ir_version = 10
    onnx.save(model, "given.onnx")
    graph = legalised(x=[1, -2]).graph
    names = {name for node in graph.node for name in (node.name, *node.output)}
    assert [name for name in names if len(name.encode()) > 96] == [port]


def test_every_obstacle_is_reported_at_once():
    save(
        """(float[1, 1, 8] x, int64[1] axes) => (float[?] a, float[1, 1, ?] b, float[?, ?, ?] c, float[?] d) {
            a = Unique(x)
            b = MaxPool<kernel_shape = [2], dilations = [2]>(x)
            c = ReduceSum(x, axes)
            d = custom.Mystery(x)
        }"""
    )
    message = refusal("10")
    for part in ("given.onnx", "TensorRT 10 cannot", "Unique", "it is dilated", "axes are computed", "domain custom"):
        assert part in message


def test_an_obstacle_is_one_only_for_its_releases():
    save("(int64[1] x, float[3] z) => (int64[1] y, float[3] h) { y = Add(x, k) \n h = Hardmax(z) }", 17, k=[2**40])
    assert all(part in refusal("8.6") for part in ("'k' needs more than 32 bits", "Hardmax"))
    assert operators(legalised("10", x=[1], z=[1, 3, 2])) == ["Add", "Hardmax"]


def test_a_range_is_in_the_way_of_rtx_only_if_floats_of_an_input_give_its_length():
    ends = "(float[N] x) => (float[?] y) {{ {} \n y = Range(zero, end, half) }}"
    numbers = {"zero": np.float32(0), "half": np.float32(0.5)}
    save(ends.format("end = ReduceSum<keepdims = 0>(x)"), **numbers)
    assert "depends on floats of an input" in refusal("rtx")
    assert "Range" in operators(legalised("11", x=[1, 2]))
    save(ends.format("n = Size(x) \n end = Cast<to = 1>(n)"), **numbers)
    assert "Range" in operators(legalised("rtx", x=[1, 2]))


@pytest.mark.parametrize("case", paddle.cases_in(paddle.SHARED, "*"))
def test_a_legalised_paddle_case_gives_paddles_results(data, case):
    paddle.assert_as_recorded(data / "paddle_ops" / case, {"float64": "float32", "int8": "int32"}, tensorrt="11")
