"""How time and memory grow with ten times the photos, frames, detections and nodes.

Usage: growth.py BUILD_FOLDER DATA_FOLDER
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from measuring import Rounds, print_table, whole_process
from onnx import helper, numpy_helper

ROUNDS = 3
Words = list[str]


def photos(data: Path, count: int) -> Words:
    originals = sorted((data / "photos/coco_val2017/images").iterdir())
    Path(f"photos{count}").mkdir()
    for i in range(count):
        Path(f"photos{count}/{i}.jpg").symlink_to(originals[i % len(originals)])
    return [
        "predict",
        f"model={data}/models/pt/yolo11n.pt",
        f"source=photos{count}",
        "imgsz=160",
        "save_txt",
        "jsonl=-",
    ]


def frames(data: Path, count: int) -> Words:
    photo = min((data / "photos/coco_val2017/images").iterdir())
    panning = ["-vf", "scale=400:300,crop=320:240:mod(n\\,80):30", "-preset", "ultrafast", "-pix_fmt", "yuv420p"]
    subprocess.run(
        ["ffmpeg", "-v", "error", "-loop", "1", "-i", photo, *panning, "-frames:v", str(count), f"{count}.mp4"],
        check=True,
    )
    return ["track", f"model={data}/models/pt/yolo11n.pt", f"source={count}.mp4", "imgsz=160", "save", "jsonl=-"]


def save_graph(name: str, nodes: list[onnx.NodeProto], constants: list[onnx.TensorProto], task: str = "detect") -> str:
    ports = [[helper.make_tensor_value_info(port, 1, shape)] for port, shape in (("v0", [1, 3, 64, 64]), ("y", None))]
    graph = helper.make_graph(nodes, name, ports[0], ports[1], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {"task": task, "names": "{0: 'a'}"})
    onnx.save(model, f"{name}.onnx")
    return f"{name}.onnx"


def detections(mode: str, task: str, count: int) -> Words:
    """In each of 100 frames, on a grid, so that none is suppressed."""
    side = int(np.ceil(count**0.5))
    rows, columns = np.divmod(np.arange(count), side)
    cell, ones = 64 / side, np.ones(count)
    boxes = np.stack([(columns + 0.5) * cell, (rows + 0.5) * cell, ones * cell / 2, ones * cell / 2, ones * 0.9])
    if task == "obb":
        boxes = np.vstack([boxes, ones * 0.3])
    constant = numpy_helper.from_array(boxes[None].astype(np.float32), "boxes")
    model = save_graph(f"{mode}_{task}{count}", [helper.make_node("Identity", ["boxes"], ["y"])], [constant], task)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", "color=size=640x640:duration=4", "grey.mp4"], check=True
    )
    return [mode, f"model={model}", "source=grey.mp4", f"max_det={count}", "jsonl=-"]


def nodes(mode: str, count: int) -> Words:
    chain = [helper.make_node("Add", [f"v{i}", f"v{i // 2}"], [f"v{i + 1}"]) for i in range(count)]
    model = save_graph(f"{mode}{count}", [*chain, helper.make_node("Relu", [f"v{count}"], ["y"])], [])
    return (
        [mode, "--input", model, "--output", "out.onnx"]
        if mode == "shapes"
        else [mode, f"model={model}", "output=out.onnx"]
    )


def main(build: Path, data: Path) -> None:
    jobs: list[tuple[str, Callable[[int], Words], int]] = [
        ("Photos", partial(photos, data), 500),
        ("Frames, tracked and saved", partial(frames, data), 500),
        ("Detections in a frame", partial(detections, "predict", "detect"), 1000),
        ("Rotated ones", partial(detections, "predict", "obb"), 1000),
        ("Tracks in a frame", partial(detections, "track", "detect"), 100),
        ("Nodes, for `shapes`", partial(nodes, "shapes"), 10_000),
        ("Nodes, for `export`", partial(nodes, "export"), 10_000),
    ]
    table = []
    for name, job, count in jobs:
        sizes = {"small": job(count), "large": job(10 * count)}
        contenders = {size: partial(whole_process, build / "bin/tercel", *words) for size, words in sizes.items()}
        contenders["small"]()  # Fills the cache.
        rounds = Rounds(dict(contenders), ROUNDS)
        cells = [f"{rounds.median('small'):.2f}", f"{rounds.ratio('large', 'small'):.1f} x"]
        cells += [f"{rounds.median('small', 'memory'):.0f}", f"{rounds.ratio('large', 'small', 'memory'):.2f} x"]
        table.append([name, f"{count:,}", *cells])
    print_table(["Job", "Count", "Seconds", "At ten times", "Peak MB", "At ten times"], table)


if __name__ == "__main__":
    folders = [Path(argument).resolve() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(*folders)
