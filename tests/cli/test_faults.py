"""A run that is killed, and files, folders and servers that fail under it."""

import json
import os
import resource
import socket
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from support import stubs
from support.programs import command, make_video, tercel

COUNT = 200


@pytest.fixture
def keys(small_model):
    content = stubs.picture("in/000.png", (64, 64)).read_bytes()
    for i in range(COUNT):
        Path(f"in/{i:03}.png").write_bytes(content)
    return {"model": small_model, "source": "in"}


def held_up(*words, **keys):
    """A run that has begun, and that cannot end until its output is read."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "pipesize": 4096, "bufsize": 0}
    run = subprocess.Popen(command("predict", *words, **keys), **pipes)
    for _ in range(10):
        run.stdout.readline()
    return run


def lines_of(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


def test_after_sigkill_what_can_be_seen_is_whole_and_the_job_goes_on(keys):
    keys |= {"jsonl": "out.jsonl", "save_dir": "out", "save": True, "save_txt": True, "skip_done": True}
    with held_up(**keys) as run:
        run.kill()
    done = lines_of("out.jsonl")
    assert 0 < len(done) <= len(list(Path("out").glob("*.jpg"))) < COUNT
    for picture in Path("out").glob("*.jpg"):
        Image.open(picture).load()
    assert {file.read_text() for file in Path("out/labels").glob("*.txt")} == {"0 0.5 0.5 0.3125 0.3125\n"}

    tercel("predict", **keys)
    assert [line["path"] for line in lines_of("out.jsonl")] == sorted(map(str, Path("in").absolute().iterdir()))
    assert len(list(Path("out").glob("*.jpg"))) == COUNT


def test_a_video_that_is_killed_does_not_look_finished(small_model):
    with held_up(model=small_model, source=make_video("a.mp4", COUNT), save_dir="out") as run:
        run.kill()
    assert [path.name for path in Path("out").iterdir()] == ["a.incomplete.mp4"]


def test_a_full_disk_leaves_whole_lines(keys):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    words = command("predict", jsonl="out.jsonl", **keys)
    result = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert (result.returncode, "out.jsonl: file too large" in result.stderr) == (1, True)
    assert 0 < len(lines_of("out.jsonl")) < COUNT


@pytest.mark.parametrize(("key", "path"), [("project", ""), ("save_dir", ""), ("jsonl", "a.jsonl")])
def test_a_read_only_folder(keys, key, path):
    folder = Path("locked").absolute()
    folder.mkdir(mode=0o555)
    as_anyone = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    words = [*as_anyone, *command("predict", **keys, **{key: folder / path})]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 2
    assert str(folder) in result.stderr
    assert result.stderr.count("permission denied") == 1


def test_a_file_that_vanishes_fails_alone(keys):
    with held_up(jsonl="out.jsonl", **keys) as run:
        Path("in/190.png").unlink()
        assert b"190.png: no such file" in run.communicate()[1]
    assert run.returncode == 1
    assert ["error" in line for line in lines_of("out.jsonl")] == [i == 190 for i in range(COUNT)]


def test_a_run_folder_that_vanishes_ends_the_run(keys):
    with held_up(save_dir="out", **keys) as run:
        Path("out").rename("moved")
        Path("out").touch()
        assert b"/out" in run.communicate()[1]
    assert run.returncode == 1


def test_two_runs_share_a_folder_but_not_a_jsonl_file(keys):
    with held_up("save", save_dir="out", jsonl="out.jsonl", **keys) as run:
        assert "out.jsonl: another run is writing" in tercel("predict", jsonl="out.jsonl", status=2, **keys).stderr
        tercel("predict", save_dir="out", **keys)
        run.communicate()
    assert (run.returncode, len(lines_of("out.jsonl"))) == (0, COUNT)
    assert len({file.read_bytes() for file in Path("out").iterdir()}) == 1
    assert len(list(Path("out").iterdir())) == COUNT


def test_a_server_that_stalls_fails_its_input_alone(keys, monkeypatch):
    monkeypatch.setenv("TERCEL_MAX_STALL_SECONDS", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/a.jpg"
        result = tercel("predict", model=keys["model"], source=[url, "in/000.png"], jsonl="-", status=1)
    stalled, other = map(json.loads, result.stdout.splitlines())
    assert stalled["error"].startswith(f"{url}: the server has been silent")
    assert other["results"]


def test_a_full_disk_leaves_whole_rows_of_tracks(small_model):
    words = command(
        "track", model=small_model, source=make_video("a.mp4", 99), save=False, save_mot=True, save_dir="out"
    )
    limit = (resource.RLIMIT_FSIZE, (1001, 1001))
    assert subprocess.run(words, capture_output=True, preexec_fn=lambda: resource.setrlimit(*limit)).returncode == 1
    rows = Path("out/mot/a.txt").read_text().splitlines(keepends=True)
    assert len(rows) > 10
    assert {(row.count(","), row[-1]) for row in rows} == {(rows[0].count(","), "\n")}


def capped(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)


@pytest.mark.unsanitized
@pytest.mark.parametrize("keys", [{}, {"performance": "latency", "threads": 4}, {"backend": "openvino"}], ids=str)
def test_a_cap_on_memory_gives_an_error_and_no_signal(small_model, keys):
    words = command("predict", model=small_model, source=[str(stubs.picture("a.png"))] * 3, exist_ok=True, **keys)
    statuses = []
    for megabytes in range(128, 1500, 19):
        done = subprocess.run(words, capture_output=True, text=True, preexec_fn=capped(megabytes), timeout=60)
        assert done.returncode in (0, 1, 2), (megabytes, done.stderr)
        statuses.append(done.returncode)
        if statuses[-3:] == [0, 0, 0]:
            break
    assert statuses[0] != 0 == statuses[-1]
