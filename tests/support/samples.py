"""One tiny classifier in each format. Its three scores are MIX times the mean red, green and blue of its input.

Those whose graph Tercel reads have an activation. It changes no score, and shows that the scores are not logits.
"""

import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from support.encodings import entries, flatbuffer, protobuf

SIDE = 32
MIX = np.float32([[2, 1, 1], [0, 3, 1], [1, 0, 3]]) / 4
NAMES = ["warm", "green", "cold"]
METADATA = {"task": "classify", "names": dict(enumerate(NAMES)), "imgsz": [SIDE, SIDE], "stride": 1, "batch": 1}
AS_TEXT = {key: str(value) for key, value in METADATA.items()}


def ints(*values):
    return np.int32(values)


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    return Path(path)


def with_yaml(file):
    put(file.with_name("metadata.yaml"), "".join(f"{key}: {value}\n" for key, value in AS_TEXT.items()).encode())
    return file.parent


def onnx_model(path, nodes, constants, outputs, opsets, side=SIDE, metadata=AS_TEXT):
    graph = helper.make_graph(
        nodes,
        "sample",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, [1, 3, side, side])],
        [helper.make_tensor_value_info(name, *kind) for name, kind in outputs.items()],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid(*each) for each in opsets.items()], ir_version=8
    )
    helper.set_model_props(model, metadata)
    return put(path, model.SerializeToString())


