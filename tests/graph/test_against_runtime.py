"""Every value's shape against what ONNX Runtime computes: on random graphs, and on what its own tools write."""

import collections
import contextlib
import random
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.capi import onnxruntime_pybind11_state as state

from support import shapes

REFUSALS = (state.Fail, state.InvalidArgument, state.RuntimeException)


class RandomGraph:
    """A chain of steps on a tensor of rank 4, each of which may read any earlier one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.constants, self.values = [], [], ["x"]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(5):
            self.values.append(self.random.choice(steps)(self.values[-1]))
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["N", 2, "H", "W"])
        graph = helper.make_graph(self.nodes, "random", [x], [], self.constants)
        self.model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)

    def node(self, op, *inputs, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(op, names, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def numbers(self, count, lowest, highest):
        return [self.random.randint(lowest, highest) for _ in range(count)]

    def size(self):
        """Arithmetic on a side of an earlier value."""
        axis = self.random.choice([2, 3])
        size = self.node("Shape", self.random.choice(self.values), start=axis, end=axis + 1)
        for _ in range(self.random.randint(0, 2)):
            op = self.random.choice(["Add", "Sub", "Div", "Mod", "Min", "Max", "float"])
            if op == "float":
                factor = np.float32([self.random.choice([0.5, 1.5, 0.3, 3])])
                real = self.node(self.random.choice(["Mul", "Div"]), self.node("Cast", size, to=1), factor)
                size = self.node("Cast", self.node(self.random.choice(["Floor", "Ceil", "Identity"]), real), to=7)
            else:
                size = self.node(op, size, self.numbers(1, 1, 9))
        return size

    def window(self):
        kernel = self.numbers(2, 1, 3)
        return {
            "kernel_shape": kernel,
            "strides": self.numbers(2, 1, 3),
            "pads": [self.random.randrange(k) for k in kernel * 2],
        }

    def step_conv(self, x):
        window = self.window()
        op = self.random.choice(["Conv", "ConvTranspose"])
        return self.node(
            op, x, np.ones([2, 2, *window["kernel_shape"]], np.float32), dilations=self.numbers(2, 1, 2), **window
        )

    def step_pool(self, x):
        return self.node(
            self.random.choice(["MaxPool", "AveragePool"]), x, ceil_mode=self.random.randint(0, 1), **self.window()
        )

    def step_slice(self, x):
        start, end = (self.random.choice([self.numbers(1, -9, 9), [2**62], [-(2**62)], self.size()]) for _ in range(2))
        return self.node("Slice", x, start, end, self.numbers(1, 2, 3), [self.random.choice([1, 1, 2, -1, -3])])

    def step_pad(self, x):
        return self.node(
            "Pad", x, self.node("Concat", self.size(), self.numbers(1, -1, 3), axis=0), "", self.numbers(1, 2, 3)
        )

    def step_resize(self, x):
        return self.node("Resize", x, "", np.float32([1, 1, *self.random.choices([0.5, 2, 1.5, 0.7], k=2)]))

    def step_combine(self, x):
        other = self.random.choice(self.values)
        return (
            self.node("Add", x, other)
            if self.random.randint(0, 1)
            else self.node("Concat", x, other, axis=self.random.randint(2, 3))
        )

    def step_reshape(self, x):
        return self.node(
            "Reshape", x, self.node("Concat", [0, 2, -1], self.random.choice([[1], [2], self.size()]), axis=0)
        )

    def step_reduce(self, x):
        return self.node("Transpose", self.node("ReduceSum", x, self.numbers(1, 2, 3)), perm=[0, 1, 3, 2])

    def step_range(self, x):
        limit = self.node("Squeeze", self.node("Min", self.size(), [20]))
        return self.node(
            "Mul", self.node("ReduceSum", x, [3]), self.node("Cast", self.node("Range", 1, limit, 2), to=1)
        )

    def step_filter(self, x):
        found = self.node("NonZero", self.node("ReduceSum", x, [0, 1, 2], keepdims=0))
        return self.node("Gather", x, self.node("Squeeze", found, [0]), axis=3)


SENTENCES = {
    r"(.+) must be at least (.+)": r"\1 >= \2",
    r"(.+) must be at most (.+)": r"\1 <= \2",
    r"(.+) and (.+) must be equal": r"\1 == \2",
    r"(.+) must be (\d+)": r"\1 == \2",
}


def is_allowed(lines, symbols):
    """Whether the sizes meet the printed constraints. ONNX Runtime also runs some that do not: docs/shapes.md."""
    matches = ((re.fullmatch(f"constraint: {form}", line), code) for line in lines for form, code in SENTENCES.items())
    try:
        return all(eval(match.expand(code), {}, dict(symbols)) for match, code in matches if match)
    except ZeroDivisionError:  # By a size that another of them rules out.
        return False


def test_random_graphs():
    verdicts = collections.Counter()
    for seed in range(400):
        model = RandomGraph(seed).model
        result, process = shapes.annotated(model)
        try:
            session = shapes.session_for(model)
        except REFUSALS:
            continue
        for height, width in [(1, 1), (7, 12), (17, 9), (16, 16)]:
            symbols = {"N": 1 + seed % 2, "H": height, "W": width}
            with contextlib.suppress(*REFUSALS):
                arrays = session.run(None, shapes.feeds_for(model, symbols))
                if result and is_allowed(process.stdout.splitlines(), symbols):
                    verdicts.update(shapes.judge_run(result, session, arrays, symbols))
                else:
                    verdicts["ruled out"] += 1
                    assert any(array.ndim == 4 and min(array.shape[2:]) <= 3 for array in arrays) or height == 1, (
                        process.stderr
                    )
    print(verdicts)
    assert verdicts["exact"] > 5000


def small_network():
    weights = {"w1": (16, 3, 3, 3), "w2": (16, 16, 1, 1), "m": (32, 32), "b": (32,), "g": (32, 10)}
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        net (float[N, 3, H, W] x) => (float[N, 10] y) {
            a = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (x, w1)
            s = Sigmoid(a)
            p = Mul(a, s)
            c = Conv(p, w2)
            r = LeakyRelu(c)
            d = Add(r, p)
            j = Concat <axis = 1> (d, r)
            q = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (j)
            v = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (q)
            t = Transpose <perm = [0, 2, 3, 1]> (v)
            u = MatMul(t, m)
            e = Add(u, b)
            n = LayerNormalization(e, b, b)
            o = Softmax(n)
            k = Transpose <perm = [0, 3, 1, 2]> (o)
            l = GlobalAveragePool(k)
            f = Flatten(l)
            y = Gemm(f, g)
        }""")
    generator = np.random.default_rng(0)
    model.graph.initializer.extend(
        numpy_helper.from_array(generator.normal(size=shape).astype("f"), name) for name, shape in weights.items()
    )
    return model


