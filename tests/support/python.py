"""Runs Python programs that use the same package as the tests."""

import importlib.util
import os
import subprocess
import sys
import textwrap
from pathlib import Path

ENVIRONMENT = {"PYTHONPATH": str(Path(importlib.util.find_spec("tercel").origin).parents[1])}


def environment_for(python):
    """The build links TBB by its plain name, and so finds conda's, which needs conda's newer C++ library."""
    newer = Path(python).resolve().parents[1] / "lib/libstdc++.so.6"
    return ENVIRONMENT | ({"LD_PRELOAD": str(newer)} if newer.exists() else {})


def run(*words, python=sys.executable, status=0, timeout=120):
    environment = os.environ | environment_for(python)
    done = subprocess.run([python, *map(str, words)], capture_output=True, text=True, env=environment, timeout=timeout)
    assert done.returncode == status, done.stderr
    return done


def script(text, **options):
    return run("-c", textwrap.dedent(text), **options)
