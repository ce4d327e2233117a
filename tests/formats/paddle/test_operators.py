import json
import os
import re
from pathlib import Path

import pytest

from support.paddle import SHARED, assert_as_recorded, cases_in
from support.programs import ROOT, tercel

BUILT = Path(os.environ.get("TERCEL_PADDLE_CASES", "absent"))


def operators():
    return set(tercel("checks", "paddle").stdout.split())


@pytest.mark.parametrize("case", cases_in(SHARED, "*"))
def test_a_shared_case_gives_paddles_results(data, case):
    assert_as_recorded(data / "paddle_ops" / case)


@pytest.mark.peer
@pytest.mark.parametrize("case", cases_in(BUILT, "*/*"))
def test_a_built_case_gives_paddles_results(case):
    assert_as_recorded(BUILT / case)


@pytest.mark.peer
def test_every_converter_is_compared_with_paddle():
    used = set()
    for program in BUILT.glob("pir/*/model.json"):
        used |= {
            name.rstrip("_")
            for name in re.findall(r'"#":"1\.(\w+)"', json.dumps(json.loads(program.read_text()), separators=",:"))
        }
    legacy = b"".join(program.read_bytes() for program in BUILT.glob("legacy/*/model.pdmodel"))
    assert {name for name in operators() - used if bytes([0x1A, len(name), *name.encode()]) not in legacy} == {
        "sync_batch_norm"
    }  # It has no kernel for the CPU.


def test_the_manual_lists_the_operators_of_the_registry():
    listed = (ROOT / "docs/paddle.md").read_text().split("```text\n")[-1].split("```")[0]
    assert set(listed.split()) == operators()
