"""Runs conformance.cpp on every back end."""

import re
import subprocess
from functools import partial

import pytest

from support import samples
from support.programs import BIN, tercel

EXACT, ONE_LEVEL = 1e-5, 2.5 / 255
peer = pytest.mark.peer
SAMPLES = [
    pytest.param("tercel", samples.twin, EXACT),
    pytest.param("onnxruntime", samples.twin, EXACT),
    pytest.param("openvino", samples.twin, EXACT),
    pytest.param("openvino", samples.litert, EXACT),
    pytest.param("openvino", partial(samples.litert, integers=True), ONE_LEVEL),
    pytest.param("openvino", samples.saved_model, EXACT),
    pytest.param("openvino", samples.graph_def, EXACT),
    pytest.param("opencv", samples.twin, EXACT),
    pytest.param("rknn", samples.rknn, EXACT),
    pytest.param("tensorrt", samples.twin, EXACT),
    pytest.param("litert", samples.litert, EXACT, marks=peer),
    pytest.param("litert", partial(samples.litert, channels_last=False), EXACT, marks=peer),
    pytest.param("litert", partial(samples.litert, integers=True), ONE_LEVEL, marks=peer),
    pytest.param("litert", samples.edge_tpu, ONE_LEVEL, marks=peer),
    pytest.param("ncnn", samples.ncnn, EXACT, marks=peer),
]
REAL = {"libtorch": "torchscript/yolo11n.torchscript", "executorch": "executorch/yolo11n_executorch_model"}


def conforms(*words):
    result = subprocess.run([BIN / "tercel_conformance", *map(str, words)], capture_output=True, text=True)
    log = result.stderr.removeprefix("INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\n")  # It has no switch.
    log = re.sub(r".*building an engine for.*\n", "", log)
    log = re.sub(r".*AddressSanitizer failed to allocate 0x80+ bytes\n", "", log)  # OpenVINO's, for a folder's size.
    assert (result.returncode, log) == (0, ""), result.stdout


@pytest.mark.parametrize(("backend", "sample", "tolerance"), SAMPLES)
def test_on_a_sample(stand_ins, backend, sample, tolerance):
    conforms(backend, sample(), samples.twin(), tolerance)


@peer
@pytest.mark.parametrize("backend", REAL)
def test_on_a_real_export(data, backend):
    conforms(backend, data / "models" / REAL[backend], data / "models/onnx/yolo11n.onnx", 1e-4)


@peer
def test_on_a_server(triton):
    triton.add("sample", samples.twin())
    triton.start()
    for scheme in triton.ports:
        conforms("triton", triton.url(scheme, "sample"), "twin.onnx", EXACT)


def test_no_back_end_is_left_out():
    listed = tercel("checks").stdout.partition("Back ends\n")[2].partition("\n\n")[0]
    assert set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) == {
        *(case.values[0] for case in SAMPLES),
        *REAL,
        "triton",
    }
