"""Measures val, track and counting beside Ultralytics, and tiles beside SAHI.

Usage: modes.py BUILD DATA [ROUNDS [TABLE...]]
"""

import contextlib
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from accuracy import Labelled, mean_average_precision, predictions, read_annotations
from compare import PEERS, Bench, beside_peers
from measuring import Contenders, Rounds, Side, print_table, whole_process


def peer(bench: Bench, form: str) -> Side:
    return Side(sys.executable, Path(__file__).with_name("modes_side.py"), bench.model("yolo11n", form))


def tercel(bench: Bench, mode: str, *keys: str) -> list[str | Path]:
    return [bench.build / "bin/tercel", mode, f"model={bench.model('yolo11n')}", *keys]


def whole_runs(bench: Bench) -> None:
    dataset = shutil.copytree(bench.photos.parent, bench.scratch / "coco79", copy_function=shutil.copyfile)
    dataset.chmod(0o755)  # Ultralytics writes a cache there.
    yaml, video = next(dataset.glob("*.yaml")), bench.scratch / "clip.mp4"
    whole_process("ffmpeg", "-i", next(bench.data.glob("video/*.mp4")), "-frames:v", "400", "-c", "copy", "-an", video)
    modes = {
        "val": (yaml, [f"data={yaml}", "plots=False", f"save_dir={bench.scratch}/run"]),
        "track": (video, [f"source={video}", "save=False"]),
    }
    rows = []
    with contextlib.ExitStack() as stack:
        sides = {form: stack.enter_context(peer(bench, form)) for form in PEERS}
        for mode, (subject, keys) in modes.items():
            contenders: Contenders = {mode: partial(whole_process, *tercel(bench, mode, *keys))}
            contenders[mode]()  # Fills the cache.
            for form, side in sides.items():
                contenders[form] = side.warmed(f"{mode} {subject}", int(mode == "val"))
            rows.append([f"`{mode}`", *beside_peers(mode, Rounds(contenders, bench.rounds), digits=2)])
    print_table(["Seconds", "Tercel", "Ultralytics' `.pt`", "ONNX", "OpenVINO", "Ratio"], rows)


def counting(bench: Bench) -> None:
    """Both are whole processes that track, count and save, with the `.pt`."""
    video, line = next(bench.data.glob("video/*.mp4")), "[(580, 0), (580, 432)]"
    ours = tercel(bench, "track", f"source={video}", f"zones={{gate: {line}}}", f"save_dir={bench.scratch}/ours")
    keys = ["solutions", "count", f"model={bench.model('yolo11n')}", f"source={video}", f"region={line}"]
    yolo = [sys.executable, "-c", "from ultralytics.cfg import entrypoint; entrypoint()", *keys]
    with contextlib.chdir(bench.scratch):
        rounds = Rounds({"ours": partial(whole_process, *ours), "yolo": partial(whole_process, *yolo)}, bench.rounds)
    growth = (bench.scratch / "ours" / video.name).stat().st_size / video.stat().st_size
    times = [f"{rounds.median(side):.1f}" for side in ("ours", "yolo")]
    print_table(
        ["Counting, s", "`yolo solutions count`", "Ratio", "The saved video over its source"],
        [[*times, f"{rounds.ratio('yolo', 'ours'):.2f} x", f"{growth:.2f} x"]],
    )


def walking_crowd(file: Path, objects: int = 100, frames: int = 200) -> None:
    random = np.random.default_rng(0)
    corners, speeds = random.uniform(0, (1800, 900), (objects, 2)), random.normal(0, 1.5, (objects, 2))
    sizes = random.uniform((30, 60), (70, 160), (objects, 2))
    lines = []
    for frame in range(frames):
        boxes = np.hstack([corners, corners + sizes]) + np.tile(frame * speeds, 2) + random.normal(0, 1, (objects, 4))
        scores = 1 - random.beta(1.5, 7, (objects, 1))
        lines.append(" ".join(f"{value:.4f}" for value in np.hstack([boxes, scores]).ravel()))
    file.write_text("\n".join(lines))


def steps(bench: Bench) -> None:
    walking_crowd(file := bench.scratch / "crowd.txt")
    rows = []
    with Side(bench.build / "bin/bench_tracker") as ours, peer(bench, ".pt") as theirs:
        for name in ("tracktrack", "bytetrack", "botsort"):
            question = f"{name} {file}"
            rounds = Rounds({"ours": ours.warmed(question), "peer": theirs.warmed(question)}, bench.rounds)
            times = [f"{rounds.median('ours'):.3f}", f"{rounds.median('peer'):.2f}"]
            tracked = " and ".join(f"{rounds.median(side, 'tracked'):.0f}" for side in ("ours", "peer"))
            rows.append([name, *times, f"{rounds.ratio('peer', 'ours'):.0f} x", tracked])
    print_table(["A step with 100 objects, ms", "Tercel", "Ultralytics", "Ratio", "Boxes tracked"], rows)


def mosaics(bench: Bench, folder: Path, columns: int = 5, rows: int = 4, cell: int = 480) -> Labelled:
    """Each photo is fitted into a square cell."""
    labels = read_annotations(next(bench.photos.with_name("annotations").glob("instances*")))
    photos = sorted(bench.photos.iterdir())
    folder.mkdir()
    moved: Labelled = []
    for first in range(0, len(photos), columns * rows):
        name, canvas = f"{first}.jpg", np.full((rows * cell, columns * cell, 3), 114, np.uint8)
        for place, photo in enumerate(photos[first : first + columns * rows]):
            pixels = np.asarray(cv2.imread(str(photo)))
            scale, left, top = cell / max(pixels.shape), place % columns * cell, place // columns * cell
            pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            canvas[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
            moved += [(kind, name, box * scale + [left, top] * 2) for kind, file, box in labels if file == photo.name]
        cv2.imwrite(str(folder / name), canvas)
    return moved


def tiles(bench: Bench) -> None:
    labels = mosaics(bench, folder := bench.scratch / "mosaics")
    rows = []
    for conf in (0.25, 0.01):
        keys = [f"conf={conf}", "max_det=10000"]
        with contextlib.ExitStack() as stack:
            ours = stack.enter_context(bench.ours(bench.model("yolo11n"), "tile=640", *keys))
            contenders = {"ours": ours.warmed(f"files {folder}")}
            for form in PEERS:
                contenders[form] = stack.enter_context(peer(bench, form)).warmed(f"tiles {folder} {conf}", 0)
            rounds = Rounds(contenders, bench.rounds)
        command = tercel(bench, "predict", f"source={folder}", *keys)
        found = predictions(*command, "tile=640"), rounds.rounds[0][".pt"]["found"], predictions(*command)
        scores = [f"{mean_average_precision(each, labels):.3f}" for each in found]
        rows.append([f"`conf={conf}`", *beside_peers("ours", rounds, digits=0), *scores])
    times = ["Tercel, ms", "SAHI, `.pt`", "ONNX", "OpenVINO", "Ratio"]
    print_table(["A mosaic", *times, "Tercel's mAP", "SAHI's", "Without tiles"], rows)


TABLES = {table.__name__: table for table in (whole_runs, counting, steps, tiles)}


def main(build: str, data: str, rounds: str = "3", *tables: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for table in tables or TABLES:
            TABLES[table](Bench(Path(build), Path(data), Path(scratch), int(rounds)))


if __name__ == "__main__":
    main(*sys.argv[1:])
