"""Checkpoints with a real head's structure and random weights: three levels, and branches of 3 x 3 convolutions."""

import numpy as np
from PIL import Image

from support import checkpoints as pt
from support import parity

WIDTH = 12
BINS = 4
EXTRAS = {"segment": 5, "pose": 6, "obb": 1}


class Weights:
    def __init__(self, activation):
        self.random, self.activation = np.random.default_rng(0), pt.module(f"torch.nn.{activation}")

    def conv(self, inputs, outputs, kernel, stride=1, bias=0):
        """The biases are far from zero, so that a border shows how each layer was padded."""
        weights = self.random.normal(0, 1.6 / np.sqrt(inputs) / kernel, (outputs, inputs, kernel, kernel))
        padding = kernel // 2 if stride == 1 else 0
        return pt.conv2d(weights, self.random.normal(bias, 0.5, outputs), stride, padding=(padding, padding))

    def block(self, *shape):
        return pt.sequence(self.conv(*shape), self.activation)

    def branches(self, outputs, bias=0):
        def branch():
            return pt.sequence(self.block(WIDTH, 20, 3), self.block(20, 35, 3), self.conv(35, outputs, 1, bias=bias))

        return pt.sequence(branch(), branch(), branch())

    def prototypes(self):
        upsample = pt.conv2d(self.random.normal(0, 0.4, (8, 8, 2, 2)), np.ones(8), 2)
        upsample.callee = pt.Global("torch.nn.ConvTranspose2d")
        upsample.state |= {"kernel_size": (2, 2), "output_padding": (0, 0)}
        parts = {"cv1": self.block(WIDTH, 8, 3), "upsample": upsample, "cv2": self.block(8, 8, 3)}
        return pt.module("Proto", parts | {"cv3": self.block(8, EXTRAS["segment"], 1)})


def checkpoint(task="detect", activation="SiLU"):
    """It has both heads, so nms=False runs the NMS-free one."""
    weights = Weights(activation)
    parts = {"dfl": pt.module("DFL", {"conv": pt.pointwise([range(BINS)])})}
    for prefix in ("", "one2one_"):
        parts |= {f"{prefix}cv2": weights.branches(4 * BINS), f"{prefix}cv3": weights.branches(3, bias=-3)}
        if task in EXTRAS:
            parts[f"{prefix}cv4"] = weights.branches(EXTRAS[task])
    if task == "segment":
        parts["proto"] = weights.prototypes()
    name = {"detect": "Detect", "segment": "Segment", "pose": "Pose", "obb": "OBB"}[task]
    strides = pt.tensor([8, 16, 32])
    layers = [weights.block(3, WIDTH, 8, 8), weights.block(WIDTH, WIDTH, 2, 2), weights.block(WIDTH, WIDTH, 2, 2)]
    for layer in layers:
        layer.state["f"] = -1
    head = pt.module(name, parts, nc=3, reg_max=BINS, nm=5, kpt_shape=[2, 3], stride=strides, f=[0, 1, 2])
    attributes = {"names": dict(enumerate("abc")), "stride": strides, "yaml": {"channels": 3}}
    model = pt.module("ultralytics.nn.tasks.DetectionModel", {"model": pt.sequence(*layers, head)}, **attributes)
    return pt.save(f"{task}.pt", {"model": model, "train_args": {"imgsz": 160}})


def pictures(folder, sizes=((160, 96), (128, 160), (160, 160))):
    folder.mkdir(exist_ok=True)
    for index, (width, height) in enumerate(sizes):
        pixels = np.random.default_rng(index).integers(0, 256, (height, width, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{index:03}.png")
    return folder


def outline_area(row):
    x, y = (np.array(row.get("segments", {}).get(axis, [])) for axis in "xy")
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def assert_same(lines, expected):
    """Returns how many detections were compared."""
    for line, other in zip(lines, expected, strict=True):
        assert len(line["results"]) == len(other["results"])
        ours = [parity.from_json(row) for row in line["results"]]
        for row in other["results"]:
            label, scores, coordinates = parity.from_json(row)
            distances = [np.abs(each[2] - coordinates).max() + 1e3 * abs(each[1][0] - scores[0]) for each in ours]
            nearest = int(np.argmin(distances))
            assert ours[nearest][0] == label
            assert np.allclose(ours[nearest][1], scores, 0, parity.SCORE)
            assert np.allclose(ours[nearest][2], coordinates, 0, parity.PIXELS)
            assert np.isclose(outline_area(line["results"][nearest]), outline_area(row), 0.01, 2)
    return sum(len(line["results"]) for line in lines)
