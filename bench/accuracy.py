"""Box mAP50-95 against COCO's annotations, by one rule for anyone's detections."""

import json
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]
Found = list[tuple[str, float, str, list[float]]]  # Class, score, picture, corners.
Labelled = list[tuple[str, str, Boxes]]  # Class, picture, corners.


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


def predictions(*command: str | Path) -> Found:
    lines = map(json.loads, subprocess.run([*command, "jsonl=-"], check=True, capture_output=True).stdout.splitlines())
    return [
        (row["name"], row["confidence"], Path(line["path"]).name, [*row["box"].values()])
        for line in lines
        for row in line["results"]
    ]


def read_annotations(file: Path) -> Labelled:
    coco = json.loads(file.read_text())
    photos = {image["id"]: image["file_name"] for image in coco["images"]}
    names = {category["id"]: category["name"] for category in coco["categories"]}
    return [
        (names[label["category_id"]], photos[label["image_id"]], np.reshape(label["bbox"], (2, 2)).cumsum(0).ravel())
        for label in coco["annotations"]
        if not label["iscrowd"]
    ]


def mean_average_precision(found: Found, labels: Labelled) -> float:
    truth: dict[str, dict[str, Boxes]] = {}
    for name, photo, box in labels:
        boxes = truth.setdefault(name, {})
        boxes[photo] = np.vstack([boxes.get(photo, np.zeros((0, 4))), box])
    of_class = {name: [row[1:] for row in found if row[0] == name] for name in truth}
    levels = np.linspace(0.5, 0.95, 10)
    return float(np.mean([average_precision(of_class[name], truth[name], at) for name in truth for at in levels]))
