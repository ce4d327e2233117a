"""The MP4 that a run saves."""

import json
import re
import signal
import subprocess
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

from support import stubs
from support.programs import command, ffmpeg, make_video, predict, tercel, video_facts
from support.streams import PATIENCE, ffmpeg_camera, free_port, running
from tercel import YOLO, ArgumentError, VideoWriter

SAVED = Path("out/a.mp4")


def save(model, source, **keys):
    return tercel("predict", model=model, source=source, save_dir="out", **keys)


def probed(file, *words):
    return json.loads(subprocess.check_output(["ffprobe", "-v", "error", "-of", "json", *words, file]))


def times(file):
    return [float(each["pts_time"]) for each in probed(file, "-select_streams", "v", "-show_packets")["packets"]]


def with_beep(name, *options, seconds=4, beep=2):
    """It is silent until the beep."""
    sound = ["-f", "lavfi", "-i", f"aevalsrc='gte(t,{beep})*sin(3000*t)':d={seconds}"]
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=size=64x48:rate=25:d={seconds}", *sound, *options, name)
    return name


def start_of_beep(file):
    words = ["-af", "aresample=8000:async=1:first_pts=0", "-ac", 1, "-f", "f32le", "-"]
    return np.argmax(np.abs(np.frombuffer(ffmpeg("-i", file, *words), "f")) > 0.2) / 8000


def test_it_is_h264_with_its_index_first_and_the_sources_colours(small_model):
    save(small_model, make_video("a.mkv", 10, "320x240"), conf=1)
    facts = video_facts(SAVED)
    assert [facts[key] for key in ("codec_name", "pix_fmt", "nb_frames")] == ["h264", "yuv420p", "10"]
    assert SAVED.read_bytes().index(b"moov") < SAVED.read_bytes().index(b"mdat")
    ours, source = (cv2.VideoCapture(str(file)).read()[1] for file in (SAVED, "a.mkv"))
    assert np.abs(ours.astype(int) - source).mean() < 6
    assert [file.name for file in Path("out").iterdir()] == ["a.mp4"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", []),
        ("a.ts", ["-c:a", "aac"]),
        ("a.webm", []),
        ("a.avi", ["-c:a", "pcm_alaw", "-ar", 8000, "-bf", 0]),
        ("a.mkv", ["-c:a", "ac3", "-ac", 6]),
        ("a.mov", ["-output_ts_offset", 7]),
    ],
)
def test_the_sound_stays_in_step(small_model, name, options):
    assert save(small_model, with_beep(name, *options)).stderr == ""
    assert [each["codec_name"] for each in probed(SAVED, "-show_streams")["streams"]] == ["h264", "aac"]
    assert start_of_beep(SAVED) == pytest.approx(2, abs=0.05)
    assert float(probed(SAVED, "-show_format")["format"]["duration"]) == pytest.approx(4, abs=0.1)


def test_two_recordings_in_one_file_keep_their_sound(small_model):
    halves = [Path(with_beep(f"{beep}.ts", "-c:a", "aac", beep=beep)).read_bytes() for beep in (9, 2)]
    Path("a.ts").write_bytes(b"".join(halves))
    save(small_model, "a.ts")
    assert start_of_beep(SAVED) == pytest.approx(6, abs=0.1)


def test_a_download_keeps_its_sound(small_model, server):
    save(small_model, f"{server}/{with_beep('a.mp4')}")
    assert start_of_beep(SAVED) == pytest.approx(2, abs=0.05)


def test_uneven_frames_keep_their_times(small_model):
    make_video("a.mp4", 6, "64x48", "10", "-vf", "setpts=N*N/10/TB", "-fps_mode", "passthrough")
    save(small_model, "a.mp4")
    assert times(SAVED) == pytest.approx([number * number / 10 for number in range(6)], abs=2e-3)


@pytest.mark.parametrize(("turn", "aspect"), [(0, "64:45"), (90, "45:64")])
def test_pixels_keep_their_aspect(small_model, turn, aspect):
    make_video("stored.mp4", 2, "64x48", "25", "-vf", "setsar=64/45")
    ffmpeg("-i", "stored.mp4", "-c", "copy", "-metadata:s:v", f"rotate={turn}", "a.mp4")
    save(small_model, "a.mp4")
    assert video_facts(SAVED)["sample_aspect_ratio"] == aspect


@pytest.mark.parametrize(("size", "saved"), [((65, 47), [66, 48]), ((3, 1), [16, 16]), ((9000, 32), [8688, 32])])
@pytest.mark.filterwarnings("ignore:frames of 9000x32 are too large")
def test_any_size_is_saved(size, saved):
    with VideoWriter(SAVED) as video:
        video.write(np.array(stubs.noise(*size)))
        video.write(np.array(stubs.noise(40, 30))[::-1])
    facts = video_facts(SAVED)
    assert [facts["width"], facts["height"], facts["nb_read_frames"]] == [*saved, "2"]


