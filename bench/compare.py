"""Measures `predict` beside Ultralytics, FastDeploy and the bare forward pass."""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import CPU, OPENVINO_DEFAULT, Contenders, Figures, Rounds, Side, print_table, whole_process

TASKS = {"yolo11n": "detect", "yolo11n-pose": "pose", "yolo11n-seg": "segment", "yolo26n": "detect"}
FORMATS = {".pt": ".pt", "ONNX": ".onnx", "OpenVINO": "_openvino_model", "ncnn": "_ncnn_model"}
PEERS = [".pt", "ONNX", "OpenVINO"]
YOLO = Path(sys.base_prefix, "bin/yolo")


def python_for(form: str) -> str:
    return os.environ["TERCEL_EXPORTERS"] if form == "ncnn" else sys.executable


@dataclass
class Bench:
    build: Path
    data: Path
    scratch: Path
    rounds: int

    @property
    def photos(self) -> Path:
        return self.data / "photos/coco_val2017/images"

    def model(self, name: str, form: str = ".pt") -> Path:
        """A checkpoint, or Ultralytics' export of it."""
        checkpoint, path = self.scratch / f"{name}.pt", self.scratch / f"{name}{FORMATS[form]}"
        if not checkpoint.exists():
            shutil.copyfile(self.data / f"models/pt/{name}.pt", checkpoint)
        if not path.exists():
            keys = [f"model={checkpoint}", f"format={form.lower()}", "device=cpu"]
            keys += ["opset=17"] * (form == "ONNX")  # The newest that FastDeploy reads.
            whole_process(python_for(form), YOLO, "export", *keys)
        return path

    def ours(self, model: Path, *keys: str) -> Side:
        return Side(self.build / "bin/bench_tercel", "predict", f"model={model}", "source=.", "save=False", *keys)

    def peer(self, name: str, form: str, precision: str = "fp32") -> Side:
        script = Path(__file__).with_name("ultralytics_side.py")
        return Side(python_for(form), script, self.model(name, form), TASKS[name], precision)

    def fastdeploy(self, name: str, backend: str) -> Side:
        script = Path(__file__).with_name("fastdeploy_side.py")
        return Side(os.environ["TERCEL_FASTDEPLOY"], script, self.model(name, "ONNX"), backend)

    def race(self, sides: dict[str, Side], question: str) -> Rounds:
        with contextlib.ExitStack() as stack:
            entered = {title: stack.enter_context(side) for title, side in sides.items()}
            return Rounds({title: side.warmed(question) for title, side in entered.items()}, self.rounds)


def beside_peers(title: str, rounds: Rounds, figure: str = "total", digits: int = 1) -> list[str]:
    times = [f"{rounds.median(name, figure):.{digits}f}" for name in (title, *PEERS)]
    return [*times, f"{rounds.ratio(rounds.least(PEERS, figure), title, figure):.2f} x"]


def sides_for(bench: Bench, name: str) -> dict[str, Side]:
    """By the first two cells of their row. The first is what every ratio is against."""
    sides = {
        "Tercel, `.pt` | fp32": bench.ours(bench.model(name)),
        "Tercel, ONNX | fp32": bench.ours(bench.model(name, "ONNX")),
        "Tercel, `.pt` with `speedups=False` | fp32": bench.ours(bench.model(name), "speedups=False"),
        "Ultralytics, `.pt` | fp32": bench.peer(name, ".pt"),
        "Ultralytics, ONNX | fp32": bench.peer(name, "ONNX"),
        "Ultralytics, OpenVINO | fp32": bench.peer(name, "OpenVINO"),
        f"Ultralytics, OpenVINO with its defaults | {OPENVINO_DEFAULT}": bench.peer(name, "OpenVINO", "default"),
        "Ultralytics, ncnn | fp32": bench.peer(name, "ncnn"),
    }
    if name == "yolo11n":  # It has no decoder for the others.
        sides["FastDeploy, ONNX Runtime | fp32"] = bench.fastdeploy(name, "ort")
        sides[f"FastDeploy, OpenVINO | {OPENVINO_DEFAULT}"] = bench.fastdeploy(name, "openvino")
    return sides


def steady_state(bench: Bench) -> None:
    rows: dict[str, dict[str, str]] = {}
    for name in TASKS:
        sides = sides_for(bench, name)
        rounds, ours = bench.race(sides, f"files {bench.photos}"), next(iter(sides))
        for title in sides:
            ratio = f" ({rounds.ratio(title, ours):.2f} x)" if title != ours else ""
            rows.setdefault(title, {})[name] = f"{rounds.median(title):.1f}{ratio}"
    table = [[title, *(cells.get(name, "") for name in TASKS)] for title, cells in rows.items()]
    print_table(["File to result, ms", "Precision", *TASKS], table)


def latency(bench: Bench) -> None:
    sides = {"ours": bench.ours(bench.model("yolo11n")), **{form: bench.peer("yolo11n", form) for form in PEERS}}
    rounds = bench.race(sides, f"single {bench.photos}")
    rows = [["Median latency", *beside_peers("ours", rounds)]]
    rows += [
        [f"{stage.title()}ing", *beside_peers("ours", rounds, stage, 2)] for stage in ("preprocess", "postprocess")
    ]
    print_table(["One picture at a time, ms", "Tercel", *PEERS, "Ratio"], rows)


