"""Conversion between operator sets. ONNX's checker judges the form, and ONNX Runtime the numbers before and after."""

import contextlib
import re
import subprocess
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.backend.test.case import node as node_cases
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors

from support import shapes
from support.exports import export
from support.programs import BIN, tercel

OPSETS = range(11, 25)
RANDOM = np.random.default_rng(0)
INVALID = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)
CANNOT_RUN = (
    RuntimeError,
    *(
        getattr(runtime_errors, name)
        for name in ("Fail", "InvalidArgument", "InvalidGraph", "NotImplemented", "RuntimeException")
    ),
)
# All that may be refused, by operator, with the cause. An operator without one has no older form at all.
NO_OLDER_FORM = """AffineGrid Bernoulli BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlackmanWindow CenterCropPad Col2Im
    DeformConv DFT Einsum GridSample HammingWindow HannWindow ImageDecoder MelWeightMatrix NegativeLogLikelihoodLoss
    Optional OptionalGetElement OptionalHasElement RegexFullMatch SequenceMap SoftmaxCrossEntropyLoss STFT StringConcat
    StringSplit TensorScatter"""
REFUSED = dict.fromkeys(NO_OLDER_FORM.split(), "needs opset") | {
    "Attention": "nonpad_kv_seqlen|shorter than its keys",
    "AveragePool": "dilations",
    "BatchNormalization": "training_mode",
    "Dropout": "training_mode",
    "GRU": "layout",
    "LpPool": "dilations",
    "LSTM": "layout",
    "Resize": "antialias|keep_aspect_ratio_policy|half_pixel_symmetric",
    "RNN": "layout",
    "RoiAlign": "half_pixel",
    "ScatterElements": "reduction",
    "ScatterND": "reduction",
}
LACKING_TYPE = re.compile("bfloat16|float8|float4|int4|string|a sequence|optional values")


def is_valid(model):
    with contextlib.suppress(*INVALID):
        onnx.checker.check_model(model, full_check=True)
        return True
    return False


def with_opset(model, opset):
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    copy.opset_import[0].version, copy.ir_version = opset, 10
    return copy


def converted(models):
    """By name and opset: the model, or the cause of its refusal."""
    for name, model in models.items():
        onnx.save(model, name)
    printed = subprocess.run([BIN / "tercel_convert_opsets", *models], check=True, capture_output=True, text=True)
    causes = dict(line.split("\t") for line in printed.stdout.splitlines())
    return {
        name: {
            to: causes.get(f"{name}.{to}") or onnx.load_from_string(Path(f"{name}.{to}").read_bytes()) for to in OPSETS
        }
        for name in models
    }


def run(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {port.name: inputs[port.name] for port in session.get_inputs()})


def assert_same_numbers(model, inputs, expected):
    try:
        outputs = run(model, inputs)
    except runtime_errors.NotImplemented:  # It lacks some types of the older operators.
        outputs = ReferenceEvaluator(model).run(None, inputs)
    for ours, wanted in zip(outputs, expected, strict=True):
        if isinstance(wanted, np.ndarray) and wanted.dtype.kind == "f":
            within = 4e-3 if wanted.dtype == np.float16 else 1e-5
            # For a hidden score of Attention it gives the lowest float, and the standard -inf.
            floor = np.finfo(wanted.dtype).min
            np.testing.assert_allclose(np.maximum(ours, floor), np.maximum(wanted, floor), within, within, strict=True)
        else:
            np.testing.assert_equal(ours, wanted)


def is_excused(cause):
    operator, reason = re.search(r"(\w+) node .*? to \d+: (.*)", cause).groups()
    return LACKING_TYPE.search(reason) or (operator in REFUSED and re.search(REFUSED[operator], reason))


def judge(cases):
    """`cases` are (model, inputs) by name. Gives how many conversions were checked, and how many forms were run."""
    wrong, checked, compared = {}, 0, 0
    for name, results in converted({name: model for name, (model, _) in cases.items()}).items():
        given, inputs = cases[name]
        expected, seen = None, [given.graph.node]
        with contextlib.suppress(*CANNOT_RUN):
            expected = None if inputs is None else run(given, inputs)
        for opset, result in results.items():
            try:
                if isinstance(result, str):
                    assert is_excused(result), result
                    continue
                assert result.opset_import[0].version == opset
                onnx.checker.check_model(result, full_check=True)
                checked += 1
                # An unchanged node may still mean something else, which would show at either end.
                if expected is not None and (result.graph.node not in seen or opset in (OPSETS[0], OPSETS[-1])):
                    seen.append(result.graph.node)
                    assert_same_numbers(result, inputs, expected)
                    compared += 1
            except Exception as error:
                wrong.setdefault(name, f"to {opset}: {error}"[:400])
    assert not wrong, "\n".join(f"{name} {why}" for name, why in wrong.items())
    return checked, compared


