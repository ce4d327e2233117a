"""What passes a limit is refused before memory is set aside for it, and what users really bring is not."""

import re
import resource
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image

from support import samples, stubs, transformers
from support.encodings import protobuf
from support.programs import ROOT, command, make_video, predict, tercel


def sparse_file(name, head, size):
    with Path(name).open("wb") as file:
        file.write(head)
        file.truncate(size)
    return name


def vast_png():
    png = stubs.picture("a.png", (8, 8)).read_bytes()
    header = b"IHDR" + struct.pack(">II", 17000, 17000) + png[24:29]
    return {"source": samples.put("a.png", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])}


def vast_jpeg():
    jpeg = bytearray(stubs.picture("a.jpg", (8, 8)).read_bytes())
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 65000, 65000)
    return {"source": samples.put("a.jpg", jpeg)}


def zip_bomb():
    with zipfile.ZipFile("m.pt", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("m/data.pkl", bytes(257 << 20))
    return {"model": "m.pt"}


def yaml_bomb():
    levels = ["a0: &a0 [x, x]", *(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in range(40))]
    return {"cfg": samples.put("a.yaml", "\n".join(levels).encode())}


def vast_output():
    nodes = [helper.make_node("Expand", ["images", "shape"], ["y"])]
    shape = [1 << 30, 3, 32, 32]
    return {"model": samples.onnx_model("m.onnx", nodes, {"shape": np.int64(shape)}, {"y": (1, shape)}, {"": 17})}


PAST_A_LIMIT = [
    ("PIXELS", vast_png),
    ("PIXELS", vast_jpeg),
    ("PICTURE_BYTES", lambda: {"source": sparse_file("a.jpg", b"\xff\xd8\xff", 3 << 30)}),
    ("TEXT_BYTES", lambda: {"source": sparse_file("a.txt", b"a.jpg\n", 2 << 30)}),
    ("UNPACKED_BYTES", zip_bomb),
    ("VALUES", yaml_bomb),
    ("NESTING", lambda: {"cfg": samples.put("a.yaml", b"conf: " + b"[" * 100 + b"]" * 100)}),
    ("NODES", lambda: {"model": samples.put("m.onnx", protobuf({1: 8, 7: b"\x0a\x00" * 20_000_000}))}),
    ("TENSOR_BYTES", vast_output),
    ("TILES", lambda: {"source": stubs.picture("a.png", (2000, 2000)), "tile": 32, "tile_overlap": 0.8}),
]


@pytest.mark.unsanitized
@pytest.mark.parametrize(("limit", "make"), PAST_A_LIMIT, ids=[limit for limit, _ in PAST_A_LIMIT])
def test_input_past_a_limit_is_refused_within_a_gigabyte(small_model, limit, make):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    keys = {"model": small_model, "source": stubs.picture("small.png", (64, 64)), "threads": 1} | make()
    result = subprocess.run(command("predict", **keys), capture_output=True, text=True, preexec_fn=cap_memory)
    assert result.returncode in (1, 2)
    assert f"which TERCEL_MAX_{limit} sets" in result.stderr


def test_the_environment_moves_a_limit(small_model, monkeypatch):
    keys = {"model": small_model, "source": stubs.picture("a.png", (100, 100))}
    monkeypatch.setenv("TERCEL_MAX_PIXELS", "10000")
    assert predict(**keys)[0]["results"]
    monkeypatch.setenv("TERCEL_MAX_PIXELS", "9999")
    assert "100x100 passes the limit of 9999 pixels" in tercel("predict", status=1, **keys).stderr
    monkeypatch.setenv("TERCEL_MAX_PIXELS", "many")
    assert (
        "TERCEL_MAX_PIXELS is 'many'"
        in subprocess.run(command("predict", **keys), capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.mp4", "128x96 passes the limit of 10000 pixels, which TERCEL_MAX_PIXELS sets"),
        ("a.avi", "128x96 passes the limit of 10000 pixels, which TERCEL_MAX_PIXELS sets"),
        ("a.ts", "has more pixels than TERCEL_MAX_PIXELS"),  # Its header states no size.
    ],
)
def test_a_video_past_the_limit(small_model, monkeypatch, name, cause):
    monkeypatch.setenv("TERCEL_MAX_PIXELS", "10000")
    source = make_video(name, size="128x96")
    assert cause in tercel("predict", model=small_model, source=source, status=1).stderr


def test_a_download_past_the_limit(small_model, server, monkeypatch):
    monkeypatch.setenv("TERCEL_MAX_FILE_BYTES", "100")
    source = f"{server}/{stubs.picture('a.jpg')}"
    assert "TERCEL_MAX_FILE_BYTES" in tercel("predict", model=small_model, source=source, status=1).stderr


def test_a_picture_of_200_megapixels(small_model):
    Image.new("L", (16320, 12256)).save("a.jpg")
    (line,) = predict(model=small_model, source="a.jpg")
    assert (line["width"], line["height"], len(line["results"])) == (16320, 12256, 1)


@pytest.mark.unsanitized
@pytest.mark.thorough
def test_a_model_too_large_for_one_onnx_file():
    """Its bottlenecks of zeros add nothing, so a red picture has the logits 1 and 0."""
    width = 5800
    tensors = transformers.unit("resnet.embedder.embedder") | transformers.layer("classifier.1", np.eye(3)[[0, 2]])
    zeros = []
    for i, (outputs, inputs) in enumerate([(width, 3), (width, width), (3, width)] * 16):
        unit = f"resnet.encoder.stages.0.layers.{i // 3}.layer.{i % 3}"
        zeros.append((f"{unit}.convolution.weight", [outputs, inputs, 1, 1]))
        zeros += [
            (f"{unit}.normalization.{part}", [outputs]) for part in ("weight", "bias", "running_mean", "running_var")
        ]
    processor = {"size": 4, "crop_pct": 1, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    model = transformers.save("large", {"model_type": "resnet"}, processor, tensors, zeros)
    assert (model / "model.safetensors").stat().st_size > 1 << 31
    Image.new("RGB", (8, 8), "red").save("red.png")
    (line,) = predict(model=model, source="red.png")
    assert (line["results"][0]["name"], line["results"][0]["confidence"]) == (
        "red",
        pytest.approx(1 / (1 + 1 / np.e), abs=1e-4),
    )


def test_a_graph_of_100_000_nodes():
    nodes = [helper.make_node("Relu", [f"v{i}"], [f"v{i + 1}"]) for i in range(100_000)]
    ports = [[helper.make_tensor_value_info(name, 1, shape)] for name, shape in (("v0", ["n"]), ("v100000", None))]
    onnx.save(helper.make_model(helper.make_graph(nodes, "chain", *ports)), "m.onnx")
    tercel("shapes", "--input", "m.onnx", "--output", "out.onnx")
    assert onnx.load("out.onnx").graph.output[0].type.tensor_type.shape.dim[0].dim_param == "n"


def test_the_manual_has_every_limit_that_can_be_moved():
    def variables(path):
        return set(re.findall(r"TERCEL_MAX_\w+", (ROOT / path).read_text()))

    assert variables("docs/reliability.md") - {"TERCEL_MAX_"} == variables("src/base/limits.h")
