"""Runs the programs under test, and FFmpeg."""

import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TERCEL_BUILD", ROOT / "build")) / "bin"
# Not the warning that an allocation was refused, which the caller then handles.
SANITIZER_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|runtime error")


def skip_or_fail(reason):
    """For what the machine lacks, and CI must have."""
    (pytest.fail if os.environ.get("TERCEL_NO_SKIPS") else pytest.skip)(reason)


def command(*words, **keys):
    return [str(word) for word in (BIN / "tercel", *words, *(f"{key}={value}" for key, value in keys.items()))]


def tercel(*words, status=0, **keys):
    result = subprocess.run(command(*words, **keys), capture_output=True, text=True, errors="replace", timeout=300)
    assert result.returncode in (status if isinstance(status, tuple) else [status]), result.stderr
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


def predict(*words, **keys):
    """The lines of jsonl=-."""
    return [json.loads(line) for line in tercel("predict", *words, jsonl="-", **keys).stdout.splitlines()]


def probe(*words):
    """(path, array) for each picture that tercel_probe writes, with the cause of a failure in place of the array."""
    stream = io.BytesIO(
        subprocess.run([BIN / "tercel_probe", *map(str, words)], stdout=subprocess.PIPE, check=True).stdout
    )
    pictures = []
    while line := stream.readline().decode():
        *sizes, rest = line.rstrip("\n").split(" ", 3)
        shape = tuple(map(int, sizes))
        path, _, cause = rest.partition("\t")
        pictures.append((path, cause or np.frombuffer(stream.read(np.prod(shape)), np.uint8).reshape(shape)))
    return pictures


def decode(path, colors="bgr"):
    return probe("pixels", colors, path)[0][1]


def ffmpeg(*words):
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, words)], check=True, stdout=subprocess.PIPE).stdout


def video_facts(path):
    words = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", path]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)["streams"][0]


def make_video(path, frames=10, size="64x48", rate="25", *options):
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=size={size}:rate={rate}", "-frames:v", frames, *options, path)
    return Path(path)
