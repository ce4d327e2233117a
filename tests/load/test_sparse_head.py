import numpy as np
import onnx
import pytest

from support import checkpoints as pt
from support import pyramid
from support.exports import export
from support.programs import predict
from support.speedups import insert_after, nodes_of, verdict

TASKS = ["detect", "segment", "pose", "obb"]


def compare(model, pictures, **keys):
    """By default at a threshold that 40 detections pass."""
    keys |= {"model": model, "source": pictures, "iou": 1}
    if "conf" not in keys:
        scores = [row["confidence"] for line in predict(conf=0, max_det=50, **keys) for row in line["results"]]
        keys["conf"] = np.mean(sorted(scores)[-41:-39])
    return pyramid.assert_same(predict(**keys), predict(speedups=False, **keys))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("nms", [None, False])
def test_few_anchors_or_nearly_all_give_the_dense_answer(pictures, task, nms):
    model = pyramid.checkpoint(task)
    assert verdict(model, "sparse head")[0]
    assert compare(model, pictures, nms=nms) == 40
    assert compare(model, pictures, nms=nms, conf=0.001, max_det=600) > 1000
    assert compare(model, pictures, nms=nms, conf=1) == 0


@pytest.mark.parametrize("backend", ["tercel", "onnxruntime", "openvino"])
def test_relu_batches_and_a_choice_of_classes(pictures, backend):
    model = pyramid.checkpoint("segment", activation="ReLU")
    assert compare(model, pictures, backend=backend, batch=2, classes=[0, 2], retina_masks=True) > 5


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "keys", [{}, {"dynamic": True}, {"nms": False}, {"nms": False, "dynamic": True}, {"opset": 11}]
)
def test_it_is_found_in_an_export_by_data_flow(pictures, task, keys):
    file = export(pyramid.checkpoint(task), **keys)
    model = onnx.load(file)
    names = {}
    for node in model.graph.node:
        node.name = ""
        names |= {name: f"v{len(names) + i}" for i, name in enumerate(node.output) if not name.startswith("output")}
        node.input[:], node.output[:] = ([names.get(name, name) for name in side] for side in (node.input, node.output))
    onnx.save(model, file)
    assert verdict(file, "sparse head")[0]
    assert compare(file, pictures) == 40


@pytest.mark.parametrize(
    ("op_type", "operands", "attributes"),
    [("Softmax", [], {"axis": 2}), ("CumSum", [np.int64(2)], {}), ("Abs", [], {})],
)
def test_it_holds_back_if_anchors_mix_or_a_step_is_unknown(pictures, op_type, operands, attributes):
    file = export(pyramid.checkpoint())
    distances = next(node for node in nodes_of(file, "Concat") if len(node.input) == 3).output[0]
    edited = insert_after(file, distances, op_type, *operands, **attributes)
    applies, reason = verdict(edited, "sparse head")
    assert not applies
    assert op_type in reason
    assert compare(edited, pictures) > 5


def test_it_holds_back_if_scores_are_more_than_sigmoids(pictures):
    file = export(pyramid.checkpoint())
    edited = insert_after(file, nodes_of(file, "Concat")[-1].input[1], "Mul", np.float32(0.75))
    assert verdict(edited, "sparse head") == (False, "its scores are not the sigmoids of maps")
    assert compare(edited, pictures) > 5


@pytest.mark.parametrize(
    "change", [{"dilations": [2, 2], "pads": [2, 2, 2, 2]}, {"pads": [0, 0, 2, 2]}, {"pads": [1, 2, 1, 0]}]
)
def test_a_convolution_that_the_kernels_cannot_do_stays_with_the_runtime(pictures, change):
    file = export(pyramid.checkpoint())
    model = onnx.load(file)
    shapes = {tensor.name: tensor.dims for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Conv" and shapes[node.input[1]][0] == 35:
            kept = [attribute for attribute in node.attribute if attribute.name not in change]
            del node.attribute[:]
            node.attribute.extend(kept + [onnx.helper.make_attribute(*item) for item in change.items()])
    onnx.save(model, file)
    assert compare(file, pictures) > 5


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("keys", [{}, {"dynamic": True}, {"batch": 2}])
def test_an_export_does_its_nms_on_the_anchors_that_pass(pictures, task, keys):
    file = export(pyramid.checkpoint(task), nms=True, conf=0.001, **keys)
    assert verdict(file, "sparse head")[0]
    assert compare(file, pictures) == 40
    assert compare(file, pictures, conf=1) == 0


def test_an_nms_that_reads_the_picture_runs_whole():
    file = export(pyramid.checkpoint(), nms=True)
    model = onnx.load(file)
    output = model.graph.output[0].name
    next(node for node in model.graph.node if output in node.output).output[0] = "rows"
    model.graph.node.append(onnx.helper.make_node("ReduceMin", ["images"], ["darkest"], keepdims=0))
    model.graph.node.append(onnx.helper.make_node("Max", ["rows", "darkest"], [output]))
    onnx.save(model, file)
    applies, reason = verdict(file, "sparse head")
    assert not applies
    assert reason.startswith("its graph does the NMS")


def test_inspect_says_why_other_models_have_none():
    assert verdict(pt.checkpoint(task="classify"), "sparse head") == (False, "its task is classify")
    folder = export(pyramid.checkpoint(), "a_openvino_model", format="openvino")
    assert verdict(folder, "sparse head") == (False, "only its runtime reads it")
