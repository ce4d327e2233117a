"""Each kind of model, from its file to its results, with stubs."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from support import checkpoints, stubs
from support.exports import export
from support.programs import predict, tercel

pytestmark = pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])

CAT = {0: "cat"}


def found(model, size=(640, 640), **keys):
    return predict(model=model, source=stubs.picture("a.png", size), **keys)[0]["results"]


def corners(*values):
    return {f"{axis}{i // 2 + 1}": value for i, (axis, value) in enumerate(zip("xy" * 4, values, strict=False))}


def test_a_dynamic_batch_is_not_a_dynamic_size(backend):
    model = stubs.detector("m.onnx", shape=("N", 3, 640, 640))
    assert found(model, (1280, 720), backend=backend)[0] == {
        "name": "cat",
        "class": 0,
        "confidence": 0.9,
        "box": corners(540, 260, 740, 460),
    }


def test_rect_needs_a_dynamic_size_and_pictures_of_one_shape(backend):
    model = stubs.detector("m.onnx", shape=("N", 3, "H", "W"), imgsz=[320, 320], stride=32)
    for name, size in {"1": (1280, 720), "2": (1280, 720), "3": (1280, 720), "4": (720, 1280)}.items():
        stubs.picture(f"in/{name}.png", size)

    def sizes(**keys):
        lines = tercel("predict", model=model, source="in", save=False, backend=backend, **keys).stdout.splitlines()
        return [line.split(": ")[1].split()[0] for line in lines if line.startswith("image")]

    assert sizes() == ["192x320"] * 3 + ["320x192"]
    assert sizes(batch=2) == ["192x320"] * 2 + ["320x320"] * 2
    assert sizes(rect=False, imgsz="100,200") == ["128x224"] * 4


def test_metadata_decides_the_task_and_the_name_does_not(backend):
    prototypes = np.ones((1, 160, 160))
    segment = stubs.model("s/best.onnx", stubs.raw([[50, 50, 20, 20, 0.9, 1]]), prototypes, task="segment", names=CAT)
    assert found(segment, backend=backend)[0]["segments"] == {"x": [40, 40, 59, 59], "y": [40, 59, 59, 40]}

    pose = stubs.model("p/best.onnx", stubs.raw([[50, 50, 20, 20, 0.9, 1, 2, 0.5]]), task="pose", kpt_shape=[1, 3])
    assert found(pose, backend=backend)[0]["keypoints"] == {"x": [1], "y": [2], "visible": [0.5]}

    obb = stubs.model("o/best.onnx", stubs.raw([[50, 50, 20, 10, 0.9, 0]]), task="obb", names=CAT)
    assert found(obb, backend=backend)[0]["box"] == corners(60, 55, 60, 45, 40, 45, 40, 55)

    detr = stubs.model(
        "d/best.onnx", stubs.rows([[0.5, 0.5, 0.5, 0.5, 0.9, 0]], 300), task="detect", head="RTDETRDecoder"
    )
    assert found(detr, (400, 100), backend=backend)[0]["box"] == corners(100, 25, 300, 75)

    assert "segments" not in found(stubs.detector("x-seg.onnx"), backend=backend)[0]


def test_a_classifier_gives_its_top_five_unchanged(backend):
    model = stubs.model(
        "m.onnx", [0.1, 0.7, 0.2, 0, 0, 0], shape=(1, 3, 32, 32), names=["n01440764", "n01484850", *"abcd"]
    )
    rows = found(model, backend=backend)
    assert len(rows) == 5
    assert rows[0] == {"name": "great_white_shark", "class": 1, "confidence": 0.7}


def test_without_metadata_names_come_from_data_or_are_numbered(backend):
    model = stubs.model("m.onnx", stubs.raw([[50, 50, 20, 20, 0, 0.9]]))
    assert found(model, backend=backend)[0]["name"] == "class1"
    Path("data.yaml").write_text("names: [cat, 犬]")
    assert found(model, backend=backend, data="data.yaml")[0]["name"] == "犬"


def test_legacy_yolov5_has_its_own_default_overlap(backend):
    boxes = [[50, 50, 40, 40, 0.9, 1], [60, 50, 40, 40, 0.8, 1]]  # They overlap by 0.6.
    model = stubs.model("m.onnx", stubs.rows(boxes, 25200), stride=32, names=CAT)
    assert len(found(model, backend=backend)) == 1
    assert len(found(model, backend=backend, iou=0.7)) == 2


def test_fp16_does_not_overflow_at_high_classes(backend):
    boxes = np.zeros((3, 84))
    boxes[:, :4] = [[100, 100, 50, 50], [101, 100, 50, 50], [100, 100, 50, 50]]
    boxes[[0, 1, 2], [83, 83, 82]] = [0.9, 0.8, 0.7]
    model = stubs.model("m.onnx", stubs.raw(boxes), dtype=np.float16, task="detect")
    assert [row["class"] for row in found(model, backend=backend)] == [79, 78]


@pytest.mark.parametrize("shape", [(1, 1, 640, 640), (1, 640, 640, 3), (3, 3, 640, 640)])
def test_grey_channels_last_and_fixed_batch_inputs(backend, shape):
    assert found(stubs.detector("m.onnx", shape=shape), backend=backend)[0]["box"] == corners(270, 270, 370, 370)


def test_nms_finishes_every_picture_of_a_crowded_batch(backend):
    random = np.random.default_rng(0)
    crowd = np.hstack([random.uniform(10, 630, (8400, 2)), np.full((8400, 2), 9), random.uniform(0.3, 1, (8400, 1))])
    model = stubs.model("m.onnx", crowd.T, shape=(8, 3, 640, 640), task="detect", names=CAT)
    Path("list.txt").write_text(f"{stubs.picture('a.png')}\n" * 8)
    lines = predict(model=model, source="list.txt", backend=backend, max_det=5000)
    assert lines == [lines[0]] * 8
    assert len(lines[0]["results"]) == 5000
    assert lines[0]["truncated"]


def test_weights_that_are_not_beside_the_model_are_not_taken_from_the_working_folder(backend, scene):
    Path("in").mkdir()
    onnx.save(onnx.load(export(checkpoints.checkpoint())), "m.onnx", save_as_external_data=True, location="m.data")
    model = Path("m.onnx").rename("in/m.onnx")
    refused = tercel("predict", model=model, source=scene, backend=backend, status=2)
    assert "its weights, m.data, are missing" in refused.stderr