def twin(path="twin.onnx"):
    nodes = [
        helper.make_node("Conv", ["images", "mix"], ["mixed"], kernel_shape=[1, 1]),
        helper.make_node("Abs", ["mixed"], ["activated"]),
        helper.make_node("GlobalAveragePool", ["activated"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["output0"]),
    ]
    return onnx_model(path, nodes, {"mix": MIX[..., None, None]}, {"output0": (1, [1, 3])}, {"": 17})


def imx(path="m_imx_model/model_imx.onnx"):
    """Its weights are MIX only once they have been rounded."""
    quantizer = {"domain": "mct_quantizers", "signed": 0}
    nodes = [
        helper.make_node("WeightsPOTQuantizer", ["rough", "limit"], ["mix"], num_bits=2, per_channel=0, **quantizer),
        helper.make_node("Conv", ["images", "mix"], ["mixed"]),
        helper.make_node("ActivationPOTQuantizer", ["mixed"], ["rounded"], threshold=2.0, num_bits=20, **quantizer),
        helper.make_node("Abs", ["rounded"], ["activated"]),
        helper.make_node("GlobalAveragePool", ["activated"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["output0"]),
    ]
    constants = {"rough": MIX[..., None, None] + 0.1, "limit": np.float32([1])}
    return onnx_model(path, nodes, constants, {"output0": (1, [1, 3])}, {"": 17, "mct_quantizers": 1}).parent


def litert_file(path, tensors, constants, operators, metadata):
    """Tensors are (shape, type, scale and zero point if any). The first is the input and the second the output."""
    tables = [
        {0: ints(*shape), 1: np.int8(kind), 3: f"t{i}"}
        | ({4: {2: np.float32(levels[:1]), 3: np.int64(levels[1:])}} if levels else {})
        | ({2: np.uint32(1 + list(constants).index(i))} if i in constants else {})
        for i, (shape, kind, *levels) in enumerate(tensors)
    ]
    codes = [
        {0: np.int8(32), 1: code, 3: np.int32(32)} if isinstance(code, str) else {0: np.int8(code), 3: np.int32(code)}
        for code, *_ in operators
    ]
    steps = [
        {0: np.uint32(i), 1: ints(*inputs), 2: ints(output)} | ({3: np.uint8(options), 4: {}} if options else {})
        for i, (_, inputs, output, options) in enumerate(operators)
    ]
    buffers = [{}, *({0: np.frombuffer(value.tobytes(), np.uint8)} for value in constants.values())]
    graph = {0: tables, 1: ints(0), 2: ints(1), 3: steps, 4: "main"}
    content = io.BytesIO(flatbuffer({0: np.uint32(3), 1: codes, 2: [graph], 4: buffers}, b"TFL3"))
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr("metadata.json", json.dumps(metadata))
    return put(path, content.getvalue())


def litert(path="m.tflite", channels_last=True, integers=False):
    mean, fully_connected = (40, [0, 3], 2, 27), (9, [2, 4, 5], 1, 8)
    levels = (9, 1 / 255, -128) if integers else (0,)
    tensors = [
        ((1, SIDE, SIDE, 3) if channels_last else (1, 3, SIDE, SIDE), *levels),
        ((1, 3), *levels),
        ((1, 3), *levels),
        ((2,), 2),
        ((3, 3), 9, 0.25, 0) if integers else ((3, 3), 0),
        ((3,), 2, 0.25 / 255, 0) if integers else ((3,), 0),
    ]
    constants = {
        3: ints(1, 2) if channels_last else ints(2, 3),
        4: np.int8(MIX * 4) if integers else MIX,
        5: ints(0, 0, 0),
    }
    return litert_file(path, tensors, constants, [mean, fully_connected], METADATA)


def edge_tpu(path="m_edgetpu.tflite"):
    """Like a real one, it is one operator that only the delegate knows."""
    tensors = [((1, SIDE, SIDE, 3), 9, 1 / 255, -128), ((1, 3), 9, 1 / 255, -128)]
    return litert_file(path, tensors, {}, [("edgetpu-custom-op", [0], 1, None)], METADATA)


def tensorflow_graph():
    def shape(sizes):
        return {2: [{1: size} for size in sizes]}

    def node(name, operation, *inputs, **attributes):
        return {1: name, 2: operation, 3: list(inputs), 5: entries(attributes)}

    def constant(name, value, kind):
        return node(name, "Const", dtype={6: kind}, value={8: {1: kind, 2: shape(value.shape), 4: value.tobytes()}})

    nodes = [
        node("x", "Placeholder", dtype={6: 1}, shape={7: shape([1, SIDE, SIDE, 3])}),
        constant("axes", ints(1, 2), 3),
        constant("mix", MIX.T, 1),
        node("mean", "Mean", "x", "axes", T={6: 1}, Tidx={6: 3}, keep_dims={5: 0}),
        node("Identity", "MatMul", "mean", "mix", T={6: 1}, transpose_a={5: 0}, transpose_b={5: 0}),
    ]
    return {1: nodes}


def graph_def(path="frozen/m.pb"):
    with_yaml(put(path, protobuf(tensorflow_graph())))
    return Path(path)


def saved_model(folder="m_saved_model"):
    signature = {1: entries({"x": {1: "x:0", 2: 1}}), 2: entries({"output0": {1: "Identity:0", 2: 1}})}
    graph = {1: {4: "serve"}, 2: tensorflow_graph(), 5: entries({"serving_default": signature})}
    return with_yaml(put(Path(folder, "saved_model.pb"), protobuf({1: 1, 2: graph})))


def ncnn(folder="m_ncnn_model"):
    layers = ["Input in0 0 1 in0", "Convolution mix 1 1 in0 mixed 0=3 1=1 6=9", "Pooling mean 1 1 mixed out0 0=1 4=1"]
    put(Path(folder, "model.ncnn.bin"), bytes(4) + MIX.tobytes())
    return with_yaml(put(Path(folder, "model.ncnn.param"), "\n".join(["7767517", "3 3", *layers, ""]).encode()))


def rknn(folder="m_rknn_model"):
    """Only a header: the stand-in for the runtime computes with the twin."""
    return with_yaml(put(Path(folder, "m.rknn"), struct.pack("<8sQQ", b"RKNN", 6, 200).ljust(264, b"\0")))


def mnn(path="m.mnn", weights="fp32", mean=68):
    """`mean` is the type of its last operator."""
    # Levels -128 to -125, then nine indices of two bits.
    indices = np.packbits(np.unpackbits(np.uint8(MIX * 4).reshape(9, 1), axis=1)[:, 6:])
    palette = np.uint8([2, 3, 0, 3, 0, 4, 128, 129, 130, 131, *indices])
    stored = {
        "fp32": {1: MIX},
        "fp16": {3: {0: np.float16(MIX).view(np.uint8), 2: np.int32(3)}},
        "int8": {3: {0: palette, 1: np.float32([0, 0.25] * 3), 2: np.int32(1), 9: np.int32(3), 10: np.bool_(True)}},
    }[weights]
    layers = [
        (34, {0: ints(1, 3, SIDE, SIDE), 2: np.int8(0)}),
        (12, {0: {10: np.int32(3), 11: np.int32(3), 13: np.bool_(True)}, 2: np.zeros(3, np.float32)} | stored),
        (mean, {0: np.int8(3), 1: ints(2, 3)}),
    ]
    operators = [
        {0: ints(*range(i)[-1:]), 2: parameters, 3: f"t{i}", 4: ints(i), 5: np.int32(kind)}
        for i, (kind, parameters) in enumerate(layers)
    ]
    return put(path, flatbuffer({0: json.dumps(METADATA), 3: operators, 4: ["t2"], 7: ["t0", "t1", "t2"]}))


def coreml(folder="m.mlpackage", weights="fp16", mean="reduce_mean"):
    """`mean` is the type of its last operation."""
    blobs = bytearray(64)

    def tensor_type(code, shape):
        return {1: {1: code, 2: len(shape), 3: [{1: {1: size}} for size in shape]}}

    def value(array):
        code = {"float16": 10, "float32": 11, "int8": 21, "int32": 23, "uint8": 31}[array.dtype.name]
        offset = len(blobs)
        blobs.extend(
            struct.pack("<IIQQ40x", 0xDEADBEEF, 0, array.nbytes, offset + 64) + array.tobytes().ljust(64, b"\0")
        )
        return {2: tensor_type(code, array.shape), 5: {1: "@model_path/weights/weight.bin", 2: offset}}

    def operation(kind, name, shape, /, **arguments):
        inputs = {key: {1: {1: each} if isinstance(each, str) else {2: value(each)}} for key, each in arguments.items()}
        return {1: kind, 2: entries(inputs), 3: {1: name, 2: tensor_type(11, shape)}}

    levels, quarter = np.uint8(MIX * 4).reshape(3, 3, 1, 1), np.full((1, 1, 1, 1), 0.25, np.float16)
    packed = np.packbits(np.unpackbits(levels.reshape(9, 1), axis=1, bitorder="little")[:, :2], bitorder="little")
    table = np.float16([0, 0.25, 0.5, 0.75])
    kind, arguments = {
        "fp16": ("const", {"val": levels * quarter}),
        "packed palette": ("constexpr_lut_to_dense", {"indices": packed, "lut": table, "shape": ints(3, 3, 1, 1)}),
        "palette": ("constexpr_lut_to_dense", {"indices": levels, "lut": table.reshape(1, 1, 1, 1, 4, 1)}),
        "channel scales": (
            "constexpr_affine_dequantize",
            {
                "quantized_data": levels + 5,
                "zero_point": np.uint8([5]),
                "scale": np.float16([0.25] * 3),
                "axis": ints(0),
            },
        ),
        "block scales": ("constexpr_blockwise_shift_scale", {"data": np.int8(levels), "scale": quarter}),
    }[weights]
    picture = (1, 3, SIDE, SIDE)
    operations = [
        operation("mul", "scaled", picture, x="image", y=np.float32([1 / 255])),
        operation(kind, "mix", levels.shape, **arguments),
        operation("conv", "mixed", picture, x="scaled", weight="mix"),
        operation("relu6", "activated", picture, x="mixed"),
        operation(mean, "scores", (1, 3), x="activated", axes=ints(2, 3)),
    ]
    main = {
        1: {1: "image", 2: tensor_type(11, picture)},
        2: "CoreML6",
        3: entries({"CoreML6": {2: "scores", 3: operations}}),
    }
    description = {1: {1: "image", 3: {4: {1: SIDE, 2: SIDE, 3: 20}}}, 100: {100: entries(AS_TEXT)}}
    inside = Path(folder, "Data/com.apple.CoreML")
    put(inside / "model.mlmodel", protobuf({1: 7, 2: description, 502: {1: 1, 2: entries({"main": main})}}))
    put(inside / "weights/weight.bin", bytes(blobs))
    return Path(folder)
