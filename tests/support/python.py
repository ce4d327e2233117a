"""Runs Python programs that use the package in the build folder."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from support.programs import BIN

ENVIRONMENT = {"PYTHONPATH": str(BIN.parent / "python")}


def run(*words, python=sys.executable, status=0, timeout=120):
    environment = os.environ | ENVIRONMENT
    # The build links TBB by its plain name, and so finds conda's, which needs conda's newer C++ library.
    if (newer := Path(python).resolve().parents[1] / "lib/libstdc++.so.6").exists():
        environment["LD_PRELOAD"] = str(newer)
    done = subprocess.run([python, *map(str, words)], capture_output=True, text=True, env=environment, timeout=timeout)
    assert done.returncode == status, done.stderr
    return done


def script(text, **options):
    return run("-c", textwrap.dedent(text), **options)
