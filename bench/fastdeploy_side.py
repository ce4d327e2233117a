"""FastDeploy's side of compare.py. It answers `files FOLDER` as tercel_side.cpp does.

Usage: fastdeploy_side.py MODEL.onnx ort|openvino. Preprocessing, inference and NMS are all FastDeploy's C++.
"""

import json
import os
import sys
import time
from pathlib import Path

import cv2
import fastdeploy


def main(path: str, backend: str) -> None:
    options = fastdeploy.RuntimeOption()
    options.set_cpu_thread_num(len(os.sched_getaffinity(0)))
    getattr(options, f"use_{backend}_backend")()
    model = fastdeploy.vision.detection.YOLOv8(path, runtime_option=options)
    # As in Ultralytics.
    model.postprocessor.nms_threshold = 0.7
    model.postprocessor.multi_label = False
    for line in sys.stdin:
        photos = sorted(Path(line.strip().removeprefix("files ")).iterdir())
        start = time.perf_counter()
        for photo in photos:
            model.predict(cv2.imread(str(photo)))
        print(json.dumps({"total": (time.perf_counter() - start) * 1000 / len(photos)}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
