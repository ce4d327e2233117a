"""Measures the other families on Tercel's own back end, beside Tercel on ONNX Runtime and beside their own code.

Usage: families.py BUILD DATA [ROUNDS [NAME...]]
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import MAY_DOWNLOAD, Rounds, Side, print_table

SIDE = Path(__file__).with_name("families_side.py")
SECONDS_OF_ROUND = 1.5  # For each contender.
OWN_CODE = {"YOLOv5n": "yolov5", "ResNet-18": "timm"}
MODELS = {
    "YOLOv5n": "{data}/models/pt/yolov5n_legacy/best.pt",
    "YOLOX-Nano": "{data}/models/onnx/yolox_nano.onnx",
    "ResNet-18": "hf://timm/resnet18.a1_in1k",
    "MobileNetV3": "hf://timm/mobilenetv3_large_100.ra_in1k",
    "EfficientNet-B0": "hf://timm/efficientnet_b0.ra_in1k",
    "ConvNeXt-Atto": "hf://timm/convnext_atto.d2_in1k",
    "ViT-Tiny": "hf://timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k",
    "DINOv2-Small": "hf://facebook/dinov2-small",
    # These are made with random weights.
    "RF-DETR-Nano": "{scratch}/rf_detr.pth",
    "RF-DETR-Nano-ONNX": "{scratch}/rf_detr.onnx",
    "RF-DETR-Seg-Nano": "{scratch}/rf_detr_masks.pth",
    "RT-DETRv2-R18": "{scratch}/rt_detr",
    "D-FINE-S": "{scratch}/d_fine",
    "YOLO-World-S": "{scratch}/world.pt",
}


def race(build: Path, name: str, model: str, photos: list[Path], scratch: Path, count: int) -> Rounds:
    few = scratch / "few.txt"
    with contextlib.ExitStack() as stack:
        words = ["predict", "source=.", "save=False", f"model={model}"]
        sides = {
            backend: stack.enter_context(Side(*MAY_DOWNLOAD, build / "bin/bench_tercel", *words, f"backend={backend}"))
            for backend in ("tercel", "onnxruntime")
        }
        if name in OWN_CODE:
            sides["own"] = stack.enter_context(Side(sys.executable, SIDE, OWN_CODE[name], model))
        few.write_text("\n".join(map(str, photos[:4])))
        each = sides["tercel"].warmed(f"files {few}")()["total"]
        few.write_text("\n".join(map(str, photos[: 2 * max(round(500 * SECONDS_OF_ROUND / each), 2)])))
        return Rounds({contender: side.warmed(f"files {few}") for contender, side in sides.items()}, count)


def main(build: str, data: str, count: str = "5", *names: str) -> None:
    photos = sorted(Path(data, "photos/coco_val2017/images").iterdir())
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or MODELS:
            model = MODELS[name].format(data=data, scratch=scratch)
            if model.startswith(scratch):
                subprocess.run([sys.executable, SIDE, "make", model], check=True, capture_output=True, cwd=scratch)
            rounds = race(Path(build), name, model, photos, Path(scratch), int(count))
            rows.append([name, f"{rounds.median('tercel'):.1f}"])
            for other in ("onnxruntime", "own"):
                raced = other in rounds.rounds[0]
                rows[-1].append(f"{rounds.median(other):.1f} ({rounds.ratio(other, 'tercel'):.2f} x)" if raced else "")
            print(*rows[-1], file=sys.stderr, flush=True)
    print_table(["File to result, ms", "Tercel", "Tercel on ONNX Runtime", "Its own code"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
