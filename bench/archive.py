"""Measures the command of the archive beside that of the checkout, as whole processes.

Usage: archive.py BUILD DATA [ROUNDS]
"""

import functools
import platform
import sys
from pathlib import Path

from measuring import Rounds, print_table, whole_process


def main(build: str, data: str, count: str = "15") -> None:
    (archive,) = Path(build, f"package-{platform.machine()}").glob("tercel-*")
    video = next(Path(data, "video").glob("*.mp4"))
    jobs = {"Photos": [f"source={data}/photos/coco_val2017/images"], "A video": [f"source={video}", "duration=8"]}
    rows = []
    for job, keys in jobs.items():
        words = ["predict", f"model={data}/models/pt/yolo11n.pt", "save=False", *keys]
        folders = {"archive": archive, "checkout": Path(build)}
        rounds = Rounds(
            {name: functools.partial(whole_process, folder / "bin/tercel", *words) for name, folder in folders.items()},
            int(count),
        )
        seconds = [f"{rounds.median(name):.2f}" for name in folders]
        rows.append([job, *seconds, f"{rounds.ratio('checkout', 'archive'):.3f} x"])
    print_table(["Seconds", "The archive", "The checkout", "Ratio"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
