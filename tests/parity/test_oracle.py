"""Tercel and Ultralytics on the same file with the same keys, for what the stored references do not cover."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import parity
from support.programs import ffmpeg, probe
from support.ultralytics import compare

pytestmark = pytest.mark.peer


def assert_same_files():
    def files(folder):
        return sorted(path.relative_to(folder) for path in Path(folder).rglob("*.*"))

    assert files("ours") == files("theirs") != []
    for file in files("ours"):
        if file.suffix == ".jpg":
            assert Image.open("ours" / file).size == Image.open("theirs" / file).size, file
        elif file.suffix == ".txt":
            ours, theirs = (
                np.array((folder / file).read_text().split(), float) for folder in (Path("ours"), Path("theirs"))
            )
            assert np.allclose(ours, theirs, 0, parity.SCORE), file


@pytest.mark.parametrize(
    "export", ["yolo11n-dynamic.onnx", "yolo11n-pose.onnx", "yolo11n-nms.onnx", "yolo11n-pose-nms.onnx"]
)
def test_results_and_files(exports, sample, export):
    compare(exports / export, source=sample, save=True, save_txt=True, save_conf=True, save_crop=True)
    assert_same_files()


@pytest.mark.parametrize("export", ["yolo11n-obb.onnx", "yolo11n-obb-nms.onnx"])
def test_rotated_boxes_and_their_files(data, exports, export):
    Path("in").mkdir()
    for i, tile in enumerate(sorted((data / "photos/dota8/images").rglob("*.jpg"))):
        Image.open(tile).crop((0, 0, 1024 - 37 * i, 1024)).save(f"in/{i}.png")
    compare(exports / export, imgsz=416, source="in", save_txt=True, save_crop=True)
    assert_same_files()


@pytest.mark.parametrize(
    "keys",
    [
        {"agnostic_nms": True, "iou": 0.4},
        {"classes": [0, 56], "max_det": 3},
        {"imgsz": 320, "batch": 3},
    ],
)
def test_keys(exports, sample, keys):
    compare(exports / "yolo11n-dynamic.onnx", source=sample, **keys)


def test_a_classifier_on_large_photos(exports, sample):
    compare(exports / "yolo11n-cls_dog_cat.onnx", imgsz=64, source=sample)


@pytest.mark.parametrize(
    ("export", "retina"),
    [
        ("yolo11n-seg.onnx", True),
        ("yolo11n-seg-dynamic.onnx", True),
        ("yolo11n-seg-nms.onnx", False),
        ("yolo11n-seg-dynamic_openvino_model", False),
    ],
)
def test_masks_and_polygons(exports, sample, export, retina):
    pictures = compare(exports / export, source=sample, retina_masks=retina)
    masks = iter(probe("masks", exports / export, "auto", "usual", "retina" if retina else "plain", sample))
    compared = 0
    for line, theirs, pairs in pictures:
        ours = [next(masks)[1][..., 0] for _ in line["results"]]
        for i, j in pairs:
            assert parity.iou(ours[i], theirs["masks"][j]) >= parity.MASK_IOU
            if np.array_equal(ours[i], theirs["masks"][j]):  # One pixel more or less gives another list of points.
                polygons = [list(row["segments"].values()) for row in (line["results"][i], theirs["rows"][j])]
                assert np.allclose(*polygons, 0, 1e-3)
                compared += 1
    assert compared > 30


def test_fp16_and_quantised_files(data, exports, sample):
    for name in ("yolo11n_int8_openvino_model", "yolo26n_int8_openvino_model"):
        compare(data / "models/openvino" / name, source=sample)
    for name in ("yolo11n-fp16.onnx", "yolo11n-fp16_openvino_model"):
        compare(exports / name, source=sample)


def test_video(data, exports):
    ffmpeg("-i", next((data / "video").glob("*.mp4")), "-t", "12", "-c", "copy", "clip.mp4")
    compare(exports / "yolo11n.onnx", source="clip.mp4", vid_stride=10, save=True, save_txt=True, save_frames=True)
    Path("theirs/clip.avi").rename("theirs/clip.mp4")  # Tercel saves an MP4 by design.
    assert_same_files()
