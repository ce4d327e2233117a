"""Files that hold more than one picture."""

import collections
import io
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest

from support import tiffs
from support.programs import ffmpeg, make_video, predict, probe
from support.stubs import noise

pillow_heif.register_heif_opener()


def page(level, size=(24, 32), **options):
    return tiffs.directory(np.full((*size, 3), level, np.uint8), **options)


def pages(path):
    return [each if isinstance(each, str) else int(each[0, 0, 0]) for _, each in probe("pages", "bgr", path)]


def jpeg(width=64, height=48, mode="RGB", **options):
    noise(width, height).convert(mode).save(file := io.BytesIO(), **{"format": "jpeg"} | options)
    return file.getvalue()


def test_a_tiffs_pages_leave_out_thumbnails_and_masks():
    small = page(9, (6, 8), kind=tiffs.REDUCED)
    mask = tiffs.directory(np.zeros((24, 32, 1), np.uint8), tiffs.MASK, kind=tiffs.TRANSPARENCY)
    assert pages(tiffs.write("a.tif", small, page(1), mask, page(2, (40, 9), kind=tiffs.PAGE), small, page(3))) == [
        1,
        2,
        3,
    ]
    assert pages(tiffs.write("preview.tif", small)) == [9]


def test_the_page_at_which_a_tiff_is_cut_is_an_error():
    path = tiffs.write("a.tif", page(1), page(2))
    path.write_bytes(path.read_bytes()[:-100])
    first, error = pages(path)
    assert first == 1
    assert "page 2 of this TIFF cannot be read" in error


def test_the_frames_of_animations_and_the_images_of_a_heic_are_counted():
    first, *others = (noise(64, 64).rotate(angle) for angle in (0, 90, 180))
    expected = {}
    for suffix in ("png", "webp", "avif", "gif", "heic"):
        first.save(f"one.{suffix}", thumbnails=[16])
        first.save(f"three.{suffix}", save_all=True, append_images=others)
        expected |= {f"one.{suffix}": 1, f"three.{suffix}": 3}
    assert collections.Counter(path for path, _ in probe("pages", "bgr", *expected)) == expected


@pytest.mark.parametrize(
    ("name", "container", "frames"), [("a.mjpeg", "mjpeg", 2), ("a.jpg", "mjpeg", 5), ("a.mjpg", "mpjpeg", 3)]
)
def test_raw_motion_jpeg_is_a_video(name, container, frames):
    ffmpeg("-i", make_video("a.avi", frames, "64x48", "25", "-c:v", "mjpeg"), "-c", "copy", "-f", container, name)
    capture = cv2.VideoCapture("a.avi")
    ours = [frame for _, frame in probe("pixels", "bgr", name)]
    assert np.array_equal(ours, [capture.read()[1] for _ in range(frames)])


def test_motion_jpeg_may_be_padded_and_change_its_size(detector):
    Path("a.mjpeg").write_bytes(jpeg() + bytes(7) + jpeg(48, 64) + b"\r\n" + jpeg(80, 60))
    lines = predict(model=detector, source="a.mjpeg")
    assert [(line["frame"], line["width"]) for line in lines] == [(1, 64), (2, 48), (3, 80)]


def test_a_photo_with_attachments_stays_one_picture():
    def with_segment(content):
        return jpeg()[:2] + b"\xff\xe1" + (len(content) + 2).to_bytes(2) + content + jpeg()[2:]

    photos = {
        "stereo": jpeg(format="mpo", save_all=True, append_images=[noise(64, 48)]),
        "thumbnail": with_segment(b"Exif\0\0" + jpeg()),
        "preview": jpeg() + jpeg(16, 12),
        "gain_map": jpeg(xmp=b'<x hdrgm:Version="1.0"/>') + jpeg(),
        "depth_map": jpeg() + jpeg(mode="L"),
        "portrait": jpeg() + jpeg() + b"depth",
        "motion": jpeg() + make_video("a.mov", 3, "64x48", "25", "-c:v", "mjpeg").read_bytes(),
    }
    Path("photos").mkdir()
    for name, content in photos.items():
        Path(f"photos/{name}.jpg").write_bytes(content)
    decoded = probe("pixels", "bgr", "photos")
    assert len(decoded) == len(photos)
    assert all(np.array_equal(pixels, cv2.imread(path)) for path, pixels in decoded)
