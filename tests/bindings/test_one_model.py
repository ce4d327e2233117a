"""One object has one set of weights, and its calls lose nothing of each other's."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

import tercel
from support import checkpoints, python, quantised, stubs, text
from support.datasets import BLUE, RED, scenes
from support.programs import make_video
from tercel import OCR, YOLO


def lines_of(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile], ids=["renamed over", "written in place"])
def test_every_use_has_the_weights_that_were_loaded(frame, replace):
    model = YOLO(checkpoints.checkpoint("last.pt", nms_free=0.25))
    pickled = pickle.dumps(model)
    replace(checkpoints.checkpoint("next.pt", task="classify"), "last.pt")

    for keys in ({}, {"device": "cpu"}, {"threads": 1, "nms": False}):
        assert sorted(model(frame, verbose=False, **keys)[0].boxes.cls.tolist()) == [0, 1]
    assert model(frame, verbose=False)[0].boxes.xywh[0, 2] == 16  # The other head's.
    assert model.val(data=scenes(f"{RED}\n{BLUE}"), nms=None, rect=False, conf=0.1, plots=False).box.map > 0.99
    assert YOLO(model.export()).task == model.model.task == "detect"
    assert model.info(verbose=False)[1] == YOLO(checkpoints.checkpoint(nms_free=0.25), nms=False).info(verbose=False)[1]
    model.benchmark(backend="onnxruntime", quantize=32, time=0)
    assert list(Path("runs/detect").glob("benchmark*"))
    with pytest.raises(tercel.ModelError, match="has changed"):
        pickle.loads(pickled)


@pytest.mark.filterwarnings("ignore::tercel.TercelWarning")
def test_the_stages_of_ocr_are_held_too():
    model = OCR(text.detector(), recognizer=text.recognizer(character="r\ng\nb"))
    text.recognizer(character="x\ny\nz")
    assert model(text.page([("rgb", 100, 100, 0)]), verbose=False)[0].lines.text == ["rgb"]


def test_what_a_callback_leaves_is_saved_and_printed(frame, capsys):
    def keep_blue_on_white(predictor):
        result = predictor.results[0]
        predictor.results[0] = result[result.boxes.cls == 1]
        predictor.results[0].names = {0: "red", 1: "navy"}
        predictor.results[0].orig_img = np.full_like(result.orig_img, 255)

    model = YOLO(checkpoints.checkpoint(task="segment"))
    model.add_callback("on_predict_postprocess_end", keep_blue_on_white)
    model.add_callback("on_predict_batch_end", lambda _: print(Path("out/labels/image0.txt").read_text()[0]))
    (result,) = model(frame, save=True, save_txt=True, save_crop=True, save_dir="out", jsonl="out.jsonl")
    printed = capsys.readouterr().out.splitlines()
    assert ("1 navy," in printed[0], "red" in printed[0], printed[1]) == (True, False, "1")
    assert lines_of("out.jsonl")[0]["results"] == result.summary()
    assert [folder.name for folder in Path("out/crops").iterdir()] == ["navy"]
    assert Image.open("out/image0.jpg").getpixel((2, 2)) == (255, 255, 255)


def test_a_named_video_that_fails_part_way_raises(model):
    Path("in").mkdir()
    video = make_video("in/a.mp4", 60, "64x48", "25", "-movflags", "faststart")
    os.truncate(video, video.stat().st_size * 3 // 4)
    frames = []
    with pytest.raises(tercel.InputError, match="a.mp4"):
        frames.extend(model(video, stream=True))
    assert len(frames) > 10
    with pytest.warns(tercel.TercelWarning, match="a.mp4"):
        assert len(model("in")) == len(frames)


def test_later_calls_add_to_a_jsonl_file(model, scene):
    Path("out.jsonl").write_text("from another program\n")
    for name in "abc":
        model(shutil.copy(scene, f"{name}.png"), jsonl="out.jsonl")
    assert len(model(["a.png", "c.png", scene], jsonl="out.jsonl", skip_done=True)) == 1
    model("a.png", jsonl="out.jsonl", conf=0.5)
    assert [Path(line["path"]).stem for line in lines_of("out.jsonl")] == ["a", "b", "c", "scene", "a"]
    with pytest.raises(tercel.ArgumentError, match="keys of its lines are unknown"):
        model("a.png", jsonl="out.jsonl", skip_done=True)


def test_later_calls_add_to_the_tracks(model, frame):
    keys = {"tracker": "bytetrack", "save_mot": True, "save_dir": "out"}
    for _ in range(3):
        model.track(frame, persist=True, **keys)
    model.track(frame, **keys)
    frames = [
        [row.partition(",")[0] for row in Path(f"out/{name}.txt").read_text().split()] for name in ("mot", "mot-2")
    ]
    assert frames == [list("112233"), list("11")]


@pytest.mark.filterwarnings("ignore::tercel.TercelWarning")
def test_a_later_call_replaces_only_the_same_inputs_files(model, scene):
    for camera in ("left", "right", "left"):
        Path(camera).mkdir(exist_ok=True)
        model(shutil.copy(scene, camera), save_txt=True, save_dir="out")
    assert sorted(file.name for file in Path("out/labels").iterdir()) == ["scene-2.txt", "scene.txt"]


def test_lines_come_in_order_with_prints(scene):
    done = python.script(f"""
        import os, tercel
        os.dup2(1, 2)
        model = tercel.YOLO("{checkpoints.checkpoint()}")
        print("before")
        model("{scene}", jsonl="-", retina_masks=True)
        print("between")
        model("{scene}")
        print("after")
    """)
    marks = ["before", "retina_masks", '{"path"', "image 1/1", "Speed", "between", "image 1/1", "Speed", "after"]
    assert [mark for line in done.stdout.splitlines() for mark in dict.fromkeys(marks) if mark in line] == marks


def test_new_names_reach_val_and_export(model):
    model.names = {0: "rot", 1: "blue"}
    data = scenes(f"{RED}\n{BLUE}", yaml="val: images\nnames: [rot, blue]")
    assert YOLO(model.export()).names == model.val(data=data, plots=False).names == {0: "rot", 1: "blue"}


def test_urls_that_are_shown_alike_are_saved_apart(model, scene, server):
    saved = [model(f"{server}/{scene}?id={number}")[0].save() for number in range(2)]
    assert saved == ["results_scene.png", "results_scene-2.png"]


def test_an_onnx_file_keeps_its_opset_in_an_export():
    model = stubs.detector("a.onnx")
    assert onnx.load(YOLO(model).export(output="b.onnx")).opset_import == onnx.load(model).opset_import


def test_eight_bits_stay_in_force_and_an_exports_data_does_not(scene):
    model, photos = YOLO(quantised.checkpoint()), quantised.scenes()
    floats = model(scene)[0].boxes.conf.tolist()
    assert len(YOLO(model.export(quantize=8, data=photos))(scene)[0]) == 2
    assert model(scene)[0].boxes.conf.tolist() == floats
    codes = model(scene, quantize=8, calibrate=photos)[0].boxes.conf.tolist()
    assert codes != floats
    assert model(scene)[0].boxes.conf.tolist() == codes == pytest.approx(floats, abs=0.01)
