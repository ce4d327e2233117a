"""Runs the fuzz targets, without libFuzzer, on their seeds and on each input that has ever been a finding."""

import os
import re
import subprocess
import sys

import pytest

from support.programs import BIN, ROOT

TARGETS = re.findall(r'\{"(\w+)", \w+\}', (ROOT / "fuzz/targets.cpp").read_text())


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    subprocess.run([sys.executable, ROOT / "fuzz/seeds.py", folder], check=True)
    assert sorted(path.name for path in folder.iterdir()) == sorted(TARGETS)
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_crashes_or_hangs(seeds, target):
    inputs = [*(seeds / target).iterdir(), *(ROOT / "fuzz/regressions").glob(f"{target}-*")]
    environment = os.environ | {"TERCEL_FUZZ_TARGET": target}
    done = subprocess.run([BIN / "tercel_fuzz", *inputs], capture_output=True, text=True, env=environment, timeout=300)
    started = done.stdout.splitlines()
    assert done.returncode == 0, (started[-1:], done.stderr)
    assert len(started) == len(inputs) > 0
