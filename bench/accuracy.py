"""Box mAP50-95 of `tercel predict` against COCO's annotations, to compare two precisions with each other."""

import json
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]


def overlaps(box: Boxes, others: Boxes) -> Boxes:
    shared = np.clip(np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2]), 0, None).prod(1)
    return np.asarray(shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - shared))


def average_precision(found: list[tuple[float, str, list[float]]], truth: dict[str, Boxes], least: float) -> float:
    """At COCO's 101 levels of recall."""
    left = dict(truth)
    hits = []
    for _, photo, box in sorted(found, reverse=True):
        each = overlaps(np.array(box), left.get(photo, np.zeros((0, 4))))
        hits.append(each.max(initial=0) >= least)
        if hits[-1]:
            left[photo] = np.delete(left[photo], each.argmax(), 0)
    right = np.cumsum(hits)
    recall, precision = right / sum(map(len, truth.values())), right / np.arange(1, len(hits) + 1)
    return float(np.mean([precision[recall >= level].max(initial=0) for level in np.linspace(0, 1, 101)]))


def mean_average_precision(annotations: Path, *command: str | Path) -> float:
    output = subprocess.run([*command, "conf=0.001", "jsonl=-"], check=True, capture_output=True).stdout
    found: dict[str, list[tuple[float, str, list[float]]]] = {}
    for line in map(json.loads, output.splitlines()):
        for row in line["results"]:
            found.setdefault(row["name"], []).append(
                (row["confidence"], Path(line["path"]).name, [*row["box"].values()])
            )

    coco = json.loads(annotations.read_text())
    photos = {image["id"]: image["file_name"] for image in coco["images"]}
    names = {category["id"]: category["name"] for category in coco["categories"]}
    truth: dict[str, dict[str, Boxes]] = {}
    for label in coco["annotations"]:
        if not label["iscrowd"]:
            x, y, width, height = label["bbox"]
            boxes, photo = truth.setdefault(names[label["category_id"]], {}), photos[label["image_id"]]
            boxes[photo] = np.vstack([boxes.get(photo, np.zeros((0, 4))), [x, y, x + width, y + height]])
    levels = np.linspace(0.5, 0.95, 10)
    return float(np.mean([average_precision(found.get(name, []), truth[name], at) for name in truth for at in levels]))
