"""The files that ONNX Runtime's quantiser writes, on Tercel's own back end."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime import quantization

from support.programs import BIN

RANDOM = np.random.default_rng(0)
SHAPE = (1, 3, 24, 20)


def network():
    """A little of all that the quantiser has an operator for."""
    shapes = {
        "w1": (16, 3, 3, 3),
        "b1": (16,),
        "w2": (8, 8, 3, 3),
        "w3": (24, 1, 3, 3),
        "w4": (12, 24),
        "b4": (12,),
        "w5": (12, 10),
    }
    weights = [
        numpy_helper.from_array(
            RANDOM.normal(0, np.prod(shape[1:]) ** -0.5 if shape[1:] else 0.3, shape).astype("f"), name
        )
        for name, shape in shapes.items()
    ]
    steps = [
        ("Conv", "x w1 b1", "a", {"pads": [1] * 4, "strides": [2, 2]}),
        ("Sigmoid", "a", "gate", {}),
        ("Mul", "a gate", "silu", {}),
        ("Split", "silu", "left right", {"axis": 1}),
        ("Conv", "right w2", "c", {"pads": [1] * 4}),
        ("Relu", "c", "d", {}),
        ("Add", "d right", "e", {}),
        ("MaxPool", "e", "f", {"kernel_shape": [3, 3], "pads": [1] * 4}),
        ("Concat", "left e f", "g", {"axis": 1}),
        ("Conv", "g w3", "h", {"group": 24}),
        ("LeakyRelu", "h", "i", {"alpha": 0.1}),
        ("AveragePool", "i", "map", {"kernel_shape": [2, 2]}),
        ("GlobalAveragePool", "i", "j", {}),
        ("Flatten", "j", "k", {}),
        ("Gemm", "k w4 b4", "l", {"transB": 1}),
        ("MatMul", "l w5", "vector", {}),
    ]
    nodes = [helper.make_node(kind, ins.split(), outs.split(), outs, **keys) for kind, ins, outs, keys in steps]
    x, *outputs = (
        helper.make_tensor_value_info(name, 1, shape)
        for name, shape in {"x": SHAPE, "map": [1, 24, 9, 7], "vector": [1, 10]}.items()
    )
    return helper.make_model(
        helper.make_graph(nodes, "net", [x], outputs, weights),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )


def evaluated(x):
    inputs = helper.make_graph([], "inputs", [], [], [numpy_helper.from_array(x, "x")])
    onnx.save(helper.make_model(inputs), "case/inputs.onnx")
    subprocess.run([BIN / "tercel_evaluate", "2", "case"], check=True)
    assert [file.read_text() for file in Path("case").glob("*.txt")] == []
    return [numpy_helper.to_array(each) for each in onnx.load("case/outputs.onnx").graph.initializer]


def beside_onnx_runtime(x):
    return zip(evaluated(x), onnxruntime.InferenceSession("case/model.onnx").run(None, {"x": x}), strict=True)


def save_case(nodes, x, y, constants):
    Path("case").mkdir()
    kind = helper.np_dtype_to_tensor_dtype(x.dtype)
    ports = [[helper.make_tensor_value_info(name, kind, shape)] for name, shape in (("x", x.shape), ("y", y))]
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    steps = [helper.make_node(op, ins.split(" "), [out], **keys) for op, ins, out, keys in nodes]
    graph = helper.make_graph(steps, "net", *ports, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), "case/model.onnx")


class Noise(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": RANDOM.normal(size=SHAPE).astype("f")} for _ in range(8)])

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(("codes", "weights"), [("QUInt8", "QInt8"), ("QInt8", "QInt8"), ("QUInt8", "QUInt8")])
@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
def test_it_gives_what_onnx_runtime_gives(form, codes, weights, per_channel):
    Path("case").mkdir()
    onnx.save(network(), "floats.onnx")
    quantization.quantize_static(
        "floats.onnx",
        "case/model.onnx",
        Noise(),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType[codes],
        weight_type=quantization.QuantType[weights],
        per_channel=per_channel,
        reduce_range=True,  # Or its own sums saturate on a CPU without VNNI.
    )
    for actual, expected in beside_onnx_runtime(RANDOM.normal(size=SHAPE).astype("f")):
        # A sum that lies between two codes can be rounded to either, and later layers carry that on.
        steps = np.abs(actual - expected) / (np.ptp(expected) / 255)
        assert steps.mean() < 0.5
        assert steps.max() < 5


def test_a_rounding_before_another_is_kept_when_a_layer_moves_ahead_of_an_upsampling():
    x, codes = RANDOM.normal(size=(1, 8, 4, 4)).astype("f"), RANDOM.integers(-60, 60, (8, 16, 1, 1)).astype(np.int8)
    nodes = [
        ("MaxPool", "x", "small", {"kernel_shape": [2, 2], "strides": [2, 2]}),
        ("Resize", "small  twice", "large", {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}),
        ("Concat", "large x", "both", {"axis": 1}),
        ("QuantizeLinear", "both step low", "a", {}),
        ("DequantizeLinear", "a step low", "b", {}),
        ("QuantizeLinear", "b step middle", "c", {}),
        ("DequantizeLinear", "c step middle", "d", {}),
        ("DequantizeLinear", "codes step", "w", {}),
        ("Conv", "d w", "y", {}),
    ]
    constants = {"twice": np.float32([1, 1, 2, 2]), "step": np.float32(1 / 32), "codes": codes}
    save_case(nodes, x, x.shape, constants | {"low": np.uint8(0), "middle": np.uint8(128)})
    both = np.concatenate([x.reshape(1, 8, 2, 2, 2, 2).max((3, 5)).repeat(2, 2).repeat(2, 3), x], 1)
    expected = np.einsum("oi,nihw->nohw", codes[..., 0, 0] / 32, np.clip(np.rint(both * 32), 0, 127) / 32)
    assert evaluated(x)[0] == pytest.approx(expected, abs=1e-4)


def test_a_product_may_have_a_scale_for_each_row():
    x, scales = RANDOM.integers(0, 9, (4, 4)).astype(np.uint8), np.float32([1, 2, 3, 4])
    constants = {"scales": scales, "zeros": np.zeros(4, np.uint8), "w": np.eye(4, dtype=np.uint8)}
    nodes = [("QLinearMatMul", "x scales zeros w one zero one zero", "y", {})]
    save_case(nodes, x, x.shape, constants | {"one": np.float32(1), "zero": np.uint8(0)})
    assert (evaluated(x)[0] == x * scales[:, None]).all()
