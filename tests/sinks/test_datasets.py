"""`save_dataset`, `csv` and `save_text`."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from pycocotools import mask
from pycocotools.coco import COCO

from support import checkpoints, datasets, stubs, text
from support.programs import make_video, tercel
from tercel import YOLO

TASKS = ["detect", "segment", "pose", "obb"]


def files_in(folder):
    return sorted(str(file.relative_to(folder)) for file in Path(folder).rglob("*") if file.is_file())


@pytest.fixture
def folder(scene):
    stubs.picture("in/day/night.png", (128, 128), (0, 0, 0))
    shutil.copyfile(scene, "in/day/a.png")
    return "in/**/*.png"


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("form", "description"), [("yolo", "data.yaml"), ("coco", "annotations.json")])
def test_a_model_agrees_with_its_own_labels(folder, task, form, description):
    model = checkpoints.checkpoint(task=task)
    tercel("predict", model=model, source=folder, save_dataset=form, save_dir="out")
    report = datasets.val(model, f"out/{description}", rect=False)
    assert (report["images"], report["instances"], report["stderr"]) == (2, 2, "")
    assert {value for key, value in report.items() if "mAP50(" in key} == {0.995}


def test_the_yolo_form(folder):
    names = ("no", 'a: "b" #1')
    tercel(
        "track",
        "save_conf",
        model=checkpoints.checkpoint(names=names),
        source=folder,
        save_dataset="yolo",
        save_dir="out",
    )
    pictures = ["images/train/day/a.png", "images/train/day/night.png"]
    assert files_in("out") == ["data.yaml", *pictures, "labels/train/day/a.txt", "labels/train/day/night.txt"]
    assert Path("out", pictures[0]).read_bytes() == Path("scene.png").read_bytes()
    assert [len(line.split()) for line in Path("out/labels/train/day/a.txt").read_text().splitlines()] == [5, 5]
    assert Path("out/labels/train/day/night.txt").read_text() == ""
    assert Path("out/data.yaml").read_text().endswith('names:\n  0: "no"\n  1: "a: \\"b\\" #1"\n')


@pytest.mark.parametrize("task", TASKS)
def test_pycocotools_reads_the_coco_form(folder, task):
    tercel("predict", model=checkpoints.checkpoint(task=task), source=folder, save_dataset="coco", save_dir="out")
    coco = COCO("out/annotations.json")
    assert [picture["file_name"] for picture in coco.imgs.values()] == ["day/a.png", "day/night.png"]
    assert [len(coco.getAnnIds(picture)) for picture in coco.imgs] == [2, 0]
    (red,) = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["red"])))
    assert red["bbox"] == pytest.approx([25.37, 0, 45.25, 38.63] if task == "obb" else [32, 0, 32, 32], abs=0.01)
    if task in ("segment", "obb"):
        assert mask.area(coco.annToRLE(red)) == pytest.approx(red["area"], rel=0.1)
    if task == "pose":
        assert len(red["keypoints"]) == 3 * len(coco.cats[1]["keypoints"])


def test_frames_and_names_that_are_taken(detector):
    stubs.picture("in/a.jpg"), stubs.picture("in/a.png"), stubs.picture("in/a-2.png"), make_video("in/v.mp4", 2)
    run = tercel("predict", model=detector, source="in", save_dataset="yolo", save_dir="out")
    assert "a.png is in the dataset as a-3.png" in run.stderr
    assert files_in("out/images/train") == ["a-2.png", "a-3.png", "a.jpg", "v_000001.jpg", "v_000002.jpg"]
    assert len(files_in("out/labels")) == 5


def test_a_dataset_is_replaced_only_on_request(detector, scene):
    keys = {"model": detector, "source": scene, "save_dataset": "yolo", "save_dir": "out"}
    corrected = datasets.write("out/data.yaml", "names: [mine]")
    assert "there is a dataset already" in tercel("predict", **keys, status=2).stderr
    assert Path(corrected).read_text() == "names: [mine]"
    tercel("predict", "exist_ok", **keys)
    assert "cat" in Path(corrected).read_text()


def test_pythons_calls_add_to_each_others_files(detector):
    model = YOLO(detector)
    for _ in range(2):
        model(checkpoints.scene(), save_dataset="coco", csv="rows.csv", save_dir="out")
    pictures = json.loads(Path("out/annotations.json").read_text())["images"]
    assert [picture["file_name"] for picture in pictures] == ["image0.jpg", "image0-2.jpg"]
    assert len(Path("rows.csv").read_text().splitlines()) == 5


def test_csv_has_a_row_for_each_detection():
    model = stubs.detector("m.onnx", ("=1+1", 'a,"b"'))
    said = tercel("track", model=model, source=make_video("a.mp4", 1, "640x640"), tracker="bytetrack", csv="-").stdout
    path = str(Path("a.mp4").absolute())
    assert list(csv.reader(io.StringIO(said))) == [
        ["path", "frame", "time", "class", "name", "confidence", "x1", "y1", "x2", "y2", "track_id"],
        [path, "1", "0", "0", "'=1+1", "0.9", "270", "270", "370", "370", "1"],
        [path, "1", "0", "1", 'a,"b"', "0.5", "80", "180", "120", "220", "2"],
    ]


@pytest.mark.parametrize("task", [*TASKS, "classify"])
def test_csv_fills_its_columns_for_every_task(scene, task):
    tercel("predict", model=checkpoints.checkpoint(task=task), source=scene, csv="new/rows.csv")
    heading, *rows = csv.reader(Path("new/rows.csv").read_text().splitlines())
    assert [len(row) for row in rows] == [len(heading)] * 2


def test_ocr_saves_text():
    keys = {"model": text.detector(), "recognizer": text.recognizer(character="=\ng\nb"), "save_dir": "out"}
    tercel("predict", "save_text", source=text.page([("rgb", 40, 40, 0), ("bg", 40, 300, 0)]), csv="a.csv", **keys)
    assert Path("out/text/page.txt").read_text() == "=gb\nbg\n"
    assert [row["text"] for row in csv.DictReader(Path("a.csv").read_text().splitlines())] == ["'=gb", "bg"]


def test_refusals_leave_files_as_they_were(detector, scene):
    listed = datasets.write("list.csv", f"{scene}\n")
    for keys, cause in [
        ({"csv": listed}, "will not overwrite"),
        ({"csv": "a.txt", "jsonl": "a.txt"}, "will not overwrite"),
        ({"csv": "-", "jsonl": "-"}, "both go to standard output"),
        ({"csv": True}, "names a file"),
        ({"csv": "a.csv", "jsonl": "a.jsonl", "skip_done": True}, "skip_done cannot continue"),
        ({"save_text": True}, "save_text is not for the task detect"),
        ({"save_text": True, "task": "ocr", "model": text.detector()}, "save_text needs recognizer="),
        ({"save_dataset": "voc"}, "not one of yolo, coco"),
        ({"save_dataset": "yolo", "model": checkpoints.checkpoint(task="classify")}, "not for the task classify"),
    ]:
        assert cause in tercel("predict", source=listed, status=2, **{"model": detector} | keys).stderr
    assert Path(listed).read_text() == f"{scene}\n"
