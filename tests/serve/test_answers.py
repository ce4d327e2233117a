"""What /predict and DeepStack's routes answer."""

import base64
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import checkpoints, stubs, text
from support.programs import predict, tercel
from support.serving import refusal, serving


def names(image):
    return [row["name"] for row in image["results"]]


def pixels_of(png_map):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(png_map["data"]))))


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb", "classify", "semantic", "depth"])
def test_each_task_answers_as_the_command_line_does(task, scene):
    model = checkpoints.checkpoint(task=task)
    (line,) = predict(model=model, source=scene, save_txt=True, save_dir="out")
    with serving(model=model) as server:
        image = server.image(scene, bits=16)
    assert image["results"] == line["results"]
    assert image["shape"] == [line["height"], line["width"]]
    if task == "semantic":
        assert np.array_equal(pixels_of(image["semantic_mask"]), Image.open(next(Path("out").rglob("*.png"))))
    if task == "depth":
        millimetres = np.asarray(Image.open(next(Path("out").rglob("*.png"))))
        np.testing.assert_allclose(
            pixels_of(image["depth"]) / 65535 * image["depth"]["max"], millimetres / 1000, atol=2e-3
        )


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-seg"])
def test_real_models_answer_the_same_alone_and_in_a_crowd(data, photos, name):
    model, files = data / f"models/pt/{name}.pt", sorted(photos.iterdir())[:8]
    expected = [line["results"] for line in predict(model=model, source=[str(file) for file in files])]
    with serving(model=model) as server, ThreadPoolExecutor(8) as clients:
        for each in (map, clients.map):
            assert [image["results"] for image in each(server.image, files)] == expected


def test_the_answer_has_the_hosted_form(served, photo):
    answer = served.post(photo).json()
    assert {"preprocess", "inference", "postprocess"} <= set(answer["images"][0]["speed"])
    assert answer["metadata"].items() >= {"imageCount": 1, "task": "detect", "model": "model"}.items()
    assert served.image(photo, normalize=True, decimals=2)["results"][0]["box"] == {
        "x1": 0.42,
        "y1": 0.42,
        "x2": 0.58,
        "y2": 0.58,
    }


@pytest.mark.parametrize(
    "words",
    [
        ["-F", "file=@photo.jpg", "-F", "conf=0.6", "URL"],
        ["-F", "file=@photo.jpg", "URL/?classes=cat"],
        ["--data-binary", "@photo.jpg", "URL?conf=0.6"],
        [
            "--data-binary",
            "@photo.jpg",
            "-H",
            "Transfer-Encoding: chunked",
            "-H",
            "Expect: 100-continue",
            "URL?max_det=1",
        ],
        ["--data-binary", "@photo.jpg", "-H", "Content-Type: image/jpeg", "--http1.0", "URL?conf=%7Bdog:+0.7%7D"],
    ],
)
def test_curl(served, photo, words):
    words = [word.replace("URL", f"{served.url}/predict") for word in words]
    answer = subprocess.check_output(["curl", "--silent", "--fail-with-body", "--noproxy", "*", *words])
    assert names(json.loads(answer)["images"][0]) == ["cat"]


def test_a_calls_keys_act_as_on_the_command_line(scene):
    model = checkpoints.checkpoint(task="segment")
    with serving(model=model) as server:
        for keys in ({"imgsz": [64, 96]}, {"tile": 64, "iou": 0.3}, {"classes": [1, "red"], "retina_masks": True}):
            typed = {key: str(value).replace("'", "") for key, value in keys.items()}
            assert server.image(scene, **keys)["results"] == predict(model=model, source=scene, **typed)[0]["results"]
        (line,) = predict(model=model, source=scene, embed=True)
        assert server.image(scene, embed=True)["embedding"] == line["embedding"]


def test_a_request_overrides_the_servers_keys_for_itself_alone(detector, photo):
    with serving(model=detector, conf=0.6) as server:
        assert names(server.image(photo, conf=0.1)) == ["cat", "dog"]
        assert names(server.image(photo, conf="")) == ["cat"]


def test_every_client_hears_of_a_key_without_effect(served, photo):
    for _ in range(2):
        assert "labels run from 0 to 1" in served.post(photo, classes=7).json()["metadata"]["warnings"][0]


