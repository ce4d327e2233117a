"""Runs Ultralytics as an oracle, and compares Tercel with it."""

import json
import pickle
from pathlib import Path

from support import parity, peers
from support.programs import tercel


def oracle(model, python="TERCEL_PEER", **keys):
    """What tests/peer/oracle.py says of each picture. `python` is the variable that names its interpreter."""
    keys = {"save_dir": "theirs", **keys}
    return pickle.loads(peers.run(python, "oracle.py", model, keys, outputs=("answer", keys["save_dir"])).read_bytes())


def modes_oracle(*jobs):
    """What tests/peer/modes_oracle.py says for each (mode, model, keys)."""
    return json.loads(peers.run("TERCEL_ADDONS", "modes_oracle.py", jobs).read_text())


def compare(model, imgsz=640, within=parity.FP32, **keys):
    """Checks rows and console text. Returns our line, Ultralytics' result and their pairs for each picture."""
    expected = oracle(model, imgsz=imgsz, **keys)
    console = tercel("predict", model=model, imgsz=imgsz, jsonl="ours.jsonl", save_dir="ours", **keys).stdout
    lines = [json.loads(line) for line in Path("ours.jsonl").read_text().splitlines()]
    printed = [line for line in console.splitlines() if line.startswith(("image ", "video "))]
    pictures = []
    for line, text, theirs in zip(lines, printed, expected, strict=True):
        pairs = parity.pair_up(line, list(map(parity.from_json, theirs["rows"])), imgsz, within=within)
        pictures.append((line, theirs, pairs))
        assert theirs["summary"] in text
        assert [list(row) for row in line["results"]] == [list(row) for row in theirs["rows"]]
    assert sum(len(pairs) for *_, pairs in pictures) >= 4
    return pictures
