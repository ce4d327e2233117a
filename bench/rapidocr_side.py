"""RapidOCR's side of ocr.py, with its defaults. It answers any line that ends in a folder, as tercel_side.cpp does."""

import json
import statistics
import sys
import time
from pathlib import Path

import rapidocr


def main() -> None:
    engine = rapidocr.RapidOCR(params={"Global.log_level": "error"})
    for line in sys.stdin:
        question, _, folder = line.strip().partition(" ")
        times = []
        for photo in sorted(Path(folder).iterdir()):
            start = time.perf_counter()
            engine(str(photo))
            times.append((time.perf_counter() - start) * 1000)
        print(json.dumps({"total": (statistics.mean if question == "files" else statistics.median)(times)}), flush=True)


if __name__ == "__main__":
    main()
