"""Predicts with seeded truncations and byte changes of a model in each format, and counts how the runs end.

Usage: mutate.py COUNT [FORMAT | MODEL]... A model whose run crashes or hangs is kept in the working folder.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import seeds

from support import other_families, pyramid, samples, stubs, transformers
from support.exports import export
from support.programs import SANITIZER_REPORT, command

PATIENCE = 60  # Seconds.


def in_folder(make: Callable[[Path], object]) -> Path:
    make(Path("model"))
    return Path("model")


def paddle_case(form: str) -> Path:
    shutil.copytree(Path(os.environ["TERCEL_PADDLE_CASES"], form, "detector_dynamic"), "model")
    Path("model/inference.yml").write_text(seeds.DETECTION_RECIPE)
    return Path("model")


def from_torch(name: str) -> Path:
    script = Path(__file__).with_name("torch_model.py")
    subprocess.run([os.environ["TERCEL_EXPORTERS"], script, name], check=True, capture_output=True)
    return Path(name)


FORMATS: dict[str, Callable[[], Path]] = {
    "pt": lambda: pyramid.checkpoint("segment"),
    "onnx": lambda: export(pyramid.checkpoint("segment")),
    "transformers": partial(in_folder, transformers.resnet),
    "d_fine": other_families.d_fine,
    "dinov2": other_families.dinov2,
    "timm": other_families.timm_resnet,
    "yolov5": partial(other_families.legacy_yolov5, masks=True),
    "world": other_families.world,
    "rf_detr": other_families.rf_detr,
    "rf_detr_onnx": partial(other_families.rf_detr_export, masks=True, class_id_to_name={"1": "a"}),
    "rt_detr_onnx": other_families.rt_detr_export,
    "yolox": other_families.yolox,
    "yolov7": other_families.yolov7,
    "pir": partial(paddle_case, "pir"),
    "pdmodel": partial(paddle_case, "legacy"),
    "coreml": partial(samples.coreml, weights="palette"),
    "mnn": partial(samples.mnn, weights="int8"),
    "imx": samples.imx,
    "openvino": lambda: export(pyramid.checkpoint(), format="openvino", output="m_openvino_model"),
    "litert": samples.litert,
    "saved_model": samples.saved_model,
    "ncnn": samples.ncnn,
    "torchscript": partial(from_torch, "m.torchscript"),
    "executorch": partial(from_torch, "m.pte"),
}


def damage(file: Path, chance: random.Random) -> None:
    content = bytearray(file.read_bytes())
    if chance.random() < 0.25:
        del content[chance.randrange(len(content)) :]
    else:
        for _ in range(chance.choice([1, 1, 2, 8])):
            content[chance.randrange(len(content))] = chance.choice([0, 255, chance.randrange(256)])
    file.write_bytes(content)


def outcome(model: Path, keep_as: Path, seed: int) -> str:
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, model.name)
        (shutil.copytree if model.is_dir() else shutil.copyfile)(model, copy)
        damage(chance.choice([file for file in sorted(Path(scratch).rglob("*")) if file.is_file()]), chance)
        words = command("predict", model=copy, source="a.png", save=False, threads=1)
        try:
            done = subprocess.run(
                words, capture_output=True, timeout=PATIENCE, env=os.environ | {"XDG_CACHE_HOME": scratch}
            )
            ending = {0: "ran", 1: "refused", 2: "refused"}.get(done.returncode, "crashed")
            if SANITIZER_REPORT.search(done.stderr.decode(errors="replace")):
                ending = "crashed"
        except subprocess.TimeoutExpired:
            ending = "hung"
        if ending in ("crashed", "hung"):
            shutil.move(copy, f"{keep_as}-{seed}-{ending}{model.suffix}")
        return ending


def main(count: int, names: list[str]) -> int:
    home, failures = Path.cwd(), 0
    for name in names or FORMATS:
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            os.chdir(scratch)
            model = Path(FORMATS[name]()) if name in FORMATS else home / name
            subprocess.run(
                command("predict", model=model, source=stubs.picture("a.png", (96, 64))),
                check=True,
                stdout=subprocess.DEVNULL,
            )
            endings = Counter(pool.map(partial(outcome, model, home / Path(name).name), range(count)))
        print(f"{name}: {', '.join(f'{number} {ending}' for ending, number in sorted(endings.items()))}", flush=True)
        failures += endings["crashed"] + endings["hung"]
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
