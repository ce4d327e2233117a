"""Runs contenders in turn, so that a machine's changing load cancels out."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

Figures = dict[str, Any]
Contenders = dict[str, Callable[[], Figures]]

# Before a command. What keeps the peer off the network would keep Tercel from the Hub.
MAY_DOWNLOAD = ("env", "--unset=YOLO_OFFLINE")

CPU = Path("/proc/cpuinfo").read_text()
HAS_BF16 = "_bf16" in CPU
# What OpenVINO computes in unless it is told otherwise.
OPENVINO_DEFAULT = "bf16" if HAS_BF16 else "fp32"


class Side:
    """A process that keeps its model loaded between measurements."""

    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def ask(self, question: str) -> Figures:
        assert self.process.stdin
        assert self.process.stdout
        time.sleep(0.3)  # Lets the thread pool of the contender before stop spinning.
        print(question, file=self.process.stdin, flush=True)
        figures: Figures = json.loads(next(line for line in self.process.stdout if line.startswith("{")))  # Not a log.
        return figures

    def warmed(self, question: str, times: int = 1) -> Callable[[], Figures]:
        """A contender that has been asked before, and so is in its steady state."""
        for _ in range(times):
            self.ask(question)
        return lambda: self.ask(question)


class Rounds:
    """A figure is the median over the rounds, and a ratio is the median of the ratios within each round."""

    def __init__(self, contenders: Contenders, count: int) -> None:
        self.rounds = [{name: measure() for name, measure in contenders.items()} for _ in range(count)]

    def median(self, name: str, figure: str = "total") -> float:
        return float(statistics.median(each[name][figure] for each in self.rounds))

    def ratio(self, name: str, other: str, figure: str = "total") -> float:
        return float(statistics.median(each[name][figure] / each[other][figure] for each in self.rounds))

    def least(self, names: list[str], figure: str = "total") -> str:
        return min(names, key=lambda name: self.median(name, figure))

    def runtime(self, name: str) -> str:
        """Without its version and device."""
        return re.split(r"'s | \d| on ", self.rounds[-1][name]["runtime"])[0]


def whole_process(*command: str | Path, cache: Path | None = None) -> Figures:
    """Seconds from its start to its first result's line and to its end, and its peak resident memory in MB."""
    environment = os.environ | ({"XDG_CACHE_HOME": str(cache)} if cache else {})
    start = time.perf_counter()
    with tempfile.NamedTemporaryFile() as peak:
        # A child of this process would inherit its peak.
        timed: list[str | Path] = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        with subprocess.Popen(
            timed, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=environment
        ) as process:
            assert process.stdout
            arrivals = [time.perf_counter() - start for line in process.stdout if line.startswith("image ")]
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        total = time.perf_counter() - start
        return {"first": min(arrivals, default=total), "total": total, "memory": int(peak.read()) * 1024 / 1e6}


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |", flush=True)
