"""A detector and a segmenter with the inputs and outputs of PaddleDetection's and PaddleSeg's, and no training."""

import numpy as np
import paddle
from paddle.nn import functional as F
from paddle_cases import Case, nms

STRIDE = 8


def boxes_and_scores(image, scale_factor):
    """A cell's class is its strongest channel, and its box is four cells wide and two high."""
    cells = F.avg_pool2d(image, STRIDE)
    sizes = paddle.shape(cells)
    y, x = paddle.meshgrid(paddle.arange(sizes[2], dtype="float32"), paddle.arange(sizes[3], dtype="float32"))
    corners = paddle.stack([x - 1.5, y - 0.5, x + 2.5, y + 1.5], -1).reshape([1, -1, 4]) * STRIDE
    scales = paddle.tile(scale_factor.flip([1]), [1, 2]).unsqueeze(1)
    return corners / scales, F.sigmoid(cells - 1).flatten(2)


def detector(image, scale_factor):
    rows, _, counts = nms(*boxes_and_scores(image, scale_factor), nms_top_k=100, keep_top_k=10)
    return rows, counts


def segmenter(x):
    return F.interpolate(F.avg_pool2d(x, 2), paddle.shape(x)[2:], mode="bilinear").argmax(1, dtype="int32")


PICTURES, SCALES, NAMES = (2, 3, 64, 96), np.float32([[0.5, 2], [1, 1.5]]), ["image", "scale_factor"]
MODELS = {
    "detector": Case(detector, PICTURES, SCALES, names=NAMES),
    "detector_without_nms": Case(boxes_and_scores, PICTURES, SCALES, names=NAMES),
    "segmenter": Case(segmenter, PICTURES),
}
