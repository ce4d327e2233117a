"""Measures OCR beside RapidOCR, and the conversion of Paddle models. Usage: ocr.py BUILD DATA [ROUNDS]."""

import os
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

from measuring import Contenders, Rounds, Side, print_table, whole_process

STAGES = {"model": "det", "orientation": "cls", "recognizer": "rec"}


def reading(build: Path, data: Path, count: int) -> None:
    models = Path(sysconfig.get_path("purelib"), "rapidocr/models")
    keys = [f"{key}={next(models.glob(f'*_{part}_*.onnx'))}" for key, part in STAGES.items()]
    rows = []
    with (
        Side(build / "bin/bench_tercel", "ocr", "predict", "source=.", "save=False", *keys) as ours,
        Side(sys.executable, Path(__file__).with_name("rapidocr_side.py")) as peer,
    ):
        for title, folder in (("Signs and documents", "ocr_unlabelled"), ("Street scenes", "ocr_det/imgs/test")):
            for how, kind in (("a folder", "files"), ("one at a time", "single")):
                question = f"{kind} {data / 'photos' / folder}"
                rounds = Rounds({"ours": ours.warmed(question), "peer": peer.warmed(question)}, count)
                times = [f"{rounds.median(name):.0f}" for name in ("ours", "peer")]
                rows.append([f"{title}, {how}", *times, f"{rounds.ratio('peer', 'ours'):.2f} x"])
    print_table(["File to text, ms", "Tercel", "RapidOCR", "Ratio"], rows)


def conversion(build: Path, data: Path, count: int, scratch: Path) -> None:
    export = partial(whole_process, build / "bin/tercel", "export", "format=onnx", f"output={scratch}/converted.onnx")
    models = {"PIR": "paddle_pir/PP-OCRv3_mobile_det", "Legacy": "paddle_legacy/ch_PP-OCRv3_det"}
    contenders: Contenders = {form: partial(export, f"model={data}/models/{name}") for form, name in models.items()}
    rounds = Rounds(contenders, count)
    rows = [[form, f"{rounds.median(form) * 1000:.0f}"] for form in models]
    print_table(["PP-OCRv3 detection to ONNX", "Whole process, ms"], rows)


def main(build: str, data: str, rounds: str = "5") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        conversion(Path(build), Path(data), int(rounds), Path(scratch))
        reading(Path(build), Path(data), int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