@pytest.fixture(scope="module")
def standard():
    """ONNX's node tests, as (model, inputs) by name. Their small lists are constants, as in an exported model."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = node_cases.collect_testcases(None)
    cases = {}
    for case in every:
        if "_expanded" in case.name or [entry.domain for entry in case.model.opset_import] != [""]:
            continue
        model = with_opset(case.model, min(max(case.model.opset_import[0].version, OPSETS[0]), OPSETS[-1]))
        inputs = dict(zip((port.name for port in model.graph.input), case.data_sets[0][0], strict=False))
        for port in list(model.graph.input)[1:]:
            array = shapes.as_array(inputs[port.name]) if port.type.HasField("tensor_type") else None
            if array is not None and array.ndim <= 1 and array.dtype.kind in "ibf":
                model.graph.initializer.append(numpy_helper.from_array(array, port.name))
                model.graph.input.remove(port)
                del inputs[port.name]
        is_plain = all(
            isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "V" for value in inputs.values()
        )
        is_random = re.search("bernoulli|random|training_dropout", case.name)
        if is_valid(model) and not re.search("int2|INT2|FLOAT6|float6e", case.name):
            cases[case.name] = (
                model,
                {k: np.asarray(v) for k, v in inputs.items()} if is_plain and not is_random else None,
            )
    return cases


def test_onnxs_node_cases_in_every_opset(standard):
    checked, compared = judge(standard)
    assert checked > 12_000
    assert compared > 2_000


def test_onnxs_node_cases_as_the_oldest_opset_reads_them(standard):
    """There, some of the same nodes mean something else."""
    oldest = {name: (with_opset(model, OPSETS[0]), inputs) for name, (model, inputs) in standard.items()}
    changed = ["Dropout", "Erf", "Hardmax", "LogSoftmax", "QuantizeLinear", "Resize", "RoiAlign", "Softmax", "Split"]
    kept = {
        name: case for name, case in oldest.items() if case[0].graph.node[0].op_type in changed and is_valid(case[0])
    }
    assert judge(kept)[1] > 60


def retyped(model, inputs, element):
    """With this type in place of float32."""
    model, dtype = with_opset(model, OPSETS[-1]), helper.tensor_dtype_to_np_dtype(element)
    for port in (*model.graph.input, *model.graph.output):
        if port.type.tensor_type.elem_type == TensorProto.FLOAT:
            port.type.tensor_type.elem_type = element
    for constant in model.graph.initializer:
        if constant.data_type == TensorProto.FLOAT:
            constant.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(constant).astype(dtype), constant.name))
    if inputs is None or dtype.kind not in "iub":
        return model, None
    return model, {name: (abs(x) * 3 + 1).astype(dtype) if x.dtype == np.float32 else x for name, x in inputs.items()}


def test_each_operator_with_each_type(standard):
    names = "BFLOAT16 FLOAT16 FLOAT8E4M3FN DOUBLE INT8 UINT8 INT16 UINT16 INT32 INT64 UINT64 BOOL"
    samples, cases = {}, {}
    for model, inputs in standard.values():
        if model.graph.input and model.graph.input[0].type.tensor_type.elem_type == TensorProto.FLOAT:
            samples.setdefault(model.graph.node[0].op_type, (model, inputs))
    for operator, sample in samples.items():
        for name in names.split():
            with np.errstate(all="ignore"):
                case = retyped(*sample, getattr(TensorProto, name))
            if is_valid(case[0]):
                cases[f"{operator}_{name}"] = case
    assert judge(cases)[0] > 7_000


def parsed(opset, graph, functions="", **constants):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]> g {graph} {functions}')
    model.graph.initializer.extend(numpy_helper.from_array(np.asarray(value), key) for key, value in constants.items())
    return model


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def assert_in_every_opset(model, *runs):
    for result in converted({"given": model})["given"].values():
        assert not isinstance(result, str), result
        onnx.checker.check_model(result, full_check=True)
        for inputs in runs:
            assert_same_numbers(result, inputs, run(model, inputs))


def test_open_sizes_and_computed_lists():
    graph = """(float[N, W] x, int64[2] sizes, int64[4] pads, int64[2] target) => (
            float[N, ?] a, float[N, ?] b, float[N, ?] c, float[N, ?] d, float[?, ?] e, float[?, ?] f) {
        a, b = Split<axis = 1, num_outputs = 2>(x)
        c, d = Split<axis = -1>(x, sizes)
        e = Pad<mode = "wrap">(x, pads)
        f = Reshape<allowzero = 1>(x, target)
    }"""
    names = ("x", "sizes", "pads", "target")
    runs = [(normal(2, 5), [1, 4], [1, 2, 0, 3], [5, 2]), (normal(3, 4), [4, 0], [0, -1, 2, 2], [-1, 6])]
    assert_in_every_opset(parsed(21, graph), *(dict(zip(names, map(np.array, each), strict=True)) for each in runs))


def test_a_reshape_to_an_empty_tensor():
    graph = "(float[N, 3] x, int64[3] target) => (float[?, ?, ?] y) { y = Reshape<allowzero = 1>(x, target) }"
    runs = [{"x": normal(0, 3), "target": np.array([3, 0, 0])}, {"x": normal(2, 3), "target": np.array([1, 6, 1])}]
    assert_in_every_opset(parsed(14, graph), *runs)


def test_the_forms_of_opset_11():
    graph = """(float[2, 3, 4, 5] x) => (float[2, ?, 4, 5] a, float[2, ?, 4, 5] b, float[2, 5] c, float[2, 3, 8, 5] d) {
        dropped = Dropout<ratio = 0.3>(x)
        flat = LogSoftmax(dropped)
        a, b = Split<axis = 1, split = [1, 2]>(flat)
        sums = ReduceSum<axes = [1]>(x)
        norms = ReduceL2<axes = [2]>(sums)
        squeezed = Squeeze<axes = [1, 2]>(norms)
        c = Identity(squeezed)
        d = Resize(x, nothing, nothing, sizes)
    }"""
    assert_in_every_opset(parsed(11, graph, nothing=np.float32([]), sizes=[2, 3, 8, 5]), {"x": normal(2, 3, 4, 5)})


def test_subgraphs_and_functions():
    graph = """(bool c, float[2, 4] x) => (float[2, ?] y, float[2, 4] z) {
        y = If(c) <
            then_branch = a () => (float[2, 1] p) { axes = Constant<value_ints = [1]>() \n p = ReduceMax(x, axes) },
            else_branch = b () => (float[2, 4] q) { q = own.Twice<slope = 0.5>(x) }>
        z = own.Twice(x)
    }"""
    functions = """
        <domain: "own", opset_import: ["": 20]> Once <slope> (x) => (y) {
            t = Gelu(x) \n y = Elu<alpha: float = @slope>(t)
        }
        <domain: "own", opset_import: ["": 20, "own": 1]> Twice <slope> (x) => (y) {
            t = own.Once<slope: float = @slope>(x) \n y = own.Once(t)
        }"""
    assert_in_every_opset(parsed(20, graph, functions), *({"c": np.array(c), "x": normal(2, 4)} for c in (True, False)))


@pytest.mark.parametrize("kind", ["INT4", "UINT4"])
def test_weights_of_4_bits_in_blocks(kind):
    model = parsed(21, "(float[3, 3] s) => (float[3, 5] y) { y = DequantizeLinear<block_size = 2>(w, s, z) }")
    levels = np.arange(15) - (8 if kind == "INT4" else 0)
    for name, shape, values in [("w", [3, 5], levels), ("z", [3, 3], levels[3:12])]:
        model.graph.initializer.append(helper.make_tensor(name, getattr(TensorProto, kind), shape, values))
    assert_in_every_opset(model, {"s": normal(3, 3)})


def test_an_export_converts_or_names_the_node_and_the_cause():
    scatter = '(float[4] x) => (float[4] y) { t = Swish(x) \n y = ScatterElements<reduction = "max">(x, places, t) }'
    onnx.save(parsed(24, scatter, places=[0, 0, 1, 3]), "given.onnx")
    assert onnx.load(export("given.onnx", opset=18)).opset_import[0].version == 18
    message = tercel("export", model="given.onnx", opset=17, output="old.onnx", status=2).stderr
    assert "ScatterElements node that gives 'y' cannot be taken from opset 24 to 17: its reduction max needs" in message
    assert not Path("old.onnx").exists()
