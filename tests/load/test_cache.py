import json
import os
import subprocess
from pathlib import Path

import pytest

from support import pyramid
from support.programs import command, predict, tercel


def entries():
    """The inode of each, which changes when it is written again."""
    return {path: path.stat().st_ino for path in Path(os.environ["XDG_CACHE_HOME"], "tercel/compiled").glob("*")}


@pytest.fixture
def keys(tmp_path):
    """Pictures of two shapes."""
    source = pyramid.pictures(tmp_path / "pictures", [(160, 96)] * 12 + [(96, 160)])
    return {"model": pyramid.checkpoint(), "source": source, "backend": "openvino", "conf": 0.5, "threads": 1}


def test_one_entry_serves_every_shape_and_is_kept(keys):
    expected = predict(speedups=False, **keys)
    assert entries() == {}
    predict(**keys | {"source": keys["source"] / "000.png"})
    kept = entries()
    assert len(kept) == 1
    assert pyramid.assert_same(predict(**keys), expected) > 5
    assert entries() == kept


def test_other_content_and_options_have_other_entries(keys):
    keys["source"] /= "000.png"
    predict(**keys)
    predict(**keys | {"threads": 2, "conf": 1})
    assert len(entries()) == 2
    pyramid.checkpoint(activation="ReLU")
    assert pyramid.assert_same(predict(**keys), predict(speedups=False, **keys)) > 0
    assert len(entries()) > 2


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-900], lambda data: data[:5000] + bytes(99) + data[5099:]],
    ids=["empty", "cut", "changed"],
)
def test_a_damaged_entry_is_rebuilt(keys, damage):
    expected = predict(**keys)
    damaged = {path: damage(path.read_bytes()) for path in entries()}
    for path, data in damaged.items():
        path.write_bytes(data)
    assert pyramid.assert_same(predict(**keys), expected) > 5
    assert all(path.read_bytes() != data for path, data in damaged.items())


def test_processes_share_the_folder(keys):
    runs = [subprocess.Popen(command("predict", jsonl="-", **keys), stdout=subprocess.PIPE) for _ in range(3)]
    expected = predict(speedups=False, **keys)
    for run in runs:
        assert pyramid.assert_same(list(map(json.loads, run.communicate()[0].splitlines())), expected) > 5
        assert run.returncode == 0
    assert len(entries()) == 1


def test_a_cache_that_cannot_be_written_is_done_without(keys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(keys["model"].resolve()))
    assert tercel("predict", save=False, **keys).stderr == ""
