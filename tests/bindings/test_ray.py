import json
import os
from pathlib import Path

import pytest

from support import python, stubs
from support.programs import ROOT

pytestmark = pytest.mark.peer


@pytest.fixture
def on_ray(detector, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    for number in range(60):
        stubs.picture(f"photos/{number}.png", (64 + number, 64))
    Path("photos/bad.png").write_text("text")
    Path("photos/gone.png").symlink_to("nowhere")
    return lambda *words: python.run(*words, python=os.environ["TERCEL_ADDONS"], timeout=600)


def test_a_killed_actor_loses_and_doubles_no_row(on_ray):
    on_ray(ROOT / "tests/peer/ray_cluster.py")
    outcome = json.loads(Path("outcome.json").read_text())
    assert Path("killed").exists()
    assert len(list(Path().glob("loaded-*"))) == 3  # Once for each actor, and once for the one that took over.

    assert sorted(row["path"] for row in outcome["rows"]) == sorted(map(str, Path("photos").absolute().iterdir()))
    rows = {Path(row["path"]).stem: row for row in outcome["rows"]}
    assert "bad.png" in rows.pop("bad")["error"]
    assert "no such file" in rows.pop("gone")["error"]
    for number, row in rows.items():
        assert (row["width"], row["error"], [found["name"] for found in row["results"]]) == (
            64 + int(number),
            None,
            ["cat"],
        )
    assert sorted((Path(row["path"]).name, row["error"] is None) for row in outcome["from_bytes"]) == [
        ("0.png", True),
        ("bad.png", False),
    ]
    assert "not empty" in outcome["refusal"]


def test_the_example(on_ray):
    assert (
        "62 rows, 2 with an error" in on_ray(ROOT / "examples/ray_to_parquet.py", "model.onnx", "photos", "out").stdout
    )
