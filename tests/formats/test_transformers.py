import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import stubs, transformers
from support.exports import export
from support.programs import predict, tercel


def test_resnet_sees_the_middle_of_the_picture():
    pixels = np.full((100, 200, 3), (0, 0, 255), np.uint8)
    pixels[20:80, 70:130] = (255, 0, 0)
    Image.fromarray(pixels).save("a.png")
    folder = transformers.resnet("model")
    for model in (folder, folder / "config.json", folder / "model.safetensors", export(folder)):
        best = predict(model=model, source="a.png")[0]["results"][0]
        assert (best["name"], best["confidence"]) == ("red", pytest.approx(1 / (1 + np.exp(-2)), abs=1e-4))


def test_vit():
    for name, color in {"red": (255, 0, 0), "blue": (0, 0, 255)}.items():
        [line] = predict(model=transformers.vit("model"), source=stubs.picture("a.png", color=color))
        assert (line["results"][0]["name"], line["results"][0]["confidence"]) == (
            name,
            pytest.approx(1 / (1 + np.exp(-3 / np.sqrt(2))), abs=1e-4),
        )


def test_detr_keeps_each_pictures_shape_within_its_limits():
    stubs.picture("in/a.png", (120, 80))
    stubs.picture("in/b.png", (100, 400))
    model = transformers.detr("model")
    console = tercel("predict", model=model, source="in", batch=2).stdout
    assert "30x45 1 blue" in console
    assert "50x12 1 blue" in console
    assert predict(model=model, source="in/a.png")[0]["results"] == [
        {"name": "blue", "class": 1, "confidence": 0.5, "box": {"x1": 30, "y1": 20, "x2": 90, "y2": 60}}
    ]


def test_files_as_people_save_them():
    folder = transformers.resnet("model")
    text = json.dumps({"model_type": "resnet", "id2label": {"1": "blé", "0": 'a "b"'}}, indent=2, ensure_ascii=False)
    (folder / "config.json").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert {row["name"] for row in predict(model=folder, source=stubs.picture("a.png"))[0]["results"]} == {
        "blé",
        'a "b"',
    }


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("config.json", lambda _: b'{"model_type": "bert"}', "its architecture is 'bert'"),
        ("config.json", lambda _: b'{"model_type": "resnet", "architectures": ["ResNetModel"]}', "'ResNetModel'"),
        ("config.json", lambda _: b'{"model_type": "resnet", "id2label": {"2": "x"}}', "have 2 classes"),
        ("config.json", lambda content: content[:-3], "config.json: "),
        ("preprocessor_config.json", lambda _: None, "its preprocessor_config.json is missing"),
        ("preprocessor_config.json", lambda _: b'{"size": "big"}', "preprocessor_config.json: size: expected"),
        ("model.safetensors", lambda content: content[:-3], "cut short"),
        ("model.safetensors", lambda content: content[:30], "cut short"),
        (
            "model.safetensors",
            lambda content: content.replace(b"classifier.1.w", b"classifier.2.w"),
            "no tensor 'classifier.1.weight'",
        ),
        (
            "model.safetensors",
            lambda content: content.replace(b"[2, 3]", b"[9, 3]"),
            "has the shape [9, 3], but 24 bytes",
        ),
        ("model.safetensors", lambda _: b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    ],
)
def test_each_kind_of_bad_file_is_named(file, change, cause):
    path = Path(transformers.resnet("model") / file)
    content = change(path.read_bytes())
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    assert cause in tercel("predict", model="model", source=stubs.picture("a.png"), status=2).stderr
