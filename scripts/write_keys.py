"""Writes what comes from the table of keys: Python's typed keywords, and the manual's lists.

Usage, after a build: PYTHONPATH=build/python python3 scripts/write_keys.py [--check]
With --check it changes nothing, and fails if a file is out of date.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

from tercel import _core

ROOT = Path(__file__).resolve().parent.parent
COMMAND = Path(_core.__file__).with_name("bin") / "tercel"
PAGES = {
    "predict": "command-line",
    "track": "tracking",
    "val": "validation",
    "benchmark": "benchmark",
    "export": "export",
    "compare": "compare",
    "serve": "serve",
}
HEADER = '''"""The keyword arguments of each mode, for editors and type checkers.

scripts/write_keys.py writes this file from the table in src/keys/table.cpp.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

PathLike = str | os.PathLike[str]
'''
KEEP_ERRORS = ("keep_errors", "bool", "An input that fails gives a result with an error")

Row = tuple[str, str, str]


def rows_of(mode: str, *left_out: str) -> list[Row]:
    """A method takes the keys that are left out as parameters of its own."""
    return [(name, kind, text) for name, kind, text, _ in _core.keys_of(mode.encode()) if name not in left_out]


def typed_dict(name: str, rows: list[Row], base: str = "TypedDict") -> str:
    lines = [f"class {name}({base}, total=False):"]
    for key, kind, text in rows:
        lines.append(f"    {key}: {kind}" + ("" if kind == "object" else " | None"))
        if text:
            lines.append(textwrap.fill(f'"""{text}."""', 120, initial_indent="    ", subsequent_indent="    "))
    return "\n".join(lines) + "\n"


def keywords() -> str:
    predict = [*rows_of("predict", "model", "source"), KEEP_ERRORS]
    own = {name for name, _, _ in predict}
    tracking = rows_of("track", "model", "source", "persist", *own)
    is_in_constructor = {"task", "verbose", "recognizer", "orientation"}
    classes = [
        typed_dict("_SharedKeys", [row for row in predict if row[0] not in is_in_constructor]),
        typed_dict("PredictKeys", [row for row in predict if row[0] in is_in_constructor], "_SharedKeys"),
        typed_dict("_TrackerKeys", tracking),
        "class TrackKeys(PredictKeys, _TrackerKeys):\n    pass\n",
        typed_dict("ModelKeys", rows_named(predict, "recognizer", "orientation"), "_SharedKeys, _TrackerKeys"),
        *(typed_dict(f"{mode.title()}Keys", rows_of(mode, "model")) for mode in ("val", "benchmark", "export")),
    ]
    return "\n\n".join([HEADER, *classes])


def rows_named(rows: list[Row], *names: str) -> list[Row]:
    return [row for row in rows if row[0] in names]


def with_keys(page: str, mode: str) -> str:
    """Replaces the page's block of keys with that of the mode's help."""
    keys = subprocess.check_output([COMMAND, mode, "help"], text=True).split("\n\n")[-1]
    replaced, count = re.subn(r"(?m)(?<=```\n)(^  \w+=.*\n)+(?=```)", lambda _: keys, page, count=1)
    assert count == 1, f"the page of {mode} has no block of keys"
    return replaced


def main(only_checks: bool) -> int:
    wanted = {ROOT / "python/tercel/_keywords.py": keywords()}
    for mode, name in PAGES.items():
        page = ROOT / "docs" / f"{name}.md"
        wanted[page] = with_keys(page.read_text(), mode)
    stale = [file for file, text in wanted.items() if file.read_text() != text]
    for file in stale:
        print(f"{file.relative_to(ROOT)} {'is out of date' if only_checks else 'is written'}")
        if not only_checks:
            file.write_text(wanted[file])
    return 1 if stale and only_checks else 0


if __name__ == "__main__":
    sys.exit(main("--check" in sys.argv))
