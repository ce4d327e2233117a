import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import checkpoints, puppets, stubs
from support.programs import decode, ffmpeg, tercel
from tercel import YOLO


def detail(pixels, x, y=100, reach=puppets.BOX // 2):
    """The mean step between neighbours around a place. The check pattern has 40."""
    part = pixels[y - reach : y + reach, x - reach : x + reach].astype(int)
    return np.abs(np.diff(part, axis=1)).mean()


def test_it_hides_what_is_found_and_changes_nothing_else():
    cv2.imwrite("a.bmp", original := puppets.frame(100))
    tercel("predict", model=puppets.model(), source="a.bmp", save_dir="out")
    tercel("predict", "blur", "save_crop", model=puppets.model(), source="a.bmp", save_dir="out")
    saved = cv2.imread("out/a.png")
    assert detail(saved, 100) < 1
    assert not Path("out/a.jpg").exists()
    assert detail(cv2.imread("out/crops/cat/a.jpg"), 25, 25) < 5
    saved[75:125, 75:125] = original[75:125, 75:125]
    assert (saved == original).all()


def test_pictures_that_differ_only_inside_become_one(detector):
    """So nothing of the detail is left to recover."""
    pixels = np.full((640, 640, 3), 100, np.uint8)
    for seed in (0, 1):
        pixels[270:370, 270:370] = np.random.default_rng(seed).integers(60, 141, (100, 100, 3)) + 4
        cv2.imwrite(f"{seed}.png", pixels)
    tercel("predict", "blur", model=detector, source="*.png", save_dir="out")
    assert Path("out/0.png").read_bytes() == Path("out/1.png").read_bytes()


def test_a_jpeg_stays_one_and_loses_its_metadata(detector):
    exif = Image.Exif()
    exif[0x010E] = "a secret"
    stubs.noise(640, 640).save("a.jpeg", exif=exif, comment="a secret")
    tercel("predict", "blur", model=detector, source="a.jpeg", save_dir="out", save_dataset="coco", save=True)
    for file in ("out/a.jpg", "out/images/a.jpg"):
        assert Image.open(file).format == "JPEG"
        assert b"secret" not in Path(file).read_bytes()


def test_a_png_never_replaces_its_source(detector):
    before = stubs.picture("in/a.png").read_bytes()
    tercel("predict", "blur", model=detector, source="in", save_dir="in")
    assert (Path("in/a.png").read_bytes(), Path("in/a-2.png").exists()) == (before, True)


def test_by_mask_or_by_box():
    prototypes = np.full((1, 160, 160), -9.0)
    prototypes[0, 60:100, 60:80] = 9  # The left half of the box.
    model = stubs.model("m.onnx", stubs.raw([[320, 320, 160, 160, 0.9, 1]]), prototypes, task="segment", names={0: "a"})
    cv2.imwrite("a.png", np.tile(puppets.frame(100), (3, 3, 1))[:640, :640])
    for manner, right in ((True, 40), ("box", 0)):
        tercel("predict", model=model, source="a.png", blur=manner, save_dir="out")
        assert [detail(cv2.imread("out/a.png"), x, 320) for x in (280, 370)] == pytest.approx([0, right], abs=1)


@pytest.mark.parametrize("task", ["pose", "obb"])
def test_no_mark_is_drawn(task, scene):
    tercel("predict", "blur", model=checkpoints.checkpoint(task=task), source=scene, save_dir="out")
    saved = decode("out/scene.png")
    assert not saved[..., 1].any()
    assert (saved != decode(scene)).any()


@pytest.mark.parametrize("tracker", ["tracktrack", "bytetrack"])
def test_track_covers_what_is_unconfirmed_or_missed(tracker):
    scores = [0, 0, *[0.9] * 8, 0, 0, 0, 0.9, *[0] * 8]
    frames = [puppets.frame(60 + 5 * number, score=score) for number, score in enumerate(scores)]
    model = YOLO(puppets.model())
    results = model.track(puppets.clip("a.mkv", frames), blur=True, tracker=tracker, track_buffer=5, gmc_method="none")
    assert len(results[2]) == len(results[11]) == 0
    is_hidden = [detail(result.orig_img, 60 + 5 * number) < 1 for number, result in enumerate(results)]
    assert is_hidden == [False] * 2 + [True] * 17 + [False] * 3


def test_track_covers_a_faint_object_that_flickers():
    frames = [puppets.frame(60 + 3 * number, score=0.4 * (number % 3 == 0)) for number in range(10)]
    results = YOLO(puppets.model()).track(puppets.clip("a.mkv", frames), blur=True)
    assert sum(map(len, results)) == 0
    assert max(detail(result.orig_img, 60 + 3 * number) for number, result in enumerate(results)) < 1


def test_a_callers_array_is_left_alone():
    frame = puppets.frame(100)
    (result,) = YOLO(puppets.model())(frame, blur=True)
    assert (detail(frame, 100), detail(result.orig_img, 100) < 1) == (40, True)


def test_a_video_keeps_no_sound_and_no_tag():
    mute = puppets.walk("mute.mkv")
    ffmpeg("-i", mute, "-f", "lavfi", "-i", "sine=d=3", "-c:v", "copy", "-metadata", "title=secret", "a.mkv")
    tercel("track", "blur", model=puppets.model(), source="a.mkv", save_dir="out", quality=100)
    words = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", "out/a.mp4"]
    assert [each["codec_type"] for each in json.loads(subprocess.check_output(words))["streams"]] == ["video"]
    assert b"secret" not in Path("out/a.mp4").read_bytes()
    first = cv2.VideoCapture("out/a.mp4").read()[1]
    assert detail(first, 40) < 3 < 30 < detail(first, 200)


def test_max_det_lets_nothing_through():
    crowd = [[16 + 30 * x, 16 + 30 * y, 20, 20, 0.9] for x in range(20) for y in range(20)]
    keys = {"model": stubs.model("m.onnx", stubs.raw(crowd), task="detect", names={0: "face"}), "blur": True}
    assert "400 faces" in tercel("predict", source=stubs.picture("a.png"), **keys).stdout
    run = tercel("predict", source="a.png", max_det=300, save_dir="out", status=1, **keys)
    assert "not all can be blurred" in run.stderr
    assert not list(Path("out").iterdir())


def test_what_it_cannot_hide_is_refused(scene):
    keys = {"source": scene, "blur": True, "status": 2}
    assert "visualize" in tercel("predict", "visualize", model=checkpoints.checkpoint(), **keys).stderr
    assert "finds none" in tercel("predict", model=checkpoints.checkpoint(task="classify"), **keys).stderr
