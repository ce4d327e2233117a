"""The wheels of scripts/package."""

import os
import shlex
import zipfile
from pathlib import Path

import pytest

from support import checkpoints
from support.packages import (
    ARCHITECTURES,
    assert_needs_only_debian_11,
    assert_python_works,
    megabytes,
    new_environment,
    run,
)
from support.programs import ROOT

pytestmark = pytest.mark.packages
TAGS = ("cp310-cp310", "cp311-cp311", "cp312-abi3")


def wheel(tag, architecture):
    (file,) = (ROOT / "dist").glob(f"tercel-*-{tag}-manylinux_2_31_{architecture}.whl")
    return file


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("tag", TAGS)
def test_what_a_wheel_holds(tag, architecture):
    zipfile.ZipFile(wheel(tag, architecture)).extractall("unpacked")
    package = Path("unpacked/tercel")
    extension = "abi3" if "abi3" in tag else f"cpython-{tag[2:5]}-{architecture}-linux-gnu"
    for name in (f"_core.{extension}.so", "_core.pyi", "py.typed", "share/doc/tercel/licenses/README"):
        assert (package / name).exists()
    assert_needs_only_debian_11(package)


@pytest.mark.parametrize("tag", TAGS)
def test_a_wheel_passes_the_python_tests(scene, tag):
    """TERCEL_PYTHONS has a CPython for each, and the newest for the last."""
    python = new_environment(os.environ["TERCEL_PYTHONS"].split(":")[TAGS.index(tag)])
    run(python, "-m", "pip", "install", wheel(tag, "x86_64"))
    # ONNX Runtime's last release for CPython 3.10 brings SymPy, which takes that environment past our aim.
    sympy = sum(map(megabytes, Path("venv").glob("lib/*/site-packages/sympy")))
    assert megabytes("venv") - sympy < 240
    print(f"the environment takes {megabytes('venv'):.0f} MB")
    assert_python_works(python, scene, ("tercel", "onnxruntime"))
    words = ("predict", f"model={checkpoints.checkpoint()}", f"source={scene}", "backend=openvino")
    advice = run(python.with_name("tercel"), *words, status=2)
    assert "pip install 'tercel[openvino]'" in advice
    if "cp310" in tag:
        run(python, "-m", *shlex.split(advice.partition("on CPython 3.10: ")[2]))
    else:
        run(python, "-m", "pip", "install", f"{wheel(tag, 'x86_64')}[openvino]")

    for_the_tests = ("pytest", "pytest-xdist", "flatbuffers", "mypy", "onnx", "opencv-python-headless", "pillow")
    run(python, "-m", "pip", "install", *for_the_tests)
    options = ("--numprocesses=auto", "--override-ini=pythonpath=tests", "-m", "not peer and not thorough")
    run(python, "-m", "pytest", *options, ROOT / "tests/bindings")
