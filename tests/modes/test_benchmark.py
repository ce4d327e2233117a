import json
from pathlib import Path

import pytest

from support import checkpoints
from support.datasets import BLUE, RED, scenes
from support.programs import tercel


def test_a_row_for_each_back_end_and_precision():
    model = checkpoints.checkpoint('my "best": 1.pt')
    table = tercel("benchmark", model=model, data=scenes(f"{RED}\n{BLUE}"), rect=False, imgsz=128, time=0).stdout
    report = json.loads(Path("runs/detect/benchmark/benchmark.json").read_text())
    rows = {(row["backend"], row["quantize"]): row for row in report["results"]}
    assert list(rows) == [
        ("tercel", 32),
        ("tercel", 16),
        ("onnxruntime", 32),
        ("openvino", 32),
        ("openvino", 16),
        ("opencv", 32),
    ]
    assert [line.split()[:2] for line in table.splitlines()[1:7]] == [[name, str(bits)] for name, bits in rows]
    for (_, bits), row in rows.items():
        if bits == 16 and "unavailable" in row:
            continue
        assert row["accuracy"] == pytest.approx(0.995)
        assert row["size_mb"] == model.stat().st_size / 1e6
        assert 0 < row["latency_median_ms"] <= row["latency_p99_ms"]
        assert row["images_per_second"] > 0
        assert row["memory_mb"] > 10


def test_one_row_as_json(detector):
    report = json.loads(tercel("benchmark", "json", model=detector, backend="onnxruntime", time=0).stdout)
    (row,) = report["results"]
    assert (row["latency_runs"], "accuracy" in row) == (5, False)


def test_what_fails_every_row_is_said_once(detector):
    assert "absent.yaml: no such file" in tercel("benchmark", model=detector, data="absent.yaml", status=2).stderr
    assert "absent.jpg: no such file" in tercel("benchmark", model=detector, source="absent.jpg", status=2).stderr
    assert "does not read ONNX" in tercel("benchmark", model=detector, backend="ncnn", status=2).stderr


def test_a_row_that_fails_says_why(detector):
    Path("a.jpg").write_text("not a picture")
    assert "failed: " in tercel("benchmark", model=detector, source="a.jpg", quantize=32, status=1).stdout


def test_layers_show_each_kernel_and_its_share_of_the_peak():
    model = checkpoints.checkpoint()
    table = tercel("benchmark", model=model, layers=True, imgsz=128, threads=2, time=0).stdout
    report = json.loads(Path("runs/detect/benchmark/benchmark.json").read_text())
    layers = report["layers"]
    assert layers[0]["kernel"].startswith("planar")
    assert all(layer["kernel"] in table and layer["ms"] >= 0 for layer in layers)
    operations, seconds = sum(layer["flops"] for layer in layers), sum(layer["ms"] for layer in layers) / 1000
    assert report["share_of_peak"] == pytest.approx(operations / seconds / 1e9 / report["peak_gflops"])
    assert report["share_of_peak"] > 0
    refused = tercel("benchmark", model=model, layers=True, backend="onnxruntime", status=2)
    assert "layers=True is for backend=tercel" in refused.stderr
