"""The classifier's input equals Pillow's, and a detector's that of the OpenCV which Ultralytics uses, to the bit."""

import cv2
import numpy as np
import pytest
from PIL import Image

from support.programs import probe

SIZES = [(768, 576), (224, 224), (100, 37), (225, 1001), (229, 224), (1, 1), (3001, 2000)]


def striped(size):
    pixels = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    pixels[:, ::2, 0] = 255
    Image.fromarray(pixels).save("a.png", compress_level=0)
    return Image.fromarray(pixels)


@pytest.mark.parametrize("size", SIZES)
def test_resize_and_centre_crop(size):
    width, height = (int(224 * side / min(size)) for side in size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    expected = striped(size).resize((width, height), Image.BILINEAR).crop((left, top, left + 224, top + 224))
    assert np.array_equal(probe("tensor", "center_crop", 224, 224, "a.png")[0][1], expected)


def test_a_size_that_is_not_square_stretches():
    expected = striped((300, 200)).resize((64, 256), Image.BILINEAR)
    assert np.array_equal(probe("tensor", "center_crop", 64, 256, "a.png")[0][1], expected)


@pytest.mark.parametrize("name", ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"])
def test_each_of_pillows_filters(name):
    for size in [(768, 576), (100, 37), (96, 1001), (240, 96), (1, 1)]:
        expected = striped(size).resize((96, 64), Image.Resampling[name.upper()])
        assert np.array_equal(probe("tensor", "stretch", 96, 64, "a.png", name)[0][1], expected), size


@pytest.mark.parametrize("size", [*SIZES, (448, 451)])
def test_a_square_is_cut_before_the_resize(size):
    side = min(size)
    left, top = ((length - side) // 2 for length in size)
    expected = cv2.resize(np.asarray(striped(size))[top : top + side, left : left + side], (224, 224))
    assert np.array_equal(probe("tensor", "square_crop", 224, 224, "a.png")[0][1], expected)


@pytest.mark.parametrize("size", SIZES)
def test_letterbox(size):
    width, height = (round(side * (640 / max(size))) for side in size)
    left, top = (640 - width) // 2, (640 - height) // 2
    expected = np.full((640, 640, 3), 114)
    expected[top : top + height, left : left + width] = cv2.resize(np.asarray(striped(size)), (width, height))
    assert np.array_equal(probe("tensor", "letterbox", 640, 640, "a.png")[0][1], expected)
