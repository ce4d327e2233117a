"""Signals, terminals, outputs that fail, and memory."""

import functools
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support import stubs
from support.programs import command, make_video, tercel, video_facts


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_a_playable_video(small_model, number):
    # The unread pipe fills up, which keeps the run from ending by itself.
    words = command("predict", model=small_model, source=make_video("a.mp4", 3000))
    heed = functools.partial(signal.signal, number, signal.SIG_DFL)  # The tests themselves may run under nohup.
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as run:
        lines = [run.stdout.readline() for _ in range(10)]
        run.send_signal(number)
        lines += run.stdout.readlines()
        assert "interrupted" in run.stderr.read()
    assert run.returncode == 128 + number
    frames = sum(line.startswith("video") for line in lines)
    facts = video_facts("runs/detect/predict/a.mp4")
    assert int(facts["nb_frames"]) == int(facts["nb_read_frames"]) == frames < 3000
    assert [path.name for path in Path("runs/detect/predict").iterdir()] == ["a.mp4"]


def test_a_closed_pipe_ends_the_run_with_a_playable_video(small_model):
    words = command("predict", "save", model=small_model, source=make_video("a.mp4", 3000), jsonl="-", verbose=False)
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        run.stdout.readline()
        run.stdout.close()
        assert "standard output: broken pipe" in run.stderr.read()
    assert run.returncode == 1
    assert 0 < int(video_facts("runs/detect/predict/a.mp4")["nb_read_frames"]) < 3000


def test_an_output_that_cannot_be_written_is_named_and_leaves_no_part(small_model):
    stubs.noise(640, 640).save("a.png")
    keys = {"model": small_model, "source": "a.png"}
    assert "/dev/full: no space left" in tercel("predict", **keys, jsonl="/dev/full", status=1).stderr
    assert "cannot create the folder" in tercel("predict", **keys, save_dir="a.png/out", status=2).stderr

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    result = subprocess.run(command("predict", **keys), capture_output=True, text=True, preexec_fn=limit_file_size)
    assert (result.returncode, list(Path("runs/detect/predict").iterdir())) == (1, [])
    assert "a.jpg: file too large" in result.stderr


@pytest.mark.parametrize(("codec", "kept"), [("h264", "a.incomplete.mp4"), ("mjpeg", "a.avi.incomplete")])
def test_a_video_that_outgrows_the_disk_keeps_its_frames(small_model, codec, kept):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    words = command("predict", model=small_model, source=make_video("a.mp4", 3000), codec=codec)
    result = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert f"file too large; the frames so far are in {kept}" in result.stderr
    assert int(video_facts(f"runs/detect/predict/{kept}")["nb_read_frames"]) > 10


def test_a_terminal_gets_a_progress_bar_that_is_erased_at_the_end(small_model):
    words = command("predict", model=small_model, source=make_video("a.mp4", 5), verbose=False, save=False)
    assert subprocess.run(words, capture_output=True, check=True).stderr == b""
    screen, terminal = pty.openpty()
    subprocess.run(words, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = os.read(screen, 10000).decode()
    assert " 20%  1 done" in shown
    assert shown.endswith("\r\x1b[K")


@pytest.mark.unsanitized
def test_memory_is_flat_however_long_the_video(small_model):
    def peak_kilobytes(frames):
        source = make_video(f"{frames}.mp4", frames, "320x240", "25", "-preset", "ultrafast")
        words = command("predict", "save_txt", model=small_model, source=source, verbose=False)
        return int(subprocess.run(["time", "-f", "%M", *words], capture_output=True, check=True).stderr)

    assert peak_kilobytes(5000) < peak_kilobytes(500) + 5000
