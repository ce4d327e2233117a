"""Ultralytics' side of compare.py. It answers `files SOURCE` and `single SOURCE` as tercel_side.cpp does.

Usage: ultralytics_side.py MODEL TASK [fp32 | default]. With fp32, OpenVINO is kept from computing in bf16.
"""

import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import openvino
import torch
from ultralytics import YOLO


def force_fp32() -> None:
    compile_model = openvino.Core.compile_model

    def in_fp32(core: openvino.Core, *arguments: Any, config: dict[str, str] | None = None, **keys: Any) -> Any:
        return compile_model(core, *arguments, config={**(config or {}), "INFERENCE_PRECISION_HINT": "f32"}, **keys)

    openvino.Core.compile_model = in_fp32


def through_stream(model: YOLO, source: str) -> dict[str, float]:
    start = time.perf_counter()
    count = sum(1 for _ in model.predict(source, stream=True, verbose=False, device="cpu"))
    return {"total": (time.perf_counter() - start) * 1000 / count}


def one_at_a_time(model: YOLO, folder: str) -> dict[str, float]:
    times, speeds = [], []
    for photo in sorted(Path(folder).iterdir()):
        start = time.perf_counter()
        speeds.append(model.predict(photo, verbose=False, device="cpu")[0].speed)
        times.append((time.perf_counter() - start) * 1000)
    stages = {stage: statistics.mean(speed[stage] for speed in speeds) for stage in ("preprocess", "postprocess")}
    return {"total": statistics.median(times), **stages}


def main(path: str, task: str, precision: str = "default") -> None:
    if precision == "fp32":
        force_fp32()
    model = YOLO(path, task=task)
    model.predict(np.zeros((640, 640, 3), np.uint8), verbose=False, device="cpu")
    torch.set_num_threads(len(os.sched_getaffinity(0)))  # Its set-up leaves a core idle.
    for line in sys.stdin:
        question, _, source = line.strip().partition(" ")
        print(json.dumps((through_stream if question == "files" else one_at_a_time)(model, source)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
