from pathlib import Path

import cv2
import numpy as np
import pytest

from support.programs import ffmpeg, make_video, predict, probe, tercel, video_facts


def our_frames(path):
    return [frame for _, frame in probe("pixels", "bgr", path)]


def opencv_frames(path):
    capture = cv2.VideoCapture(str(path))
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return frames


@pytest.mark.parametrize(
    ("name", "size", "options"),
    [
        ("a.mp4", "64x48", []),
        ("odd_width.mp4", "70x50", []),
        ("bt709.mp4", "64x48", ["-colorspace", "bt709", "-color_range", "tv"]),
        ("full_range.mp4", "64x48", ["-pix_fmt", "yuvj420p"]),
        ("a.mkv", "64x48", []),
        ("a.webm", "64x48", []),
        ("a.ts", "64x48", ["-c:v", "libx264"]),
        ("a.gif", "64x48", []),
    ],
)
def test_frames_equal_opencvs(name, size, options):
    make_video(name, 12, size, "25", *options)
    assert np.array_equal(our_frames(name), opencv_frames(name))
    assert len(our_frames(name)) == 12


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_rotation_is_applied(degrees):
    make_video("stored.mp4", 2)
    ffmpeg("-i", "stored.mp4", "-c", "copy", "-metadata:s:v", f"rotate={degrees}", "turned.mp4")
    assert np.array_equal(our_frames("turned.mp4"), opencv_frames("turned.mp4"))
    assert not np.array_equal(our_frames("turned.mp4"), our_frames("stored.mp4"))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_fractional_rate_survives_exactly(detector, name):
    tercel("predict", model=detector, source=make_video(name, 300, "64x48", "30000/1001"))
    facts = video_facts("runs/detect/predict/a.mp4")
    assert (facts["nb_read_frames"], facts["r_frame_rate"], facts["duration"]) == ("300", "30000/1001", "10.010000")


def test_vid_stride_takes_every_nth_frame_and_numbers_them_from_one(detector):
    lines = predict(model=detector, source=make_video("a.mp4", 11, "64x48", "10"), vid_stride=3, save=True)
    assert [(line["frame"], line["time"]) for line in lines] == [(1, 0.2), (2, 0.5), (3, 0.8)]
    assert video_facts("runs/detect/predict/a.mp4")["r_frame_rate"] == "10/3"
    assert "takes none" in tercel("predict", model=detector, source="a.mp4", vid_stride=99).stderr


def test_a_video_is_known_by_its_content(detector):
    make_video("a.mp4", 3).rename("a:b.jpg")
    assert [line["frame"] for line in predict(model=detector, source="a:b.jpg")] == [1, 2, 3]


@pytest.mark.parametrize(("name", "options"), [("a.mp4", ["-movflags", "faststart"]), ("a.mkv", []), ("a.avi", [])])
def test_a_cut_video_gives_its_frames_and_then_an_error(detector, name, options):
    whole = make_video(name, 200, "128x96", "25", *options).read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 2])
    *frames, last = predict(model=detector, source=name, save=True, status=1)
    assert 20 < len(frames) < 200
    assert "cut short" in last["error"]
    assert int(video_facts("runs/detect/predict/a.mp4")["nb_read_frames"]) == len(frames)


def test_sound_that_outlasts_the_picture_is_no_damage(detector):
    ffmpeg("-i", make_video("mute.mkv", 5), "-f", "lavfi", "-i", "sine=duration=4", "-c:v", "copy", "a.mkv")
    assert len(predict(model=detector, source="a.mkv")) == 5


@pytest.mark.parametrize("name", ["a.wmv", "a.flv", "a.mkv"])
def test_a_time_lapse_is_not_taken_for_a_cut_file(detector, name):
    assert len(predict(model=detector, source=make_video(name, 4, "64x48", "0.5"))) == 4


def test_an_avi_padded_with_empty_chunks_keeps_its_length(detector):
    ffmpeg("-i", make_video("a.mp4", 40, "64x48", "10"), "-c", "copy", "a.avi")
    assert "(frame 40/40)" in tercel("predict", model=detector, source="a.avi").stdout
    assert video_facts("runs/detect/predict/a.mp4")["duration"] == "4.000000"


def test_a_playlist_cannot_open_other_files(detector):
    make_video("private.mp4")
    Path("a.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    (line,) = predict(model=detector, source="a.mp4", status=1)
    assert "not a picture or video" in line["error"]
