"""AutoBackend, shapes, geometry, trackers, val, the stubs and the examples."""

import pickle
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import tercel
from support import checkpoints, datasets, pyramid, python, samples, stubs
from support.programs import BIN, ROOT
from tercel import AutoBackend, Tracker
from tercel.geometry import ImageInfo, Points


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize(
    ("sample", "nhwc", "tolerance"),
    [
        (samples.twin, False, 1e-5),
        (samples.litert, True, 1e-5),
        (lambda: samples.litert(integers=True), True, 0.02),
        (samples.saved_model, True, 1e-5),
        (samples.mnn, False, 1e-5),
        (samples.coreml, False, 1e-5),
    ],
)
def test_every_format_takes_nchw_floats_in_any_batch(sample, nhwc, tolerance):
    network = AutoBackend(sample(), verbose=False)
    planes = noise(3, 3, 32, 32) * np.float32([0.2, 0.5, 0.9])[:, None, None, None]
    network.warmup()
    assert network(planes) == pytest.approx(planes.mean(axis=(2, 3)) @ samples.MIX.T, abs=tolerance)
    assert (network.nhwc, network.fp16, network.task, list(network.names.values())) == (
        nhwc,
        False,
        "classify",
        samples.NAMES,
    )


@pytest.mark.parametrize("nms", [None, False])
def test_a_checkpoint_gives_what_its_export_does(nms):
    file = pyramid.checkpoint("segment")
    exported = tercel.YOLO(file).export(nms=nms, imgsz=160)
    planes = noise(2, 3, 160, 160)
    ours, theirs = AutoBackend(file, nms=nms)(planes), AutoBackend(exported)(planes)
    assert [output.ndim for output in ours] == [3, 4]
    for output, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(output, expected, atol=1e-3)


def test_prototypes_come_last():
    output, prototypes = stubs.raw([[32, 32, 9, 9, 0.9, 1, 2]], 84), np.ones((2, 16, 16))
    file = stubs.model("m.onnx", prototypes, output, shape=(1, 3, 64, 64), task="segment", names={0: "a"})
    assert [each.shape for each in AutoBackend(file)(noise(1, 3, 64, 64))] == [(1, 7, 84), (1, 2, 16, 16)]


def test_a_checkpoints_options_and_bad_inputs():
    network = AutoBackend(pyramid.checkpoint())
    planes = noise(2, 3, 96, 160)
    assert network(planes, augment=True).shape[2] > network(planes).shape[2] == 315
    assert network(planes, embed=[0]).shape == (2, pyramid.WIDTH)
    assert network(planes, visualize="maps").shape == network(planes.astype(np.float16)).shape
    assert len(list(Path("maps").glob("stage*_features.png"))) > 1
    for bad, message in (
        (planes[0], "batch, channels"),
        (planes[:, :2], "batch, 3,"),
        (planes[..., 1:], "stride, 32"),
        (planes[:0], "batch, 3,"),
    ):
        with pytest.raises(ValueError, match=message):
            network(bad)
    with pytest.raises(TypeError, match="floats, and not uint8"):
        network(planes.astype(np.uint8))
    with pytest.raises(ValueError, match="only 32 x 32"), pytest.warns(tercel.TercelWarning):
        AutoBackend(samples.litert())(noise(1, 3, 64, 64))


def test_infer_shapes_takes_a_model_a_path_or_bytes(capsys):
    text = """<ir_version: 8, opset_import: ["" : 13, "x" : 1]>
        g (float[n, 4] a) => (float[] b) { c = Concat <axis = 0> (a, a) b = %s (c) }"""
    model = onnx.parser.parse_model(text % "Relu")
    onnx.save(model, "m.onnx")
    annotated = tercel.infer_shapes(model, verbose=3)
    assert onnx.printer.to_text(annotated.graph).startswith('g (float[n,4] a) => (float["2*n",4] b)')
    assert "Concat" in capsys.readouterr().out
    assert (
        tercel.infer_shapes("m.onnx")
        == annotated
        == onnx.load_from_string(tercel.infer_shapes(model.SerializeToString()))
    )
    assert not model.graph.value_info

    unknown = onnx.parser.parse_model(text % "x.Mystery")
    with pytest.raises(tercel.ModelError, match="Incomplete symbolic shape inference.*Mystery"):
        tercel.infer_shapes(unknown)
    assert len(tercel.infer_shapes(unknown, 2**31 - 1, False, True).graph.output[0].type.tensor_type.shape.dim) == 2
    Path("cut.onnx").write_bytes(Path("m.onnx").read_bytes()[:30])
    with pytest.raises(tercel.ModelError, match="cut.onnx"):
        tercel.infer_shapes("cut.onnx")


