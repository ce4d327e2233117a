"""The promise of the same answer, as an assertion."""

from pathlib import Path

import numpy as np

SCORE = 1e-4
PIXELS = 0.02  # At the model's scale.
MASK_IOU = 0.99
CONF = 0.25

# Score and pixels, by how a file stores its weights.
FP32, FP16, INTEGER = (SCORE, PIXELS), (0.01, 1), (0.02, 2)


def from_reference(row):
    """A row of the shared reference files as (class, scores, coordinates)."""
    box = row.get("box", [])
    if len(box) == 5:
        center, (width, height, angle) = np.array(box[:2]), box[2:]
        u = np.array([np.cos(angle), np.sin(angle)]) * width / 2
        v = np.array([-np.sin(angle), np.cos(angle)]) * height / 2
        box = np.ravel([center + u + v, center + u - v, center - u - v, center - u + v])
    keypoints = np.reshape(row.get("keypoints", []), (-1, 3))
    return row["class"], np.append(row["confidence"], keypoints[:, 2]), np.append(box, keypoints[:, :2].T)


def from_json(row):
    """A row of jsonl=, or of Ultralytics' to_json, in the same form."""
    keypoints = row.get("keypoints", {})
    coordinates = [*row.get("box", {}).values(), *keypoints.get("x", []), *keypoints.get("y", [])]
    return row["class"], np.append(row["confidence"], keypoints.get("visible", [])), np.array(coordinates)


def pair_up(line, expected, imgsz, conf=CONF, within=FP32):
    """Index pairs (ours, expected) for one picture. Only a detection at the threshold may be left without a partner."""
    score, pixels = within
    tolerance = pixels * max(line["width"], line["height"]) / imgsz
    unpaired = dict(enumerate(map(from_json, line["results"])))
    pairs = []
    for j, (label, scores, coordinates) in enumerate(expected):
        for i, ours in unpaired.items():
            if (
                ours[0] == label
                and np.allclose(ours[1], scores, 0, score)
                and np.allclose(ours[2], coordinates, 0, tolerance)
            ):
                pairs.append((i, j))
                del unpaired[i]
                break
        else:
            assert abs(scores[0] - conf) <= score, f"{line['path']}: missed {expected[j]}; left: {unpaired}"
    assert all(abs(ours[1][0] - conf) <= score for ours in unpaired.values()), f"{line['path']}: extra {unpaired}"
    return pairs


def assert_as_reference(lines, reference, imgsz=640, within=FP32):
    """Returns the pairs of each picture."""
    by_name = {Path(line["path"]).name: line for line in lines}
    return {
        name: pair_up(by_name[name], list(map(from_reference, rows)), imgsz, within=within)
        for name, rows in reference.items()
    }


def decode_rle(mask):
    """COCO's compressed run lengths: five bits a character, and from the fourth on a difference to the run two back."""
    runs, value, shift = [], 0, 0
    for code in (ord(character) - 48 for character in mask["counts"]):
        value |= (code & 31) << shift
        shift += 5
        if not code & 32:
            runs.append(value - ((code & 16) and 1 << shift) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return np.repeat(np.arange(len(runs)) % 2, runs).reshape(mask["size"], order="F")


def iou(a, b):
    assert a.shape == b.shape
    return np.logical_and(a, b).sum() / np.logical_or(a, b).sum()
