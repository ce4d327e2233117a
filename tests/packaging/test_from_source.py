"""What pip and CMake install for the machine that builds it. Each runs with the build folder hidden."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from support import checkpoints
from support.packages import assert_programs_build, assert_python_works, new_environment, run
from support.programs import ROOT

pytestmark = pytest.mark.packages


@contextlib.contextmanager
def without_the_build():
    hidden = (ROOT / "build").rename(ROOT / "build-hidden")
    try:
        yield
    finally:
        hidden.rename(ROOT / "build")


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    """Runs a Python's pip on a repository of the checkout's present files. Its build finds ./check's objects."""
    folder = tmp_path_factory.mktemp("source")
    for name in run("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "."],
    ):
        run("git", "-C", folder, *words)
    scratch = str(tmp_path_factory.mktemp("pip"))
    cached = {"TMPDIR": scratch, "CCACHE_BASEDIR": scratch, "CMAKE_CXX_COMPILER_LAUNCHER": "ccache"}
    cached["CXX"] = "c++"  # CMake's own choice, in place of the one that built Python.
    cached["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    return lambda python, *words: run(python, "-m", "pip", *words, f"git+file://{folder}", **cached)


def test_pip_installs_from_git(pip, scene):
    python = new_environment(sys.executable)
    pip(python, "install")
    with without_the_build():
        assert_python_works(python, scene, ("tercel", "onnxruntime", "opencv"))


def test_cmake_installs(scene):
    run("cmake", "--install", ROOT / "build", "--prefix", Path("first").absolute())
    prefix = Path("first").rename("moved").absolute()
    with without_the_build():
        assert_programs_build(prefix, scene)
        keys = (f"model={checkpoints.checkpoint()}", f"source={scene}", "backend=openvino")
        assert "1 red" in run(prefix / "bin/tercel", "predict", *keys)