def test_image_info():
    start = ImageInfo((480, 1280), img_idx=7)
    assert (start.resize(800, 1333).img_shape, start.resize([256]).img_shape) == ((499, 1333), (256, 682))
    info = start.crop(0, 100, 100, 100).pad(50).resize((400, 800)).normalize([0], [255])
    assert (info.padding, info.scale_factor, info.img_idx, info.norm_std) == (
        (200, 100, 200, 100),
        (2, 4),
        7,
        (255,) * 3,
    )
    assert info.to_current([[[100, 0], [200, 100]]]).tolist() == [[[200, 100], [600, 300]]]
    assert info.to_original([200, 100, 600, 300]).tolist() == [100, 0, 200, 100]
    assert start.flip_horizontal().rotate90().to_current([1, 2, 30, 40, 0])[:2].tolist() == [2, 1]
    assert info.mask_to_original(info.mask_to_current(np.ones((480, 1280)))).sum() == 100 * 100
    assert start.img_shape == (480, 1280)
    assert pickle.loads(pickle.dumps(info)).matrix.tolist() == info.matrix.tolist()
    for bad in (
        lambda: start.pad((1, 2, 3)),
        lambda: start.resize((0, 5)),
        lambda: start.to_current([1, 2, 3]),
        lambda: ImageInfo(-1),
    ):
        with pytest.raises(tercel.Error):
            bad()


def test_points():
    points = Points([[10, 10], [90, 40]], (50, 100)).resize(100).pad((-30, 0))
    assert (points.data.tolist(), points.canvas_size, points.visible.tolist()) == (
        [[-10, 20], [150, 80]],
        (100, 140),
        [False, False],
    )
    assert np.asarray(points.clamp()).tolist() == [[0, 20], [140, 80]]
    assert ImageInfo((50, 100)).flip_vertical().to_current(Points([1, 2], (50, 100))).data.tolist() == [1, 48]


def test_pickled_points_know_which_have_left():
    points = pickle.loads(pickle.dumps(Points([[10, 10], [90, 40]], (50, 100)).pad((-30, 0, 0, 0)).clamp())).pad(5)
    assert (points.data.tolist(), points.visible.tolist()) == ([[5, 15], [65, 45]], [False, True])
    assert isinstance(Points([1, 2], (50, 100)).visible, np.ndarray)


def test_a_tracker_takes_arrays_and_results(frame):
    tracker = Tracker("bytetrack", track_buffer=5)
    first, second = [10, 10, 50, 50, 0.9, 3], [100, 10, 150, 50, 0.8, 900]
    tracker.update([first, second])
    assert tracker.update([]).shape == (0, 8)
    assert tracker.update([second, first])[:, [4, 6, 7]].tolist() == [[1, 3, 1], [2, 900, 0]]
    tracker.reset()

    model = tercel.YOLO(checkpoints.checkpoint(task="segment"))
    assert tracker.update(model(frame)[0]).summary() == model.track(frame, tracker="bytetrack")[0].summary()
    with pytest.raises(ValueError, match="track_buffer"):
        Tracker(track_buffer=-1)
    with pytest.raises(ValueError, match="6 or 7 columns"):
        tracker.update([[1, 2, 3]])


def test_val_gives_the_command_lines_metrics(model):
    data = datasets.scenes(f"{datasets.RED}\n{datasets.BLUE}", datasets.RED, "0 2 2 2 2")
    with pytest.warns(tercel.TercelWarning):
        metrics = model.val(data=data, plots=False, rect=False, conf=0.1)
    expected = datasets.val("best.pt", data, rect=False, conf=0.1, status=1)
    assert metrics.results_dict == {key: expected[key] for key in metrics.results_dict}
    assert metrics.box.map == pytest.approx(metrics.fitness)
    assert metrics.box.maps.tolist() == pytest.approx([row["metrics/mAP50-95(B)"] for row in expected["classes"]])
    assert [(row["Class"], row["Instances"]) for row in metrics.summary()] == [("red", 2), ("blue", 1)]
    assert metrics.confusion_matrix.matrix[:2, :2].tolist() == [[2, 0], [0, 1]]
    assert metrics.confusion_matrix.to_csv().startswith("Predicted,red,blue,background\nred,2.0,0.0,")
    assert metrics.class_result(1) == metrics.box.class_result(1)
    assert dict(zip(metrics.keys, metrics.mean_results(), strict=True)).items() < metrics.results_dict.items()
    assert len(metrics.skipped) == 1
    assert (metrics.save_dir / "metrics.json").exists()


def test_the_stub_has_all_that_the_extension_has():
    stub = (ROOT / "python/tercel/_core.pyi").read_text()
    for name, member in vars(tercel._core).items():
        inside = [method for method in vars(member) if not method.startswith("_")] if isinstance(member, type) else []
        assert name.startswith("_") or any(start in stub for start in (f"def {name}(", f"class {name}:", f"{name}: "))
        assert all(f"def {method}(" in stub.partition(f"class {name}:")[2].partition("\nclass")[0] for method in inside)


def test_the_examples_agree(scene):
    file = checkpoints.checkpoint()
    printed = python.run(ROOT / "examples/predict.py", file, scene).stdout
    assert printed.count("\n") == 3
    assert Path("found.jpg").exists()
    for program in ("example_predict", "example_predict_c"):
        assert (
            subprocess.run([BIN / program, file, scene], capture_output=True, text=True, check=True).stdout == printed
        )
    assert python.run(ROOT / "examples/own_postprocessing.py", file, scene).stdout == "red 32.0 0.0 64.0 32.0\n"
