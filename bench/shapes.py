"""CPU time of `tercel shapes` on the shared graphs, beside ONNX's own inference with data propagation.

Tercel's time is that of whole processes, which read and write the files too. Usage: shapes.py BUILD DATA
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx

ROUNDS = 5


def process_seconds(*words: str | Path) -> float:
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def onnx_seconds(model: Path) -> float:
    loaded = onnx.load(model, load_external_data=False)
    start = time.process_time()
    onnx.shape_inference.infer_shapes(loaded, data_prop=True)
    return time.process_time() - start


def main(build: Path, data: Path) -> None:
    models = sorted((data / "shapes").glob("*.onnx"))
    tercel = build / "bin/tercel"
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "out.onnx"
        rounds = [
            (
                sum(process_seconds(tercel, "shapes", "--input", model, "--output", output) for model in models),
                sum(process_seconds(tercel, "version") for _ in models),
                sum(map(onnx_seconds, models)),
            )
            for _ in range(ROUNDS)
        ]
    ours, start_up, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"{len(models)} graphs: Tercel {ours:.2f} s, of which start-up {start_up:.2f} s; ONNX {theirs:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
