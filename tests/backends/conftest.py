import os

import pytest

from support import samples
from support.programs import BIN
from support.triton import Triton


@pytest.fixture
def stand_ins(monkeypatch):
    """Puts the stand-ins for vendors' libraries in reach. libedgetpu and librknnrt compute with the samples' twin."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BIN.with_name("stand_ins")), prepend=os.pathsep)
    monkeypatch.setenv("STAND_IN_MODEL", str(samples.twin()))


@pytest.fixture
def triton(tmp_path):
    """Not started yet."""
    with Triton(tmp_path / "triton") as server:
        yield server