def test_the_drawn_picture_is_the_saved_one(served, photo):
    for keys in ({"line_width": 5}, {"blur": True}):
        Image.open(photo).save("a.png")
        tercel("predict", model="model.onnx", source="a.png", save_dir="out", **keys)
        (saved,) = Path("out").iterdir()
        drawn = served.post("a.png", format=saved.suffix[1:], **keys)
        assert drawn.content == saved.read_bytes()
    assert served.post(photo, headers={"Accept": "image/png"}).headers["Content-Type"] == "image/png"


def test_several_models_and_ocr(detector, photo):
    reader = {"model": str(text.detector()), "recognizer": str(text.recognizer(character="r\ng\nb\n"))}
    other = stubs.detector("other.onnx", names=("van", "bus"))
    Path("serve.yaml").write_text(json.dumps({"model": {"pets": str(detector), "t e": reader}}))
    with serving(model=f"{{pets: {detector}, cars: {{model: {other}, conf: 0.6}}}}") as server:
        assert names(server.image(photo)) == names(server.image(photo, "/predict/pets")) == ["cat", "dog"]
        assert names(server.image(photo, "/predict/cars")) == ["van"]
        assert "no model 'boats'" in refusal(server.post(photo, "/predict/boats"), 404)
        assert [model["conf"] for model in server.get("/models").json()["models"]] == [0.25, 0.6]
    pages = [Image.open(text.page([(line, 100, 100, 0)], f"{line}.png")) for line in ("rgb", "bg")]
    pages[0].save("scan.tif", save_all=True, append_images=pages[1:])
    with serving(cfg="serve.yaml") as server:
        images = server.post("scan.tif", "/predict/t e").json()["images"]
        assert [image["results"][0]["text"] for image in images] == ["rgb", "bg"]
        assert "2 pages" in refusal(server.post("scan.tif", "/predict/t e", format="jpg"), 400)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("{a: missing.onnx}", "model 'a': missing.onnx"),
        ("{a: model.onnx, a: model.onnx}", "twice"),
        ("{a/b: model.onnx}", "end of a route"),
        ("{a:model.onnx}", "A space follows the colon"),
        ("{a: {model: model.onnx, port: 1}}", "port is not a key of one served model"),
        ("{}", "names no model"),
    ],
)
def test_a_bad_map_of_models_does_not_start(detector, model, cause):
    assert cause in tercel("serve", model=model, port=0, status=2).stderr


def test_frigate(photo):
    boxes = [[20 * i + 10.3, 100, 10, 10, 0.5 + i / 100] for i in range(30)]
    with serving(model=stubs.model("m.onnx", stubs.raw(boxes), task="detect", names={0: "person"})) as server:
        files = {"image": Path(photo).read_bytes()}
        answer = server.ask("POST", "/v1/vision/detection", data={"api_key": ""}, files=files).json()
        assert answer["success"]
        assert [row["confidence"] for row in answer["predictions"]] == [round(0.79 - i / 100, 2) for i in range(20)]
        assert answer["predictions"][0] == {
            "label": "person",
            "confidence": 0.79,
            "x_min": 585,
            "y_min": 95,
            "x_max": 595,
            "y_max": 105,
        }
        # As Blue Iris asks.
        assert server.ask("POST", "/v1/vision/custom/list").json() == {"success": True, "models": ["m"]}
        answer = server.ask("POST", "/v1/vision/custom/m", data={"min_confidence": 0.545, "camera": "a"}, files=files)
        assert len(answer.json()["predictions"]) == 25


@pytest.mark.parametrize("boundary", ['"b-1"', "b-1; charset=UTF-8"])
def test_forms_as_dotnet_and_java_write_them(served, photo, boundary):
    body = b"--b-1\r\nContent-Type: text/plain\r\nContent-Disposition: form-data; name=min_confidence\r\n\r\n0.6\r\n"
    body += b"--b-1\r\nContent-Disposition: form-data; name=image; filename=a.jpg; filename*=utf-8''a.jpg\r\n\r\n"
    body += Path(photo).read_bytes() + b"\r\n--b-1--\r\n"
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    assert served.ask("POST", "/v1/vision/detection", data=body, headers=headers).json()["count"] == 1
    assert "cut short" in refusal(served.ask("POST", "/v1/vision/detection", data=body[:-12], headers=headers), 400)


def test_a_classifier_has_no_boxes_for_deepstack(scene):
    with serving(model=checkpoints.checkpoint(task="classify")) as server:
        assert "classify" in refusal(server.post(scene, "/v1/vision/detection"), 400)
        assert server.ask("POST", "/v1/vision/custom/list").json()["models"] == []
