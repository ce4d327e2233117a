"""Writes a folder of seeds for each fuzz target, from the files that the tests generate.

Usage: seeds.py FOLDER. With TERCEL_PADDLE_CASES set, the programs that Paddle built are added.
"""

import functools
import json
import os
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import numpy as np
from onnx import ModelProto, numpy_helper, parser
from onnx.backend.test.case import node
from onnx.backend.test.case.test_case import TestCase

from support import checkpoints, other_families, pyramid, samples, shapes, stubs, transformers
from support.paddle import Pir

NEXT_FILE = b"\n==next file==\n"
RECIPE = b"""Global: {model_name: PP-LCNet}
PreProcess:
  transform_ops:
  - ResizeImage: {resize_short: 8}
  - CropImage: {size: 8}
  - NormalizeImage: {mean: [0.5, 0.5, 0.5], std: [0.2, 0.2, 0.2], scale: 0.0039, order: ''}
  - ToCHWImage: null
PostProcess: {Topk: {topk: 2, label_list: [a, b, c]}}
"""
DETECTION_RECIPE = """Preprocess:
- {type: Resize, target_size: [64, 96], keep_ratio: false, interp: 2}
- {type: NormalizeImage, is_scale: true, mean: [0.5, 0.5, 0.5], std: [0.2, 0.2, 0.2]}
- {type: Permute}
label_list: [a, b, c]
"""


def joined(*files: Path) -> bytes:
    return NEXT_FILE.join(file.read_bytes() for file in files if file.exists())


def unpacked(checkpoint: Path) -> bytes:
    with zipfile.ZipFile(checkpoint) as archive:
        return NEXT_FILE.join(map(archive.read, archive.namelist()))


def pickle() -> Iterator[bytes]:
    for protocol, task in enumerate(("detect", "segment", "pose", "obb"), 2):
        yield unpacked(checkpoints.save("tiny.pt", {"model": checkpoints.model(task)}, protocol))
        yield unpacked(pyramid.checkpoint(task))
    yield from map(unpacked, (other_families.legacy_yolov5(), other_families.legacy_yolov5("masks.pt", masks=True)))
    yield unpacked(other_families.world())


def paddle() -> Iterator[bytes]:
    program = Pir()
    picture = program.add("data", [], (-1, 3, 8, 8), name="x")
    product = program.add("multiply", [picture, program.parameter("w", np.ones((3, 1, 1)))], (-1, 3, 8, 8))
    folder = program.save("paddle", product, (-1, 3, 8, 8))
    yield joined(folder / "inference.json", folder / "inference.pdiparams") + NEXT_FILE + RECIPE
    for case in Path(os.environ.get("TERCEL_PADDLE_CASES", "none")).glob("*/*/"):
        yield joined(case / "model.json", case / "model.pdmodel", case / "model.pdiparams")


def coreml() -> Iterator[bytes]:
    for weights in ("fp16", "palette", "packed palette", "channel scales", "block scales"):
        inside = samples.coreml(weights=weights) / "Data/com.apple.CoreML"
        yield joined(inside / "model.mlmodel", inside / "weights/weight.bin")


def hub() -> Iterator[bytes]:
    for make in (
        transformers.resnet,
        transformers.vit,
        transformers.detr,
        other_families.dinov2,
        other_families.d_fine,
    ):
        folder = Path(make.__name__)
        make(folder)
        yield joined(folder / "config.json", folder / "preprocessor_config.json", folder / "model.safetensors")


def timm() -> Iterator[bytes]:
    for has_classifier in (True, False):
        folder = other_families.timm_resnet(has_classifier=has_classifier)
        yield joined(folder / "config.json", folder / "config.json", folder / "model.safetensors")


def exports() -> Iterator[bytes]:
    for make in (other_families.yolox, other_families.yolov7, other_families.rt_detr_export):
        yield make().read_bytes()
    yield other_families.transformers_export().read_bytes()
    yield other_families.rf_detr_export(masks=True, class_id_to_name={"1": "a"}, means=[0], num_select=2).read_bytes()


def mnn() -> Iterator[bytes]:
    for weights in ("fp32", "fp16", "int8"):
        yield samples.mnn(weights=weights).read_bytes()


@functools.cache
def node_cases() -> list[TestCase]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return node.collect_testcases(None)


def graphs() -> Iterator[bytes]:
    for case in node_cases():
        yield shapes.prepared(case, symbolic=True)[0].SerializeToString()
    yield stubs.model("stub.onnx", stubs.raw([[8, 8, 4, 4, 0.9]], 21), shape=(1, 3, 32, 32), task="detect").read_bytes()


def runnable_graphs() -> Iterator[bytes]:
    """With fixed sizes, and with weights that are constants, so that they reach the kernels."""
    for case in node_cases():
        model = shapes.prepared(case, symbolic=False)[0]
        assert case.data_sets
        known = {constant.name for constant in model.graph.initializer}
        for port, value in [*zip(model.graph.input, case.data_sets[0][0], strict=False)][1:]:
            if isinstance(value, np.ndarray) and value.dtype == np.float32 and port.name not in known:
                model.graph.initializer.append(numpy_helper.from_array(value, port.name))
        yield model.SerializeToString()
    yield small_network().SerializeToString()


