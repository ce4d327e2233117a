"""Finding, importing and refusing the formats beside ONNX, with tiny samples."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from support import programs, samples, stubs
from support.encodings import protobuf
from support.exports import export, run
from support.programs import predict, tercel

COLOR = (200, 100, 40)
IMPORTED = [
    samples.imx,
    *(partial(samples.mnn, weights=kind) for kind in ("fp32", "fp16", "int8")),
    *(
        partial(samples.coreml, weights=kind)
        for kind in ("fp16", "packed palette", "palette", "channel scales", "block scales")
    ),
]
NATIVE = [samples.litert, partial(samples.litert, channels_last=False), samples.saved_model, samples.graph_def]


def assert_runs(model, **keys):
    rows = predict(model=model, source=stubs.picture("a.png", color=COLOR), **keys)[0]["results"]
    expected = dict(zip(samples.NAMES, samples.MIX @ COLOR / 255, strict=True))
    assert {row["name"]: row["confidence"] for row in rows} == pytest.approx(expected, abs=1e-4)


def refusal(model, **keys):
    error = tercel("predict", model=model, source=stubs.picture("a.png"), status=2, **keys).stderr
    assert error.count("\n") == 1, error
    assert str(model) in error
    return error


@pytest.mark.parametrize("sample", IMPORTED + NATIVE)
def test_a_sample_runs_under_any_name(sample):
    model = sample()
    assert_runs(f"{model}/" if model.is_dir() else model)
    assert_runs(model.rename(model.with_name("модель.onnx")))


@pytest.mark.peer
def test_an_unknown_rank_is_not_shown_as_a_scalar():
    assert "out0: float32[...]" in tercel("inspect", model=samples.ncnn()).stdout


@pytest.mark.parametrize("sample", IMPORTED)
def test_an_imported_model_can_be_exported(sample):
    batch = np.random.default_rng(0).random((1, 3, samples.SIDE, samples.SIDE), np.float32)
    np.testing.assert_allclose(run(export(sample()), batch), run(samples.twin(), batch), 0, 1e-5)
    assert_runs("export.onnx")


@pytest.mark.parametrize(
    ("sample", "file"),
    [
        (samples.saved_model, "saved_model.pb"),
        (samples.coreml, "Data/com.apple.CoreML/model.mlmodel"),
        (samples.imx, "model_imx.onnx"),
        pytest.param(samples.ncnn, "model.ncnn.param", marks=pytest.mark.peer),
        pytest.param(samples.ncnn, "model.ncnn.bin", marks=pytest.mark.peer),
    ],
)
def test_a_file_stands_for_its_folder(sample, file):
    assert_runs(sample() / file)


def test_dnn_means_opencv():
    assert_runs(samples.twin(), dnn=True)
    assert "OpenCV" in tercel("predict", model="twin.onnx", source="a.png", dnn=True, save=False).stdout


@pytest.mark.parametrize("damage", [lambda bytes_: bytes_[: len(bytes_) // 2], lambda _: b"<html>", lambda _: b""])
@pytest.mark.parametrize(
    ("sample", "file"),
    [
        (samples.litert, ""),
        (samples.mnn, ""),
        (samples.graph_def, ""),
        (samples.saved_model, "saved_model.pb"),
        (samples.imx, "model_imx.onnx"),
        (samples.coreml, "Data/com.apple.CoreML/model.mlmodel"),
        (samples.coreml, "Data/com.apple.CoreML/weights/weight.bin"),
        (samples.rknn, "m.rknn"),
        (samples.ncnn, "model.ncnn.param"),
        pytest.param(samples.ncnn, "model.ncnn.bin", marks=pytest.mark.peer),
    ],
)
def test_a_cut_or_foreign_file_gives_one_error(sample, file, damage):
    model = sample()
    (model / file).write_bytes(damage((model / file).read_bytes()))
    refusal(model)


@pytest.mark.parametrize("kept", [0.001, 0.5, 0.99])
@pytest.mark.parametrize(
    "file",
    [
        "torchscript/yolo11n.torchscript",
        "executorch/yolo11n_executorch_model/model.pte",
        "litert/yolo11n.tflite",
        "mnn/yolo11n.mnn",
        "edgetpu/240_yolov8n_full_integer_quant_edgetpu.tflite",
    ],
)
def test_a_real_file_that_is_cut_gives_one_error(data, file, kept):
    content = (data / "models" / file).read_bytes()
    refusal(samples.put(Path(file).name, content[: int(len(content) * kept)]))


def test_operators_that_are_not_converted_are_named():
    assert "einsum (1)" in refusal(samples.coreml(mean="einsum"))
    assert "OpType 299 (1)" in refusal(samples.mnn(mean=299))


def test_formats_that_do_not_run_say_what_to_export():
    samples.put("web/model.json", b'{"format": "graph-model", "modelTopology": {}}')
    for model in ("web", "web/model.json"):
        assert "TF.js" in refusal(model)
        assert "format=onnx" in refusal(model)
    assert "format=coreml" in refusal(samples.put("m.mlmodel", protobuf({1: 4, 2: {}, 500: {1: {1: "layer"}}})))


def test_a_missing_module_names_the_command_that_adds_it(monkeypatch):
    for part in ("bin/tercel", "lib/libtercel.so.0.1"):
        Path("bare", part).parent.mkdir(parents=True)
        shutil.copy(programs.BIN.parent / part, Path("bare", part))
    monkeypatch.setattr(programs, "BIN", Path("bare/bin"))
    assert "'./run --with ncnn'" in refusal(samples.ncnn())
    assert "'./run --with libtorch'" in tercel("checks").stdout


@pytest.mark.parametrize(("step", "warns"), [(2.5, True), (1 / 255, False)])
def test_an_output_of_coarse_steps_is_warned_of(step, warns):
    levels = np.random.default_rng(0).integers(0, 256, (5, 8400)) * [[1], [1], [1], [1], [0]]
    model = stubs.model("m.onnx", levels * step, task="detect", names={0: "cat"})
    assert ("too coarse" in tercel("predict", model=model, source=stubs.picture("a.png")).stderr) == warns
