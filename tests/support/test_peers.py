"""A kept answer must never stand in for that to another question."""

import sys
from pathlib import Path

import pytest

from support import peers


@pytest.fixture
def launches(tmp_path_factory, monkeypatch):
    """Asks a peer that answers with how often it has been started."""
    home = tmp_path_factory.mktemp("peer")
    script = home / "count.py"
    script.write_text(
        f"log = open({str(home / 'log')!r}, 'a')\nlog.write('x')\nprint(log.tell(), file=open('answer', 'w'))"
    )
    monkeypatch.setattr(peers, "KEPT", home)
    monkeypatch.setenv("PEER", sys.executable)
    return lambda *arguments: int(peers.run("PEER", script, *arguments).read_text())


def test_an_answer_is_kept_until_an_argument_or_a_file_changes(launches):
    Path("set/labels").mkdir(parents=True)
    files = list(map(Path, ["model.pt", "a.jpg", "set/data.yaml", "set/labels/a.txt"]))
    for file in files:
        file.write_text("before")
    Path("list.txt").write_text("a.jpg")
    question = "model.pt", {"source": "list.txt", "data": "set/data.yaml"}
    assert [launches(*question), launches(*question), launches(*question, "more")] == [1, 1, 2]
    for number, file in enumerate(files, 3):
        file.write_text("after")
        assert launches(*question) == number


def test_the_working_folder_does_not_count(launches, tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        Path("a.jpg").write_text("picture")
        assert launches(Path("a.jpg").resolve()) == 1
