"""Measures Tercel's own back end beside Tercel on the vendors' runtimes.

Usage: backends.py BUILD DATA [ROUNDS [NAME...]]
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import MAY_DOWNLOAD, Rounds, Side, print_table

VENDORS = ["onnxruntime", "openvino"]
TRAINED = ["yolo11n", "yolo11n-pose", "yolo11n-seg", "yolo26n"]
# These have random weights, so next to no anchor passes.
UNTRAINED = ["yolo11s", "yolo11s-pose", "yolo11s-seg", "yolov8n", "yolov8s", "rtdetr-l"]
FROM_HUB = {"ResNet-50": "microsoft/resnet-50", "ViT": "google/vit-base-patch16-224", "DETR": "facebook/detr-resnet-50"}
NAMES = [*TRAINED, *UNTRAINED, *FROM_HUB, "OCR"]
SECONDS_OF_ROUND = 0.8  # For each contender.

BUILD_UNTRAINED = """
import sys, ultralytics
name, file = sys.argv[1:]
(ultralytics.RTDETR if "detr" in name else ultralytics.YOLO)(f"{name}.yaml").save(file)
"""


def keys_of(name: str, data: Path, scratch: Path) -> list[str]:
    if name in TRAINED:
        return [f"model={data}/models/pt/{name}.pt"]
    if name in FROM_HUB:
        return [f"model=hf://{FROM_HUB[name]}"]
    if name in UNTRAINED:
        subprocess.run(
            [sys.executable, "-c", BUILD_UNTRAINED, name, scratch / f"{name}.pt"], check=True, capture_output=True
        )
        return [f"model={scratch}/{name}.pt"]
    models = next(Path(os.environ["TERCEL_PADDLE"]).parents[1].glob("lib/*/site-packages/rapidocr/models"))
    stages = {"model": "det", "orientation": "cls", "recognizer": "rec"}
    return ["task=ocr", *(f"{key}={next(models.glob(f'*_{part}_*.onnx'))}" for key, part in stages.items())]


def listed(photos: list[Path], file: Path) -> Path:
    file.write_text("\n".join(map(str, photos)))
    return file


def race(build: Path, keys: list[str], photos: list[Path], scratch: Path, count: int) -> Rounds:
    """Each back end on a folder, with one thread and with all, and ours on one picture at a time too."""
    cores = len(os.sched_getaffinity(0))
    with contextlib.ExitStack() as stack:
        sides = {
            f"{backend} {threads}": stack.enter_context(
                Side(
                    *MAY_DOWNLOAD,
                    build / "bin/bench_tercel",
                    "predict",
                    "source=.",
                    "save=False",
                    *keys,
                    f"backend={backend}",
                    f"threads={threads}",
                )
            )
            for backend in ("tercel", *VENDORS)
            for threads in (1, 0)
        }
        each = sides["tercel 1"].ask(f"single {listed(photos[:1], scratch / 'first.txt')}")["total"]
        turns = max(round(1000 * SECONDS_OF_ROUND / each / cores), 1)
        few = listed(photos[: turns * cores], scratch / "few.txt")
        # On one thread it is a picture at a time, or the decoding would move to an idle core.
        questions = {name: f"{'single' if name.endswith('1') else 'files'} {few}" for name in sides}
        contenders = {name: side.warmed(questions[name]) for name, side in sides.items()}
        contenders["latency"] = sides["tercel 0"].warmed(f"single {few}")
        return Rounds(contenders, count)


def cells_of(rounds: Rounds, threads: int) -> list[str]:
    ours, theirs = f"tercel {threads}", [f"{vendor} {threads}" for vendor in VENDORS]
    return [
        *(f"{rounds.median(name):.1f}" for name in (ours, *theirs)),
        f"{rounds.ratio(rounds.least(theirs), ours):.2f} x",
    ]


def main(build: str, data: str, count: str = "5", *names: str) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in names or NAMES:
            photos = Path(data, "photos", "ocr_unlabelled" if name == "OCR" else "coco_val2017/images")
            keys = keys_of(name, Path(data), Path(folder))
            rounds = race(Path(build), keys, sorted(photos.glob("*.[jp][pn]g")), Path(folder), int(count))
            rows.append(
                [name, *cells_of(rounds, 1), *cells_of(rounds, 0), f"{rounds.ratio('tercel 1', 'latency'):.2f} x"]
            )
            print(*rows[-1], file=sys.stderr, flush=True)
    columns = ["ONNX Runtime", "OpenVINO", "Ratio"]
    print_table(["File to result, ms", "One thread", *columns, "All threads", *columns, "Latency, all over one"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
