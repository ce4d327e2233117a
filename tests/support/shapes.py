"""Runs `tercel shapes`, and holds what it writes against shapes that were seen."""

import subprocess

import numpy as np
import onnx
import onnxruntime

from support.programs import BIN, SANITIZER_REPORT, command


def annotated(model, *flags):
    """The annotated model, or None if it is refused, and the process."""
    onnx.save(model, "in.onnx")
    words = command("shapes", "--input", "in.onnx", "--output", "out.onnx", *flags)
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=60)
    assert result.returncode in (0, 1, 2), result.stderr
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return (onnx.load("out.onnx") if result.returncode < 2 else None), result


def annotated_together(models):
    """For each, the annotated model and its first stop or its error. One process does all, through the C++ API."""
    files = [f"{i}.onnx" for i in range(len(models))]
    for model, file in zip(models, files, strict=True):
        onnx.save(model, file)
    lines = subprocess.check_output([BIN / "tercel_probe", "shapes", *files], text=True)
    return list(zip(map(onnx.load, files), lines.splitlines(), strict=True))


def judge(declared, array, symbols):
    """Gives "exact" or "open", and fails on a contradiction. A fresh symbol's first use fixes its value."""
    tensor = declared.tensor_type
    assert tensor.elem_type in (0, onnx.helper.np_dtype_to_tensor_dtype(array.dtype)), "the element type"
    if not tensor.elem_type or not tensor.HasField("shape"):
        return "open"
    texts = [dim.dim_param or (str(dim.dim_value) if dim.HasField("dim_value") else "") for dim in tensor.shape.dim]
    assert len(texts) == array.ndim, f"{texts} for {array.shape}"
    for text, size in zip(texts, array.shape, strict=True):
        if text.isidentifier():
            symbols.setdefault(text, size)
        try:
            assert not text or eval(text, {}, symbols) == size, f"{texts} for {array.shape} at {symbols}"
        except NameError:
            return "open"
    return "open" if any("__" in text or "_trips" in text or not text for text in texts) else "exact"


def session_for(model):
    """It gives every value of the graph, unoptimised."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    exposed.graph.output.extend(
        onnx.ValueInfoProto(name=name) for node in model.graph.node for name in node.output if name
    )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(exposed.SerializeToString(), options)


def feeds_for(model, symbols):
    def shape(value):
        return [symbols[dim.dim_param] if dim.dim_param else dim.dim_value for dim in value.type.tensor_type.shape.dim]

    random = np.random.default_rng(0)
    return {
        value.name: random.integers(0, 2, shape(value)).astype(
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        )
        for value in model.graph.input
    }


def judge_run(result, session, arrays, symbols):
    """The verdict on each value of one run."""
    types = {value.name: value.type for value in result.graph.value_info}
    known = dict(symbols)
    verdicts = []
    for output, array in zip(session.get_outputs(), arrays, strict=True):
        try:
            verdicts.append(judge(types.get(output.name, onnx.TypeProto()), array, known))
        except AssertionError as error:
            raise AssertionError(f"{output.name}: {error}\n{onnx.printer.to_text(result.graph)[:6000]}") from None
    return verdicts


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def prepared(case, symbolic):
    """From one of ONNX's node tests. Small inputs become constants, and the outputs' types are erased."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    symbols = {}
    for i, (value, given) in enumerate(zip(model.graph.input, case.data_sets[0][0], strict=False)):
        if not value.type.HasField("tensor_type"):
            continue
        array = as_array(given)
        is_operand = array.ndim == 0 or (array.ndim == 1 and array.size <= 8 and (i > 0 or array.dtype.kind == "i"))
        if is_operand and array.dtype.kind in "ifb":
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        elif symbolic:
            for axis, dim in enumerate(value.type.tensor_type.shape.dim):
                symbols[f"s{i}_{axis}"] = array.shape[axis]
                dim.dim_param = f"s{i}_{axis}"
    for output in model.graph.output:
        output.ClearField("type")
    return model, symbols
