import ast
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import checkpoints as pt
from support import parity, stubs, transformers
from support.exports import export, run
from support.programs import predict, tercel

NAMES = ('it\'s "a" \\ {b}: c\n', "007")
FORMATS = [("a.onnx", {}), ("a_openvino_model", {"format": "openvino"})]


def sizes(port):
    return [dim.dim_param or dim.dim_value for dim in port.type.tensor_type.shape.dim]


def assert_same(lines, expected, imgsz=640):
    pairs = [
        parity.pair_up(a, list(map(parity.from_json, b["results"])), imgsz)
        for a, b in zip(lines, expected, strict=True)
    ]
    assert any(pairs)


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb", "classify", "semantic", "depth"])
@pytest.mark.parametrize(("output", "keys"), FORMATS)
def test_an_export_gives_the_checkpoints_results(scene, task, output, keys):
    model = pt.checkpoint(task=task, names=NAMES)
    expected = predict(model=model, source=scene, backend="openvino")
    assert predict(model=export(model, output, **keys), source=scene, backend="openvino") == expected


def test_sizes_and_metadata():
    model = onnx.load(export(pt.checkpoint(names=NAMES), imgsz="100,64", batch=2))
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert (sizes(model.graph.input[0]), sizes(model.graph.output[0])) == ([2, 3, 128, 64], [2, 6, 8])
    assert ast.literal_eval(metadata["names"]) == dict(enumerate(NAMES))
    assert (metadata["imgsz"], metadata["batch"], metadata["task"], model.opset_import[0].version) == (
        "[128, 64]",
        "2",
        "detect",
        18,
    )
    assert "Shape" not in {node.op_type for node in model.graph.node}
    assert sizes(onnx.load(export("best.pt", dynamic=True)).graph.input[0]) == ["batch", 3, "height", "width"]


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_nms_in_the_graph_with_full_and_empty_pictures_in_a_batch(scene, task, backend):
    keys = {
        "source": [str(scene), str(stubs.picture("black.png", (128, 128), (0, 0, 0)))],
        "batch": 2,
        "backend": backend,
    }
    model = pt.checkpoint(task=task)
    exported = export(model, nms=True, dynamic=True)
    assert_same(predict(model=exported, **keys), predict(model=model, **keys))
    assert predict(model=exported, source="black.png", backend=backend)[0]["results"] == []


def test_an_onnx_file_can_be_fixed_given_nms_or_converted(scene):
    dynamic = export(pt.checkpoint(), "dynamic.onnx", dynamic=True, opset=12)
    for output, keys in FORMATS:
        assert pt.boxes(predict(model=export(dynamic, output, nms=True, **keys), source=scene)[0]) == pt.FOUND
    assert sizes(onnx.load("a.onnx").graph.output[0]) == [1, 16, 6]


def test_default_places_and_refusals():
    model = pt.checkpoint("in/my model.v2.pt")
    tercel("export", model=model)
    tercel("export", model=model, format="openvino")
    tercel("export", model=transformers.resnet("in/resnet-1.5"), output="out/")
    assert Path("out/resnet-1.5.onnx").exists()
    assert sorted(path.name for path in Path("in/my model.v2_openvino_model").iterdir()) == [
        "metadata.yaml",
        "my model.v2.bin",
        "my model.v2.xml",
    ]
    before = sorted(Path().rglob("*"))
    for keys, cause in [
        ({"model": "in/my model.v2.onnx", "output": "in/"}, "will not overwrite it"),
        ({"model": "in/my model.v2_openvino_model"}, "only its runtime reads"),
        ({"model": model, "output": model}, "nor a name that ends in .onnx"),
        ({"model": model, "output": f"{model}/a.onnx"}, "cannot create the folder"),
        ({"model": model, "format": "ncnn"}, "not to 'ncnn'"),
        ({"model": model, "quantize": 8}, "needs pictures to calibrate on"),
        ({"model": model, "opset": 9}, "from 11 to 24"),
        ({"model": model, "format": "openvino", "opset": 12}, "only for format=onnx"),
    ]:
        assert cause in tercel("export", status=2, **keys).stderr
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize("name", ["yolo11n-pose.pt", "yolo26n.pt", "detr"])
def test_every_opset_computes_the_same(data, name):
    model = transformers.detr("detr") if name == "detr" else data / "models/pt" / name
    batch = np.asarray(stubs.noise(96, 64), np.float32).transpose(2, 0, 1)[None] / 255
    expected = run(export(model, dynamic=True), batch)[0]
    for opset in (11, 12, 13, 16, 17, 19, 22):
        assert np.allclose(run(export(model, dynamic=True, opset=opset), batch)[0], expected, 0, 1e-3)


