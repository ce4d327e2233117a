"""quantize=8, as an export and in memory."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from support import checkpoints, datasets, quantised
from support.programs import ffmpeg, predict, tercel


def export(model, data, **keys):
    return tercel("export", model=model, quantize=8, data=data, **keys)


def difference(model, **keys):
    return json.loads(tercel("compare", "json", model=model, save=False, tolerance=1, **keys).stdout)["difference"]


def count_of(op_type, file):
    return sum(node.op_type == op_type for node in onnx.load(file).graph.node)


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb", "classify", "semantic", "depth"])
def test_every_task_is_written_in_a_form_that_other_runtimes_run(task):
    model = quantised.checkpoint(task=task)
    said = export(model, quantised.scenes()).stdout
    assert "Calibrated on 20 pictures: 2 layers in int8" in said
    assert re.search(r"Size: .*\nSpeed .*\nDrift from fp32, on 5 pictures that it was not calibrated on", said)
    onnx.checker.check_model("best_int8.onnx", full_check=True)
    assert count_of("QuantizeLinear", "best_int8.onnx") == 2
    unseen = quantised.scenes("unseen", 5, first=100)
    assert difference(model, against="best_int8.onnx", source=unseen) < 0.01
    for backend in ("onnxruntime", "openvino"):
        assert difference("best_int8.onnx", against_backend=backend, source=unseen) < 0.01


@pytest.mark.parametrize(
    "keys", [{"format": "openvino"}, {"nms": True}, {"dynamic": True}, {"batch": 2, "imgsz": 256}, {"opset": 13}]
)
def test_it_goes_with_the_other_keys_of_an_export(keys, scene):
    written = export(quantised.checkpoint(), quantised.scenes(), **keys).stdout.split()[-1]
    run = tercel("predict", model=written, source="scene.png", jsonl="-", imgsz=128)
    assert checkpoints.boxes(json.loads(run.stdout)) == checkpoints.FOUND
    if "format" in keys:
        assert "FakeQuantize" in Path(written, "best.xml").read_text()


def test_tensorrt_gets_symmetric_codes():
    export(quantised.checkpoint(), quantised.scenes(), tensorrt=10)
    graph = onnx.load("best_int8.onnx").graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    zeros = [constants[node.input[2]] for node in graph.node if node.op_type.endswith("uantizeLinear")]
    assert len(zeros) == 6
    assert all(zero.dtype == np.int8 and not zero.any() for zero in zeros)


def test_a_dataset_gives_its_training_pictures_and_is_judged_on_its_others():
    quantised.scenes("set/images/train", 21)
    quantised.scenes("set/images/val", 3, first=50)
    yaml = datasets.write("set/data.yaml", "train: images/train\nval: images/val\n" + datasets.NAMES)
    shutil.make_archive("set", "zip", ".", "set")
    shutil.copytree("set/images", "classes")
    for data in (yaml, "set", "set.zip", "classes"):
        run = export(quantised.checkpoint(), data)
        assert ("Calibrated on 21 pictures" in run.stdout, "on 3 pictures that" in run.stdout, run.stderr) == (
            True,
            True,
            "",
        )
    shutil.rmtree("set/images/train")
    assert "Calibrated on 2 pictures" in export("best.pt", yaml).stdout


def test_a_folder_of_pictures_is_no_dataset_for_its_subfolders_or_stray_yamls():
    quantised.scenes("photos/test", 5, first=50)
    for name in ("args", "camera"):
        datasets.write(f"photos/{name}.yaml", "conf: 0.5")
    assert "Calibrated on 24 pictures" in export(quantised.checkpoint(), quantised.scenes()).stdout


def test_a_video_gives_its_frames():
    ffmpeg("-i", f"{quantised.scenes()}/%d.png", "clip.mp4")
    assert "Calibrated on 20 pictures" in export(quantised.checkpoint(), "clip.mp4").stdout


def test_a_layer_that_hurts_stays_in_floats():
    model = quantised.checkpoint(loud=400)
    said = export(model, quantised.scenes()).stdout
    assert re.search(r"1 layer in int8\n.*model\.3.* stays in fp32", said)
    assert difference(model, against="best_int8.onnx", source="photos") < 0.01


def test_a_model_that_has_collapsed_is_not_written():
    for number in range(3):
        datasets.write(f"set/train/{number}.png", Image.new("RGB", (128, 128), (9, 9, number)))
    quantised.scenes("set/val", 3)
    assert "collapses in 8 bits" in export(quantised.checkpoint(), "set", status=2).stderr
    assert not Path("best_int8.onnx").exists()


def test_what_cannot_be_calibrated_is_refused():
    model, photos = quantised.checkpoint(), quantised.scenes(count=3)
    Path("photos/1.png").write_text("not a picture")
    run = export(model, photos, output="done.onnx")
    assert re.search(r"skipped .*1\.png", run.stderr)
    assert "calibrated on only 1 picture" in run.stderr
    for source, data, keys, cause in [
        (model, "absent", {}, "absent"),
        (model, "photos/0.png", {}, "two pictures or more"),
        (model, datasets.write("lost.yaml", "train: nowhere\n" + datasets.NAMES), {}, "none of its splits"),
        (model, photos, {"opset": 12}, "opset 13"),
        ("done.onnx", photos, {"output": "again.onnx"}, "quantised already"),
        (checkpoints.checkpoint("thin.pt"), photos, {}, "no float32 layer"),
    ]:
        assert cause in export(source, data, status=2, **keys).stderr


def test_a_prediction_calibrates_in_memory_and_caches_that(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    keys = {"model": quantised.checkpoint(), "source": "scene.png", "quantize": 8, "calibrate": quantised.scenes()}
    first = predict(**keys)
    assert checkpoints.boxes(first[0]) == checkpoints.FOUND
    assert first != predict(model="best.pt", source="scene.png")
    assert "int8" in tercel("track", **keys).stdout
    assert predict(**keys, threads=1, speedups=False) == first
    assert len(list(Path("cache/tercel/calibrated").iterdir())) == 1
    quantised.scenes(count=1, first=99)
    predict(**keys)
    assert len(list(Path("cache/tercel/calibrated").iterdir())) == 2


def test_each_key_alone_has_no_effect(scene):
    keys = {"model": quantised.checkpoint(), "source": "scene.png"}
    for alone in ({"quantize": 8}, {"calibrate": quantised.scenes(count=1)}):
        run = tercel("predict", **keys, **alone)
        assert "has no effect" in run.stderr
        assert "fp32" in run.stdout


def test_val_says_if_it_scores_what_it_calibrated_on():
    yaml = datasets.scenes(f"{datasets.RED}\n{datasets.BLUE}")
    keys = {"model": quantised.checkpoint(), "data": yaml, "quantize": 8, "rect": False}
    assert "on 1 of the 1 picture that it is scored on" in datasets.val(**keys, calibrate=yaml)["stderr"]
    report = datasets.val(**keys, calibrate=quantised.scenes())
    assert (report["stderr"], report["metrics/mAP50(B)"]) == ("", pytest.approx(0.995))


def test_yolo11n_stays_close_on_photos_that_it_has_not_seen(data, photos):
    files = sorted(Path(photos).glob("*.jpg"))
    used, unseen = (datasets.write(f"{half}.txt", "\n".join(map(str, files[half::2]))) for half in (0, 1))
    keys = {"model": data / "models/pt/yolo11n.pt", "against_quantize": 8, "calibrate": used, "source": unseen}
    report = json.loads(tercel("compare", "json", conf=0.4, tolerance=0.05, save=False, **keys).stdout)
    assert report["matched"] > 100
    assert report["score_shift"]["mean"] < 0.025
    assert report["iou_loss"]["mean"] < 0.025
