"""The Python package: its import beside Ultralytics', a call beside the same in C++, and two threads beside one.

Usage: package.py BUILD_FOLDER DATA_FOLDER ULTRALYTICS_PYTHON
"""

import compileall
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measuring import Figures, Rounds, Side, print_table

ROUNDS = 15


def import_time(python: str | Path, statement: str) -> Figures:
    """In a new process, without the interpreter's own start."""
    program = f"import time; start = time.perf_counter(); {statement}; print(1000 * (time.perf_counter() - start))"
    return {"total": float(subprocess.check_output([python, "-c", program]).split()[-1])}


def serve(file: str) -> None:
    """Answers as bench_tercel does, from Python."""
    from tercel import YOLO

    model = YOLO(file)
    alone: dict[str, bytes] = {}

    def call(photo: str) -> float:
        start = time.perf_counter()
        (result,) = model(photo, verbose=False)
        elapsed = time.perf_counter() - start
        assert result.boxes is not None
        assert alone.setdefault(photo, result.boxes.data.tobytes()) == result.boxes.data.tobytes()
        return 1000 * elapsed

    for line in sys.stdin:
        question, listed = line.split()
        photos = Path(listed).read_text().split()
        start = time.perf_counter()
        if question == "single":
            total = statistics.median_high(map(call, photos))
        else:
            with ThreadPoolExecutor(int(question)) as pool:
                list(pool.map(call, photos))
            total = 1000 * (time.perf_counter() - start) / len(photos)
        print(json.dumps({"total": total}), flush=True)


def main(build: Path, data: Path, peer: Path) -> None:
    compileall.compile_dir(build / "python", quiet=1)  # As pip does.
    ours = partial(import_time, sys.executable, "from tercel import YOLO")
    imports = Rounds({"Tercel": ours, "Ultralytics": partial(import_time, peer, "import ultralytics")}, 7)

    model, photos = data / "models/pt/yolo11n.pt", build / "python_photos.txt"
    photos.write_text("\n".join(map(str, sorted((data / "photos/coco_val2017/images").iterdir())[:21])))
    with (
        Side(build / "bin/bench_tercel", f"model={model}", f"source={photos}") as cpp,
        Side(sys.executable, __file__, model) as python,
    ):
        sides = {"C++": (cpp, "single"), "Python": (python, "single"), "one": (python, "1"), "two": (python, "2")}
        calls = Rounds({name: side.warmed(f"{question} {photos}") for name, (side, question) in sides.items()}, ROUNDS)

    def row(what: str, rounds: Rounds, ours: str, other: str) -> list[str]:
        return [what, f"{rounds.median(ours):.1f}", f"{rounds.median(other):.1f}", f"{rounds.ratio(other, ours):.2f} x"]

    print_table(
        ["", "ms", "Beside, ms", "Ratio"],
        [
            row("Import, beside Ultralytics'", imports, "Tercel", "Ultralytics"),
            row("A call, beside C++", calls, "Python", "C++"),
            row("A photo on two threads, beside one", calls, "two", "one"),
        ],
    )


if __name__ == "__main__":
    serve(sys.argv[1]) if len(sys.argv) == 2 else main(*map(Path, sys.argv[1:]))
