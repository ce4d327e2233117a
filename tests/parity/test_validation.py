"""`val` beside Ultralytics' recorded metrics, and beside Ultralytics itself."""

import json
import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from support.datasets import val, writable_copy, write
from support.ultralytics import modes_oracle

YAMLS = {"coco79.yaml": "coco_val2017", "coco8-pose.yaml": "coco8-pose", "dota8.yaml": "dota8"}
REFERENCES = [
    "yolo11n/val",
    "yolo11n-seg/val",
    "yolo11n-pose/val",
    "yolo11n-obb/val",
    "yolo26n/val",
    "yolo26n/val_nms_free",
]


def assert_agrees(found, expected, what=None):
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.001), what


def compare(*jobs):
    """Each job is a model and its keys. Ultralytics writes into the datasets, so they must be copies."""
    for (model, keys), expected in zip(jobs, modes_oracle(*(("val", *job) for job in jobs)), strict=True):
        assert_agrees(val(model, **keys), expected, (model, keys))


@pytest.mark.parametrize("name", REFERENCES)
def test_the_recorded_metrics(data, name):
    reference = json.loads((data / f"reference/{name}.json").read_text())
    keys = reference["passed_arguments"]
    keys["data"] = data / "photos" / YAMLS[keys["data"]] / keys["data"]
    found = val(data / f"models/pt/{name.partition('/')[0]}.pt", **keys)
    assert_agrees(found, reference["metrics"] | {key: reference[key] for key in ("images", "instances")})
    for kind, classes in reference["per_class_mAP50-95"].items():
        key = f"metrics/mAP50-95({'M' if kind == 'seg' else kind[0].upper()})"
        assert_agrees({str(row["class"]): row[key] for row in found["classes"]}, classes, kind)


def test_pycocotools_scores_the_predictions(data):
    folder = data / "photos/coco_val2017"
    found = val(data / "models/pt/yolo11n-seg.pt", folder / "coco79.yaml", save_json=True)
    truth = COCO(folder / "annotations/instances_val2017.json")
    categories = sorted(truth.getCatIds())
    rows = [
        row | {"category_id": categories[row["category_id"] - 1]}
        for row in json.loads(Path("out/predictions.json").read_text())
    ]
    for kind, letter in (("bbox", "B"), ("segm", "M")):
        scoring = COCOeval(truth, truth.loadRes(rows), kind)
        scoring.evaluate(), scoring.accumulate(), scoring.summarize()
        assert scoring.stats[0] == pytest.approx(found[f"metrics/mAP50-95({letter})"], abs=0.03)  # Its rules differ.


@pytest.mark.peer
def test_the_other_settings(data, exports):
    models = data / "models/pt"
    masks, poses, tiles = (
        {"data": writable_copy(data, name), "split": "train"} for name in ("coco8-seg", "coco8-pose", "dota8")
    )
    # NumPy puts pictures of one shape in an order that depends on the CPU, and with it into one batch or the next.
    coco = writable_copy(data, "coco_val2017")
    by_shape = {Fraction(*Image.open(path).size): path for path in sorted(coco.parent.glob("images/*"))}
    for path in set(coco.parent.glob("images/*")) - set(by_shape.values()):
        path.unlink()
    compare(
        (models / "yolo11n.pt", {"data": coco, "imgsz": 320}),
        (models / "yolo11n.pt", masks | {"single_cls": True, "rect": False, "conf": 0.05, "iou": 0.5}),
        (models / "yolo11n.pt", masks | {"classes": [22, 45], "augment": True, "batch": 3}),
        (exports / "yolo11n.onnx", masks),
        (exports / "yolo11n-nms.onnx", masks),
        (models / "yolo11n-seg.pt", masks | {"overlap_mask": False}),
        (models / "yolo11n-seg.pt", masks | {"save_txt": True}),
        (models / "yolo11n-seg.pt", masks | {"mask_ratio": 2}),
        (models / "yolo11n-pose.pt", poses),
        (models / "yolo11n-obb.pt", tiles),
    )


@pytest.mark.peer
def test_the_tasks_without_objects(data, photos):
    families = Path(os.environ["TERCEL_FAMILIES"])
    random = np.random.default_rng(0)
    for i, photo in enumerate(sorted(photos.iterdir())[:6]):
        picture = Image.open(photo)
        for split in ("train", "val"):
            write(f"classes/{split}/{('cats', 'dogs')[i % 2]}/{i}.jpg", picture)
        write(f"maps/images/{i}.jpg", picture)
        rows = (photos.parent / f"labels/{photo.stem}.txt").read_text().splitlines()
        write(f"maps/labels/{i}.txt", "\n".join(f"{j % 18} {row.partition(' ')[2]}" for j, row in enumerate(rows)))
        for folder, values in (
            ("numbers", np.uint8([*range(19), 255])),
            ("binary", np.uint8([0, 1])),
            ("depth", np.arange(0, 9000, 700, np.uint16)),
        ):
            write(
                f"maps/{folder}/{i}.png",
                Image.fromarray(random.choice(values, (9, 9))).resize(picture.size, Image.NEAREST),
            )

    def maps(name, keys):
        return {
            "data": write(f"maps/{name}.yaml", f"train: images\nval: images\n{keys}").resolve(),
            "imgsz": 320,
            "batch": 4,
        }

    compare(
        (data / "models/pt/yolo11n-cls_dog_cat/best.pt", {"data": Path("classes").resolve()}),
        (
            families / "yolo26n-sem.pt",
            maps("semantic", "masks_dir: numbers\nnc: 19\nlabel_mapping: {3: 4, 5: ignore_label}"),
        ),
        (families / "yolo26n-sem.pt", maps("polygons", "nc: 18")),
        (families / "one_class-sem.pt", maps("binary", "masks_dir: binary\nnc: 1")),
        (families / "yolo26n-depth.pt", maps("depth", "nc: 1\nmax_depth: 8")),
    )
