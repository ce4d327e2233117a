"""Each package is installed outside the checkout, moved, and run with the build folder hidden."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from support import checkpoints
from support.programs import ROOT, make_video

pytestmark = pytest.mark.packages

# What every Linux with Python has.
SYSTEM = re.compile(r"(ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|stdc\+\+|gcc_s))[.-]")
UNDER_THE_GPL = re.compile(
    r"lib(av(codec|format|util|device|filter)|sw|x26|postproc|jbig\.|gfortran|quadmath|gomp|readline)"
)


def run(*words, **environment):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TERCEL_")}
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=inherited | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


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


def new_environment():
    run(sys.executable, "-m", "venv", "venv")
    return Path("venv/bin/python").absolute()


def assert_python_works(python, scene):
    model = checkpoints.checkpoint()
    for suffix in ("webp", "tiff", "avif", "jp2"):
        Image.open(scene).save(f"more.{suffix}", quality=100)
    with without_the_build():
        assert "red 0.88" in run(python, ROOT / "examples/predict.py", model, scene)
        for backend in ("onnxruntime", "openvino", "opencv"):
            keys = (f"model={model}", "source=more.*", f"backend={backend}", "jsonl=-", "save=True")
            lines = run(python.with_name("tercel"), "predict", *keys).splitlines()
            assert [checkpoints.boxes(json.loads(line)) for line in lines] == [checkpoints.FOUND] * 4
        make_video("a.mp4", size="128x128")
        assert (
            run(python, "-c", "import tercel; print(len(tercel.YOLO('best.pt').track('a.mp4', verbose=False)))")
            == "10\n"
        )


def test_the_wheel(pip, scene):
    python = new_environment()
    pip(python, "wheel", "--no-deps", "--wheel-dir", "dist")
    (wheel,) = Path("dist").iterdir()
    names = zipfile.ZipFile(wheel).namelist()
    assert not [name for name in names if UNDER_THE_GPL.search(name)]
    assert {"tercel/py.typed", "tercel/_core.pyi", "tercel/licenses/README"} <= set(names)
    run(python, "-m", "pip", "install", wheel)
    assert int(run("du", "--summarize", "--bytes", "venv").split()[0]) < 500e6
    assert_python_works(python, scene)

    package = next(Path("venv").glob("lib/*/site-packages/tercel")).absolute()
    from_the_machine = ("camera", "display", "ffmpeg", "heic", "openvino")
    modules = [file for file in package.glob("lib/tercel/*.so") if file.stem not in from_the_machine]
    for name, place in re.findall(
        r"(\S+) => (\S+)", run("ldd", *package.glob("*.so"), package / "bin/tercel", *modules)
    ):
        assert place.startswith(str(package)) or SYSTEM.match(name), (name, place)


def test_pip_installs_from_git(pip, scene):
    python = new_environment()
    pip(python, "install")
    assert_python_works(python, scene)


CONSUMER = """
cmake_minimum_required(VERSION 3.25)
project(Consumer C CXX)
find_package(Tercel 0.1 REQUIRED)
add_executable(in_cpp {examples}/predict.cpp)
target_link_libraries(in_cpp Tercel::tercel)
add_executable(in_c {examples}/predict.c)
target_link_libraries(in_c Tercel::c)
"""


def test_cmake_installs(scene):
    model, examples = checkpoints.checkpoint(), ROOT / "examples"
    run("cmake", "--install", ROOT / "build", "--prefix", Path("first").absolute())
    prefix = Path("first").rename("moved").absolute()
    assert not [file for file in prefix.rglob("*") if UNDER_THE_GPL.search(file.name)]
    Path("CMakeLists.txt").write_text(CONSUMER.format(examples=examples))
    with without_the_build():
        run("cmake", "-S", ".", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", "out")
        flags = run("pkg-config", "--cflags", "--libs", "tercel", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig")).split()
        run("cc", examples / "predict.c", *flags, "-o", "out/c_by_hand")
        run("c++", "-std=c++20", examples / "predict.cpp", *flags, "-o", "out/cpp_by_hand")
        for program in ("in_cpp", "in_c", "c_by_hand", "cpp_by_hand"):
            assert "red 0.88" in run(f"out/{program}", model, scene)
        assert "1 red" in run(prefix / "bin/tercel", "predict", f"model={model}", f"source={scene}", "backend=openvino")
