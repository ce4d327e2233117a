"""The families beyond Ultralytics' own, on tiny models. tests/parity holds them against their own code."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import checkpoints, stubs
from support import other_families as make
from support.exports import export
from support.programs import predict, probe, tercel

RED = (255, 0, 0)
MIDDLE = {"x1": 30, "y1": 20, "x2": 90, "y2": 60}
NORMALISED_RED = (1 - 0.485) / 0.229


def sigmoid(x):
    return pytest.approx(1 / (1 + np.exp(-x)), abs=1e-4)


def rows_on_red(model, **keys):
    return predict(model=model, source=stubs.picture("red.png", (120, 80), RED), **keys)[0]["results"]


def refusal(model, **keys):
    return tercel("predict", model=model, source=stubs.picture("a.png"), status=2, **keys).stderr


@pytest.mark.parametrize("masks", [False, True])
def test_legacy_yolov5(scene, masks):
    model = make.legacy_yolov5(masks=masks)
    for file, keys in ((model, {}), (model, {"speedups": False}), (export(model), {})):
        [line] = predict(model=file, source=scene, **keys)
        assert checkpoints.boxes(line) == checkpoints.FOUND
        assert all(("segments" in row) == masks for row in line["results"])


@pytest.mark.parametrize("decodes", [False, True])
def test_yolox_needs_no_key_and_pads_below(decodes):
    pixels = np.zeros((128, 256, 3), np.uint8)
    pixels[64:, 64:128] = RED
    Image.fromarray(pixels).save("a.png")
    model = make.yolox(decodes=decodes)
    for file in (model, export(model)):
        [line] = predict(model=file, source="a.png", conf=0.9)
        assert checkpoints.boxes(line) == [("class0", [64, 64, 128, 128])]


def test_each_picture_gets_its_own_rows_of_yolov7():
    for name in "ab":
        stubs.picture(f"in/{name}.png", (128, 64))
    lines = predict(model=make.yolov7(), source="in", batch=2)
    assert list(map(checkpoints.boxes, lines)) == [[("class1", [16, 16, 32, 48])], [("class0", [64, 0, 128, 64])]]


def test_rows_in_another_order_are_not_taken_for_yolov7s():
    assert "yolov7.onnx" in refusal(make.yolov7(last_columns="score_column, label_column"))


def test_a_yolox_whose_head_cannot_be_seen_is_named():
    model = stubs.model(
        "m.onnx", np.full((84, 7), 0.5) * [9, 9, 9, 9, 1, 1, 1], shape=(1, 3, 64, 64), names={0: "a", 1: "b"}
    )
    assert "seems to be YOLOX" in refusal(model)


def test_a_checkpoint_with_its_classes_set(scene):
    assert checkpoints.boxes(predict(model=make.world(), source=scene)[0]) == checkpoints.FOUND
    assert "set_classes" in refusal(make.world(names=["0", "1"]))


def test_the_names_of_rf_detrs_slots_follow_the_release_that_trained_it():
    [row] = rows_on_red(make.rf_detr())
    assert (row["name"], row["confidence"]) == ("blue", pytest.approx(0.9))
    assert list(row["box"].values()) == pytest.approx([27, 18, 33, 22], abs=1e-3)
    assert rows_on_red(make.rf_detr(num_classes=3))[0]["name"] == "red"
    assert rows_on_red(make.rf_detr(num_classes=3, eval_max_dets=500))[0]["name"] == "class1"
    assert "two_stage is off" in refusal(make.rf_detr(two_stage=False))


def test_d_fine_leaves_a_box_as_it_is_where_all_bins_are_alike():
    [row] = rows_on_red(make.d_fine())
    assert (row["name"], row["confidence"]) == ("blue", pytest.approx(0.9))
    x1, y1, x2, y2 = row["box"].values()
    assert [x2 - x1, y2 - y1] == pytest.approx([6, 4], abs=1e-3)


def test_rf_detr_as_onnx():
    [row] = rows_on_red(make.rf_detr_export())
    assert row == {"name": "class1", "class": 1, "confidence": sigmoid(NORMALISED_RED), "box": MIDDLE}
    described = make.rf_detr_export(means=[0] * 3, stds=[0.5] * 3, class_id_to_name={"1": "blé"})
    for model in (described, export(described)):
        assert rows_on_red(model) == [{"name": "blé", "class": 1, "confidence": sigmoid(2), "box": MIDDLE}]


def test_the_spare_slot_of_an_undescribed_export_is_not_guessed():
    Path("two.yaml").write_text("names: [a, b]")
    assert "which is spare" in refusal(make.rf_detr_export(), data="two.yaml")
    Path("three.yaml").write_text("names: [spare, a, b]")
    assert rows_on_red("rf.onnx", data="three.yaml")[0]["name"] == "a"


def test_the_masks_of_rf_detr_are_not_cut_to_their_boxes():
    picture = stubs.picture("red.png", (120, 80), RED)
    [(_, mask)] = probe("masks", make.rf_detr_export(masks=True), "tercel", "usual", "plain", picture)
    assert np.array_equal(mask[..., 0], np.tile(np.arange(120) < 60, (80, 1)))


def test_rt_detrs_second_input_is_fed():
    for model in (make.rt_detr_export(), export("rt.onnx")):
        assert rows_on_red(model) == [{"name": "class1", "class": 1, "confidence": sigmoid(1), "box": MIDDLE}]


def test_a_normalisation_that_cannot_be_known_is_asked_for():
    model = make.rt_detr_export(patch=16)
    assert "recipe=imagenet" in refusal(model)
    assert "recipe=imagenet" in tercel("export", model=model, output="a.onnx", status=2).stderr
    assert rows_on_red(model, recipe="imagenet")[0]["confidence"] == sigmoid(NORMALISED_RED)
    assert rows_on_red(export(model, recipe="ultralytics"))[0]["confidence"] == sigmoid(1)


def test_transformers_exports_follow_the_configs_above_them():
    model = make.transformers_export("repo/onnx/model.onnx")
    assert rows_on_red(model)[0]["confidence"] == sigmoid(1)
    Path("repo/config.json").write_text(json.dumps({"model_type": "d_fine", "id2label": dict(enumerate("abc"))}))
    Path("repo/preprocessor_config.json").write_text(json.dumps({"do_normalize": True}))
    assert rows_on_red(model) == [{"name": "b", "class": 1, "confidence": sigmoid(NORMALISED_RED), "box": MIDDLE}]
    assert "preprocessor_config.json" in refusal(make.transformers_export(more="attention = Softmax(logits)"))


def test_timm():
    folder = make.timm_resnet()
    for model in (folder, folder / "config.json", folder / "model.safetensors", export(folder)):
        best = rows_on_red(model)[0]
        assert (best["name"], best["confidence"]) == ("red", sigmoid(1))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"architecture": "resnetblur18"}, "timm's 'resnetblur18'"),
        ({"global_pool": "max"}, "global_pool is 'max'"),
        ({"model_args": {"act_layer": "silu"}}, "model_args has 'act_layer'"),
        ({"label_names": ["one"]}, "it has 1 labels"),
        ({"extra": {"layer1.0.gate.weight": [1]}}, "'layer1.0.gate.weight' belongs to no layer"),
        ({"pretrained_cfg": {"input_size": [3, 32, 32], "crop_mode": "border"}}, "crop_mode"),
    ],
)
def test_what_timm_would_compute_otherwise_is_refused(change, cause):
    assert cause in refusal(make.timm_resnet(**change))


def test_embeddings():
    picture = stubs.picture("red.png", color=RED)
    headless = make.timm_resnet("headless", has_classifier=False)
    for model, keys in ((make.timm_resnet(), {"embed": True}), (headless, {}), (export(headless), {})):
        assert predict(model=model, source=picture, **keys)[0]["embedding"] == pytest.approx([16, 0, 0], abs=1e-3)
    assert predict(model=make.dinov2(), source=picture)[0]["embedding"] == pytest.approx([0.01, -0.01] * 2, abs=1e-4)
    assert "no metrics for the task embed" in tercel("val", model=headless, data="data.yaml", status=2).stderr


def test_any_onnx_file_that_gives_a_vector_can_embed():
    model = stubs.model("m.onnx", [3, -4, 5], shape=(1, 3, 32, 32))
    assert "recipe=imagenet" in refusal(model, task="embed")
    tercel("predict", model=model, source="a.png", task="embed", recipe="imagenet", save_dir="out")
    assert np.loadtxt(next(Path("out").rglob("a.txt"))).tolist() == [3, -4, 5]
