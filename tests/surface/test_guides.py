"""Follows each guide as a reader would, with real models and pictures.

Blocks of `sh` and `python` are run in order, in one shell. A block that starts with a comment naming a file is saved as
that file. Blocks of `text` are commands for what is not here: a board, a camera, a server or Docker.
"""

import contextlib
import csv
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import python
from support.programs import BIN, ROOT, ffmpeg, video_facts
from support.streams import free_port

pytestmark = pytest.mark.peer
PAGES = [ROOT / "docs/start.md", *sorted((ROOT / "docs/guides").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text())


def follow(name, interpreter=sys.executable):
    """Returns what the reader sees on standard output."""
    (page,) = (page for page in PAGES if page.stem == name)
    port, script = str(free_port()), []
    for number, (language, text) in enumerate(blocks(page)):
        text = text.replace("8000", port)
        if file := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            Path(file[1]).write_text(text)
        elif language == "python":
            Path(f"block{number}.py").write_text(text)
            variables = (f"{key}={value}" for key, value in python.environment_for(interpreter).items())
            script.append(shlex.join(["env", *variables, interpreter, f"block{number}.py"]))
        elif language == "sh":
            script.append(text)
    environment = os.environ | {"PATH": f"{BIN}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    words = ["bash", "-e", "-c", "\n".join(script)]
    with Path("seen.log").open("w") as seen:
        shell = subprocess.Popen(words, stdout=seen, env=environment, start_new_session=True)
    try:
        assert shell.wait(600) == 0
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)  # It may have left a server behind.
        raise
    return Path("seen.log").read_text()


@pytest.fixture(autouse=True)
def _readers_files(data, photos):
    Path("build").symlink_to(BIN.parent)
    Path("run").symlink_to(BIN / "tercel")
    shutil.copy(data / "models/pt/yolo11n.pt", "best.pt")
    shutil.copy(photos / "000000000139.jpg", "photo.jpg")
    for folder in ("photos", "images", "labels", "pages"):
        Path(folder).mkdir()
    for photo in sorted(photos.iterdir())[:12]:
        shutil.copy(photo, "photos")
        shutil.copy(photo, "images")
        shutil.copy(photos.parent / f"labels/{photo.stem}.txt", "labels")
    Path("data.yaml").write_text("path: .\nval: images\nnc: 80\n")
    shutil.copy(data / "photos/ocr_unlabelled/ger_1.jpg", "pages")
    ffmpeg("-ss", 2, "-t", 10, "-i", next((data / "video").glob("*.mp4")), "-r", 5, "shop.mp4")


def test_each_page_is_short_and_followed_here():
    for page in PAGES:
        assert len(page.read_text().splitlines()) <= 100, page
        assert f'follow("{page.stem}"' in Path(__file__).read_text()


def test_the_readmes_first_command_prints_what_it_shows(monkeypatch):
    monkeypatch.delenv("YOLO_OFFLINE")
    (_, commands), (_, shown) = blocks(ROOT / "README.md")[:2]
    printed = subprocess.check_output(commands.splitlines()[0], shell=True, text=True)
    expected = re.findall(r"\w+\.png: .*, ", shown)
    assert len(expected) == 3
    assert re.findall(r"\w+\.png: .*, ", printed) == expected


def test_start(monkeypatch):
    monkeypatch.delenv("YOLO_OFFLINE")
    assert "1 cat" in follow("start")
    assert len(Path("found.jsonl").read_text().splitlines()) == 12


def test_coming_from_ultralytics():
    assert re.search(r"000000000139.jpg tv \[5\.8", follow("from-ultralytics"))


def test_counting():
    follow("counting")
    with Path("runs/detect/shop/counts.csv").open() as file:
        counts = {row["zone"]: row for row in csv.DictReader(file)}
    assert int(counts["till"]["in"]) >= 1
    assert video_facts("runs/detect/shop/shop.mp4")["nb_read_frames"] == video_facts("shop.mp4")["nb_read_frames"]


def test_serving():
    assert "tv 0.937" in follow("serving")
    assert Path("drawn.jpg").read_bytes().startswith(b"\xff\xd8")


def test_int8():
    assert "int8" in follow("int8")
    assert Path("best_int8.onnx").stat().st_size < Path("best.pt").stat().st_size


def test_judging(data):
    shutil.copy(data / "models/pt/yolo26n.pt", "last.pt")
    follow("judging")
    assert json.loads(Path("runs/detect/judged/metrics.json").read_text())["metrics/mAP50(B)"] > 0.4
    assert any(Path("runs/detect/judged/visualizations").iterdir())
    assert len(list(Path("runs/detect/to-correct/labels/train").iterdir())) == 12


def test_cpp():
    assert "tv 0.937" in follow("cpp")
    assert Path("drawn.jpg").exists()


def test_deploying():
    assert re.findall(r"photo.jpg: (\w+) .* tv", follow("deploying")) == ["448x640", "224x320"]


def test_text():
    assert "Twinned with" in follow("text")


def test_cluster(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    assert "12 pictures, of which 0 failed" in follow("cluster", os.environ["TERCEL_ADDONS"])
    assert len(Path("found.jsonl").read_text().splitlines()) == 12
    assert Path("models/best/config.pbtxt").exists()