@pytest.mark.parametrize(
    ("name", "source", "imgsz"),
    [("yolo11n", "coco_val2017/images/*1.jpg", 640), ("yolo11n-obb", "dota8/images/val", 416)],
)
def test_nms_in_a_real_graph(data, name, source, imgsz):
    model = data / f"models/pt/{name}.pt"
    keys = {"source": data / "photos" / source, "rect": False}
    assert_same(predict(model=export(model, nms=True, batch=2, opset=11), **keys), predict(model=model, **keys), imgsz)


@pytest.mark.parametrize(("output", "keys"), FORMATS)
def test_half_precision_halves_the_file_and_keeps_the_detections(data, photos, output, keys):
    model = data / "models/pt/yolo11n-seg.pt"
    half = export(model, output, quantize=16, dynamic=output.endswith(".onnx"), **keys)
    assert sum(file.stat().st_size for file in [half, *half.glob("*.bin")]) < 6.2e6
    ours, expected = (
        predict(model=file, source=photos / "*39.jpg", rect=False, conf=0.5)[0]["results"] for file in (half, model)
    )
    assert len(ours) == len(expected) > 0
    for a, b in zip(ours, expected, strict=True):
        assert a["confidence"] == pytest.approx(b["confidence"], abs=0.01)
        assert a["box"] == pytest.approx(b["box"], abs=1)


def test_a_repository_for_triton(scene):
    tercel("export", model=pt.checkpoint(), format="triton", dynamic=True, batch=8)
    config = Path("triton_models/best/config.pbtxt").read_text()
    assert "max_batch_size: 8" in config
    assert 'input { name: "images" data_type: TYPE_FP32 dims: [3, -1, -1] }' in config
    assert pt.boxes(predict(model="triton_models/best/1/model.onnx", source=scene)[0]) == pt.FOUND


@pytest.mark.parametrize(
    ("form", "name"), [("onnx", "best.onnx"), ("openvino", "best_openvino_model"), ("triton", "triton_models")]
)
def test_an_export_goes_beside_its_model_and_says_what_it_replaces(form, name):
    for folder in "ab":
        assert "Replaced" not in tercel("export", model=pt.checkpoint(f"{folder}/best.pt"), format=form).stdout
    assert sorted(map(str, Path().rglob(name))) == [f"a/{name}", f"b/{name}"]
    assert f"Replaced the earlier {Path.cwd()}/a/{name}" in tercel("export", model="a/best.pt", format=form).stdout


def test_the_working_folder_takes_what_cannot_go_beside_its_model(server):
    pt.checkpoint("shelf/locked.pt").parent.chmod(0o555)
    pt.checkpoint("site/remote.pt")
    stubs.detector("models/plain.onnx")
    for model in ("shelf/locked.pt", f"{server}/site/remote.pt?token=1", "models/plain.onnx"):
        tercel("export", model=model)
    assert sorted(map(str, Path().glob("*.onnx"))) == ["locked.onnx", "plain.onnx", "remote.onnx"]


def test_only_an_export_of_the_same_name_is_replaced_unasked():
    model = pt.checkpoint()
    for make in (stubs.detector, lambda path: export(pt.checkpoint("other.pt"), path)):
        before = make("best.onnx").read_bytes()
        assert "is no export of best.pt" in tercel("export", model=model, status=2).stderr
        assert Path("best.onnx").read_bytes() == before
    stubs.detector("best.onnx", description="Ultralytics YOLO11n model trained on coco.yaml")
    assert "Replaced" in tercel("export", model=model).stdout
