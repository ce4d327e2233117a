"""A dataset in COCO's form."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask

from support import checkpoints
from support.datasets import val, write
from support.programs import tercel


def coco(file="set/annotations/instances_val.json", pictures="set/val", change=lambda _: None):
    """The tiny checkpoints' scene, with categories in another order than theirs, and a crowd."""
    write(f"{pictures}/a.png", Image.fromarray(checkpoints.scene()))
    labels = [
        {
            "category_id": category,
            "bbox": [x, y, 32, 32],
            "segmentation": [[x, y, x + 32, y, x + 32, y + 32, x, y + 32]],
            "keypoints": [x + 16, y + 16, 2],
        }
        for category, x, y in [(9, 32, 0), (4, 64, 96), (4, 0, 64)]
    ]
    labels[-1]["iscrowd"] = 1
    content = {
        "images": [{"id": 77, "file_name": "a.png", "width": 128, "height": 128}],
        "categories": [{"id": 9, "name": "Red"}, {"id": 4, "name": "blue"}],
        "annotations": [label | {"image_id": 77} for label in labels],
    }
    change(content)
    return write(file, json.dumps(content))


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
def test_each_task_is_scored(task):
    report = val(checkpoints.checkpoint(task=task), coco(), rect=False)
    assert (report["instances"], report["stderr"]) == (2, "")
    assert [value for key, value in report.items() if "mAP50(" in key] == pytest.approx(
        [0.995] * (1 + (task in ("segment", "pose")))
    )


@pytest.mark.parametrize("pictures", ["set/annotations", "set/images", "set/images/val", "set/annotations/data"])
def test_its_pictures_are_found(pictures):
    assert val(checkpoints.checkpoint(), coco(pictures=pictures))["images"] == 1


def test_pictures_elsewhere_are_named():
    keys = {"model": checkpoints.checkpoint(), "data": coco(pictures="far")}
    assert "images= names their folder" in tercel("val", status=2, **keys).stderr
    assert val(**keys, images="far")["images"] == 1


def test_predictions_have_its_ids():
    val(checkpoints.checkpoint(), coco(), save_json=True, rect=False, conf=0.25)
    rows = json.loads(Path("out/predictions.json").read_text())
    assert sorted((row["image_id"], row["category_id"], round(row["bbox"][0])) for row in rows) == [
        (77, 4, 64),
        (77, 9, 32),
    ]


def test_masks_may_be_runs_or_pieces():
    def recode(content):
        red, blue, _ = content["annotations"]
        runs = mask.encode(np.asfortranarray(checkpoints.scene()[..., 0] // 255))
        red["segmentation"] = runs | {"counts": runs["counts"].decode()}
        blue["segmentation"] = [[x, 96, x + 15, 96, x + 15, 128, x, 128] for x in (64, 81)]

    report = val(checkpoints.checkpoint(task="segment"), coco(change=recode), rect=False)
    assert report["metrics/mAP50(M)"] == pytest.approx(0.995)


def test_a_file_with_a_byte_order_mark_and_windows_paths():
    file = coco(pictures="set/val/day", change=lambda content: content["images"][0].update(file_name="day\\a.png"))
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
    assert val(checkpoints.checkpoint(), file)["instances"] == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: content.pop("images"), "not a dataset in COCO's form"),
        (lambda content: content["images"].append(content["images"][0]), "two pictures have the id 77"),
        (lambda content: content["images"][0].update(width=64), "its labels are for 64x128"),
        (lambda content: content["annotations"][0].update(image_id=1), "does not list"),
        (lambda content: content["annotations"][0].update(category_id=1), "category 1"),
        (lambda content: content["annotations"][0].update(bbox=[1, 2, 3]), "3 numbers"),
        (lambda content: content["annotations"][0].update(bbox=[1e30, 2, 3, 4]), "far outside"),
        (lambda content: content["annotations"][0].update(segmentation={"counts": [1, 1 << 20]}), "do not fit"),
        (lambda content: content["annotations"][0].update(segmentation={"counts": [5, 900]}), "do not fit"),
        (lambda content: content["annotations"][0].update(segmentation={"size": [64, 256]}), "mask is 256x64"),
        (lambda content: content["annotations"][0].update(segmentation=[]), "needs a polygon"),
        (lambda content: [each.update(name=f"x{each['id']}") for each in content["categories"]], "by_name=False"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(change, cause):
    said = tercel("val", model=checkpoints.checkpoint(task="segment"), data=coco(change=change), status=2).stderr
    assert "instances_val.json" in said
    assert cause in said


def test_it_scores_as_the_same_labels_do_in_text(data):
    folder, keys = data / "photos/coco_val2017", {"model": data / "models/pt/yolo11n.pt", "imgsz": 320}
    ours, theirs = (val(data=folder / name, **keys) for name in ("annotations/instances_val2017.json", "coco79.yaml"))
    assert ours["instances"] == theirs["instances"]
    assert ours["fitness"] == pytest.approx(theirs["fitness"], abs=0.003)
