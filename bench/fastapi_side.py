"""The server that people write today: FastAPI around Ultralytics, with a model for each thread that it may use.

Usage: fastapi_side.py MODEL PORT
"""

import os
import queue
import sys
from typing import Any

import cv2
import numpy as np
import torch
import uvicorn
from fastapi import FastAPI, UploadFile
from ultralytics import YOLO


def main(path: str, port: str) -> None:
    idle: queue.Queue[YOLO] = queue.Queue()
    for _ in os.sched_getaffinity(0):
        model = YOLO(path)
        model.predict(np.zeros((640, 640, 3), np.uint8), verbose=False, device="cpu")
        idle.put(model)
    torch.set_num_threads(1)  # A picture on each core is its fastest way with many clients.

    def predict(file: UploadFile) -> dict[str, Any]:
        picture = cv2.imdecode(np.frombuffer(file.file.read(), np.uint8), cv2.IMREAD_COLOR)
        model = idle.get()
        try:
            (result,) = model.predict(picture, verbose=False, device="cpu")
        finally:
            idle.put(model)
        return {"images": [{"results": result.summary()}]}

    app = FastAPI()
    app.post("/predict")(predict)
    uvicorn.run(app, port=int(port), log_level="error")


if __name__ == "__main__":
    main(*sys.argv[1:])
