"""Editors and type checkers know each method's keys."""

import subprocess
import sys
from pathlib import Path

from support.programs import BIN, ROOT

PROGRAM = """\
from tercel import YOLO

model = YOLO("best.pt", device=0, conf=0.4, tracker="bytetrack")
model.predict("a.jpg", conf=0.4, classes=[0, 2], imgsz=(480, 640), half=True, save_txt=True)[0].boxes
model.track("a.mp4", stream=True, persist=True, tracker="botsort", performance="latency")
model.val(data="data.yaml", split="test")
model.export(format="onnx", dynamic=True, opset=17)
model.predict("a.jpg", conf="high")
model.predict("a.jpg", performance="fast")
model.export(confidence=0.4)
"""


def test_a_wrong_name_or_type_is_found_and_nothing_else(monkeypatch):
    Path("program.py").write_text(PROGRAM)
    monkeypatch.setenv("MYPYPATH", str(ROOT / "python"))
    words = [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={BIN.parent}/mypy-programs"]
    report = subprocess.run([*words, "program.py"], capture_output=True, text=True).stdout
    assert {line.split(":")[1] for line in report.splitlines() if ": error:" in line} == {"8", "9", "10"}, report
