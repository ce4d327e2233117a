"""Measures each format beside Ultralytics on the same file. Usage: formats.py BUILD DATA [ROUNDS [FORMAT...]]."""

import os
import sys
import tempfile
from pathlib import Path

from measuring import Rounds, Side, print_table

FILES = {
    "LiteRT": "litert/yolo11n.tflite",
    "TFLite, NHWC": "tflite/yolo11n_float32.tflite",
    "TFLite, full-integer": "tflite/yolo11n/yolo11n_full_integer_quant.tflite",
    "SavedModel": "saved_model/yolo11n_saved_model",
    "MNN": "mnn/yolo11n.mnn",
    "ncnn": "ncnn/yolo11n_ncnn_model",
    "TorchScript": "torchscript/yolo11n.torchscript",
    "ExecuTorch": "executorch/yolo11n_executorch_model",
}


def main(build: str, data: str, count: str = "3", *titles: str) -> None:
    question = f"files {data}/photos/coco_val2017/images"
    rows = []
    for title in titles or FILES:
        model = Path(data, "models", FILES[title])
        python = os.environ["TERCEL_TENSORFLOW" if title == "SavedModel" else "TERCEL_EXPORTERS"]
        with (
            Side(Path(build, "bin/bench_tercel"), "predict", f"model={model}", "source=.", "save=False") as ours,
            Side(python, Path(__file__).with_name("ultralytics_side.py"), model, "detect") as peer,
        ):
            rounds = Rounds({"ours": ours.warmed(question), "peer": peer.warmed(question)}, int(count))
        times = [f"{rounds.median(name):.1f}" for name in ("ours", "peer")]
        rows.append([title, rounds.runtime("ours"), *times, f"{rounds.ratio('peer', 'ours'):.2f} x"])
    print_table(["File to result, ms", "Back end", "Tercel", "Ultralytics", "Ratio"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        main(*sys.argv[1:])