def test_quality_and_codec(small_model):
    sizes = []
    for quality in (1, 60, 100):
        save(small_model, make_video("a.mkv", 10, "320x240"), quality=quality)
        sizes.append(SAVED.stat().st_size)
    assert 4 * sizes[0] < 2 * sizes[1] < sizes[2]
    save(small_model, "a.mkv", codec="mjpeg")
    assert [video_facts("out/a.avi")[key] for key in ("codec_name", "nb_frames")] == ["mjpeg", "10"]
    assert "from 1 to 100" in save(small_model, "a.mkv", quality=0, status=2).stderr


def test_split_every_gives_each_stretch_its_frames_and_sound(small_model):
    save(small_model, with_beep("a.mp4", seconds=15, beep=13), split_every=6)
    files = sorted(Path("out").iterdir())
    assert [(file.name, len(times(file))) for file in files] == [
        ("a_0001.mp4", 150),
        ("a_0002.mp4", 150),
        ("a_0003.mp4", 75),
    ]
    assert start_of_beep(files[2]) == pytest.approx(1, abs=0.05)


def test_duration_ends_a_video(small_model):
    assert len(predict(model=small_model, source=make_video("a.mp4", 50), duration=1)) == 25


def test_duration_ends_a_stream_whose_video_has_its_own_times(small_model):
    url = f"http://127.0.0.1:{free_port()}/live"
    Path("one.streams").write_text(url)
    with ffmpeg_camera(url, "mpegts", 20):  # It may not be up at the first try, which counts as an outage.
        lines = predict(model=small_model, source="one.streams", duration=2, save=True, save_dir="out", status=(0, 1))
    frames = [line["frame"] for line in lines if "frame" in line]
    assert lines[-1]["time"] < 2.5
    assert times(next(Path("out").iterdir())) == pytest.approx([(frame - frames[0]) / 20 for frame in frames], abs=2e-3)


def test_a_crash_leaves_a_video_that_plays(small_model):
    words = command("predict", model=small_model, source=make_video("a.mp4", 3000), save_dir="out")
    with subprocess.Popen(words, stdout=subprocess.PIPE) as run:
        for _ in range(100):
            run.stdout.readline()
        run.send_signal(signal.SIGKILL)
    assert 50 < int(video_facts("out/a.incomplete.mp4")["nb_read_frames"]) < 3000


PAGE = """<video id=v src="{}" autoplay></video><script>
v.playbackRate = 4;
v.onerror = () => console.log("RESULT failed", v.error.message);
v.onended = () =>
  console.log("RESULT", v.videoWidth, v.webkitDecodedFrameCount > 0, v.webkitAudioDecodedByteCount > 0, ".");
</script>"""


def test_chromium_plays_it(small_model, tmp_path):
    save(small_model, with_beep("a.mkv", seconds=2, beep=0))
    Path("page.html").write_text(PAGE.format(SAVED))
    flags = ["headless", "no-sandbox", "disable-gpu", "disable-background-networking", "enable-logging=stderr"]
    flags += ["autoplay-policy=no-user-gesture-required", "host-resolver-rules=MAP * ~NOTFOUND", "no-proxy-server"]
    words = ["chromium", *(f"--{flag}" for flag in flags), f"--user-data-dir={tmp_path}/profile"]
    with running(*words, Path("page.html").absolute().as_uri(), stderr=subprocess.PIPE, text=True) as browser:
        watchdog = threading.Timer(PATIENCE, browser.terminate)
        watchdog.start()
        said = next((line for line in browser.stderr if "RESULT" in line), "")
        watchdog.cancel()
        browser.terminate()
        browser.wait()
    assert re.search(r"RESULT 64 true true \.", said), said


def test_pythons_writer_takes_results(small_model):
    source = with_beep("a.mkv", "-r", "30000/1001")
    with VideoWriter(SAVED, sound=source) as video:
        for result in YOLO(small_model)(source, stream=True, verbose=False):
            video.write(result)
    assert (result.fps, result.dropped, result.gap) == (pytest.approx(30000 / 1001), 0, 0)
    assert video_facts(SAVED)["r_frame_rate"] == "30000/1001"
    assert start_of_beep(SAVED) == pytest.approx(2, abs=0.05)


def test_a_clock_that_jumps_back_goes_on():
    with VideoWriter(SAVED, 10) as video:
        for time in (100, 100.5, 3, 3.2, None):
            video.write(np.zeros((16, 16), np.uint8), time)
    assert times(SAVED) == pytest.approx([0, 0.5, 0.6, 0.8, 0.9])


def test_the_writers_mistakes():
    source = make_video("a.mp4", 1)
    for keys, cause in [({"file": "a.gif"}, r"\.mp4 or \.avi"), ({"fps": 0}, "fps"), ({"sound": source}, "same file")]:
        with pytest.raises(ArgumentError, match=cause):
            VideoWriter(**{"file": source} | keys)
    video = VideoWriter("b.mp4")
    video.close()
    with pytest.raises(ArgumentError, match="closed"):
        video.write(np.zeros((16, 16), np.uint8))
