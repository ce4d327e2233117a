"""Checks a saved Paddle program against its recorded results, and writes small ones."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from support.programs import ROOT, tercel

SHARED = Path(os.environ.get("TERCEL_DATA", ROOT.parent / "shared/data")).resolve() / "paddle_ops"


def cases_in(folder, pattern):
    """If there are none, one that fails or skips with the reason."""
    return sorted(str(path.parent.relative_to(folder)) for path in folder.glob(f"{pattern}/output_0_0.npy")) or ["none"]


def recorded_runs(folder):
    """(inputs by name, outputs) of each. The folder has input_<run>_<name>.npy and output_<run>_<position>.npy."""
    runs = sorted({path.name.split("_")[1] for path in folder.glob("output_*.npy")})
    assert runs
    for run in runs:
        inputs = {path.stem.split("_", 2)[2]: np.load(path) for path in folder.glob(f"input_{run}_*.npy")}
        count = len(list(folder.glob(f"output_{run}_*.npy")))
        yield inputs, [np.load(folder / f"output_{run}_{position}.npy") for position in range(count)]


def assert_as_recorded(folder, retyped=(), **keys):
    """Through the export, on ONNX Runtime. `retyped` maps the names of Paddle's types to those of the export."""

    def as_exported(array):
        return array.astype(dict(retyped).get(array.dtype.name, array.dtype))

    tercel("export", model=folder, format="onnx", output="exported.onnx", **keys)
    onnx.checker.check_model("exported.onnx", full_check=True)
    assert {entry.domain for entry in onnx.load("exported.onnx").opset_import} == {""}
    session = onnxruntime.InferenceSession("exported.onnx")
    for inputs, recorded in recorded_runs(folder):
        outputs = session.run(None, {name: as_exported(array) for name, array in inputs.items()})
        for position, (ours, expected) in enumerate(zip(outputs, recorded, strict=True)):
            assert (ours.dtype, ours.shape) == (as_exported(expected).dtype, expected.shape), f"output {position}"
            if ours.dtype.kind == "f":
                np.testing.assert_allclose(ours, expected, 1e-5, 1e-5, err_msg=f"output {position}")
            else:
                np.testing.assert_array_equal(ours, expected, f"output {position}")


class Pir:
    """A program of float32 tensors. Values are their numbers."""

    def __init__(self):
        self.operations, self.weights = [], {}

    def _result(self, shape):
        return {
            "%": len(self.operations) + 1,
            "TT": {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, list(shape), "NCHW", [], 0]},
        }

    def add(self, operator, operands, shape, **settings):
        tags = {str: "0.a_str", int: "0.a_i32", bool: "0.a_bool", float: "0.a_f32"}
        self.operations.append(
            {
                "#": f"1.{operator}",
                "I": [{"%": operand} for operand in operands],
                "O": [self._result(shape)],
                "A": [{"N": key, "AT": {"#": tags[type(value)], "D": value}} for key, value in settings.items()],
            }
        )
        return len(self.operations)

    def parameter(self, name, array):
        self.weights[name] = np.float32(array)
        self.operations.append({"#": "p", "A": [0, 1, 1, name], "O": self._result(np.shape(array)), "OA": [1, 0, 1]})
        return len(self.operations)

    def save(self, folder, output, shape):
        self.add("fetch", [output], shape, name="out", col=0)
        folder = Path(folder)
        folder.mkdir(exist_ok=True)
        program = {"regions": [{"#": "region_0", "blocks": [{"#": "block_0", "args": [], "ops": self.operations}]}]}
        (folder / "inference.json").write_text(
            json.dumps({"base_code": {"magic": "pir", "version": 1}, "program": program})
        )
        (folder / "inference.pdiparams").write_bytes(
            b"".join(record(self.weights[name]) for name in sorted(self.weights))
        )
        return folder


def record(array):
    """Of a .pdiparams file, for sizes under 128."""
    description = bytes([8, 5, *(byte for size in array.shape for byte in (16, size))])
    return struct.pack("<IQIi", 0, 0, 0, len(description)) + description + array.tobytes()
