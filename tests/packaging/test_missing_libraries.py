"""A library that only a module needs may be missing. That costs its feature, and nothing else."""

import os
import shutil
import subprocess
from pathlib import Path

from PIL import Image

from support import stubs
from support.programs import BIN, ROOT


def test_the_build_leaves_out_the_modules_that_it_cannot_make():
    finder = Path("pkg-config").absolute()
    finder.write_text('#!/bin/sh\ncase "$*" in *grpc*|*sdl2*|*libheif*) exit 1;; esac\nexec pkg-config "$@"\n')
    finder.chmod(0o755)
    options = [f"-DPKG_CONFIG_EXECUTABLE={finder}", "-DCMAKE_DISABLE_FIND_PACKAGE_OpenVINO=ON"]
    options.append("-DCMAKE_UNITY_BUILD=OFF")  # So that one file can be compiled alone.
    done = subprocess.run(["cmake", "-GNinja", "-S", ROOT, "-B", "out", *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    targets = subprocess.check_output(["ninja", "-C", "out", "-t", "targets", "all"], text=True)
    for name in ("display", "heic", "openvino"):
        assert f"The module {name} is left out" in done.stderr
        assert f"lib/tercel/{name}.so" not in targets
    assert "lib/tercel/ffmpeg.so" in targets
    stand_in = next(line.partition(":")[0] for line in targets.splitlines() if "without_grpc.cpp.o:" in line)
    subprocess.run(["ninja", "-C", "out", stand_in], check=True, stdout=subprocess.DEVNULL)


def test_without_any_module_pictures_are_still_predicted(small_model):
    Path("lib").mkdir()
    for library in (BIN.parent / "lib").glob("libtercel.so*"):
        shutil.copy(library, "lib")
    Path("bin").mkdir()
    shutil.copy(BIN / "tercel", "bin")
    Image.open(stubs.picture("in/a.png")).save("in/b.webp")
    words = ["bin/tercel", "predict", f"model={small_model}", "source=in", "save=False"]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | {"LD_LIBRARY_PATH": ""})
    assert done.returncode == 1
    assert "1 cat" in done.stdout
    assert "this Tercel has no webp module. Install libwebp" in done.stderr
