"""Classifiers whose files do not say how their pictures are prepared."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

from support import stubs, text
from support.exports import export
from support.programs import predict, tercel
from tercel import YOLO, ArgumentError, AutoBackend

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
HALVES = {"fit": "stretch", "interpolation": "bilinear_antialiased", "mean": [127.5] * 3, "std": [127.5] * 3}


def classifier(end="Identity", output="y", weights="weights", gain=1, classes=4, **metadata):
    """Its logits depend on single pixels, so they show any change of the crop or the filter."""
    graph = f"""g (float[1, 3, 56, 56] x) => (float[1, {classes}] {output}) {{
        flat = Flatten(x)
        some = Gather<axis = 1>(flat, places)
        logits = Gemm(some, w, bias)
        {output} = {end}(logits)
    }}"""
    matrix = np.random.default_rng(0).normal(0, gain, (5, classes)).astype(np.float32)
    constants = {"places": [0, 517, 3300, 7000, -1], "w": matrix, "bias": np.full(classes, 0.5, np.float32)}
    return text.save("model", graph, constants | {weights: np.float32([0])}, **metadata)


@pytest.fixture
def photo():
    stubs.noise(150, 100).save("a.png")
    return Image.open("a.png")


def prepared(photo, recipe):
    if recipe == "imagenet":
        pixels = (np.float32(photo.resize((96, 64), Image.BILINEAR).crop((20, 4, 76, 60))) / 255 - MEAN) / STD
    elif recipe == "ultralytics":
        pixels = np.float32(photo.resize((84, 56), Image.BILINEAR).crop((14, 0, 70, 56))) / 255
    else:
        pixels = np.float32(photo.resize((56, 56), Image.BILINEAR)) / 127.5 - 1
    return pixels.transpose(2, 0, 1)[None]


def outputs(model, planes):
    return onnxruntime.InferenceSession(model).run(None, {"x": planes})[0][0]


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


def confidences(model, **keys):
    rows = predict(model=model, source="a.png", **keys)[0]["results"]
    return [row["confidence"] for row in sorted(rows, key=lambda row: row["class"])]


def refusal(model, **keys):
    return tercel("predict", model=model, source="a.png", status=2, **keys).stderr


@pytest.mark.parametrize("recipe", ["imagenet", "ultralytics", HALVES])
@pytest.mark.parametrize("end", ["Identity", "LogSoftmax", "Softmax"])
def test_a_recipe_is_followed_and_exported_and_gives_probabilities(photo, recipe, end):
    expected = softmax(outputs(classifier(), prepared(photo, recipe)))
    model = classifier(end)
    np.testing.assert_allclose(confidences(model, recipe=recipe), expected, atol=2e-5)
    np.testing.assert_allclose(confidences(export(model, recipe=recipe)), expected, atol=2e-5)


def test_small_logits_are_not_taken_for_probabilities_nor_sigmoids_for_logits(photo):
    planes = prepared(photo, "imagenet")
    logits = outputs(model := classifier(gain=0.02), planes)
    assert 0 < logits.min() < logits.max() < 1
    np.testing.assert_allclose(confidences(model, recipe="imagenet"), softmax(logits), atol=2e-5)
    scores = outputs(model := classifier("Sigmoid"), planes)
    np.testing.assert_allclose(confidences(model, recipe="imagenet"), scores, atol=2e-5)
    (lone,) = outputs(model := classifier(classes=1), planes)
    assert confidences(model, recipe="imagenet") == [pytest.approx(1 / (1 + np.exp(-lone)), abs=2e-5)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"end": "Softmax"},
        {"end": "Softmax", "output": "output0"},
        {"names": "['a', 'b', 'c', 'd']", "stride": "32"},  # As the legacy YOLOv5 repository writes.
        {"end": "Softmax", "task": "classify", "description": "Exported by Tercel 0.1.0 from other.onnx"},
    ],
    ids=str,
)
def test_without_one_it_is_refused_and_so_is_its_export(photo, options):
    model = classifier(**options)
    Path("data.yaml").write_text("names: [a, b, c, d]")
    assert "model.onnx: this classifier does not say" in refusal(model)
    assert "recipe=imagenet" in refusal(model, task="classify", data="data.yaml")
    assert "recipe=imagenet" in refusal(export(model, task="classify", data="data.yaml"))


@pytest.mark.parametrize(
    "options", [{"names": "['a', 'b', 'c', 'd']"}, {"output": "output0", "weights": "model.9.linear.weight"}]
)
def test_one_of_ultralytics_is_recognised_without_its_task(photo, options):
    model = classifier("Softmax", **options)
    for file in (model, export(model)):
        np.testing.assert_allclose(confidences(file), outputs(model, prepared(photo, "ultralytics")), atol=2e-5)


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("imagnet", "expected imagenet, ultralytics or a map"),
        ("{means: [1, 2, 3]}", "Did you mean 'mean'"),
        ("{mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}", "multiply torchvision's by 255"),
    ],
)
def test_a_wrong_recipe(photo, recipe, cause):
    assert cause in refusal(classifier(), recipe=recipe)


def test_a_classifiers_recipe_is_not_for_a_detector(photo, detector):
    assert "imagenet is for classifiers" in refusal(detector, recipe="imagenet")


@pytest.mark.filterwarnings("ignore::tercel.TercelWarning")
def test_from_python_and_a_cfg_file(photo):
    model, planes = classifier(), prepared(photo, HALVES)
    logits = outputs(model, planes)
    np.testing.assert_allclose(AutoBackend(model, verbose=False)(planes)[0], logits, atol=1e-5)
    assert "classify" in tercel("inspect", model=model).stdout
    assert YOLO(model).task == "classify"
    with pytest.raises(ArgumentError, match="recipe="):
        YOLO(model)("a.png")
    np.testing.assert_allclose(YOLO(model, recipe=HALVES)("a.png")[0].probs.data, softmax(logits), atol=2e-5)
    Path("cfg.yaml").write_text("recipe:\n" + "".join(f"  {key}: {value}\n" for key, value in HALVES.items()))
    np.testing.assert_allclose(confidences(model, cfg="cfg.yaml"), softmax(logits), atol=2e-5)
