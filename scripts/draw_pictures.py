"""Draws the README's two pictures into docs/images.

Usage: draw_pictures.py BUILD_FOLDER

The result is that of the README's first command. The chart takes its figures from docs/performance.md.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs/images"


def draw_result(build: Path) -> None:
    height = 260
    with tempfile.TemporaryDirectory() as folder:
        keys = ["model=hf://facebook/detr-resnet-50", f"source={build}/samples", "conf=0.9", "line_width=3"]
        subprocess.run([build / "bin/tercel", "predict", *keys, f"save_dir={folder}"], check=True)
        drawn = [Image.open(file) for file in sorted(Path(folder).iterdir())]
        small = [each.resize((each.width * height // each.height, height), Image.Resampling.LANCZOS) for each in drawn]
    row = Image.new("RGB", (sum(each.width for each in small), height))
    for index, each in enumerate(small):
        row.paste(each, (sum(before.width for before in small[:index]), 0))
    row.save(IMAGES / "result.jpg", quality=80, optimize=True)


def rows_of(heading: str, start: str) -> list[list[float]]:
    """The number that begins each cell, in the rows of this section's tables that start so."""
    section = (ROOT / "docs/performance.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith(f"| {start}")]
    return [[float(cell.replace(",", "")) for cell in re.findall(r"\| ([\d,.]+) ", row)] for row in rows]


@dataclass
class Panel:
    title: str
    ours: float
    theirs: float


def panels() -> list[Panel]:
    """Ultralytics has its best format in each."""
    (time,), peers_times = rows_of("File to result", "Tercel, `.pt` |"), rows_of("File to result", "Ultralytics")
    (process,), peers = rows_of("Whole processes", "Tercel |"), rows_of("Whole processes", "Ultralytics")
    return [
        Panel("A photo, ms", time[0], min(peer[0] for peer in peers_times)),
        Panel("First result, s", process[0], min(peer[0] for peer in peers)),
        Panel("Peak memory, MB", process[2], min(peer[2] for peer in peers)),
        Panel("Installed, MB", rows_of("Size", "The archive")[0][0], rows_of("Size", "Ultralytics")[0][0]),
    ]


def draw_chart() -> None:
    left, panel_width, longest_bar = 100, 200, 135
    bars = [("Tercel", 38, "#1f6feb"), ("Ultralytics", 66, "#a0a8b0")]
    parts = [f'<text x="14" y="{top + 15}">{name}</text>' for name, top, _ in bars]
    for index, panel in enumerate(panels()):
        x = left + index * panel_width
        parts.append(f'<text x="{x}" y="25" font-weight="bold">{panel.title}</text>')
        for value, (_, top, colour) in zip((panel.ours, panel.theirs), bars, strict=True):
            width = round(longest_bar * value / max(panel.ours, panel.theirs))
            parts.append(f'<rect x="{x}" y="{top}" width="{width}" height="20" fill="{colour}"/>')
            parts.append(f'<text x="{x + width + 6}" y="{top + 15}">{value:,g}</text>')
    start = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 100" font-family="sans-serif" font-size="14">'
    ground = '<rect width="900" height="100" rx="6" fill="#fff"/>'
    (IMAGES / "chart.svg").write_text("\n".join([start, ground, *parts, "</svg>\n"]))


if __name__ == "__main__":
    draw_chart()
    draw_result(Path(sys.argv[1]).resolve())
