"""Engines on stand-ins for TensorRT and NVIDIA's driver, which check the calls and compute on the host."""

import json
import struct
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import checkpoints as pt
from support import pyramid, samples, stubs, text
from support.programs import BIN, predict, skip_or_fail, tercel

FP16, GPU_FALLBACK, TF32 = "flag_0", "flag_3", "flag_6"


@pytest.fixture(autouse=True)
def _gpu(stand_ins, monkeypatch):
    monkeypatch.setenv("STAND_IN_LOG", "calls.log")


@pytest.fixture(params=["101600", "110100"])
def each_version(request, monkeypatch):
    monkeypatch.setenv("STAND_IN_TENSORRT", request.param)
    return int(request.param[:2])


def calls():
    """The sums of what the stand-ins have logged since the last look."""
    log, sums = Path("calls.log"), Counter()
    for line in log.read_text().splitlines():
        name, count = line.split()
        sums[name] += int(count)
    log.unlink()
    return sums


def engine(model=None, **keys):
    tercel("export", model=model or pt.checkpoint(), output="best.engine", **keys)
    return Path("best.engine")


def split(file):
    """Into the metadata and the plan."""
    content = file.read_bytes()
    end = 4 + struct.unpack_from("<I", content)[0]
    return json.loads(content[4:end]), content[end:]


def refusal(model, status=2, **keys):
    return tercel("predict", model=model, source=stubs.picture("a.png"), status=status, **keys).stderr


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
@pytest.mark.parametrize("keys", [{}, {"nms": False}, {"batch": 2, "retina_masks": True, "classes": [0, 2]}])
def test_the_gpu_gives_the_answer_of_the_cpu(task, keys):
    keys = {"model": pyramid.checkpoint(task), "source": pyramid.pictures(Path("pictures")), "conf": 0.1} | keys
    assert pyramid.assert_same(predict(device=0, **keys), predict(device="cpu", speedups=False, **keys)) > 10


@pytest.mark.parametrize("task", ["classify", "semantic", "depth"])
def test_other_tasks_are_finished_on_the_host(scene, task):
    keys = {"model": pt.checkpoint(task=task), "source": scene}
    assert predict(device=0, **keys)[0]["results"] == predict(device="cpu", **keys)[0]["results"]


def test_only_pixels_go_up_and_only_results_come_down(detector):
    if not (BIN.parent / "lib/tercel/kernels.fatbin").exists():
        skip_or_fail("the build found no nvcc")

    def copied_for_a_picture(**keys):
        predict(model=detector, device=0, source="a/0.png", **keys)
        one = calls()
        predict(model=detector, device=0, source="a", **keys)
        more = calls() - one
        return more["up"], more["down"]

    for name in "01":
        stubs.picture(f"a/{name}.png", (320, 240))
    assert copied_for_a_picture(speedups=False) == (3 * 640 * 640 * 4, 6 * 8400 * 4)
    # The last kernel writes its few columns straight into the host's memory.
    assert copied_for_a_picture() == (pytest.approx(3 * 320 * 240, 0.1), 0)


@pytest.mark.parametrize("call", ["cuModuleLoad", "cuModuleGetFunction"])
def test_the_cpu_stands_in_for_kernels_that_the_driver_does_not_take(monkeypatch, call):
    keys = {"model": pyramid.checkpoint("segment"), "source": pyramid.pictures(Path("pictures")), "conf": 0.1}
    monkeypatch.setenv("STAND_IN_OLD_DRIVER", call)
    run = tercel("predict", device=0, jsonl="-", **keys)
    assert run.stderr.count("kernels do not load") == (BIN.parent / "lib/tercel/kernels.fatbin").exists()
    lines = list(map(json.loads, run.stdout.splitlines()))
    assert pyramid.assert_same(lines, predict(device="cpu", speedups=False, **keys)) > 10


def test_a_pass_that_recurs_is_replayed(scene, each_version):
    Path("list.txt").write_text(f"{scene}\n" * 12)
    assert [pt.boxes(line) for line in predict(model=engine(), source="list.txt")] == [pt.FOUND] * 12
    assert calls()["graphs"] >= 8


def test_an_engine_has_ultralytics_prefix_and_runs_without_it(scene):
    metadata, plan = split(engine(imgsz=128, batch=2))
    assert {key: metadata[key] for key in ("task", "imgsz", "batch", "stride", "names")} == {
        "task": "detect",
        "imgsz": [128, 128],
        "batch": 2,
        "stride": 32,
        "names": {"0": "red", "1": "blue"},
    }
    (line,) = predict(model=samples.put("bare.plan", plan), source=scene)
    assert [box for _, box in pt.boxes(line)] == [box for _, box in pt.FOUND]


def test_an_engine_with_nms_or_half_precision_ports(scene):
    assert pt.boxes(predict(model=engine(nms=True), source=scene)[0]) == pt.FOUND
    (line,) = predict(model=engine(stubs.detector("half.onnx", dtype=np.float16)), source=stubs.picture("a.png"))
    assert pt.boxes(line) == [("dog", [80, 180, 120, 220]), ("cat", [270, 270, 370, 370])]