@pytest.mark.parametrize("tool", ["extended", "all", "dynamic", "static", "static, then all"])
def test_what_the_optimiser_and_the_quantiser_write(tool):
    symbols = {"N": 2, "H": 37, "W": 50}
    feeds = shapes.feeds_for(small_network(), symbols)
    onnx.save(small_network(), "made.onnx")
    if tool == "dynamic":
        quantization.quantize_dynamic("made.onnx", "made.onnx", weight_type=quantization.QuantType.QUInt8)
    if tool.startswith("static"):
        samples = iter([feeds])
        reader = type("Reader", (), {"get_next": lambda _: next(samples, None)})()
        form = quantization.QuantFormat.QOperator
        quantization.quantize_static(
            "made.onnx", "made.onnx", reader, form, activation_type=quantization.QuantType.QUInt8
        )
    if tool != "static":
        options = onnxruntime.SessionOptions()
        levels = onnxruntime.GraphOptimizationLevel
        options.graph_optimization_level = levels.ORT_ENABLE_ALL if tool.endswith("all") else levels.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = "made.onnx"
        onnxruntime.InferenceSession(onnx.load("made.onnx").SerializeToString(), options)

    model = onnx.load("made.onnx")
    assert any(node.domain.startswith("com.microsoft") for node in model.graph.node)
    result, process = shapes.annotated(model)
    assert process.returncode == 0, process.stderr
    session = shapes.session_for(model)
    assert set(shapes.judge_run(result, session, session.run(None, feeds), symbols)) == {"exact"}
