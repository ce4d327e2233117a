import numpy as np
import onnx
import pytest

from support import pyramid
from support.exports import export, run
from support.programs import predict, tercel
from support.speedups import insert_after, nodes_of, verdict

OTHER_SHAPES = [{"rect": True}, {"imgsz": "96,224", "rect": False}, {"batch": 3, "rect": False}]


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
@pytest.mark.parametrize("keys", [{}, {"nms": False}, {"opset": 11}, {"batch": 2, "imgsz": "128,160"}])
def test_a_fixed_export_gives_the_checkpoints_result_at_other_shapes(pictures, task, keys):
    model = pyramid.checkpoint(task)
    file = export(model, **keys)
    assert verdict(file, "free size")[0]
    for shape in OTHER_SHAPES:
        asked = {"source": pictures, "conf": 0.001, "max_det": 20, "batch": 1} | shape
        expected = predict(model=model, **{"nms": keys.get("nms"), "imgsz": keys.get("imgsz")} | asked)
        assert pyramid.assert_same(predict(model=file, **asked), expected) > 20


def test_the_rewrite_is_the_original_at_its_own_size():
    fixed = export(pyramid.checkpoint("segment"), "fixed.onnx")
    batch = np.random.default_rng(0).random((1, 3, 160, 160), np.float32)
    for ours, expected in zip(run(export(fixed, dynamic=True), batch), run(fixed, batch), strict=True):
        assert np.allclose(ours, expected, 0, 1e-4)


def shifted_anchor(file):
    model = onnx.load(file)
    table = next(tensor for tensor in model.graph.initializer if list(tensor.dims) == [1, 2, 525])
    values = onnx.numpy_helper.to_array(table).copy()
    values[0, 0, 77] += 0.25
    table.CopyFrom(onnx.numpy_helper.from_array(values, table.name))
    onnx.save(model, file)
    return file


def learned_position(file):
    position = np.random.default_rng(0).random((1, 1, 20, 20), np.float32)
    return insert_after(file, nodes_of(file, "Conv")[0].output[0], "Add", position)


@pytest.mark.parametrize("edit", [shifted_anchor, learned_position])
def test_a_table_that_is_not_a_function_of_the_size_holds_it_back(pictures, edit):
    keys = {"model": edit(export(pyramid.checkpoint())), "source": pictures}
    assert not verdict(keys["model"], "free size")[0]
    assert "cannot be freed" in tercel("predict", rect=True, **keys).stderr
    assert "rect=True would" not in tercel("predict", **keys).stderr
    assert pyramid.assert_same(predict(rect=True, **keys), predict(speedups=False, **keys)) > 5


def test_what_rect_would_save_is_said_once_and_only_if_it_was_not_chosen(pictures):
    keys = {"model": export(pyramid.checkpoint()), "source": pictures, "save": False}
    assert tercel("predict", **keys).stderr.count("rect=True would run a picture of this shape at") == 1
    assert "96x160, which is 40% less work" in tercel("predict", **keys | {"source": pictures / "000.png"}).stderr
    for other in ({"rect": False}, {"rect": True}, {"source": pictures / "002.png"}, {"speedups": False}):
        assert tercel("predict", **keys | other).stderr == ""
