"""Measures int8 and bf16: their speed, what they cost in accuracy, and the calibration itself.

Usage: precisions.py BUILD DATA PEER [ROUNDS]
"""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import HAS_BF16, OPENVINO_DEFAULT, Rounds, Side, print_table, whole_process
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

# The annotations that each model is scored on, and the kind of overlap.
MODELS = {
    "yolo11n": ("instances", "bbox"),
    "yolo11n-seg": ("instances", "segm"),
    "yolo11n-pose": ("person_keypoints", "keypoints"),
    "yolo26n": ("instances", "bbox"),
}
# Each one's `quantize`. A CPU without bf16 would compute in fp32 under that name.
PRECISIONS = {"fp32": 32, "int8": 8} | ({"bf16": 16} if HAS_BF16 else {})


@dataclass
class Bench:
    build: Path
    data: Path
    scratch: Path

    @property
    def photos(self) -> Path:
        return self.data / "photos/coco_val2017/images"

    def model(self, name: str) -> str:
        return f"model={self.data}/models/pt/{name}.pt"

    def half(self, number: int) -> Path:
        """A list of every second photo."""
        file = self.scratch / f"half{number}.txt"
        file.write_text("\n".join(map(str, sorted(self.photos.iterdir())[number::2])))
        return file

    def written(self, file: str, *words: str) -> Any:
        """Runs Tercel, and gives that file of its run folder."""
        command = [f"{self.build}/bin/tercel", *words, f"save_dir={self.scratch}/run"]
        subprocess.run(command, check=True, capture_output=True)
        return json.loads((self.scratch / "run" / file).read_text())


def speed(bench: Bench, peer: str, count: int) -> None:
    ours = {name: [f"quantize={bits}"] for name, bits in PRECISIONS.items()}
    ours["int8"].append(f"calibrate={bench.half(0)}")
    if HAS_BF16:
        ours["bf16 on OpenVINO"] = ["quantize=16", "backend=openvino"]
    theirs = {
        "Ultralytics, int8": "yolo11n_int8_openvino_model",
        f"Ultralytics, {OPENVINO_DEFAULT}": "yolo11n_openvino_model",
    }
    with contextlib.ExitStack() as stack:
        start = [f"{bench.build}/bin/bench_tercel", "predict", "source=.", "save=False", bench.model("yolo11n")]
        script = str(Path(__file__).with_name("ultralytics_side.py"))
        commands = {name: [*start, *keys] for name, keys in ours.items()}
        commands |= {
            name: [peer, script, f"{bench.data}/models/openvino/{folder}", "detect"] for name, folder in theirs.items()
        }
        sides = {
            name: stack.enter_context(Side(*command)).warmed(f"files {bench.photos}")
            for name, command in commands.items()
        }
        rounds = Rounds(sides, count)
    rows = [
        [name, f"{rounds.median(name):.1f}", *(f"{rounds.ratio(name, each):.2f} x" for each in PRECISIONS)]
        for name in sides
    ]
    print_table(["yolo11n, file to result", "ms", *(f"Ratio to {each}" for each in PRECISIONS)], rows)


def mean_average_precision(bench: Bench, name: str, bits: int) -> float:
    """By pycocotools, on all photos. In 8 bits each half has the other's calibration."""
    kind, overlap = MODELS[name]
    labels = bench.photos.with_name("annotations") / f"{kind}_val2017.json"
    found = []
    for half in (0, 1):
        calibration = [f"calibrate={bench.half(1 - half)}"] * (bits == 8)
        rows = bench.written(
            "predictions.json",
            "val",
            bench.model(name),
            f"data={labels}",
            f"quantize={bits}",
            *calibration,
            "save_json",
            "plots=False",
        )
        found += [row for row in rows if row["file_name"] in bench.half(half).read_text()]
        if bits != 8:
            found = rows
            break
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        scoring = COCOeval(truth, truth.loadRes(found), overlap)
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return float(scoring.stats[0])


def drift(bench: Bench, name: str) -> list[str]:
    keys = ["compare", bench.model(name), "against_quantize=8", "conf=0.4", "tolerance=1", "save=False"]
    reports = [
        bench.written("compare.json", *keys, f"source={bench.half(half)}", f"calibrate={bench.half(1 - half)}")
        for half in (0, 1)
    ]
    matched = sum(report["matched"] for report in reports)
    shift, loss = (
        sum(each[key]["mean"] * each["matched"] for each in reports) / matched for key in ("score_shift", "iou_loss")
    )
    return [f"{shift:.3f}", f"{1 - loss:.3f}"]


def accuracy(bench: Bench) -> None:
    rows = [
        [
            name,
            *(f"{mean_average_precision(bench, name, bits):.4f}" for bits in PRECISIONS.values()),
            *drift(bench, name),
        ]
        for name in MODELS
    ]
    print_table(["mAP", *PRECISIONS, "int8's mean shift in score", "Its mean IoU"], rows)


def calibration(bench: Bench) -> None:
    """A fifth of 125 photos is set aside. There are only 79, so some stand twice."""
    folder = bench.scratch / "many"
    folder.mkdir()
    for number, photo in enumerate((sorted(bench.photos.iterdir()) * 2)[:125]):
        shutil.copyfile(photo, folder / f"{number}.jpg")
    words = ["export", bench.model("yolo11n"), "quantize=8", f"data={folder}", f"output={bench.scratch}/int8.onnx"]
    figures = whole_process(bench.build / "bin/tercel", *words)
    print_table(
        ["Export of yolo11n on 100 photos, s", "Peak MB"], [[f"{figures['total']:.1f}", f"{figures['memory']:.0f}"]]
    )


def main(build: str, data: str, peer: str, count: str = "5") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        bench = Bench(Path(build), Path(data), Path(scratch))
        speed(bench, peer, int(count))
        calibration(bench)
        accuracy(bench)


if __name__ == "__main__":
    main(*sys.argv[1:])
