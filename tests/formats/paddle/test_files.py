import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from support.paddle import Pir, record
from support.programs import command, tercel

FIRST, SECOND = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([10, 20, 30])


@pytest.fixture
def model():
    """x @ FIRST + SECOND, whose weights are stored in the other order."""
    program = Pir()
    x = program.add("data", [], [-1, 2], name="x")
    product = program.add("matmul", [x, program.parameter("w_2", FIRST)], [-1, 3])
    return program.save("linear", program.add("add", [product, program.parameter("w_10", SECOND)], [-1, 3]), [-1, 3])


def refusal(model):
    return tercel("export", model=model, format="onnx", status=2).stderr


@pytest.mark.parametrize("part", ["", "inference.json", "inference.pdiparams"])
def test_a_model_is_its_folder_or_either_file(model, part):
    tercel("export", model=model / part, format="onnx")
    x = np.float32([[1, 0], [1, 1], [0, 2]])
    np.testing.assert_array_equal(
        onnxruntime.InferenceSession("linear.onnx").run(["out"], {"x": x})[0], x @ FIRST + SECOND
    )


def test_an_export_may_go_into_the_models_folder_twice(model):
    for _ in range(2):
        tercel("export", model=model, format="onnx", output=model / "inference.onnx")
    assert json.loads(tercel("inspect", "json", model=model).stdout)["format"] == "Paddle"


def test_unsupported_operators_are_listed_at_once():
    program = Pir()
    value = program.add("data", [], [2], name="x")
    for operator in ("digamma", "relu", "lgamma", "digamma"):
        value = program.add(operator, [value], [2])
    assert "digamma (2), lgamma (1)" in refusal(program.save("model", value, [2]))


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (
            record(FIRST) + record(SECOND),
            "do not belong to the program: 'w_10' is float32[3], and the file has float32[2, 3]",
        ),
        (record(SECOND), "do not belong to the program: the file ends before 'w_2'"),
        (record(SECOND) + record(FIRST) * 2, "do not belong to the program: the file holds more"),
        (record(SECOND) + record(FIRST)[:-1], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    ],
    ids=range(5),
)
def test_weights_of_another_program_are_refused(model, weights, cause):
    (model / "inference.pdiparams").write_bytes(weights)
    message = refusal(model)
    assert "inference.pdiparams: " in message
    assert cause in message


def test_missing_and_ambiguous_parts_are_named(model):
    shutil.copy(model / "inference.json", model / "other.json")
    assert "add one of these to its name: inference.json, other.json" in refusal(model)
    assert "its weights, other.pdiparams, are missing" in refusal(model / "other.json")
    assert "output out: float32[x_d0, 3]" in tercel("shapes", "--input", model / "other.json").stdout
    (model / "inference.json").unlink()
    assert "inference.json or inference.pdmodel, is missing" in refusal(model / "inference.pdiparams")
    Path("best.pdparams").write_bytes(b"\x80\x04")
    assert "training weights" in refusal("best.pdparams")


def survives(folder, file, damage, rounds):
    shutil.copytree(folder, "damaged", copy_function=shutil.copyfile, dirs_exist_ok=True)
    content = (folder / file).read_bytes()
    for seed in range(rounds):
        Path("damaged", file).write_bytes(damage(content, random.Random(seed)))
        result = subprocess.run(command("export", model="damaged", format="onnx"), capture_output=True, timeout=60)
        assert result.returncode in (0, 2), (folder, seed, result.stderr)
        assert b"runtime error" not in result.stderr


def other_numbers(content, chance):
    """Keeps the JSON well formed."""
    program = json.loads(content)

    def visit(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            if isinstance(node[key], dict | list):
                visit(node[key])
                if isinstance(node[key], list) and chance.random() < 0.004:
                    node[key] = node[key][:-1]
            elif isinstance(node[key], int | float) and chance.random() < 0.02:
                node[key] = chance.choice([0, 1, -1, -2, 7, 2**31, -(2**63), 2**62, 1e300])

    visit(program["program"])
    return json.dumps(program).encode()


def other_bytes(content, chance):
    damaged = bytearray(content)
    for _ in range(chance.randint(1, 20)):
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
    return damaged


def test_a_damaged_program_is_an_error_and_never_a_crash(model):
    survives(model, "inference.json", other_numbers, 40)
    survives(model, "inference.pdiparams", other_bytes, 40)


def test_nor_is_a_damaged_real_one(data):
    for folder in sorted((data / "paddle_ops").glob("*/")):
        survives(folder, "model.json", other_numbers, 3)
        shutil.rmtree("damaged")
    survives(data / "models/paddle_legacy/en_mobile_v2.0_rec", "inference.pdmodel", other_bytes, 30)
