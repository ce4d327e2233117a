"""Runs what has been installed or unpacked outside the checkout."""

import json
import os
import re
import subprocess
from pathlib import Path

from PIL import Image

from support import checkpoints
from support.programs import ROOT, make_video

ARCHITECTURES = ("x86_64", "aarch64")


def run(*words, status=0, **environment):
    """With none of the tests' own variables. Returns stdout, or stderr for another status than 0."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TERCEL_")}
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, env=inherited | environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def megabytes(folder):
    return int(run("du", "--summarize", "--bytes", folder).split()[0]) / 1e6


def new_environment(python):
    run(python, "-m", "venv", "venv")
    return Path("venv/bin/python").absolute()


def assert_python_works(python, scene, backends):
    model = checkpoints.checkpoint()
    for suffix in ("webp", "tiff", "avif", "jp2"):
        Image.open(scene).save(f"more.{suffix}", quality=100)
    assert "red 0.88" in run(python, ROOT / "examples/predict.py", model, scene)
    for backend in backends:
        keys = (f"model={model}", "source=more.*", f"backend={backend}", "jsonl=-", "save=True")
        lines = run(python.with_name("tercel"), "predict", *keys).splitlines()
        assert [checkpoints.boxes(json.loads(line)) for line in lines] == [checkpoints.FOUND] * 4
    make_video("a.mp4", size="128x128")
    program = "import tercel; print(len(tercel.YOLO('best.pt').track('a.mp4', verbose=False)))"
    assert run(python, "-c", program) == "10\n"


CONSUMER = """
cmake_minimum_required(VERSION 3.25)
project(Consumer C CXX)
find_package(Tercel 0.1 REQUIRED)
add_executable(in_cpp {examples}/predict.cpp)
target_link_libraries(in_cpp Tercel::tercel)
add_executable(in_c {examples}/predict.c)
target_link_libraries(in_c Tercel::c)
"""


def assert_programs_build(prefix, scene):
    """The examples, in C and C++, with CMake and with pkg-config."""
    model, examples = checkpoints.checkpoint(), ROOT / "examples"
    Path("CMakeLists.txt").write_text(CONSUMER.format(examples=examples))
    run("cmake", "-S", ".", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "out")
    flags = run("pkg-config", "--cflags", "--libs", "tercel", PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig")).split()
    run("cc", examples / "predict.c", *flags, "-o", "out/c_by_hand")
    run("c++", "-std=c++20", examples / "predict.cpp", *flags, "-o", "out/cpp_by_hand")
    for program in ("in_cpp", "in_c", "c_by_hand", "cpp_by_hand"):
        assert "red 0.88" in run(f"out/{program}", model, scene)


SYSTEM = re.compile(r"(ld-linux|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s))[.-]")
# The last of each that Debian 11 has.
NEWEST_SYMBOLS = {"GLIBC": (2, 31), "GLIBCXX": (3, 4, 28), "CXXABI": (1, 3, 12)}


def assert_needs_only_debian_11(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
    assert len(files) > 30
    for file in files:
        headers = run("readelf", "--dynamic", "--version-info", file)
        for name in re.findall(r"Shared library: \[(.*)\]", headers):
            is_add_on = file.name == "openvino.so" and name.startswith("libopenvino")
            assert SYSTEM.match(name) or is_add_on or name in {file.name for file in files}, (file, name)
        for library, version in re.findall(r"Name: (GLIBC|GLIBCXX|CXXABI)_([\d.]+) ", headers):
            assert tuple(map(int, version.split("."))) <= NEWEST_SYMBOLS[library], (file, library, version)
        for paths in re.findall(r"Library r\w*path: \[(.*)\]", headers):
            assert all(path.startswith("$ORIGIN") for path in paths.split(":")), (file, paths)
