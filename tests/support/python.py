"""Runs Python programs that use the package in the build folder."""

import os
import subprocess
import sys
import textwrap

from support.programs import ROOT

ENVIRONMENT = {"PYTHONPATH": str(ROOT / "build/python")}


def run(*words, python=sys.executable, status=0, timeout=120):
    done = subprocess.run(
        [python, *map(str, words)], capture_output=True, text=True, env=os.environ | ENVIRONMENT, timeout=timeout
    )
    assert done.returncode == status, done.stderr
    return done


def script(text, **options):
    return run("-c", textwrap.dedent(text), **options)
