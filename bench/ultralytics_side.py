"""Ultralytics' side of compare.py: answers each source on standard input with a line of JSON, in ms for each picture.

Usage: ultralytics_side.py MODEL
"""

import json
import statistics
import sys
import time

from ultralytics import YOLO


def main(path: str) -> None:
    model = YOLO(path, task="detect")
    for line in sys.stdin:
        start = time.perf_counter()
        speeds = [result.speed for result in model.predict(line.strip(), stream=True, verbose=False, device="cpu")]
        total = (time.perf_counter() - start) * 1000 / len(speeds)
        stages = {stage: statistics.mean(speed[stage] for speed in speeds) for stage in ("preprocess", "postprocess")}
        print(json.dumps({"total": total, **stages}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
