"""Tercel's own back end, as users meet it."""

import json
import os
import re
import subprocess

import onnx
import pytest

from support import checkpoints, samples, stubs
from support.programs import command, predict, tercel

UNWANTED = r"lib(X11|GL|lapack|blas|gssapi|krb5|ldap|ssl|gnutls|curl|onnxruntime|openvino)\w*[-.]"


def test_a_plain_prediction_loads_no_runtime_and_no_library_that_it_does_not_need(scene):
    words = command("predict", model=checkpoints.checkpoint(), source="scene.png")
    done = subprocess.run(words, env=os.environ | {"LD_DEBUG": "files"}, capture_output=True, text=True, check=True)
    loaded = re.findall(r"calling init: (\S+)", done.stderr)
    assert "Results saved" in done.stdout
    assert any("libtercel" in file for file in loaded)
    assert [file for file in loaded if re.search(UNWANTED, file)] == []


def test_an_operator_that_it_lacks_hands_on_the_whole_model(detector):
    picture = stubs.picture("a.png")
    expected = predict(model=detector, source=picture)
    model = onnx.load(detector)
    last = model.graph.node[-1]
    name, last.output[0] = last.output[0], "whole"
    model.graph.node.extend([onnx.helper.make_node("Shrink", ["whole"], [name], lambd=0.0)])
    onnx.save(model, detector)

    assert predict(model=detector, source=picture) == expected
    assert "with ONNX Runtime" in tercel("predict", model=detector, source=picture).stdout
    choice = json.loads(tercel("inspect", "json", model=detector).stdout)["default_backend"]
    assert choice == {"name": "onnxruntime", "reason": "Tercel's own back end lacks the operator Shrink"}
    assert (
        "lacks the operator Shrink"
        in tercel("predict", model=detector, source=picture, backend="tercel", status=2).stderr
    )


def test_inspect_names_the_back_end_that_a_model_which_rounds_gets():
    report = json.loads(tercel("inspect", "json", model=samples.imx()).stdout)
    assert {"name": "tercel", "runs": True} in report["backends"]
    assert report["default_backend"]["name"] == "onnxruntime"


@pytest.mark.parametrize("name", ["yolo11n", "yolo11n-seg", "yolo26n"])
def test_any_number_of_threads_gives_the_same_bits(data, first_photos, name):
    def run(**keys):
        return tercel(
            "predict", model=data / f"models/pt/{name}.pt", source=first_photos, imgsz=320, jsonl="-", **keys
        ).stdout

    for keys in ({"conf": 0.01}, {"embed": True}):
        alone = run(threads=1, **keys)
        assert len(alone) > 10_000
        assert run(threads=5, performance="latency", **keys) == alone
        assert run(threads=3, performance="throughput", **keys) == alone
