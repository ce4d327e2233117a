"""The time to the first result, and the memory by then, for the largest inputs that users bring.

Usage: extremes.py BUILD_FOLDER
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from growth import save_graph
from measuring import print_table
from onnx import helper, numpy_helper
from PIL import Image

FILES = 5_000_000
LINKS = 50_000  # To one file; ext4 allows 65,000.
WIDTH = 23_000  # A square of so many floats is 2.1 GB.


def classifier(name: str, *widths: int) -> str:
    """A stack of matrices of zeros, which are in a sparse file beside it."""
    nodes = [helper.make_node("ReduceMean", ["v0"], ["v1"], axes=[2, 3], keepdims=0)]
    weights, end = [], 0
    for i, shape in enumerate(zip((3, *widths), (*widths, 1), strict=True), 1):
        nodes.append(helper.make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"]))
        weights.append(numpy_helper.from_array(np.zeros(0, np.float32), f"w{i}"))
        weights[-1].dims[:] = shape
        size = 4 * shape[0] * shape[1]
        onnx.external_data_helper.set_external_data(weights[-1], f"{name}.bin", end, size)
        weights[-1].ClearField("raw_data")
        end += size
    with Path(f"{name}.bin").open("wb") as file:
        file.truncate(end)
    return save_graph(name, [*nodes, helper.make_node("Softmax", nodes[-1].output, ["y"])], weights, "classify")


def photos() -> list[str]:
    Path("photos").mkdir()
    names = [f"photos/{i:07}.jpg" for i in range(FILES)]
    for i, name in enumerate(names):
        if i % LINKS == 0:
            Image.new("RGB", (64, 64)).save(name)
        else:
            os.link(names[i - i % LINKS], name)
    return names


def until_first_result(program: Path, model: str, source: str) -> list[str]:
    start = time.perf_counter()
    words = [str(program), "predict", f"model={model}", f"source={source}", "jsonl=out.jsonl"]
    with subprocess.Popen(
        ["/usr/bin/time", "--format=%M", *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout
        assert run.stderr
        next(line for line in run.stdout if line.startswith("image "))
        seconds = time.perf_counter() - start
        run.stdout.close()  # Ends the run.
        kilobytes = re.findall(r"\d+", run.stderr.read())[-1]
    return [f"{seconds:.1f}", f"{int(kilobytes) * 1024 / 1e6:,.0f}"]


def main(build: Path) -> None:
    small = classifier("small")
    Image.new("RGB", (64, 64)).save("small.jpg")
    Image.linear_gradient("L").resize((16320, 12256)).convert("RGB").save("large.jpg")
    Path("photos.txt").write_text("\n".join(photos()))
    jobs = {
        "A JPEG of 200 megapixels": (small, "large.jpg"),
        "An ONNX model of 2.1 GB": (classifier("large", WIDTH, WIDTH), "small.jpg"),
        "Five million photos in a folder": (small, "photos"),
        "The same by a glob": (small, "photos/*.jpg"),
        "The same in a list": (small, "photos.txt"),
    }
    rows = [[name, *until_first_result(build / "bin/tercel", *job)] for name, job in jobs.items()]
    print_table(["Input", "Seconds to the first result", "Peak MB"], rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(folder)
