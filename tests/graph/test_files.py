"""`tercel shapes` and `tercel inspect` on files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support import shapes
from support.programs import command, tercel


def parsed(text, opsets='"": 18'):
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]>\n{text}")


def with_weights():
    model = parsed("g (float[N, 64] x) => (float[N, 64] y) { t = MatMul(x, w) \n y = Reshape(t, s) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(4096, dtype="f").reshape(64, 64), "w"))
    model.graph.initializer.append(numpy_helper.from_array(np.array([-1, 64]), "s"))
    return model


def weights_of(path):
    return [numpy_helper.to_array(tensor).tolist() for tensor in onnx.load(path).graph.initializer]


def test_the_shared_graphs_meet_the_target(data):
    Path("annotated").mkdir()
    for model in (data / "shapes").glob("*.onnx"):
        tercel("shapes", "--input", model, "--output", f"annotated/{model.name}")
    words = [sys.executable, data.parent / "tools/score_shapes.py", "annotated", data / "shapes"]
    table = subprocess.run(words, capture_output=True, text=True).stdout
    _, tensors, exact, _, _, wrong, _, _, narrowed, _ = table.splitlines()[-1].split()
    assert (wrong, narrowed) == ("0", "0"), table
    assert int(exact) >= 0.88 * int(tensors), table


def test_nothing_is_lost():
    model = parsed(
        """g (float[N, 2] x, seq(float[?]) q, map(int64, float[1]) m, bool c) => (float[N, 2] y) {
            u = custom.Unknown <a = 1.5, b = ["x", ""], t = float[2] {1, 2}, i = 0> (x, "", q)
            y = local.Twice <alpha = 2.0> (x)
        }
        <domain: "local", opset_import: ["": 18]>
        Twice <alpha, beta: int = 3> (v) => (w) { w = LeakyRelu <alpha: float = @alpha> (v) }""",
        '"": 18, "custom": 1, "local": 1',
    )
    model.doc_string, model.producer_name, model.model_version = "about", "me", 7
    helper.set_model_props(model, {"key": "värde"})
    model.graph.node[0].doc_string = "a node"
    model.graph.node[0].metadata_props.add(key="k", value="v")
    model.graph.input[0].type.denotation = "IMAGE"
    model.graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    values, indices = numpy_helper.from_array(np.float32([1]), "sparse"), numpy_helper.from_array(np.int64([2]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    model.graph.initializer.append(helper.make_tensor("text", onnx.TensorProto.STRING, [1], [b"\xff"]))
    model.graph.quantization_annotation.add(tensor_name="x")

    result, process = shapes.annotated(model)
    assert process.returncode == 1
    assert "no shape rule for custom.Unknown" in process.stderr
    assert [value.name for value in result.graph.value_info] == ["y"]
    result.graph.ClearField("value_info")
    assert emptied(result) == emptied(model)


def emptied(message):
    """As a tree in which an empty text field is the same as none."""
    if not hasattr(message, "ListFields"):
        return message if isinstance(message, (str, bytes, int, float)) else list(map(emptied, message))
    return {field.name: emptied(value) for field, value in message.ListFields() if value != ""}


def test_external_data_follows_the_model():
    expected = [numpy_helper.to_array(tensor).tolist() for tensor in with_weights().graph.initializer]
    onnx.save(with_weights(), "m.onnx", save_as_external_data=True, location="m.bin", size_threshold=0)
    Path("other").mkdir()
    one_file = ["--save_as_external_data", "--all_tensors_to_one_file", "--external_data_location=w/all"]
    for output, flags in {"beside": [], "other/inside": [], "other/each": one_file[:1], "other/one": one_file}.items():
        assert "output y: float32[N, 64]" in tercel("shapes", "--input", "m.onnx", "--output", output, *flags).stdout
        assert weights_of(output) == expected
    assert Path("beside").stat().st_size < 1000 < Path("other/inside").stat().st_size
    assert Path("other/w/all").stat().st_size == Path("other/each.0.data").stat().st_size == 4 * 4096
    assert "holds the model's weights" in tercel("shapes", "--input", "m.onnx", "--output", "m.bin", status=2).stderr


def test_external_data_may_not_leave_the_folder(tmp_path):
    Path("secret").write_bytes(bytes(16))
    Path("in").mkdir()
    Path("in/link").symlink_to("../secret")
    for location in ("../secret", "a/../../secret", str(tmp_path / "secret"), "link", "*/_ORT_MEM_ADDR_/*"):
        model = with_weights()
        onnx.external_data_helper.set_external_data(model.graph.initializer[1], location)
        model.graph.initializer[1].ClearField("raw_data")
        Path("in/m.onnx").write_bytes(model.SerializeToString())
        assert "not inside the model's folder" in tercel("shapes", "--input", "in/m.onnx", status=2).stderr


def test_external_data_has_one_location():
    model = with_weights()
    onnx.external_data_helper.set_external_data(model.graph.initializer[1], "m.bin")
    model.graph.initializer[1].external_data.add(key="location", value="../secret")
    Path("m.onnx").write_bytes(model.SerializeToString())
    assert "more than one location" in tercel("shapes", "--input", "m.onnx", status=2).stderr


@pytest.mark.unsanitized
@pytest.mark.thorough
def test_weights_over_2_gb_are_mapped_and_stay_outside():
    model = parsed("g (float[N, 1024] x) => (float[N, ?] y) { y = MatMul(x, w) }")
    weights = model.graph.initializer.add(name="w", data_type=1, dims=[1024, 540_000], data_location=1)
    weights.external_data.add(key="location", value="w.bin")
    Path("m.onnx").write_bytes(model.SerializeToString())
    with Path("w.bin").open("wb") as sparse:
        sparse.truncate(4 * 1024 * 540_000)
    words = command("shapes", "--input", "m.onnx", "--output", "beside.onnx")
    assert int(subprocess.run(["time", "-f", "%M", *words], capture_output=True, check=True).stderr) < 100_000

    Path("other").mkdir()
    tercel("shapes", "--input", "m.onnx", "--output", "other/m.onnx")
    assert Path("other/m.onnx.data").stat().st_size == 4 * 1024 * 540_000
    Path("other/m.onnx.data").unlink()


def test_functions_that_recurse_or_multiply_do_not_hang():
    def function(name, body):
        return f'<domain: "f", opset_import: ["": 18, "f": 1]>\n{name} (a) => (c) {{ {body} }}\n'

    main = "g (float[N] x) => (float[N] y) { y = f.F0(x) }\n"
    doubling = "".join(function(f"F{i}", f"b = f.F{i + 1}(a) \n c = f.F{i + 1}(b)") for i in range(40))
    for functions, cause in {
        function("F0", "c = f.F0(a)"): "TERCEL_MAX_NESTING",
        doubling + function("F40", "c = Neg(a)"): "too many",
    }.items():
        result, process = shapes.annotated(parsed(main + functions, '"": 18, "f": 1'))
        assert result is None
        assert cause in process.stderr


def test_a_damaged_file_is_an_error_and_never_a_crash(data):
    random = np.random.default_rng(0)
    for name in ("lstm_ts", "bert_fused", "llama_kv_dynamo"):
        whole = np.frombuffer((data / f"shapes/{name}.onnx").read_bytes(), np.uint8)
        for _ in range(150):
            damaged = whole.copy()
            damaged[random.integers(len(whole))] = random.choice([0, 1, 2, 3, 7, 100, 127])
            Path("m.onnx").write_bytes(damaged.tobytes())
            result = subprocess.run(
                command("shapes", "--input", "m.onnx", "--output", "o.onnx"), capture_output=True, timeout=20
            )
            assert result.returncode in (0, 1, 2)
            assert result.returncode == 0 or result.stderr.startswith(b"tercel: error")


def test_flags():
    onnx.save(parsed("g (float[N] a, float[M] b) => (float[?] y) { y = Add(a, b) }"), "m.onnx")
    printed = tercel("shapes", "--input=m.onnx", "--auto_merge", "--verbose", "3").stdout
    assert "merged: M is now N" in printed
    assert "  -> y: float32[N]" in printed
    assert "Did you mean '--auto_merge'?" in tercel("shapes", "--auto-merge", status=2).stderr
    assert "--int_max: expected a whole number" in tercel("shapes", "--int_max", "x", status=2).stderr
    assert "--guess_output_rank" in tercel("shapes", "--help").stdout


def test_inspect():
    model = parsed(
        """g (float[N, 3, H, W] x) => (float[?] y) {
            c = Conv <strides = [2, 2]> (x, w)
            y = SpaceToDepth <blocksize = 2> (c)
        }"""
    )
    model.graph.initializer.append(numpy_helper.from_array(np.ones((8, 3, 2, 2), "f"), "w"))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    onnx.save(model, "m.onnx")
    report = json.loads(tercel("inspect", model="m.onnx", json=True, imgsz="32,64").stdout)
    assert report["outputs"] == [{"name": "y", "type": "float32", "shape": ["N", 32, "H//4", "W//4"]}]
    assert "H must be a multiple of 4, or up to 1 more" in report["constraints"]
    assert (report["task"], report["parameters"]) == (None, 96)
    assert report["flops"] == {"formula": "192*N*(H//2)*(W//2)", "imgsz": [32, 64], "value": 192 * 16 * 32}
    assert [backend["name"] for backend in report["backends"] if backend["runs"]] == [
        "tercel",
        "onnxruntime",
        "openvino",
        "opencv",
    ]


def test_inspect_on_real_models(data):
    text = tercel("inspect", model=data / "models/onnx/yolo11n.onnx").stdout
    assert all(
        part in text for part in ("detect", "person, bicycle", "float32[1, 84, 8400]", "6.54 G at imgsz=640,640")
    )
    text = tercel("inspect", model=data / "models/openvino/yolo11n_openvino_model").stdout
    assert all(part in text for part in ("float32[1, 84, 8400]", "openvino: runs it"))
    assert "onnxruntime" not in text  # Only those that read the format are asked.
