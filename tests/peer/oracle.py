"""Predicts with Ultralytics, and stores each picture's to_json rows, console text and masks.

Usage: oracle.py MODEL KEYS_AS_JSON, which writes the file "answer".
"""

import json
import pickle
import sys
from pathlib import Path

import openvino
import torch
from ultralytics import YOLO


def force_fp32_in_openvino():
    """Left alone, it computes in bf16 on a CPU that has it."""
    compile_model = openvino.Core.compile_model

    def in_fp32(core, model, device_name=None, config=None):
        return compile_model(core, model, device_name, {**(config or {}), "INFERENCE_PRECISION_HINT": "f32"})

    openvino.Core.compile_model = in_fp32


def describe(result):
    if isinstance(result, torch.Tensor):
        return {"embedding": result.numpy()}
    pixels = result.semantic_mask or result.depth
    if pixels is not None:
        return {"rows": json.loads(result.to_json()), "summary": result.verbose(), "pixels": pixels.data.numpy()}
    masks = [] if result.masks is None else result.masks.data.numpy()
    return {"rows": json.loads(result.to_json()), "summary": result.verbose(), "masks": masks}


if __name__ == "__main__":
    force_fp32_in_openvino()
    keys = json.loads(sys.argv[2])
    results = YOLO(sys.argv[1], keys.pop("task", None)).predict(stream=True, device="cpu", verbose=False, **keys)
    Path("answer").write_bytes(pickle.dumps([describe(result) for result in results]))
