"""Real models against the results of Paddle itself."""

import json
import subprocess

import numpy as np
import onnx
import pytest

from support import parity
from support.accuracy import coco_map
from support.programs import BIN, predict, tercel

MODELS = [
    "paddle_pir/PP-OCRv3_mobile_det",
    "paddle_pir/PP-LCNet_x0_25_textline_ori",
    "paddle_legacy/ch_PP-OCRv3_det",
    "paddle_legacy/ch_ppocr_mobile_v2.0_cls",
    "paddle_legacy/en_mobile_v2.0_rec",
]
BACKENDS = ["onnxruntime", "openvino"]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("model", MODELS)
def test_a_model_gives_paddles_tensor(data, model, backend):
    given, expected = (
        np.load(data / f"reference/paddle/{model.split('/')[1]}_{end}.npy") for end in ("input", "output")
    )
    given.tofile("input")
    words = [BIN / "tercel_probe", "forward", data / "models" / model, backend, "input", *map(str, given.shape)]
    ours = np.frombuffer(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout, np.float32)
    np.testing.assert_allclose(ours, expected.ravel(), 0, 1e-4)


@pytest.mark.parametrize("backend", BACKENDS)
def test_ultralytics_export_gives_its_reference(data, photos, backend):
    reference = json.loads((data / "reference/exports/yolo11n_paddle_model.json").read_text())
    lines = predict(model=data / "models/paddle/yolo11n_paddle_model", source=photos, backend=backend)
    parity.assert_as_reference(lines, reference)


def test_picodet_scores_as_in_python(data, photos):
    assert coco_map(photos, model=data / "models/onnx/picodet_xs", conf=0.025) == pytest.approx(0.279, abs=0.003)


def test_programs_without_weights_have_every_shape(data):
    folders = sorted((data / "models/graph_only/paddle_pir").iterdir())
    assert folders
    for folder in folders:
        report = json.loads(tercel("inspect", "json", model=folder).stdout)
        assert None not in report["outputs"][0]["shape"]
        assert report["flops"]["formula"]
        assert all("inference.pdiparams, are missing" in backend["reason"] for backend in report["backends"])
        tercel("shapes", "--input", folder, "--output", "annotated.onnx")
        graph = onnx.load("annotated.onnx", load_external_data=False).graph
        assert all(value.type.tensor_type.HasField("shape") for value in graph.value_info)
        assert "are missing" in tercel("export", model=folder, format="onnx", status=2).stderr
