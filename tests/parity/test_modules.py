"""The modules of Ultralytics, torch and torchvision that no official YAML has, against PyTorch's outputs."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from peer.families import BACKBONES, MODULES
from support import parity
from support.exports import export, run
from support.programs import BIN

pytestmark = pytest.mark.peer


class Checkpoint:
    """Its output has the channels of each of its modules, one after another."""

    def __init__(self, name, modules):
        self.file = Path(os.environ["TERCEL_FAMILIES"]) / f"{name}.pt"
        self.arrays = np.load(self.file.with_suffix(".npz"))
        self.modules = modules

    def assert_runs(self, forward, sizes=(0, 1)):
        for size in sizes:
            expected = self.arrays[f"output_{size}"]
            ours = np.reshape(forward(self.arrays[f"input_{size}"]), expected.shape)
            ends = np.cumsum(self.arrays["widths"])[:-1]
            wrong = {}
            for module, a, b in zip(self.modules, np.split(ours, ends, 1), np.split(expected, ends, 1), strict=True):
                tolerance = parity.SCORE * max(np.abs(b).max(), 1)
                assert size == 0 or np.abs(b[0] - b[1]).max() > 30 * tolerance, f"{module} ignores its input"
                if not np.abs(a - b).max() <= tolerance:
                    wrong[module] = np.abs(a - b).max()
            assert not wrong


def on_backend(model, backend):
    def forward(batch):
        batch.tofile("input")
        words = [BIN / "tercel_probe", "forward", model, backend, "input", *map(str, batch.shape)]
        return np.frombuffer(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout, np.float32)

    return forward


@pytest.fixture(params=MODULES)
def modules(request):
    return Checkpoint(f"modules/{request.param}", MODULES[request.param])


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_modules_at_two_sizes(modules, backend):
    modules.assert_runs(on_backend(modules.file, backend))


def test_modules_in_exports(modules):
    for keys, sizes in [({"dynamic": True}, (0, 1)), ({"dynamic": True, "opset": 12}, (0, 1)), ({}, (0,))]:
        export(modules.file, **keys)
        modules.assert_runs(lambda batch: run("export.onnx", batch)[0], sizes)
    modules.assert_runs(on_backend("export.onnx", "openvino"), (0,))


@pytest.mark.parametrize("name", BACKBONES)
def test_torchvision_backbones(name):
    backbone = Checkpoint(f"backbones/{name}", ["its last stage", "its first"])
    export(backbone.file, dynamic=True)
    backbone.assert_runs(lambda batch: run("export.onnx", batch)[0])
    backbone.assert_runs(on_backend(backbone.file, "openvino"), (1,))
