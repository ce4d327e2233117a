"""A long run on pictures of ever new shapes, among some that recur. It prints what the process holds as time passes.

Usage: soak.py DATA_FOLDER [MINUTES]
"""

import io
import random
import statistics
import sys
import time
from pathlib import Path

from measuring import print_table
from PIL import Image

from tercel import YOLO

PERIODS = 10


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def main(data: Path, minutes: float) -> None:
    model = YOLO(data / "models/pt/yolo11n-seg.pt")
    photos = sorted((data / "photos/coco_val2017/images").iterdir())
    chance = random.Random(0)

    def reshaped() -> bytes:
        file = io.BytesIO()
        size = chance.randint(40, 1400), chance.randint(40, 1400)
        Image.open(chance.choice(photos)).resize(size, Image.Resampling.NEAREST).save(file, "JPEG")
        return file.getvalue()

    rows, start = [], time.monotonic()
    for period in range(1, PERIODS + 1):
        count, memory = 0, []
        while time.monotonic() < start + 60 * minutes * period / PERIODS:
            count += len(model([*chance.sample(photos, 4), *(reshaped() for _ in range(8))], verbose=False))
            memory.append(resident_megabytes())
        held = [len(list(Path("/proc/self", folder).iterdir())) for folder in ("task", "fd")]
        rows.append([f"{minutes * period / PERIODS:g}", *map(str, [count, round(statistics.median(memory)), *held])])
    print_table(["Minute", "Pictures since the last", "Resident MB", "Threads", "Open files"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 30)
