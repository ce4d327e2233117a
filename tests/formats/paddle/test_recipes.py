"""PaddleX's, PaddleDetection's and PaddleSeg's YAML files, against their steps as OpenCV and NumPy do them."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image

from support import stubs, text
from support.programs import predict, tercel

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
NORMALISE = f"mean: {MEAN.tolist()}, std: {STD.tolist()}"
DETECTION = f"""
draw_threshold: 0.4
Preprocess:
- {{type: Resize, target_size: [64, 96], keep_ratio: false, interp: 2}}
- {{type: NormalizeImage, is_scale: true, {NORMALISE}}}
- {{type: Permute}}
- {{type: PadStride, stride: 32}}
label_list: [red, green, 'no']
"""


@pytest.fixture
def photo():
    Path("photos").mkdir()
    stubs.noise(333, 201).save("photos/a.png")
    return np.array(Image.open("photos/a.png"))


def as_input(picture, mean=MEAN, std=STD):
    return np.float32((picture / 255 - mean) / std).transpose(2, 0, 1)[None]


def classifier(steps):
    """Its scores are five elements of its input, squashed."""
    graph = """g (float[N, 3, H, W] x) => (float[N, 5] y) {
        flat = Flatten(x)
        some = Gather<axis = 1>(flat, places)
        y = Sigmoid(some)
    }"""
    model = text.save("model", graph, {"places": [0, 517, 1100, 2000, -1]})
    Path("model/inference.yml").write_text(
        f"PreProcess:\n  transform_ops: [{steps}]\nPostProcess:\n  Topk: {{topk: 1, label_list: [a, '007', c, d, e]}}"
    )
    return model


@pytest.mark.parametrize(
    ("steps", "prepare"),
    [
        ("{ResizeImage: {size: [48, 32]}}", lambda photo: cv2.resize(photo, (48, 32))),
        (
            "{ResizeImage: {resize_short: 37}}, {CropImage: {size: 32}}",
            lambda photo: cv2.resize(photo, (61, 37))[2:34, 14:46],
        ),
        (
            "{ResizeImage: {size: 40, interpolation: nearest}}, {CropImage: {size: 33}}",
            lambda photo: cv2.resize(photo, (40, 40), interpolation=0)[3:36, 3:36],
        ),
        (
            "{ResizeImage: {size: 40, interpolation: bicubic, backend: pil}}",
            lambda photo: np.array(Image.fromarray(photo).resize((40, 40), Image.BICUBIC)),
        ),
        (
            "{DecodeImage: {img_mode: BGR}}, {ResizeImage: {resize_short: 40}}",
            lambda photo: cv2.resize(photo, (66, 40))[..., ::-1],
        ),
    ],
)
def test_a_classifier_follows_its_yaml_and_so_does_its_export(photo, steps, prepare):
    model = classifier(f"{steps}, {{NormalizeImage: {{scale: 1./255., {NORMALISE}}}}}, {{ToCHWImage: null}}")
    expected = onnxruntime.InferenceSession(model).run(None, {"x": as_input(prepare(photo))})[0][0]
    tercel("export", model=model, format="onnx", output="exported.onnx")
    for file in (model, "exported.onnx"):
        rows = sorted(predict(model=file, source="photos")[0]["results"], key=lambda row: row["class"])
        assert rows[1]["name"] == "007"
        np.testing.assert_allclose([row["confidence"] for row in rows], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("{WarpAffine: null}", "inference.yml: PreProcess: WarpAffine: Tercel does not follow this step"),
        ("{NormalizeImage: {std: [1, 0, 1]}}", "std must be above 0"),
        ("{NormalizeImage: {scale: __import__}}", "scale is '__import__'"),
        ("{ResizeImage: {size: [a, b]}}", "ResizeImage: size"),
        ("{ResizeImage: {size: 32}}, {CropImage: {size: 64}}", "square crop within"),
        ("{{", "not valid YAML"),
    ],
)
def test_a_recipe_that_cannot_be_followed_stops_only_prediction(photo, steps, cause):
    assert cause in tercel("predict", model=classifier(steps), source="photos", status=2).stderr
    tercel("inspect", model="model")


def test_a_converted_detector_gets_its_sizes_and_its_rows_are_read(photo):
    graph = """g (float[N, 2] im_shape, float[N, 3, 64, 96] image, float[1, 2] scale_factor)
        => (float[R, 6] rows, int32[N] counts) {
        whole = Div(im_shape, scale_factor)
        corner = Gather<axis = 1>(whole, swap)
        rows = Concat<axis = 1>(start, corner)
        counts = Identity(one)
    }"""
    text.save("model", graph, {"swap": [1, 0], "start": np.float32([[2, 0.45, 48, 16]]), "one": np.int32([1])})
    Path("model/infer_cfg.yml").write_text(DETECTION)
    (row,) = predict(model="model", source="photos")[0]["results"]
    assert (row["name"], list(row["box"].values())) == ("no", [166.5, 50.25, 333, 201])
    Path("model/infer_cfg.yml").write_text(DETECTION.replace("0.4\n", "0.5\n"))
    assert predict(model="model", source="photos")[0]["results"] == []


def built(name, config, content):
    """A model that Paddle saved, and its conversion, each with the YAML beside it."""
    shutil.copytree(Path(os.environ["TERCEL_PADDLE_CASES"]) / name, "model")
    tercel("export", model="model", format="onnx", output="converted/model.onnx")
    for folder in ("model", "converted"):
        Path(folder, config).write_text(content)
    return onnxruntime.InferenceSession("converted/model.onnx")


@pytest.mark.peer
@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
@pytest.mark.parametrize("form", ["pir", "legacy"])
def test_a_detector_answers_as_with_its_true_scale_factor(photo, form, backend):
    session = built(f"{form}/detector_dynamic", "inference.yml", DETECTION)
    stubs.picture("photos/b.png", color=(0, 0, 0))
    stubs.noise(90, 150, 1).save("photos/c.png")
    for keys in ({"model": "model"}, {"model": "model", "batch": 3}, {"model": "converted/model.onnx"}):
        lines = predict(source="photos", backend=backend, **keys)
        assert [len(line["results"]) for line in lines] == [10, 0, 10]
        for line in lines[::2]:
            width, height = line["width"], line["height"]
            picture = cv2.resize(np.array(Image.open(line["path"])), (96, 64), interpolation=cv2.INTER_CUBIC)
            rows, _ = session.run(
                None, {"image": as_input(picture), "scale_factor": np.float32([[64 / height, 96 / width]])}
            )
            for row, (label, score, *box) in zip(
                line["results"], sorted(rows.tolist(), key=lambda row: -row[1]), strict=True
            ):
                assert (row["class"], row["confidence"]) == (label, pytest.approx(score, abs=1e-4))
                np.testing.assert_allclose(list(row["box"].values()), np.clip(box, 0, [width, height] * 2), atol=0.02)


@pytest.mark.peer
def test_a_detector_without_nms_gets_tercels(photo):
    built("pir/detector_without_nms_dynamic", "infer_cfg.yml", DETECTION)
    ours = predict(model="model", source="photos", iou=0.4)[0]["results"]
    shutil.rmtree("model")
    built("pir/detector_dynamic", "infer_cfg.yml", DETECTION)
    best = predict(model="model", source="photos")[0]["results"][0]
    assert ours[0] == best | {"box": pytest.approx(best["box"], abs=1e-3)}


@pytest.mark.peer
@pytest.mark.parametrize(
    ("resize", "size"),
    [
        ("", (333, 201)),
        ("{type: Resize, target_size: [100, 140]},", (160, 96)),
        ("{type: Resize, target_size: [96, 128], keep_ratio: false},", (96, 128)),
    ],
)
def test_a_segmenter_follows_its_yaml(photo, resize, size):
    session = built("pir/segmenter_dynamic", "deploy.yaml", f"Deploy:\n  transforms: [{resize} {{type: Normalize}}]")
    (labels,) = session.run(None, {"x": as_input(cv2.resize(photo, size), 0.5, 0.5)})[0]
    expected = cv2.resize(np.uint8(labels), (333, 201), interpolation=cv2.INTER_NEAREST)
    for model in ("model", "converted"):
        tercel("predict", "save_txt", model=model, source="photos", save_dir=f"{model}_run")
        assert (np.array(Image.open(f"{model}_run/labels/a.png")) == expected).mean() > 0.999  # Two channels can tie.
