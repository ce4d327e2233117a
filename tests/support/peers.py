"""Runs the scripts of tests/peer, and keeps their answers by the digest of all that they depend on.

Only a peer's answer is kept. Tercel runs, and is compared with that answer, every time.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.programs import ROOT

# Worked out on import, before any test gets a cache of its own.
KEPT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tercel/tests"
CPU = re.findall(r"(?m)^(?:model name|flags)\s*:.*", Path("/proc/cpuinfo").read_text())[:2]


def portable(text):
    """Each test has another working folder."""
    return text.replace(str(Path.cwd()), ".")


def add_content(digest, path):
    """A file, a folder, or a list of sources with the files that it names."""
    if path.is_dir():
        for part in sorted(path.iterdir()):
            if part.suffix != ".cache":  # Ultralytics leaves these in a dataset.
                digest.update(os.fsencode(part.name))
                add_content(digest, part)
        return
    with path.open("rb") as file:
        digest.update(hashlib.file_digest(file, "sha256").digest())


def add_argument(digest, argument, key=None):
    """Text that names a file or folder counts with its content."""
    if isinstance(argument, dict):
        for name, value in argument.items():
            add_argument(digest, value, name)
    elif isinstance(argument, list | tuple):
        for item in argument:
            add_argument(digest, item, key)
    elif isinstance(argument, str | Path) and key != "save_dir" and Path(argument).exists():
        path = Path(argument)
        if key == "source" and path.suffix == ".txt":
            lines = path.read_text().splitlines()
            digest.update(portable("\n".join(lines)).encode())
            add_argument(digest, lines)
        else:
            is_dataset = path.suffix == ".yaml" and key != "tracker"
            add_content(digest, path.parent if is_dataset else path)


def as_word(argument):
    return str(argument) if isinstance(argument, str | Path) else json.dumps(argument, default=str)


def copy(source, target):
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    elif source.exists():
        shutil.copyfile(source, target)


def run(python, script, *arguments, outputs=("answer",), inputs=()):
    """Leaves the script's `outputs` in the working folder, and returns the path of the first.

    `python` is the variable that names the interpreter, whose path holds the digest of its requirements. Lists and
    dictionaries are passed as JSON. `inputs` are files that the script reads and no argument names.
    """
    file = ROOT / "tests/peer" / script
    words = list(map(as_word, arguments))
    digest = hashlib.sha256(portable(json.dumps([os.environ[python], CPU, words, outputs])).encode())
    add_argument(digest, [file, *arguments, *inputs])
    entry = KEPT / "answers" / digest.hexdigest()

    for output in outputs:
        shutil.rmtree(output, ignore_errors=True)
    if entry.exists():
        for output in outputs:
            copy(entry / output, Path(output))
        return Path(outputs[0])

    subprocess.run([os.environ[python], file, *words], check=True)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
        partial = Path(scratch, "entry")
        partial.mkdir()
        for output in outputs:
            copy(Path(output), partial / output)
        try:
            partial.rename(entry)
        except OSError:
            assert entry.exists()  # Another test has asked the same meanwhile.
    return Path(outputs[0])
