"""Exports the shared checkpoints with Ultralytics, for the parity tests.

Usage: export_models.py CHECKPOINT_FOLDER OUTPUT_FOLDER. An export that is already there is kept.
"""

import shutil
import sys
import tempfile
from pathlib import Path

CHECKPOINTS = {
    "yolo11n": "yolo11n.pt",
    "yolo11n-seg": "yolo11n-seg.pt",
    "yolo11n-pose": "yolo11n-pose.pt",
    "yolo11n-obb": "yolo11n-obb.pt",
    "yolo11n-cls_dog_cat": "yolo11n-cls_dog_cat/best.pt",
    "yolo26n": "yolo26n.pt",
}

# Exported name: (checkpoint, export arguments).
EXPORTS = {
    **{f"{name}.onnx": (name, {}) for name in CHECKPOINTS},
    **{f"{name}-dynamic.onnx": (name, {"dynamic": True}) for name in CHECKPOINTS},
    **{f"yolo11n{task}-nms.onnx": (f"yolo11n{task}", {"nms": True}) for task in ("", "-seg", "-pose", "-obb")},
    "yolo26n-nms_free.onnx": ("yolo26n", {"nms": False}),
    "yolo26n-nms_free-dynamic.onnx": ("yolo26n", {"nms": False, "dynamic": True}),
    "yolo11n-batch3.onnx": ("yolo11n", {"batch": 3}),
    "yolo11n-fp16.onnx": ("yolo11n", {"quantize": 16}),
    "yolo11n-seg-dynamic_openvino_model": ("yolo11n-seg", {"format": "openvino", "dynamic": True}),
    "yolo11n-fp16_openvino_model": ("yolo11n", {"format": "openvino", "quantize": 16}),
}


def main(checkpoints, output):
    output.mkdir(parents=True, exist_ok=True)
    for name, (checkpoint, arguments) in EXPORTS.items():
        if (output / name).exists():
            continue
        from ultralytics import YOLO  # Slow, and not needed when every export is there.

        # Ultralytics writes beside the checkpoint, and the rename keeps half-written files out.
        with tempfile.TemporaryDirectory(dir=output) as scratch:
            copy = shutil.copyfile(checkpoints / CHECKPOINTS[checkpoint], Path(scratch) / "best.pt")
            exported = YOLO(copy).export(**{"format": "onnx", "device": "cpu", **arguments})
            Path(exported).rename(output / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