def test_an_output_whose_size_depends_on_the_picture(scene):
    graph = """g (float[1, 3, 128, 128] x) => (float[1, ?, 6] y) {
        means = ReduceMean<axes = [0, 2, 3], keepdims = 0>(x)
        present = NonZero(means)
        y = Gather(rows, present)
    }"""
    rows = np.float32([[0, 0, 9, 9, 0.9, 0], [0, 20, 9, 29, 0.8, 1], [0, 40, 9, 49, 0.7, 2]])
    model = text.save(".", graph, {"rows": rows}, task="detect", end2end="True", names="['r', 'g', 'b']")
    Path("list.txt").write_text(f"{scene}\n{stubs.picture('white.png', color='white')}\n" * 4)
    lines = predict(model=engine(model), source="list.txt")
    assert ["".join(row["name"] for row in line["results"]) for line in lines] == ["rb"] * 4 + ["rgb"] * 4


def test_a_dynamic_engine_takes_its_range_and_no_more(scene):
    printed = tercel("export", model=pt.checkpoint(), format="engine", dynamic=True, batch=4).stdout
    assert "for [1, 3, 32, 32] to [4, 3, 256, 256]" in printed
    assert pt.boxes(predict(model="best.engine", source=scene)[0]) == pt.FOUND
    assert len(predict(model="best.engine", source=scene, imgsz=256)[0]["results"]) == 8
    assert "[1, 3, 512, 512] is outside the engine's range" in refusal("best.engine", imgsz=512, status=1)


def test_a_range_can_be_stated():
    keys = {"model": pt.checkpoint(), "format": "engine", "min_shapes": "images:1x3x64x96"}
    assert "[1, 3, 64, 96] to [3, 3, 320, 640]" in tercel("export", max_shapes="images:3x3x320x640", **keys).stdout
    assert "no input 'x', only images" in tercel("export", max_shapes="x:1x3x64x96", status=2, **keys).stderr
    assert "as in images:1x3x640x640" in tercel("export", max_shapes="1,3,64,96", status=2, **keys).stderr


def test_an_input_that_holds_sizes_needs_their_range(each_version):
    model = text.save(".", "g (int64[2] sizes) => (float[?, ?] y) { y = ConstantOfShape(sizes) }")
    assert "the values of its input 'sizes'" in tercel("export", model=model, format="engine", status=2).stderr
    engine(model, min_shapes="sizes:1x2", opt_shapes="sizes:3x4", max_shapes="sizes:5x6")
    assert [count for name, count in sorted(calls().items()) if name.startswith("last_value")] == [2, 4, 6]


def test_fp32_is_whole_and_fp16_is_in_the_graph(each_version):
    engine(workspace=1.5)
    settings = dict(calls())
    assert (settings[TF32], settings["pool_0"]) == (0, 3 << 29)
    assert settings["network_flags"] == (2 if each_version == 10 else 0)
    _, plan = split(engine(quantize=16))
    assert not {TF32, FP16} & set(calls())
    graph = onnx.load_from_string(plan[plan.index(b"\x08", 240) :]).graph
    assert onnx.TensorProto.FLOAT16 in {constant.data_type for constant in graph.initializer}


def test_an_engine_for_a_dla_remembers_its_core(scene, monkeypatch):
    monkeypatch.setenv("STAND_IN_TENSORRT", "100300")
    keys = {"model": pt.checkpoint(), "format": "engine"}
    assert "Add quantize=16" in tercel("export", device="dla:1", status=2, **keys).stderr
    assert "there is no DLA 2" in tercel("export", device="dla:2", quantize=16, status=2, **keys).stderr
    calls()
    assert split(engine(device="dla:1", quantize=16))[0]["dla"] == 1
    assert pt.boxes(predict(model="best.engine", source=scene)[0]) == pt.FOUND
    settings = calls()
    assert [settings[name] for name in ("device_type", "build_core", "run_core", FP16, GPU_FALLBACK)] == [1] * 5


def test_a_dla_gets_one_shape(scene, monkeypatch):
    monkeypatch.setenv("STAND_IN_TENSORRT", "100300")
    keys = {"model": pt.checkpoint(), "device": "dla:0", "quantize": 16}
    run = tercel("predict", source=scene, jsonl="lines.jsonl", **keys)
    assert pt.boxes(json.loads(Path("lines.jsonl").read_text())) == pt.FOUND
    assert "DLA 0 and Stand-in" in run.stdout + run.stderr
    assert calls()["layers_on_dla"] == 1
    assert "a DLA takes one shape" in tercel("export", format="engine", dynamic=True, status=2, **keys).stderr
    engine(**keys, **{f"{corner}_shapes": "images:2x3x64x96" for corner in ("min", "opt", "max")})
    assert calls()["layers_on_dla"] == 1


