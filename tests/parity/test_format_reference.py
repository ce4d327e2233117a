"""The shared exports of every format, against what Ultralytics found with the same file."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.numpy_helper import to_array

from support import parity
from support.accuracy import coco_map
from support.parity import FP16, FP32, INTEGER
from support.programs import predict, tercel
from support.speedups import verdict
from support.ultralytics import compare

peer = pytest.mark.peer
with_vnni = pytest.mark.skipif(
    "_vnni" not in Path("/proc/cpuinfo").read_text(),
    reason="without VNNI, OpenVINO's integer sums saturate, so Ultralytics too departs from the stored results",
)
FULL_INTEGER = "tflite/yolo11n/yolo11n_full_integer_quant.tflite"


@pytest.mark.parametrize(
    ("file", "backend", "within"),
    [
        ("tflite/yolo11n_float32.tflite", "openvino", FP32),
        ("litert/yolo11n.tflite", "openvino", FP32),
        ("saved_model/yolo11n_saved_model", "openvino", FP32),
        ("onnx/yolo11n.onnx", "opencv", FP32),
        ("mnn/yolo11n.mnn", "onnxruntime", FP16),
        ("mnn/yolo11n.mnn", "openvino", FP16),
        ("imx/yolo11n_imx_model", "onnxruntime", INTEGER),
        pytest.param("openvino/yolo11n_int8_openvino_model", "openvino", INTEGER, marks=with_vnni),
        pytest.param("openvino/yolo26n_int8_openvino_model", "openvino", INTEGER, marks=with_vnni),
        pytest.param("tflite/yolo11n_float32.tflite", "litert", FP32, marks=peer),
        pytest.param("litert/yolo11n.tflite", "litert", FP32, marks=peer),
        pytest.param(FULL_INTEGER, "litert", INTEGER, marks=peer),
        pytest.param("torchscript/yolo11n.torchscript", "libtorch", FP32, marks=peer),
        pytest.param("executorch/yolo11n_executorch_model", "executorch", FP32, marks=peer),
        pytest.param("ncnn/yolo11n_ncnn_model", "ncnn", FP16, marks=peer),
    ],
)
def test_a_file_gives_its_reference(data, first_photos, file, backend, within):
    model = data / "models" / file
    reference = json.loads((data / f"reference/exports/{model.name}.json").read_text())
    parity.assert_as_reference(predict(model=model, source=first_photos, backend=backend), reference, within=within)


@peer
@pytest.mark.parametrize("name", ["yolo11n", "yolo26n"])
def test_an_integer_ir_gives_what_ultralytics_does_on_this_cpu(data, first_photos, name):
    pictures = compare(data / f"models/openvino/{name}_int8_openvino_model", within=INTEGER, source=first_photos)
    assert sum(len(pairs) for *_, pairs in pictures) > 20


@peer
@pytest.mark.parametrize(("file", "own"), [(FULL_INTEGER, "litert"), ("imx/yolo11n_imx_model", "onnxruntime")])
def test_an_integer_file_scores_the_same_on_another_runtime(data, photos, file, own):
    scores = [coco_map(photos, model=data / "models" / file, conf=0.001, backend=name) for name in (own, "openvino")]
    assert scores[0] > 0.2
    assert scores[1] == pytest.approx(scores[0], abs=0.01)


@pytest.mark.parametrize("backend", ["openvino", pytest.param("litert", marks=peer)])
def test_an_old_integer_segmenter_runs(data, first_photos, backend):
    lines = predict(model=data / "models/tflite/yolo11n-seg_int8.tflite", source=first_photos, backend=backend)
    assert any(row["segments"]["x"] for line in lines for row in line["results"])


def test_integer_weights_give_the_same_on_several_streams(data, first_photos):
    model = data / "models/tflite/yolo11n-seg_int8.tflite"
    alone, together = (
        predict(model=model, source=first_photos, backend="openvino", threads=2, performance=performance)
        for performance in ("latency", "throughput")
    )
    pairs = [
        parity.pair_up(line, list(map(parity.from_json, other["results"])), 320)
        for line, other in zip(together, alone, strict=True)
    ]
    assert sum(map(len, pairs)) > 20


def assert_same_results(model, checkpoint, photos):
    ours = predict(model=model, source=photos)
    expected = predict(model=checkpoint, source=photos, imgsz="640,384", rect=False)
    pairs = [
        parity.pair_up(line, list(map(parity.from_json, other["results"])), 384, within=FP16)
        for line, other in zip(ours, expected, strict=True)
    ]
    assert sum(map(len, pairs)) > 10


def test_core_ml_pose_agrees_with_its_checkpoint(data, first_photos):
    models = data / "models"
    assert_same_results(models / "coreml/yolo11n-pose.mlpackage", models / "pt/yolo11n-pose.pt", first_photos)


def convolutions(model):
    constants = {constant.name: constant for constant in model.graph.initializer}
    return [[constants[name] for name in node.input[1:]] for node in model.graph.node if node.op_type == "Conv"]


def test_core_ml_detection_agrees_with_its_checkpoint_but_for_the_rounding_of_its_weights(data, first_photos):
    """The checkpoint rounded the package's weights to fp16 once more, and that alone moves scores by up to 0.02."""
    checkpoint = data / "models/pt/yolo11n.pt"
    tercel("export", model=data / "models/coreml/yolo11n.mlpackage", format="onnx", output="package.onnx")
    tercel("export", model=checkpoint, format="onnx", output="checkpoint.onnx")
    package, theirs = onnx.load("package.onnx"), convolutions(onnx.load("checkpoint.onnx"))

    def distance(a, b):
        return np.linalg.norm(to_array(a) - to_array(b)) / np.linalg.norm(to_array(b)) if a.dims == b.dims else np.inf

    for layer in convolutions(package):
        twin = min(theirs, key=lambda other: distance(layer[0], other[0]))
        for ours, rounded in zip(layer, twin, strict=True):
            assert distance(ours, rounded) < 2**-11
            ours.raw_data = rounded.raw_data
    onnx.save(package, "package.onnx")
    assert_same_results("package.onnx", checkpoint, first_photos)


@pytest.mark.parametrize("file", ["mnn/yolo11n.mnn", "coreml/yolo11n-pose.mlpackage"])
def test_an_imported_model_gets_the_sparse_head(data, file):
    assert verdict(data / "models" / file, "sparse head")[0]


@pytest.mark.parametrize(
    ("file", "precision"),
    [
        ("openvino/yolo11n_int8_openvino_model", "int8"),
        (FULL_INTEGER, "int8"),
        ("imx/yolo11n_imx_model", "int8"),
        ("tflite/yolo11n_float32.tflite", "fp32"),
    ],
)
def test_the_precision_that_is_announced(data, scene, file, precision):
    banner = tercel("predict", model=data / "models" / file, source=scene, save=False).stdout.splitlines()[0]
    assert banner.endswith(f"CPU, {precision}")
