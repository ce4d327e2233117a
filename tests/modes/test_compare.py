"""`tercel compare`."""

import json
from pathlib import Path

import onnx
import pytest
from PIL import Image

from support import checkpoints, quantised, stubs
from support.programs import make_video, tercel


def compare(model, status=0, **keys):
    run = tercel("compare", model=model, save_dir="out", status=status, **keys)
    return json.loads(Path("out/compare.json").read_text()) | {"stdout": run.stdout, "stderr": run.stderr}


def detector(path, *boxes, names=("cat", "dog")):
    """A box is its centre, its size, and a score for each class."""
    return stubs.model(path, stubs.raw(boxes), task="detect", names=dict(enumerate(names)))


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb", "classify", "semantic", "depth"])
def test_a_checkpoint_agrees_with_its_export_at_the_exports_size(task):
    model = quantised.checkpoint(task=task)
    tercel("export", model=model, imgsz=96)
    quantised.scene(0).resize((200, 100)).save("wide.png")
    report = compare(model, against="best.onnx", against_backend="onnxruntime", source="wide.png", tolerance=1e-4)
    assert (report["agree"], report["parting"], report["images"]) == (True, None, 1)
    assert "No layer differs" in report["stdout"]


def test_it_counts_and_measures_what_differs():
    first = detector("a.onnx", [100, 100, 100, 100, 0.9, 0], [300, 300, 50, 50, 0.8, 0], [500, 90, 40, 40, 0, 0.3])
    second = detector("b.onnx", [110, 100, 100, 100, 0.8, 0], [300, 300, 50, 50, 0, 0.6], [500, 90, 40, 40, 0, 0.2])
    keys = {"against": second, "source": stubs.picture("a.png")}
    report = compare(first, status=3, **keys)
    assert [report[key] for key in ("matched", "lost", "added")] == [2, 1, 1]
    assert report["score_shift"] == pytest.approx({"mean": 0.1, "largest": 0.1})
    assert report["pixel_shift"] == pytest.approx({"mean": 5, "largest": 10})
    assert report["difference"] == pytest.approx((2 / 11 + 0.1 + 0.8 + 0.6) / 4)
    assert "2 matched, 1 lost, 1 added" in report["stdout"]
    assert Image.open("out/worst1_a.jpg").width > 2 * 640
    assert compare(first, tolerance=0.5, **keys)["agree"]


def test_a_weak_duplicate_takes_no_strong_twin():
    first = detector("a.onnx", [100, 100, 100, 100, 0.9, 0], [101, 100, 100, 100, 0.1, 0])
    second = detector("b.onnx", [101, 100, 100, 100, 0.9, 0])
    report = compare(first, against=second, source=stubs.picture("a.png"), iou=1, tolerance=0.1)
    assert (report["matched"], report["lost"], report["score_shift"]["largest"]) == (1, 0, 0)


def test_classes_go_by_name():
    first = detector("a.onnx", [100, 100, 100, 100, 0.9, 0])
    second = detector("b.onnx", [100, 100, 100, 100, 0, 0.9], names=("Dog", "Cat"))
    assert compare(first, against=second, source=stubs.picture("a.png"))["difference"] == 0


def test_it_names_the_first_layer_at_which_they_part():
    tercel("export", model=quantised.checkpoint())
    model = onnx.load("best.onnx")
    third = [node for node in model.graph.node if node.op_type == "Conv"][2]
    weights = next(each for each in model.graph.initializer if each.name == third.input[1])
    weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights) * 0.9, weights.name))
    onnx.save(model, "changed.onnx")
    report = compare("best.onnx", against="changed.onnx", source=quantised.scenes(count=2), status=3)
    assert third.output[0] in report["parting"]["node"]
    assert report["parting"]["layer"] == 3
    other = compare("best.pt", against=checkpoints.checkpoint("thin.pt"), source="photos", tolerance=1)
    assert "different networks" in other["stdout"]


def test_it_says_that_layers_in_16_bits_are_not_compared():
    tercel("export", model=quantised.checkpoint(), quantize=16)
    report = compare("best.pt", against="best.onnx", source=quantised.scenes(count=2), tolerance=1)
    assert "not compared: only convolutions and matrix products in float32" in report["stdout"]


def test_it_takes_a_video_and_goes_on_after_a_bad_picture():
    Path(quantised.scenes(count=1), "bad.jpg").write_text("no picture")
    make_video("photos/clip.mp4", frames=4)
    report = compare(quantised.checkpoint(), against_quantize=16, source="photos", tolerance=0.1, status=1)
    assert [entry.get("frame") for entry in report["pictures"]] == [None, 1, 2, 3, 4]
    assert "bad.jpg" in report["failed"][0]


def test_what_cannot_be_compared_is_refused(scene):
    for keys, cause in [
        ({}, "needs a second side"),
        ({"against": checkpoints.checkpoint("c.pt", "classify")}, "that of against= is classify"),
        ({"against_quantize": 8}, "calibrate="),
        ({"against": "absent.onnx"}, "absent.onnx"),
    ]:
        assert cause in tercel("compare", model=checkpoints.checkpoint(), source="scene.png", status=2, **keys).stderr