def with_a_plugin(node):
    graph = f"""g (float[1, 3, 128, 128] x) => (float[1, 3] y) {{
        t = {node}
        y = ReduceMean<axes = [2, 3], keepdims = 0>(t)
    }}"""
    constants = {"boxes": np.float32([[0, 0, 64, 64]]), "first": [0], "places": [[[[0]]]], "one": np.float32([[[[1]]]])}
    model = onnx.load(
        file := text.save(".", graph, constants, task="classify", names="['r', 'g', 'b']", author="Ultralytics")
    )
    model.opset_import[0].version = 16
    onnx.save(model, file)
    return file


@pytest.mark.parametrize("node", ["RoiAlign(x, boxes, first)", 'ScatterElements<reduction = "add">(x, places, one)'])
def test_the_standard_plugins_are_there_to_build_and_to_run(scene, each_version, node):
    assert predict(model=engine(with_a_plugin(node)), source=scene)[0]["results"]


def test_only_a_model_with_a_plugin_needs_their_library(scene, monkeypatch):
    built = engine(with_a_plugin("RoiAlign(x, boxes, first)")).rename("plugin.engine")
    for name in ("libnvinfer.so.11", "libnvonnxparser.so.11"):
        Path(name).symlink_to(BIN.with_name("stand_ins") / name)
    monkeypatch.setenv("TERCEL_TENSORRT", str(Path("libnvinfer.so.11").absolute()))
    assert "libnvinfer_plugin.so.11" in tercel("export", model="model.onnx", format="engine", status=2).stderr
    assert all(part in refusal(built) for part in ("needs a plugin", "ROIAlign_TRT", "libnvinfer_plugin.so.11"))
    assert pt.boxes(predict(model=engine(), source=scene)[0]) == pt.FOUND


@pytest.mark.parametrize(("version", "opset"), [("100300", 20), ("101500", 24), ("110100", 24)])
def test_the_opset_is_lowered_only_for_a_tensorrt_that_needs_it(monkeypatch, version, opset):
    monkeypatch.setenv("STAND_IN_TENSORRT", version)
    graph = "g (float[2, 4] x, float[4] s) => (float[2, 4] y) { t = RMSNormalization(x, s) \n y = Swish(t) }"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 12, opset_import: ["": 24]> {graph}'), "new.onnx")
    plan = engine("new.onnx").read_bytes()
    assert calls()["opset"] == opset
    assert (b"RMSNormalization" in plan, b"Swish" in plan) == (opset == 24, version == "110100")


def test_an_engine_is_built_once_for_each_gpu_and_version(scene, monkeypatch):
    def builds(**keys):
        assert predict(model="best.pt", source=scene, device=0, **keys)[0]["results"]
        return calls()["builds"]

    pt.checkpoint()
    assert [builds(), builds(), builds(threads=1), builds(quantize=16)] == [1, 0, 0, 1]
    assert [builds(imgsz=512), builds(imgsz=512)] == [1, 0]
    for name, value in {"STAND_IN_GPU": "Another", "STAND_IN_TENSORRT": "110200"}.items():
        monkeypatch.setenv(name, value)
        assert [builds(), builds()] == [1, 0]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("STAND_IN_GPU", "Another", "built for another GPU than this Another (9.0). Export it again"),
        ("STAND_IN_TENSORRT", "101600", "built by another version than this TensorRT 10.16.0. Export it again"),
        ("STAND_IN_TENSORRT", "120000", "is TensorRT 12.0.0, and this build of Tercel fits TensorRT 11 and 10"),
        ("STAND_IN_TENSORRT", "8601", "is TensorRT 8.6.1, and this build"),
        ("STAND_IN_STATUS", "100", "the NVIDIA driver finds no GPU"),
        ("STAND_IN_STATUS", "803", "the NVIDIA driver does not start"),
        ("TERCEL_TENSORRT", "absent.so", "Install TensorRT from NVIDIA"),
    ],
)
def test_an_engine_on_a_machine_that_it_does_not_fit(monkeypatch, name, value, cause):
    file = engine()
    monkeypatch.setenv(name, value)
    message = refusal(file)
    assert "best.engine" in message
    assert cause in message
    assert message.count("\n") == 1


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.99])
def test_a_cut_engine(kept):
    content = engine().read_bytes()
    assert "cut short" in refusal(samples.put("cut.engine", content[: int(len(content) * kept)]))


def test_a_gpu_that_cannot_be_had_is_never_replaced_by_the_cpu(detector, monkeypatch):
    assert "there is no GPU 1: this machine has 1" in refusal(detector, device=1)
    assert "names several" in refusal(detector, device="0,1")
    assert "no back end runs TensorRT models on device=cpu" in refusal(engine(), device="cpu")
    monkeypatch.setenv("TERCEL_TENSORRT", "absent.so")
    assert all(way in refusal(detector, device=0) for way in ("Install TensorRT", "./run --with cuda"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(samples.put("broken/libcuda.so.1", b"").parent.resolve()), prepend=":")
    assert "no NVIDIA driver" in refusal(detector, device=0)
