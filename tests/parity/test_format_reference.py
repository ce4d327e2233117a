"""The shared exports of every format, against what Ultralytics found with the same file."""

import json

import pytest

from support import parity
from support.accuracy import coco_map
from support.parity import FP16, FP32, INTEGER
from support.programs import predict
from support.speedups import verdict

peer = pytest.mark.peer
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
        ("openvino/yolo11n_int8_openvino_model", "openvino", INTEGER),
        ("openvino/yolo26n_int8_openvino_model", "openvino", INTEGER),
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
@pytest.mark.parametrize(("file", "own"), [(FULL_INTEGER, "litert"), ("imx/yolo11n_imx_model", "onnxruntime")])
def test_an_integer_file_scores_the_same_on_another_runtime(data, photos, file, own):
    scores = [coco_map(photos, model=data / "models" / file, conf=0.001, backend=name) for name in (own, "openvino")]
    assert scores[0] > 0.2
    assert scores[1] == pytest.approx(scores[0], abs=0.01)


@pytest.mark.parametrize("backend", ["openvino", pytest.param("litert", marks=peer)])
def test_an_old_integer_segmenter_runs(data, first_photos, backend):
    lines = predict(model=data / "models/tflite/yolo11n-seg_int8.tflite", source=first_photos, backend=backend)
    assert any(row["segments"]["x"] for line in lines for row in line["results"])


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-pose"])
def test_core_ml_agrees_with_its_checkpoint(data, first_photos, name):
    ours = predict(model=data / f"models/coreml/{name}.mlpackage", source=first_photos)
    expected = predict(model=data / f"models/pt/{name}.pt", source=first_photos, imgsz="640,384", rect=False)
    pairs = [
        parity.pair_up(line, list(map(parity.from_json, other["results"])), 384, within=FP16)
        for line, other in zip(ours, expected, strict=True)
    ]
    assert sum(map(len, pairs)) > 15


@pytest.mark.parametrize("file", ["mnn/yolo11n.mnn", "coreml/yolo11n-pose.mlpackage"])
def test_an_imported_model_gets_the_sparse_head(data, file):
    assert verdict(data / "models" / file, "sparse head")[0]
