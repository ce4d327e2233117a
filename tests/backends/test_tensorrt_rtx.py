"""Real engines, which TensorRT-RTX builds without a GPU. It cannot run them, so their shapes are what is checked."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import checkpoints as pt
from support import paddle, stubs
from support.exports import export, run
from support.programs import ROOT, tercel

pytestmark = pytest.mark.peer

PADDLE = [
    "paddle_pir/PP-OCRv3_mobile_det",
    "paddle_pir/PP-LCNet_x0_25_textline_ori",
    "paddle_legacy/ch_PP-OCRv3_det",
    "paddle_legacy/ch_ppocr_mobile_v2.0_cls",
    "paddle_legacy/en_mobile_v2.0_rec",
]
CHECKPOINTS = {
    "yolo11n.pt": [(1, 84, 8400)],
    "yolo26n.pt": [(1, 84, 8400)],
    "yolo11n-seg.pt": [(1, 116, 8400), (1, 32, 160, 160)],
    "yolo11n-pose.pt": [(1, 56, 8400)],
    "yolo11n-obb.pt": [(1, 20, 3549)],
    "yolo11n-cls_dog_cat/best.pt": [(1, 2)],
}
# Paddle's cases that TensorRT-RTX cannot build, by the start of their names: eight in all.
REFUSED = {
    "multiclass_nms3": "there is no such operator",
    "arange_inputs_float32": "depends on floats of an input",
    "if_different_shapes": "its branches give different shapes",
}


@pytest.fixture(autouse=True)
def _rtx(monkeypatch):
    """Also on a machine that has TensorRT itself."""
    library = "build/wheels/tensorrt-rtx-cu13-libs/tensorrt_rtx_libs/libtensorrt_rtx.so.1"
    monkeypatch.setenv("TERCEL_TENSORRT", str(ROOT / library))


def build(model, **keys):
    """The shapes of the inputs and of the outputs, as TensorRT has them. An open size is None."""
    printed = tercel("export", model=model, output="built.engine", **keys).stdout
    assert b"vtrt" in Path("built.engine").read_bytes()[:100_000]
    return [
        [
            tuple(int(size) if size.isdigit() else None for size in sizes.split(", ") if size)
            for sizes in re.findall(rf"^{role} .*?: \w+\[(.*?)\]", printed, re.MULTILINE)
        ]
        for role in ("input", "output")
    ]


def assert_fit(shapes, arrays):
    for shape, array in zip(shapes, arrays, strict=True):
        assert [size for size in shape if size is not None] == [
            actual for size, actual in zip(shape, array.shape, strict=True) if size is not None
        ]


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint(data, name):
    assert build(data / "models/pt" / name)[1] == CHECKPOINTS[name]


@pytest.mark.parametrize(
    ("keys", "shapes"),
    [
        ({"quantize": 16, "batch": 2, "workspace": 1}, [[(2, 3, 640, 640)], [(2, 84, 8400)]]),
        ({"dynamic": True, "batch": 4}, [[(None, 3, None, None)], [(None, 84, None)]]),
    ],
)
def test_the_settings_of_an_export(data, keys, shapes):
    assert build(data / "models/pt/yolo11n.pt", **keys) == shapes


def test_nms_in_the_graph_is_refused_beforehand(data):
    printed = tercel("export", model=data / "models/pt/yolo11n.pt", format="engine", nms=True, status=2).stderr
    assert re.search(r"NonMaxSuppression.*there is no such operator", printed)


@pytest.mark.parametrize("settings", ["", "<is_causal = 1, softcap = 2.0>"])
def test_attention(settings):
    graph = f"g (float[1, 2, 8, 16] x) => (float[1, 2, 8, 16] y) {{ y = Attention{settings}(x, x, x) }}"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 11, opset_import: ["": 23]> {graph}'), "attention.onnx")
    assert build("attention.onnx") == [[(1, 2, 8, 16)]] * 2


@pytest.mark.parametrize("name", PADDLE)
def test_a_paddle_model(data, name):
    given, expected = (np.load(data / f"reference/paddle/{Path(name).name}_{end}.npy") for end in ("input", "output"))
    inputs, outputs = build(data / "models" / name)
    assert_fit(inputs + outputs, [given, expected])
    np.testing.assert_allclose(run(export(data / "models" / name, tensorrt="rtx"), given)[0], expected, 0, 1e-4)


def test_ultralytics_paddle_export(data):
    assert build(data / "models/paddle/yolo11n_paddle_model") == [[(1, 3, 640, 640)], [(1, 84, 8400)]]


def ranges_of(model, runs):
    """As keys of export. They hold every run: its shapes, or the values of an input that may hold sizes."""
    corners = {"min_shapes": [], "opt_shapes": [], "max_shapes": []}
    for port in onnx.load(export(model)).graph.input:
        arrays = [inputs[port.name] for inputs, _ in runs]
        if any(dim.dim_param for dim in port.type.tensor_type.shape.dim):
            rows = np.array([array.shape for array in arrays])
        elif arrays[0].dtype.kind == "i" and arrays[0].ndim <= 1:
            rows = np.array([array.ravel() for array in arrays])
        else:
            continue
        for items, sizes in zip(corners.values(), (rows.min(0), rows[0], rows.max(0)), strict=True):
            items.append(f"{port.name}:{'x'.join(map(str, sizes))}")
    return {key: ",".join(items) for key, items in corners.items() if items}


@pytest.mark.parametrize("case", paddle.cases_in(paddle.SHARED, "*"))
def test_a_paddle_case(data, case):
    model = data / "paddle_ops" / case
    if reason := next((reason for start, reason in REFUSED.items() if case.startswith(start)), None):
        assert reason in tercel("export", model=model, output="built.engine", status=2).stderr
        return
    runs = list(paddle.recorded_runs(model))
    _, shapes = build(model, **ranges_of(model, runs))
    for _, outputs in runs:
        assert_fit(shapes, outputs)


def test_its_engines_are_not_run(stand_ins):
    build(pt.checkpoint())
    assert "runs them only with TensorRT itself" in (
        tercel("predict", model="built.engine", source=stubs.picture("a.png"), status=2).stderr
    )
