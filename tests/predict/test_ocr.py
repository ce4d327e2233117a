from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import text
from support.programs import predict, tercel

DICTIONARY = "r\ng\nb\n"


@pytest.fixture
def stages():
    return {"model": text.detector(), "recognizer": text.recognizer(character=DICTIONARY)}


def read(source, **keys):
    return [row["text"] for row in predict("ocr", source=source, **keys)[0]["results"]]


def test_lines_come_in_reading_order_with_their_corners(stages):
    page = text.page([("gbr", 400, 97, 0), ("rg b", 100, 100, 0), ("brg", 50, 300, 0)])
    rows = predict("ocr", source=page, **stages)[0]["results"]
    assert [row["text"] for row in rows] == ["rg b", "gbr", "brg"]
    assert list(rows[0]["box"]) == ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"]
    np.testing.assert_allclose(list(rows[0]["box"].values()), [100, 100, 180, 100, 180, 120, 100, 120], atol=6)
    assert all(row["confidence"] > 0.5 and row["name"] == "text" for row in rows)


def test_tilted_and_upright_lines_are_straightened(stages):
    assert read(text.page([("rgbrg", 100, 50, 25), ("rgbgb", 100, 250, -30), ("rgbr", 100, 500, -90)]), **stages) == [
        "rgbrg",
        "rgbgb",
        "rgbr",
    ]


def test_orientation_turns_lines_that_are_upside_down(stages):
    page = text.page([("rgb", 100, 100, 0), ("rggb g b", 100, 200, 180)])
    assert read(page, **stages) == ["rgb", "b g bgr"]
    assert read(page, orientation=text.orientation(), **stages) == ["rgb", "rgb g b"]


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif", "palette.png"])
@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0)])
def test_letters_that_are_only_in_alpha_get_a_background(stages, name, ink, paper):
    letters = np.asarray(Image.open(text.page([("rgb", 100, 100, 0), ("gb", 300, 400, 0)]))).min(axis=2) < 255
    Image.fromarray(np.uint8(np.where(letters, ink, paper))).save("flat.png")
    clear = Image.fromarray(np.uint8(np.dstack([np.full((*letters.shape, 3), ink), 255 * letters])))
    (clear.quantize(2) if name == "palette.png" else clear).save(name, lossless=True, exact=True)
    found, expected = predict("ocr", source=[name, "flat.png"], model=stages["model"])
    assert found["results"] == expected["results"] != []


def test_each_stage_runs_alone(stages):
    (row,) = predict("ocr", model=stages["model"], source=text.page([("rgb", 100, 100, 0)]))[0]["results"]
    assert "text" not in row
    assert len(row["box"]) == 8
    text.line("bgr").save("line.png")
    assert read("line.png", model=stages["recognizer"]) == read("line.png", recognizer=stages["recognizer"]) == ["bgr"]
    assert read("line.png", model=stages["recognizer"], orientation=text.orientation()) == ["rgb"]
    assert predict("ocr", model=text.orientation(), source="line.png")[0]["results"][0]["name"] == "180"


def test_keys_change_what_is_found_and_read(stages):
    page = text.page([("rgbr", 100, 100, 0), ("grg", 100, 200, 0)])
    assert read(page, characters="rb", **stages) == ["rbr", "r"]
    assert read(page, box_thresh=1, **stages) == read(page, thresh=1, **stages) == read(page, conf=1, **stages) == []
    assert predict("ocr", source=page, max_det=1, **stages)[0]["truncated"]
    tight, wide = (
        predict("ocr", source=page, unclip_ratio=ratio, **stages)[0]["results"][0]["box"] for ratio in (1, 3)
    )
    assert wide["x1"] < tight["x1"] - 5
    for keys, size in (
        ({}, "736x800"),
        ({"imgsz": 400}, "384x384"),
        ({"imgsz": 1472, "limit_type": "min"}, "1472x1600"),
    ):
        assert f" {size} " in tercel("ocr", "predict", source=page, save=False, **stages, **keys).stdout
    assert "has none of 'xyz'" in tercel("ocr", "predict", source=page, characters="xyz", status=2, **stages).stderr


@pytest.mark.parametrize(
    "content",
    ['\u00e9\n,\n"\n', '\ufeff\u00e9\r\n,\r\n"', '\u00e9\r,\r"\r', '\u00e9\n,\n"\n \n\n\n', '\u00e9 \n,\t\n"  \n'],
)
def test_a_dictionary_as_people_save_it(content):
    text.line("rg b").save("line.png")
    Path("symbols.txt").write_bytes(content.encode())
    assert read("line.png", model=text.recognizer(), dictionary="symbols.txt") == ['\u00e9, "']
    Path("symbols.txt").rename("rec/my_dict.txt")
    assert read("line.png", model="rec") == ['\u00e9, "']


def test_arabic_is_stored_from_the_right_and_its_numbers_from_the_left():
    text.line("gb r").save("line.png")
    assert read("line.png", model=text.recognizer(character="\u0628\n1\n2")) == ["\u0628 12"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a\nb\n", "it has 2 symbols, and the model reads 3"),
        (b"", "symbols.txt: the file is empty"),
        ("a\nb\nc".encode("utf-16"), "symbols.txt: this is not UTF-8"),
        (b"\xe9\nb\nc", "symbols.txt: this is not UTF-8"),
    ],
)
def test_a_bad_dictionary_is_named(stages, content, cause):
    Path("symbols.txt").write_bytes(content)
    assert cause in tercel("ocr", "predict", source=text.page([]), dictionary="symbols.txt", status=2, **stages).stderr


