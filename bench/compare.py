"""Measures Tercel beside Ultralytics and the bare forward pass, and prints the tables of docs/performance.md.

Each round runs every contender once, in turn. A figure is the median over the rounds, and a ratio is the median of
the ratios within each round, so that a machine's changing load cancels out.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Figures = dict[str, float]
Contenders = dict[str, Callable[[], Figures]]

MODELS = {"onnxruntime": "models/onnx/yolo11n.onnx", "openvino": "models/openvino/yolo11n_openvino_model"}


class Side:
    """A process that keeps its model loaded between measurements."""

    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )

    def ask(self, question: str | Path) -> Figures:
        assert self.process.stdin
        assert self.process.stdout
        time.sleep(0.3)  # Lets the thread pool of the contender before stop spinning.
        print(question, file=self.process.stdin, flush=True)
        figures: Figures = json.loads(next(line for line in self.process.stdout if line.startswith("{")))  # Not a log.
        return figures

    def close(self) -> None:
        self.process.communicate()


class Rounds:
    def __init__(self, contenders: Contenders, count: int) -> None:
        self.rounds = [{name: measure() for name, measure in contenders.items()} for _ in range(count)]

    def median(self, name: str, figure: str = "total") -> float:
        return statistics.median(each[name][figure] for each in self.rounds)

    def ratio(self, name: str, other: str, figure: str = "total") -> float:
        return statistics.median(each[name][figure] / each[other][figure] for each in self.rounds)

    def beside_peer(self, title: str, ours: str, figure: str, unit: str, digits: int) -> str:
        values = " | ".join(f"{self.median(name, figure):.{digits}f} {unit}" for name in (ours, "peer"))
        return f"| {title} | {values} | {self.ratio('peer', ours, figure):.1f} x |"


def whole_process(*command: str | Path) -> Figures:
    """Seconds from its start to its first result's line, and its peak resident memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        assert process.stdout
        arrivals = [time.perf_counter() - start for line in process.stdout if line.startswith("image ")]
        usage = os.wait4(process.pid, 0)[2]
    return {"first": arrivals[0], "memory": usage.ru_maxrss * 1024 / 1e6}


def make_large_sources(data: Path, folder: Path) -> dict[str, Path]:
    def ffmpeg(*arguments: str | Path) -> None:
        subprocess.run(["ffmpeg", "-v", "error", *arguments], check=True)

    video = folder / "1080p.mp4"
    clip = next((data / "video").glob("*.mp4"))
    # Enlarged pictures are smooth, and noise gives them the bit rate of a camera's.
    ffmpeg("-i", clip, "-frames:v", "80", "-vf", "scale=1920:1080,noise=alls=6:allf=t,fps=30", "-b:v", "8M", video)
    photos = folder / "12mp"
    photos.mkdir()
    for photo in sorted((data / "photos/coco_val2017/images").iterdir())[:24]:
        ffmpeg(
            "-i", photo, "-vf", "scale=4000:3000,noise=alls=6", "-pix_fmt", "yuvj420p", "-q:v", "2", photos / photo.name
        )
    return {"1080p H.264 video": video, "12-megapixel JPEGs": photos}


def report_source(title: str, source: Path, ours: Side, peer: Side, count: int) -> list[str]:
    """Prints a row of the first table, and returns the rows of the second."""
    contenders: Contenders = {
        "bare": lambda: ours.ask("bare"),
        "files": lambda: ours.ask(f"files {source}"),
        "streams": lambda: ours.ask("bare-streams"),
        "peer": lambda: peer.ask(source),
    }
    if source.is_dir():
        contenders["single"] = lambda: ours.ask(f"stages {source}")
    rounds = Rounds(contenders, count)
    cells = [f"{rounds.median('files'):.1f} ms"]
    cells += [
        f"{rounds.median(name):.1f} ms ({rounds.ratio('files', name):.2f} x)" for name in ("bare", "streams", "peer")
    ]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)
    stages = {"preprocess": "Preprocessing", "postprocess": "Postprocessing", "total": "One picture at a time"}
    return [
        rounds.beside_peer(f"{name}, {title}", "single", figure, "ms", 1 if figure == "total" else 2)
        for figure, name in stages.items()
        if source.is_dir()
    ]


def report_backend(backend: str, sources: dict[str, Path], build: Path, model: Path, count: int) -> None:
    photos = next(iter(sources.values()))
    ours = Side(build / "bin/bench_tercel", model, backend)
    peer = Side(sys.executable, Path(__file__).with_name("ultralytics_side.py"), model)
    for question in ("bare", "bare-streams", f"files {photos}"):  # Warms both up.
        ours.ask(question)
    peer.ask(photos)

    print(f"\n### {backend}, {model.name}\n")
    print("| File to result | Tercel | Bare pass | Bare passes, side by side | Ultralytics |\n|---|---|---|---|---|")
    rows = [row for title, source in sources.items() for row in report_source(title, source, ours, peer, count)]
    ours.close()
    peer.close()

    arguments = ["predict", f"model={model}", f"source={photos}", "save=False", "device=cpu"]
    processes: Contenders = {
        "ours": lambda: whole_process(build / "bin/tercel", *arguments, f"backend={backend}"),
        "peer": lambda: whole_process(Path(sys.executable).with_name("yolo"), *arguments),
    }
    rounds = Rounds(processes, count)
    rows.append(rounds.beside_peer("Process start to first result", "ours", "first", "s", 2))
    rows.append(rounds.beside_peer("Peak memory", "ours", "memory", "MB", 0))
    print("\n| | Tercel | Ultralytics | Ratio |\n|---|---|---|---|", *rows, sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--backend", choices=MODELS, help="by default both")
    parser.add_argument("--photos-only", action="store_true", help="leave out the video and the large photos")
    options = parser.parse_args()

    cpu = Path("/proc/cpuinfo").read_text()
    name = cpu.partition("model name")[2].splitlines()[0].strip("\t: ")
    print(f"{name}, {len(os.sched_getaffinity(0))} cores, {'AVX-512' if 'avx512f' in cpu else 'no AVX-512'}")
    with tempfile.TemporaryDirectory() as scratch:
        sources = {"COCO photos": options.data / "photos/coco_val2017/images"}
        if not options.photos_only:
            sources |= make_large_sources(options.data, Path(scratch))
        for backend in [options.backend] if options.backend else MODELS:
            report_backend(backend, sources, options.build, options.data / MODELS[backend], options.rounds)


if __name__ == "__main__":
    main()
