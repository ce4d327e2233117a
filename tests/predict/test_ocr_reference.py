import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import peers
from support.programs import predict, tercel


def corners(row):
    return np.reshape(list(row["box"].values()), (4, 2))


def agreement(lines, expected):
    """Each line's corners are within a pixel. Gives the share of equal texts."""
    equal = []
    for line, theirs in zip(lines, expected, strict=True):
        assert len(line["results"]) == len(theirs), line["path"]
        for row, other in zip(line["results"], theirs, strict=True):
            assert np.abs(corners(row) - other["box"]).max() <= 1, line["path"]
            equal.append(row["text"] == other["text"])
    print(f"{sum(equal)} of {len(equal)} texts are equal")
    return np.mean(equal)


@pytest.fixture(scope="module")
def reference(data):
    return json.loads((data / "reference/paddle/ocr.json").read_text())


@pytest.fixture
def stages(data, reference):
    names = {"model": "detection", "orientation": "orientation", "recognizer": "recognition"}
    return {key: data / reference["models"][name] for key, name in names.items()}


@pytest.fixture
def pages(data, reference):
    Path("pages.txt").write_text("".join(f"{data / name}\n" for name in sorted(reference["images"])))
    return "pages.txt"


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_the_lines_are_those_of_paddle(reference, stages, pages, backend):
    lines = predict("ocr", source=pages, backend=backend, **stages)
    assert agreement(lines, [image["lines"] for _, image in sorted(reference["images"].items())]) >= 0.95


@pytest.mark.parametrize("form", ["onnx", "openvino"])
def test_exports_carry_their_recipes_and_dictionary(data, stages, form):
    exported = {key: f"{key}.onnx" if form == "onnx" else f"{key}_model" for key in stages}
    for key, folder in stages.items():
        tercel("ocr", "export", model=folder, format=form, output=exported[key])
    page = data / "photos/ocr_unlabelled/french_0.jpg"
    expected = [[{"box": corners(row), "text": row["text"]} for row in predict(source=page, **stages)[0]["results"]]]
    assert agreement(predict(source=page, **exported), expected) == 1


def test_the_legacy_classifier_turns_a_line_that_is_upside_down(data, stages):
    Image.open(data / "photos/ocr_unlabelled/french_0.jpg").rotate(180).save("turned.png")
    del stages["orientation"]
    turning = {"orientation": data / "models/paddle_legacy/ch_ppocr_mobile_v2.0_cls"}
    texts = [
        {row["text"] for row in predict(source="turned.png", **stages, **more)[0]["results"]} for more in ({}, turning)
    ]
    assert "Palais du LOUVRE" in texts[1] - texts[0]


@pytest.mark.peer
def test_rapidocrs_files_give_its_lines(data):
    folder = data / "photos/ocr_unlabelled"
    oracle = json.loads(peers.run("TERCEL_PADDLE", "rapidocr_oracle.py", *sorted(folder.iterdir())).read_text())
    found = total = 0
    for line, theirs in zip(predict("ocr", source=folder, **oracle["models"]), oracle["pages"], strict=True):
        total += max(len(theirs), len(line["results"]))
        for other in theirs:
            found += any(
                np.abs(corners(row) - other["box"]).max() <= 1 and row["text"] == other["text"]
                for row in line["results"]
            )
    print(f"{found} of {total} lines are equal")
    assert found / total >= 0.95