def test_models_in_the_wrong_place_are_refused(stages):
    def refusal(**keys):
        return tercel("ocr", "predict", source=text.page([]), status=2, **keys).stderr

    assert "the detector must be" in refusal(model=stages["recognizer"], recognizer=stages["recognizer"])
    assert "the recognizer must be" in refusal(model=stages["model"], recognizer=stages["model"])
    assert "2 classes" in refusal(orientation=stages["model"], **stages)
    assert "has no dictionary" in refusal(model=text.recognizer("bare"))
    assert "ocr needs models" in refusal()


def test_pictures_of_any_shape_and_a_bad_one_among_them(stages):
    Path("pages").mkdir()
    for index, size in enumerate([(1, 1), (3000, 2), (2, 900), (20, 30)]):
        Image.new("RGB", size, "red").save(f"pages/{index}.png")
    Path("pages/4.png").write_text("no picture")
    lines = predict("ocr", source="pages", batch=2, status=1, **stages)
    assert ["error" in line for line in lines] == [False] * 4 + [True]


def test_lines_are_drawn_and_saved(stages):
    page = text.page([("rg b", 100, 100, 0)])
    assert '"rg b"' in tercel("ocr", "predict", "save_txt", "save_crop", source=page, **stages).stdout
    run = Path("runs/ocr/predict")
    drawn = np.array(Image.open(run / "page.jpg"))
    assert (drawn[80:94, 98:115] < 100).any()  # The text's plate, above the line.
    assert (drawn[300:] > 240).all()
    fields = (run / "labels/page.txt").read_text().rstrip("\n").split(" ", 9)
    assert (fields[0], fields[9]) == ("0", "rg b")
    assert Image.open(run / "crops/text/page.jpg").size == pytest.approx((86, 26), abs=6)


# Each starts with red and ends with blue, which tells the orientation model which way is up.
RECEIPT = [
    ("rgbgrgrb", "rgb"),
    ("rbgbrgrgb", "rbgb"),
    ("rgrgbgrb", "rgrb"),
    ("rbrbgbrb", "rbrb"),
    ("rgbgbrgrb", "rgbgb"),
]


@pytest.mark.parametrize("degrees", [0, 2, -2, 5, -12, 90, 180, 183, 270])
def test_rows_follow_the_slant_and_direction_of_the_page(stages, degrees):
    lines = [
        (word, left, 250 + 44 * row, 0)
        for row, pair in enumerate(RECEIPT)
        for word, left in zip(pair, (110, 620), strict=True)
    ]
    Image.open(text.page(lines)).rotate(degrees, expand=True, fillcolor="white").save("turned.png")
    assert read("turned.png", orientation=text.orientation(), **stages) == [word for word, *_ in lines]


def test_each_page_of_a_scan_is_a_result(stages, detector):
    pages = [Image.open(text.page([(word, 100, 100, 0)], f"{word}.png")) for word in ("rgb", "gbr", "brg")]
    pages[0].save("scan.tif", save_all=True, append_images=pages[1:])
    lines = predict("ocr", source="scan.tif", save=True, save_txt=True, save_dir="out", **stages)
    assert [(line["frame"], line["results"][0]["text"]) for line in lines] == [(1, "rgb"), (2, "gbr"), (3, "brg")]
    assert sorted(file.name for file in Path("out").rglob("*.*")) == [
        f"scan_{n}.{s}" for n in "123" for s in ("jpg", "txt")
    ]
    assert (
        "scan.tif has 3 pages or frames, and all but the first were left out"
        in tercel("predict", model=detector, source="scan.tif").stderr
    )


@pytest.mark.parametrize(("characters", "expected"), [(".,", ".,"), ("'.'", ".'"), ("(,", ",")])
def test_characters_stay_as_typed(characters, expected):
    model = text.recognizer(character=".\n,\n'")
    text.line("rgb").save("line.png")
    (found,) = read("line.png", model=model, characters=characters, conf=0)
    assert set(found) == set(expected)


@pytest.mark.parametrize(
    ("rows", "scale", "degrees"), [(2, 1, 3), (5, 4, 0.4)], ids=["short", "large and all but level"]
)
def test_any_receipt_keeps_each_price_with_its_item(stages, rows, scale, degrees):
    lines = [
        (word, 20 + 600 * column, 40 + 44 * row, 0) for row in range(rows) for column, word in enumerate(RECEIPT[row])
    ]
    page = Image.open(text.page(lines)).crop((0, 0, 800, 320)).resize((800 * scale, 320 * scale), Image.NEAREST)
    page.rotate(degrees, expand=True, fillcolor="white").save("turned.png")
    rows = predict("ocr", source="turned.png", **stages)[0]["results"]
    assert [row["box"]["x1"] > 400 * scale for row in rows] == [False, True] * (len(lines) // 2)
