import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import stubs
from support.programs import ffmpeg, make_video, predict, tercel, video_facts
from support.streams import Watch, assert_accounted_for, ffmpeg_camera, free_port, rtsp_camera, running
from support.tls import make_certificate, tls_proxy


def listed(*locations):
    Path("all.streams").write_text("\n".join(map(str, locations)))
    return "all.streams"


def test_streams_come_and_go_without_stalling_each_other(small_model):
    ports = free_port(), free_port()
    first, second = (f"rtsp://127.0.0.1:{port}/live" for port in ports)
    start = time.time()
    with Watch("track", model=small_model, source=listed(first, second), save=True) as run:
        assert "connection refused; trying again" in run.next(second, "error")["error"]
        with rtsp_camera(ports[0]):
            run.next(first, count=10)
        assert "the stream is down" in run.next(first, "error")["error"]
        with rtsp_camera(ports[1]):
            run.next(second, count=20)
            before = len(run.frames(first))
            with rtsp_camera(ports[0]):
                back = run.next(first)
                run.next(first, count=5)

    last = run.frames(first)[before - 1]
    assert back["gap"] == pytest.approx(back["arrival"] - last["arrival"], abs=0.1)
    assert back["gap"] > 0.5
    assert f"{first}: the stream is back" in run.stderr
    videos = sorted(int(video_facts(path)["nb_frames"]) for path in Path("runs/detect/track").iterdir())
    assert videos == sorted(len(run.frames(url)) for url in (first, second))
    for url in (first, second):
        assert_accounted_for(run.frames(url))
        assert all(start < line["arrival"] < time.time() for line in run.frames(url))
        assert {row["track_id"] for line in run.frames(url) for row in line["results"]} == {1}


def test_a_frozen_camera_times_out_and_a_silent_one_holds_nobody_up(small_model):
    port = free_port()
    camera = f"rtsp://127.0.0.1:{port}/live"
    with socket.create_server(("127.0.0.1", 0)) as mute, rtsp_camera(port) as server:
        silent = f"http://127.0.0.1:{mute.getsockname()[1]}/video"
        with Watch(model=small_model, source=listed(silent, camera), stream_timeout=3) as run:
            run.next(camera, count=5)
            server.send_signal(signal.SIGSTOP)
            assert "no frame came for 3 s" in run.next(camera, "error")["error"]
            server.send_signal(signal.SIGCONT)
            assert run.next(camera)["gap"] >= 3
    assert ["no frame came" in line["error"] for line in run.lines if line["path"] == silent] == [True]


@pytest.mark.parametrize(
    ("url", "container"),
    [
        ("rtmp://127.0.0.1:{}/app/live", "flv"),
        ("http://127.0.0.1:{}/video", "mpjpeg"),
        ("http://127.0.0.1:{}/live.ts", "mpegts"),
        ("tcp://127.0.0.1:{}", "mpegts"),
    ],
)
def test_each_protocol_resumes_after_a_restart(small_model, url, container):
    url = url.format(free_port())
    with Watch(model=small_model, source=listed(url)) as run:
        with ffmpeg_camera(url, container):
            assert run.next(count=10)["width"] == 64
        run.next(key="error")
        with ffmpeg_camera(url, container):
            assert run.next()["gap"] > 0
    assert_accounted_for(run.frames(url))


def test_an_http_url_without_a_suffix_is_what_it_answers(small_model, server):
    stubs.picture("a.jpg").rename("snapshot")
    make_video("a.mp4", 3).rename("clip")
    ffmpeg("-f", "lavfi", "-i", "testsrc2=size=64x48:rate=10", "-t", 4, "-g", 10, "list.m3u8")
    assert ["frame" in line for line in predict(model=small_model, source=f"{server}/snapshot")] == [False]
    assert ["arrival" in line for line in predict(model=small_model, source=f"{server}/clip")] == [False] * 3
    lines = predict(model=small_model, source=f"{server}/list.m3u8", stream_buffer=True, vid_stride=2)
    assert [(line["frame"], "arrival" in line) for line in lines] == [(n, True) for n in range(1, 21)]


def test_a_playlists_sound_may_have_segments_of_its_own(small_model, server):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=size=64x48:rate=10", "-t", 2, "-g", 10, "video.m3u8")
    ffmpeg("-f", "lavfi", "-i", "sine", "-t", 2, "sound.aac")
    Path("sound.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nsound.aac\n#EXT-X-ENDLIST\n")
    Path("all.m3u8").write_text(
        '#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="a",URI="sound.m3u8"\n'
        '#EXT-X-STREAM-INF:BANDWIDTH=1000,AUDIO="a"\nvideo.m3u8\n'
    )
    assert len(predict(model=small_model, source=f"{server}/all.m3u8", stream_buffer=True)) == 20


