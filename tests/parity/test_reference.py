"""Every detection that Ultralytics found with the shared checkpoints, from them and from their exports."""

import json
from pathlib import Path

import pytest

from support import parity
from support.programs import predict, probe

backends = pytest.mark.parametrize("backend", ["tercel", "onnxruntime", "openvino"])
IMGSZ = {"yolo11n-obb": 416, "yolo11n-cls_dog_cat": 64}


def reference(data, name):
    return json.loads((data / "reference" / name).read_text())


def source_for(data, checkpoint):
    return data / ("photos/dota8/images/**" if "obb" in checkpoint else "photos/coco_val2017/images")


def check(data, model, checkpoint, file, **keys):
    lines = predict(model=model, source=source_for(data, checkpoint), **keys)
    return parity.assert_as_reference(lines, reference(data, f"{checkpoint}/{file}.json"), IMGSZ.get(checkpoint, 640))


def checkpoint_file(data, name):
    return data / "models/pt" / (f"{name}/best.pt" if "cls" in name else f"{name}.pt")


@backends
@pytest.mark.parametrize(
    ("checkpoint", "file"),
    [
        *(
            (name, file)
            for name in ("yolo11n", "yolo11n-pose", *IMGSZ, "yolo26n")
            for file in ("predict", "predict_square")
        ),
        ("yolo26n", "predict_nms_free"),
        ("yolo26n", "predict_square_nms_free"),
    ],
)
def test_checkpoints(data, backend, checkpoint, file):
    keys = {"rect": "square" not in file} | ({"nms": False} if "nms_free" in file else {})
    check(data, checkpoint_file(data, checkpoint), checkpoint, file, backend=backend, **keys)


@backends
@pytest.mark.parametrize("file", ["predict", "predict_square"])
def test_the_masks_of_a_checkpoint(data, backend, file):
    check_masks(data, checkpoint_file(data, "yolo11n-seg"), backend, file)


@backends
def test_the_shared_onnx_file(data, backend):
    check(data, data / "models/onnx/yolo11n.onnx", "yolo11n", "predict_square", backend=backend)


@pytest.mark.parametrize("keys", [{"performance": "latency"}, {"device": "intel:auto"}])
def test_the_shared_openvino_folder(data, keys):
    check(data, data / "models/openvino/yolo11n_openvino_model", "yolo11n", "predict_square", **keys)


@pytest.mark.peer
@backends
@pytest.mark.parametrize(
    ("export", "checkpoint", "file"),
    [
        *((name, name, "predict_square") for name in ("yolo11n-pose", "yolo11n-obb", "yolo11n-cls_dog_cat", "yolo26n")),
        *((f"{name}-dynamic", name, "predict") for name in ("yolo11n", "yolo11n-pose", *IMGSZ, "yolo26n")),
        ("yolo26n-nms_free", "yolo26n", "predict_square_nms_free"),
        ("yolo26n-nms_free-dynamic", "yolo26n", "predict_nms_free"),
        ("yolo11n-batch3", "yolo11n", "predict_square"),
    ],
)
def test_exports(data, exports, backend, export, checkpoint, file):
    check(data, exports / f"{export}.onnx", checkpoint, file, backend=backend)


@pytest.mark.peer
@backends
def test_a_dynamic_export_in_square_batches(data, exports, backend):
    check(data, exports / "yolo11n-dynamic.onnx", "yolo11n", "predict_square", backend=backend, rect=False, batch=4)


@pytest.mark.peer
@backends
@pytest.mark.parametrize(("export", "file"), [("yolo11n-seg", "predict_square"), ("yolo11n-seg-dynamic", "predict")])
def test_the_masks_of_exports(data, exports, export, backend, file):
    check_masks(data, exports / f"{export}.onnx", backend, file)


def check_masks(data, model, backend, file):
    is_rect = "square" not in file
    pairs = check(data, model, "yolo11n-seg", file, backend=backend, rect=is_rect)
    masks = {}
    for path, mask in probe("masks", model, backend, "usual" if is_rect else "square", "plain", source_for(data, "")):
        masks.setdefault(Path(path).name, []).append(mask[..., 0])
    expected = reference(data, f"yolo11n-seg/{file}.json")
    overlaps = [
        parity.iou(masks[name][i], parity.decode_rle(expected[name][j]["mask"]))
        for name in pairs
        for i, j in pairs[name]
    ]
    assert len(overlaps) > 300
    assert min(overlaps) >= parity.MASK_IOU
