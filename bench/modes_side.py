"""The peers' side of modes.py. Usage: modes_side.py MODEL. It answers each of these lines with one of JSON:

val YAML                seconds
track VIDEO             seconds
tiles FOLDER CONF       SAHI's milliseconds for a picture, and what it found
TRACKER FILE            as tracker.cpp does
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import torch
from measuring import Figures
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction
from ultralytics import YOLO
from ultralytics.engine.results import Boxes
from ultralytics.trackers.track import TRACKER_MAP
from ultralytics.utils import YAML, IterableSimpleNamespace
from ultralytics.utils.checks import check_yaml
from ultralytics_side import force_fp32


def use_all_cores(*_: object) -> None:
    """Ultralytics' set-up leaves one idle."""
    torch.set_num_threads(len(os.sched_getaffinity(0)))


def val(model: YOLO, yaml: str) -> Figures:
    start = time.perf_counter()
    model.val(data=yaml, device="cpu", plots=False, verbose=False, save_dir=Path(yaml).with_name("run"))
    return {"total": time.perf_counter() - start}


def track(model: YOLO, video: str) -> Figures:
    start = time.perf_counter()
    frames = sum(1 for _ in model.track(video, stream=True, device="cpu", verbose=False))
    return {"total": time.perf_counter() - start, "frames": frames}


def tiles(path: str, folder: str, conf: str) -> Figures:
    model = AutoDetectionModel.from_pretrained("ultralytics", path, confidence_threshold=float(conf), device="cpu")
    model.perform_inference(np.zeros((640, 640, 3), np.uint8))
    use_all_cores()
    keys = {"slice_height": 640, "slice_width": 640, "overlap_height_ratio": 0.2, "overlap_width_ratio": 0.2}
    start = time.perf_counter()
    results = {file: get_sliced_prediction(str(file), model, verbose=0, **keys) for file in Path(folder).iterdir()}
    total = (time.perf_counter() - start) * 1000 / len(results)
    found = [
        (each.category.name, float(each.score.value), file.name, [*map(float, each.bbox.to_xyxy())])
        for file, result in results.items()
        for each in result.object_prediction_list
    ]
    return {"total": total, "found": found}


def step(name: str, file: str) -> Figures:
    rows = [np.array(line.split(), np.float32).reshape(-1, 5) for line in Path(file).read_text().splitlines()]
    frames = [Boxes(np.pad(each, ((0, 0), (0, 1))), (1080, 1920)) for each in rows]
    tracker = TRACKER_MAP[name](IterableSimpleNamespace(**YAML.load(check_yaml(f"{name}.yaml"))))
    start = time.perf_counter()
    tracked = sum(len(tracker.update(frame)) for frame in frames)
    return {"total": (time.perf_counter() - start) * 1000 / len(frames), "tracked": tracked}


def main(path: str) -> None:
    force_fp32()
    model = YOLO(path, task="detect")
    for event in ("on_val_start", "on_predict_start"):
        model.add_callback(event, use_all_cores)
    for line in sys.stdin:
        question, *words = line.split()
        if question in TRACKER_MAP:
            answer = step(question, *words)
        else:
            answer = (
                tiles(path, *words) if question == "tiles" else {"val": val, "track": track}[question](model, *words)
            )
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