def large_sources(data: Path, folder: Path) -> dict[str, Path]:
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
    return {"1080p H.264 video, 8 Mbit/s": video, "12-megapixel JPEGs": photos}


def bare_pass(bench: Bench) -> None:
    rows = []
    with bench.ours(bench.model("yolo11n", "ONNX")) as ours, bench.peer("yolo11n", "ONNX") as peer:
        passes = {kind: [f"{kind} onnxruntime", f"{kind} openvino"] for kind in ("bare", "beside")}
        bare = {question: ours.warmed(question) for questions in passes.values() for question in questions}
        for title, source in ({"COCO photos": bench.photos} | large_sources(bench.data, bench.scratch)).items():
            question = f"files {source}"
            rounds = Rounds({"ours": ours.warmed(question, 2), "peer": peer.warmed(question), **bare}, bench.rounds)
            others = [*map(rounds.least, passes.values()), "peer"]
            cells = [f"{rounds.median(name):.1f} ({rounds.ratio(name, 'ours'):.2f} x)" for name in others]
            rows.append([title, f"{rounds.median('ours'):.1f}", *cells])
    print_table(["`yolo11n.onnx`, square, ms", "Tercel", "Bare pass", "Side by side", "Ultralytics"], rows)


def processes(bench: Bench) -> None:
    def predict(program: Path, form: str, *keys: str, cache: Path | None = None) -> Figures:
        words = [f"model={bench.model('yolo11n', form)}", f"source={bench.photos}", "save=False", "device=cpu", *keys]
        return whole_process(program, "predict", *words, cache=cache)

    tercel = bench.build / "bin/tercel"
    contenders: Contenders = {
        "Tercel": lambda: predict(tercel, ".pt", cache=Path(tempfile.mkdtemp(dir=bench.scratch))),
        "Tercel, `backend=onnxruntime`": lambda: predict(tercel, ".pt", "backend=onnxruntime"),
        "Tercel, `backend=openvino`": lambda: predict(tercel, ".pt", "backend=openvino"),
        "Ultralytics, `.pt`": lambda: predict(YOLO, ".pt"),
        "Ultralytics, ONNX": lambda: predict(YOLO, "ONNX"),
        "Ultralytics, OpenVINO": lambda: predict(YOLO, "OpenVINO"),
    }
    Rounds(contenders, 1)
    rounds = Rounds(contenders, bench.rounds)

    def cell(name: str, figure: str, digits: int) -> str:
        best = rounds.least([each for each in contenders if each.startswith("Ultralytics")], figure)
        ratio = f" ({rounds.ratio(best, name, figure):.1f} x)" if name.startswith("Tercel") else ""
        return f"{rounds.median(name, figure):.{digits}f}{ratio}"

    rows = [[name, cell(name, "first", 2), cell(name, "total", 1), cell(name, "memory", 0)] for name in contenders]
    print_table(["Whole process", "First result, s", "All photos, s", "Peak memory, MB"], rows)


def peak(bench: Bench) -> None:
    with bench.ours(bench.model("yolo11n")) as ours:
        files = ours.warmed(f"files {bench.photos}")
        rounds = Rounds({"ours": lambda: files() | ours.ask(f"work {bench.photos}")}, bench.rounds)
    work, most = (rounds.median("ours", figure) / 1e9 for figure in ("work", "peak"))
    rate = work / rounds.median("ours") * 1000
    cells = [f"{work:.2f}", f"{rate:.0f}", f"{most:.0f}", f"{rate / most:.0%}"]
    print_table(["Billions of multiply-adds in a photo", "In a second", "The machine's peak", "Share"], [cells])


def export(bench: Bench) -> None:
    model = shutil.copyfile(bench.model("yolo11n"), bench.scratch / "exported.pt")
    words = ["export", f"model={model}", "format=onnx"]
    contenders: Contenders = {
        "ours": lambda: whole_process(bench.build / "bin/tercel", *words, f"output={bench.scratch}/ours.onnx"),
        "peer": lambda: whole_process(YOLO, *words, "device=cpu"),
    }
    rounds = Rounds(contenders, bench.rounds)
    cells = [f"{rounds.median('ours'):.3f}", f"{rounds.median('peer'):.2f}", f"{rounds.ratio('peer', 'ours'):.0f} x"]
    print_table(["`tercel export`, s", "`yolo export`", "Ratio"], [cells])


TABLES = {table.__name__: table for table in (steady_state, latency, bare_pass, processes, peak, export)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()

    name = CPU.partition("model name")[2].splitlines()[0].strip("\t: ")
    print(f"{name}, {len(os.sched_getaffinity(0))} cores, {'AVX-512' if 'avx512f' in CPU else 'no AVX-512'}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for table in options.tables:
            TABLES[table](Bench(options.build, options.data, Path(scratch), options.rounds))


if __name__ == "__main__":
    main()