def test_a_playlists_segments_need_a_certificate_that_is_trusted(small_model, server):
    make_video("a.ts")
    make_certificate()
    with tls_proxy(int(server.rpartition(":")[2])) as port:
        segment = f"https://127.0.0.1:{port}/a.ts"
        Path("list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segment}\n#EXT-X-ENDLIST\n")
        lines = predict(model=small_model, source=listed(f"{server}/list.m3u8"), stream_timeout=0.5, status=1)
    assert all("error" in line for line in lines)


def test_a_playlist_cannot_name_this_machines_files(small_model, server):
    Path("list.m3u8").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile:{make_video('a.ts').resolve()}\n#EXT-X-ENDLIST\n"
    )
    lines = predict(model=small_model, source=listed(f"{server}/list.m3u8"), stream_timeout=0.2, status=1)
    assert all("error" in line for line in lines)


def test_a_password_is_used_and_never_shown(small_model):
    port = free_port()
    with rtsp_camera(port, "me", "se@cret"):
        with Watch(
            model=small_model, source=f"rtsp://me:se%40cret@127.0.0.1:{port}/live", save=True, save_txt=True
        ) as run:
            run.next(count=3)
        refused = tercel("predict", model=small_model, source=f"rtsp://me:secret@127.0.0.1:{port}/live", status=1)
    assert "401 unauthorized" in refused.stderr
    assert "cret" not in json.dumps(run.lines) + run.stderr + refused.stdout + refused.stderr + str(
        list(Path().rglob("*"))
    )


def test_streams_that_never_start_are_given_up(small_model):
    lines = predict(model=small_model, source=f"rtsp://127.0.0.1:{free_port()}/live", stream_timeout=0.2, status=1)
    assert [line["error"].rpartition("; ")[2] for line in lines] == ["trying again", "giving up"]
    assert (
        "the camera /dev/video987 cannot be opened" in tercel("predict", model=small_model, source=987, status=1).stderr
    )


def test_files_in_a_list_of_streams_take_turns_and_lose_nothing(small_model):
    lines = predict(model=small_model, source=listed(make_video("a.mp4", 100), make_video("b b.mp4", 60)))
    paths = [Path(line["path"]).name for line in lines]
    assert (paths.count("a.mp4"), paths.count("b b.mp4")) == (100, 60)
    assert len(set(paths[:100])) == 2


@pytest.mark.unsanitized
@pytest.mark.parametrize("buffered", [False, True])
def test_memory_is_flat_with_a_slow_consumer(small_model, buffered):
    url = f"tcp://127.0.0.1:{free_port()}"
    # FFmpeg keeps a stream's first 5 MB, to seek back in. Padded to 6 kB a frame, they pass before the first sample.
    camera = ffmpeg_camera(url, "mpegts", 2000, "-muxrate", "100M")
    with camera, Watch(model=small_model, source=url, stream_buffer=buffered) as run:
        sizes = []
        while len(sizes) < 3 or run.lines[-1]["frame"] < 5000:
            run.next(count=1000)
            time.sleep(0.7)  # The pipe fills up.
            sizes.append(run.resident_megabytes())
    assert sizes[-1] < sizes[0] + 3
    assert_accounted_for(run.frames(url))
    assert (
        any("dropped" in line for line in run.lines)
        == (not buffered)
        == (" 0 dropped" not in run.stderr and "dropped" in run.stderr)
    )


def test_eight_streams_share_a_model_that_cannot_keep_up():
    slow = stubs.detector("slow.onnx", shape=(1, 3, 2560, 2560))
    urls = [f"tcp://127.0.0.1:{free_port()}" for _ in range(8)]
    with contextlib.ExitStack() as cameras:
        for i, url in enumerate(urls):
            cameras.enter_context(ffmpeg_camera(url, "mpegts", 200 if i == 0 else 50))
        with Watch(model=slow, source=listed(*urls)) as run:
            for url in urls:
                run.next(url, count=2)
            paths = [run.next()["path"] for _ in range(160)]
    counts = [paths.count(url) for url in urls]
    assert max(counts) <= 1.25 * min(counts)


def test_show_draws_into_a_window(detector, monkeypatch):
    source = make_video("a.mp4", 2000, "320x240")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "there is no screen" in tercel("predict", "show", model=detector, source=stubs.picture("a.png")).stderr

    with running(
        "Xvfb", "-displayfd", 1, "-screen", 0, "320x240x24", "-nolisten", "tcp", stdout=subprocess.PIPE
    ) as screen:
        monkeypatch.setenv("DISPLAY", f":{int(screen.stdout.readline())}")
        with Watch(model=detector, source=source, show=True) as run:
            run.next(count=10)
            grab = ffmpeg(
                "-f", "x11grab", "-i", os.environ["DISPLAY"], "-frames:v", 1, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"
            )
        screen.terminate()
        screen.wait()
    assert tuple(np.frombuffer(grab, np.uint8).reshape(240, 320, 3)[120, 135]) == (0x04, 0x2A, 0xFF)  # The cat's box.