def small_network() -> ModelProto:
    """Most kinds of layer, and most rewrites."""
    model = parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        network (float[1, 3, 32, 32] x) => (float[?, ?, ?] y)
        <float[4] twice = {1, 1, 2, 2}, int64[3] rows = {1, 16, -1}, int64[2] halves = {8, 8}> {
            a = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, first)
            gate = Sigmoid(a)
            b = Mul(a, gate)
            left, right = Split<axis = 1>(b, halves)
            c = Conv<pads = [1, 1, 1, 1]>(right, square)
            d = Add(c, right)
            e = Concat<axis = 1>(left, d)
            f = Conv<strides = [2, 2], pads = [1, 1, 1, 1], group = 16>(e, depthwise)
            g = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(f)
            h = Resize(g, , twice)
            i = Concat<axis = 1>(h, e)
            j = Conv(i, pointwise)
            k = ConvTranspose<strides = [2, 2]>(j, enlarging)
            mean = GlobalAveragePool(k)
            scaled = Mul(g, mean)
            keys = Reshape(scaled, rows)
            queries = Transpose<perm = [0, 2, 1]>(keys)
            scores = MatMul(queries, keys)
            weights = Softmax(scores)
            y = MatMul(weights, queries)
        }""")
    sizes = {"first": (16, 3, 3, 3), "square": (8, 8, 3, 3), "depthwise": (16, 1, 3, 3)}
    for name, shape in (sizes | {"pointwise": (2, 32, 1, 1), "enlarging": (2, 16, 2, 2)}).items():
        model.graph.initializer.append(numpy_helper.from_array(np.full(shape, 0.1, np.float32), name))
    return model


def containers() -> Iterator[bytes]:
    for file in (samples.litert(), samples.edge_tpu(), samples.imx() / "model_imx.onnx"):
        yield file.read_bytes()
    yield samples.litert(integers=True).read_bytes()
    prefix = json.dumps(samples.METADATA).encode()
    yield len(prefix).to_bytes(4, "little") + prefix + b"ftrt" + bytes(64)


def metadata() -> Iterator[bytes]:
    recipe = {"fit": "line", "mean": [1, 2, 3], "std": [4, 5, 6], "crop_fraction": 0.9, "interpolation": "area"}
    pose = {"task": "pose", "kpt_shape": [2, 3], "kpt_names": {0: ["a", "b"]}, "args": {"nms": True}, "nc": 3}
    for keys in (samples.METADATA, samples.AS_TEXT, samples.METADATA | pose, {"preprocess": recipe}):
        yield from (repr(keys).encode(), json.dumps(keys).encode())
    yield b"task: ocr\nnames: &a\n  0: cat\n  1: 'dog'\nother: *a\npostprocess: {thresh: 0.3}\ncharacter: \"a\\nb\"\n"


def texts(*lines: str) -> Iterator[bytes]:
    return (line.encode() for line in lines)


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "pickle": pickle,
    "paddle": paddle,
    "coreml": coreml,
    "rfdetr": lambda: map(unpacked, [other_families.rf_detr()]),
    "transformers": hub,
    "timm": timm,
    "exports": exports,
    "mnn": mnn,
    "shapes": graphs,
    "plans": runnable_graphs,
    "containers": containers,
    "metadata": metadata,
    "dim": lambda: texts("(h + 31)//32*w % 7", "floor(H/2 - 1/2) + ceiling(W/3)", "Min(a, Max(b**2, 3)) - Mod(a, b)"),
    "labels": lambda: texts("0 .5 .5 .2 .2\n", "1 0 0 1 0 1 1 0 1\r\n", "0 .5 .5 1 1 .1 .1 2 0 0 0", 'source,"a,b";c'),
    "arguments": lambda: texts(
        "detect\npredict\nmodel=a.pt\nsource=['a', 'b']\nconf\n=\n0.4\nclasses=[0,\n2]\nimgsz=32,64\nhalf\n--save,",
        "export\nmodel=a.pt\nformat=engine\ndevice=dla:0\nmin_shapes=x:1x3x2x2,y:1\nworkspace=1.5",
        "track\nsource=a\nclasses=cat,1\nconf={cat: 0.5, '*': 0.2}\nblur=box\nmatch_thresh=0.5\n"
        "zones={a: [(4, 0), (50%, 9)], b: {points: [[1, 1], [9, 1], [5, 8]], point: top, source: a}}",
        "val\ndata=a.yaml\nquantize=fp16\nembed=True\ntile=64",
    ),
    "requests": lambda: texts(
        "/predict/a\nhost: localhost:80\norigin: http://localhost:80\n"
        "file=x\nconf={cat: 0.5, '*': 0.2}\nimgsz=32\nimgsz=64",
        "/predict\nauthorization: Bearer secret\naccept: image/png\n"
        "file=x\nclasses=[0, dog]\ntile=64\nbits=12\nblur=box",
        "/v1/vision/custom/a\nhost: [::1]:80\nimage=x\nmin_confidence=0.4\napi_key=secret\nsource=a",
    ),
}


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for target, seeds in SEEDS.items():
            (folder / target).mkdir(parents=True, exist_ok=True)
            for number, seed in enumerate(seeds()):
                (folder / target / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
