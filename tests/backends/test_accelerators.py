"""The Edge TPU and Rockchip's NPU, through stand-ins for their libraries. And Vulkan, which is not built in."""

import json
from pathlib import Path

import pytest

from support import parity, samples, stubs
from support.programs import predict, tercel


def refusal(model, **keys):
    return tercel("predict", model=model, source=stubs.picture("a.png"), status=2, **keys).stderr


def test_a_real_rknn_file_gets_pictures_as_the_board_takes_them(data, first_photos, stand_ins, monkeypatch):
    monkeypatch.setenv("STAND_IN_MODEL", str(data / "models/onnx/yolo11n.onnx"))
    lines = predict(model=data / "models/rknn/yolo11n_rknn_model", source=first_photos)
    parity.assert_as_reference(lines, json.loads((data / "reference/exports/yolo11n.onnx.json").read_text()))


@pytest.mark.parametrize("unit", [1, 640])
def test_rknn_boxes_may_be_in_fractions_or_in_pixels(stand_ins, monkeypatch, unit):
    box = [value * unit for value in (0.5, 0.5, 0.25, 0.125)]
    monkeypatch.setenv("STAND_IN_MODEL", str(stubs.model("chip.onnx", stubs.raw([[*box, 0.9]]))))
    (samples.rknn() / "metadata.yaml").write_text("task: detect\nnames: [cat]")
    (row,) = predict(model="m_rknn_model", source=stubs.picture("a.png"))[0]["results"]
    assert row["box"] == {"x1": 240, "y1": 280, "x2": 400, "y2": 360}


@pytest.mark.parametrize(("code", "cause"), [(-3, "no NPU"), (-13, "another Rockchip chip"), (-6, "status -6")])
def test_what_the_rknn_runtime_refuses(stand_ins, monkeypatch, code, cause):
    monkeypatch.setenv("STAND_IN_STATUS", str(code))
    assert cause in refusal(samples.rknn())


def test_rknn_without_its_runtime():
    assert "only on a Rockchip board" in refusal(samples.rknn())


@pytest.mark.peer
@pytest.mark.parametrize(("keys", "path"), [({}, "/dev/apex_0"), ({"device": "tpu:1"}, "/sys/bus/usb/devices/2-1")])
def test_a_real_edge_tpu_file_runs_on_the_device_that_is_named(data, stand_ins, monkeypatch, keys, path):
    output = stubs.raw([[0.5, 0.5, 0.25, 0.125, 0, 0.9, *[0] * 78]], 1344)
    monkeypatch.setenv("STAND_IN_MODEL", str(stubs.model("chip.onnx", output, shape=(1, 3, 256, 256))))
    monkeypatch.setenv("STAND_IN_LOG", "device")
    (row,) = predict(model=data / "models/edgetpu", source=stubs.picture("a.png"), **keys)[0]["results"]
    assert (row["name"], row["confidence"]) == ("bicycle", pytest.approx(0.9, abs=0.01))
    assert list(row["box"].values()) == pytest.approx([240, 280, 400, 360], abs=3)
    assert Path("device").read_text() == path


@pytest.mark.peer
def test_edge_tpus_are_listed_and_counted(stand_ins):
    assert "devices: cpu, tpu:0, tpu:1" in tercel("checks").stdout
    assert "there is no tpu:2" in refusal(samples.edge_tpu(), device="tpu:2")
    assert "format=edgetpu" in refusal(samples.litert(), device="tpu:0")


@pytest.mark.peer
@pytest.mark.parametrize("compiler", ["5.4.0 20160609", "6.3.0 20170516"])
def test_googles_own_libedgetpu_is_refused_before_it_can_crash(stand_ins, monkeypatch, compiler):
    monkeypatch.setenv("STAND_IN_COMPILER", compiler)
    message = refusal(samples.edge_tpu())
    assert "this libedgetpu is Google's" in message
    assert "feranick/libedgetpu" in message


@pytest.mark.peer
def test_a_device_without_its_library():
    assert "feranick/libedgetpu" in refusal(samples.edge_tpu())


def test_ncnn_without_vulkan():
    assert "./run --with ncnn-vulkan" in refusal(samples.ncnn(), device="vulkan:0")
