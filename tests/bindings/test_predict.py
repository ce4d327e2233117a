"""Sources and keys."""

import concurrent.futures
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import tercel
from support import checkpoints, python, stubs, text
from support.programs import make_video, predict, video_facts
from tercel import OCR, YOLO

pytestmark = pytest.mark.filterwarnings("error::tercel.TercelWarning")


def found(result):
    return checkpoints.boxes({"results": result.summary()})


class Tensor:
    """Another library's: it has nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_every_kind_of_source_gives_the_same(model, scene, frame, server):
    wide = np.zeros((128, 200, 3), np.uint8)
    wide[:, 30:158] = frame
    planes = checkpoints.scene().transpose(2, 0, 1)[None] / np.float32(255)
    Path("list.txt").write_text("scene.png")
    sources = [
        *(scene, "scene.png", ".", "*.png", "list.txt", f"{server}/scene.png", scene.read_bytes()),
        *(frame, wide[:, 30:158], checkpoints.scene()[..., ::-1], np.asfortranarray(frame), frame.astype("u2") * 257),
        *(np.dstack([frame, frame[..., 0]]), Image.open(scene), Image.open(scene).convert("P")),
        *((frame,), Tensor(planes), Tensor(planes[0].astype(np.float64))),
    ]
    for source in sources:
        (result,) = model(source)
        assert found(result) == checkpoints.FOUND, source
        assert np.array_equal(result.orig_img, frame)


@pytest.mark.parametrize("channels", [1, 3])
def test_grey_and_alpha_arrays_equal_their_files(channels):
    model = YOLO(checkpoints.checkpoint(channels=channels))
    grey = checkpoints.scene().max(axis=2)
    for array in (grey, grey[..., None], np.dstack([grey] * 4)):
        Image.fromarray(array.squeeze()).save("a.png")
        ours, file = model([array, "a.png"], verbose=False)
        assert ours.summary() == file.summary() != []
        assert (ours.orig_img == file.orig_img).all()


@pytest.mark.parametrize("tag", range(1, 9))
def test_a_turned_picture_is_upright_by_every_route(model, tag):
    upright = Image.fromarray(np.pad(checkpoints.scene(), ((0, 32), (0, 0), (0, 0))))
    exif = Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(tag, tag)  # The two quarter turns undo each other.
    upright.info["exif"] = exif.tobytes()
    stored = ImageOps.exif_transpose(upright)
    exif[0x0112] = tag
    Path("in").mkdir()
    stored.save(file := Path("in/a.png"), exif=exif)
    for source in (file, [file], "in", file.read_bytes()):
        (result,) = model(source, imgsz=160)
        assert (result.orig_shape, found(result)) == ((160, 128), checkpoints.FOUND)


def test_a_multispectral_array():
    bands = np.zeros((128, 128, 4), np.uint8)
    bands[:32, 32:64, 0] = bands[96:, 64:96, 3] = 255
    assert found(YOLO(checkpoints.checkpoint(channels=4))(bands)[0]) == checkpoints.FOUND


def test_an_array_is_lent_and_unnamed_ones_are_numbered(model, frame, scene):
    results = model([frame, Image.open(scene), frame])
    assert results[0].orig_img is frame
    assert [result.path for result in results] == ["image0.jpg", "scene.png", "image2.jpg"]
    assert model([]) == []


def test_a_list_honours_batch(model, frame, capsys):
    pictures = [frame, frame[:64], frame]
    model(pictures, verbose=True)
    assert [line.split()[3] for line in capsys.readouterr().out.splitlines()[:3]] == ["128x128", "64x128", "128x128"]
    model(pictures, verbose=True, batch=2)
    assert capsys.readouterr().out.count("128x128") == 3


def test_a_tensor_is_not_rounded_to_bytes(model):
    planes = np.zeros((2, 3, 64, 96), np.float32)
    planes[0, 0, :32, :32], planes[1, 0, :32, :32] = 0.700, 0.701
    first, second = model(Tensor(planes), conf=0.01, max_det=1)
    assert first.orig_shape == (64, 96)
    assert first.boxes.conf < second.boxes.conf
    with pytest.warns(tercel.TercelWarning, match="divided by 255"):
        assert model(Tensor(planes * 255), conf=0.01, max_det=1)[0].boxes.conf == pytest.approx(first.boxes.conf)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (np.zeros(5, np.uint8), ValueError, r"\[height, width, channels\].*\[5\]"),
        (np.zeros((1, 8, 8, 3), np.uint8), ValueError, "several as a list"),
        (np.zeros((0, 8, 3), np.uint8), ValueError, r"empty: its shape is \[0, 8, 3\]"),
        (np.zeros((3, 8, 8), np.uint8), ValueError, "8 channels, and the model takes 1, 3 or 4"),
        (np.zeros((8, 8, 3), np.float32), TypeError, "uint8 or uint16, and not float32"),
        (np.broadcast_to(np.uint8(0), (1 << 33, 2, 3)), tercel.LimitError, "passes the limit"),
        (Tensor(np.zeros((1, 3, 50, 64), np.float32)), ValueError, "multiples of its stride, 32"),
        (Tensor(np.zeros((1, 64, 64, 3), np.float32)), ValueError, r"\[batch, 3, height, width\]"),
        (Tensor(np.zeros((64, 64), np.float32)), ValueError, r"\[batch, channels, height, width\]"),
        (Tensor(np.zeros((1, 3, 64, 64), np.complex64)), TypeError, "real numbers"),
        ([[1]], TypeError, "not list"),
        (1.5, TypeError, "not float"),
        (None, ValueError, "no source"),
        ("absent.jpg", FileNotFoundError, "absent.jpg: no such file"),
        ("a\0b", ValueError, "NUL"),
        (b"text", tercel.InputError, "not a picture"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_bad_source_says_what_was_expected(model, frame, source, error, message):
    with pytest.raises(error, match=message):
        model(source)
    assert found(model(frame)[0]) == checkpoints.FOUND


def test_a_failure_raises_if_named_warns_in_a_folder_and_can_be_kept(model, scene):
    Path("bad.png").write_bytes(scene.read_bytes()[:100])
    for source in ("bad.png", [scene, "bad.png"]):
        with pytest.raises(tercel.InputError, match="bad.png"):
            model(source)
    with pytest.warns(tercel.TercelWarning) as warned:
        assert [Path(result.path).name for result in model(".")] == ["scene.png"]
    assert "bad.png" in str(warned[0].message)
    assert warned[0].filename == __file__

    bad, missing, good = model(["bad.png", "absent.png", scene], keep_errors=True)
    assert [type(each.error) for each in (bad, missing, good)] == [
        tercel.InputError,
        tercel.MissingFileError,
        type(None),
    ]
    with pytest.raises(tercel.InputError):
        bad.plot()
    shutil.copy("bad.png", scene)
    with pytest.warns(tercel.TercelWarning), pytest.raises(tercel.InputError):
        model(".")


def test_a_path_need_not_be_utf8(model, scene):
    name = os.fsdecode(b"caf\xe9.png")
    assert model(scene.rename(name))[0].path == str(Path(name).absolute())


def test_bad_models_and_keys(model, frame):
    with pytest.raises(FileNotFoundError, match="Did you mean 'best.pt'"):
        YOLO("bets.pt")
    Path("page.onnx").write_text("<html>")
    with pytest.raises(tercel.ModelError, match="page.onnx: this is a web page"):
        YOLO("page.onnx")
    with pytest.raises(ValueError, match="Did you mean 'conf'"):
        model(frame, cnof=0.5)
    with pytest.raises(ValueError, match="conf: "):
        model(frame, conf=2)
    with pytest.raises(NotImplementedError, match="use Ultralytics"):
        model.train(data="data.yaml")
    with pytest.warns(tercel.TercelWarning, match="epochs"):
        model(frame, epochs=3)


def test_keys_last_one_call(model, frame):
    for classes in (1, [1], (1,), {1}, range(1, 2), np.array([1])):
        assert found(model(frame, classes=classes, conf=np.float32(0.5), imgsz=(128, 128))[0]) == checkpoints.FOUND[1:]
    assert found(model(frame)[0]) == checkpoints.FOUND


def test_keys_for_loading_stay_unless_they_fail(model, frame):
    assert model.device == "cpu"
    model(frame, device="intel:cpu")
    model(frame, device=None)
    with pytest.raises(tercel.UnavailableError):
        model.to("vulkan:0")
    assert model.device == "intel:cpu"
    assert found(pickle.loads(pickle.dumps(model))(frame)[0]) == checkpoints.FOUND


def test_a_cfg_file_does_not_replace_the_model(model, frame):
    Path("args.yaml").write_text("model: yolo11n.pt\nmax_det: 1")
    assert found(model(frame, cfg="args.yaml")[0]) == checkpoints.FOUND[:1]
    assert Path(model.export(cfg="args.yaml", format="onnx")).stem == "best"


def test_the_constructors_other_keys_hold_for_every_call(frame):
    model = pickle.loads(pickle.dumps(YOLO(checkpoints.checkpoint(), max_det=1, threads=1)))
    assert [len(model(frame, **keys)[0]) for keys in ({}, {"max_det": 5}, {})] == [1, 2, 1]


def test_a_subclass_is_called_through_its_own_predict(frame):
    class Counting(YOLO):
        def predict(self, *args, **keys):
            return len(super().predict(*args, **keys))

    assert Counting(checkpoints.checkpoint())([frame, frame]) == 2


def test_what_is_missing_is_both_kinds_of_error(model):
    for call in (lambda: YOLO("absent.pt"), lambda: YOLO("yolo11n.pt"), lambda: model("*.bmp"), lambda: model("a.jpg")):
        with pytest.raises(FileNotFoundError) as raised:
            call()
        assert isinstance(raised.value, tercel.ModelError)
        assert isinstance(raised.value, tercel.InputError)


def test_the_model_outlives_its_file_and_the_working_folder(model, frame, monkeypatch):
    Path("best.pt").write_text("the next epoch")
    monkeypatch.chdir("/")
    assert found(model(frame)[0]) == checkpoints.FOUND


def test_a_file_is_missing_by_fact_and_not_by_its_name(model):
    Path("empty").mkdir()
    for source in ("empty", "empty/*.jpg"):
        with pytest.raises(FileNotFoundError, match="no picture or video"):
            model(source)
    Path("a: no such file.jpg").write_text("text")
    with pytest.raises(tercel.InputError) as raised:
        model("a: no such file.jpg")
    assert not isinstance(raised.value, FileNotFoundError)


def test_data_names_a_model_without_names(frame):
    model = YOLO(stubs.model("m.onnx", stubs.raw([[320, 320, 100, 100, 0.9]]), task="detect"))
    with pytest.warns(tercel.TercelWarning, match="no class names"):
        assert model.names == {0: "class0"}
    Path("data.yaml").write_text("names: [cat]")
    assert model(frame, data="data.yaml")[0].names == model(frame)[0].names == {0: "cat"}
    assert (model.device, model.model) == (None, "m.onnx")


def test_calls_share_a_folder_and_save_only_when_asked(model, scene):
    folder = Path("runs/detect/predict").absolute()
    assert model(scene)[0].save_dir == str(folder)
    assert not Path("runs").exists()
    model(scene, save=True)
    model(shutil.copy(scene, "other.png"), save_txt=True)
    assert {str(file.relative_to(folder)) for file in folder.rglob("*.*")} == {"scene.jpg", "labels/other.txt"}
    assert YOLO("best.pt")(scene, save=True)[0].save_dir == f"{folder}-2"
    assert model(scene, save=True, name="b")[0].save_dir == str(folder.with_name("b"))


def test_skip_done_gives_only_what_is_left(model, scene):
    def names(*sources):
        return [Path(result.path).name for result in model(sources, jsonl="out.jsonl", skip_done=True)]

    assert names(scene) == ["scene.png"]
    assert names(scene, shutil.copy(scene, "other.png")) == ["other.png"]
    assert names(scene, "other.png") == []
    Path("bad.png").touch()
    with pytest.warns(tercel.TercelWarning, match="bad.png"):
        assert names(".") == []


def test_a_stream_is_lazy_and_leaving_it_finishes_its_video(detector):
    results = YOLO(detector)(make_video("a.mp4", 50), stream=True, save=True, save_dir="out", rect=False)
    assert [next(results).frame for _ in range(3)] == [1, 2, 3]
    del results
    assert video_facts("out/a.mp4")["nb_read_frames"] == "3"


def test_persist_keeps_the_tracks_and_predict_has_none(model, frame):
    def ids(picture, **keys):
        return model.track(picture, **keys)[0].boxes.id.int().tolist()

    blue = frame.copy()
    blue[:32] = 0
    assert ids(frame, tracker="bytetrack.yaml") == [1, 2]
    assert ids(blue, persist=True) == [2]
    assert model(blue)[0].boxes.id is None
    assert ids(blue, persist=True) == [2]
    assert ids(blue, persist=True, tracker="botsort") == [1]
    assert ids(frame) == [1, 2]
    model.predictor.trackers[0].reset()
    assert ids(blue, persist=True) == [1]
    assert ids(frame) == [1, 2]
    model.predictor = None
    assert ids(blue, persist=True) == [1]


def test_classes_can_be_renamed(model, frame):
    model.model.names = {0: "rot", 1: "blau"}
    assert model.cpu()(frame)[0].verbose() == "1 rot, 1 blau, "
    model.names = {0: "rouge", 1: "bleu"}
    assert model(frame)[0].names == model.model.names == {0: "rouge", 1: "bleu"}
    assert model(frame, task="detect")[0].names == {0: "rouge", 1: "bleu"}
    assert pickle.loads(pickle.dumps(model)).names == {0: "rouge", 1: "bleu"}


def test_new_names_are_printed_and_saved(model, scene, capsys):
    model(scene, jsonl="before.jsonl")
    model.names[1] = "../bleu"
    model(scene, save_crop=True, save_dir="out", jsonl="after.jsonl", verbose=True, threads=1)
    assert "1 red, 1 ../bleu, " in capsys.readouterr().out
    assert [row["name"] for row in json.loads(Path("after.jsonl").read_text())["results"]] == ["red", "../bleu"]
    assert [crop.parent.name[-4:] for crop in sorted(Path("out/crops").glob("*/*.jpg"))] == ["bleu", "red"]
    with pytest.raises(tercel.Error, match="this run has names=red,../bleu"):
        model(scene, jsonl="before.jsonl", skip_done=True)


def test_new_names_end_with_the_classes_that_they_were_for(scene):
    model = YOLO(stubs.model("bare.onnx", stubs.raw([[320, 320, 100, 100, 0.9, 0]]), task="detect"))
    model.names = ["mine", "yours"]
    with pytest.warns(tercel.TercelWarning, match="has no class names"):
        assert model(scene, jsonl="mine.jsonl")[0].verbose() == "1 mine, "
    Path("data.yaml").write_text("names: [cat, dog]")
    assert model(scene, data="data.yaml", jsonl="out.jsonl")[0].verbose() == "1 cat, "
    assert json.loads(Path("out.jsonl").read_text())["results"][0]["name"] == "cat"


def test_callbacks_see_each_result_and_may_replace_it(model, frame):
    events = []
    for event in ("start", "batch_start", "postprocess_end", "batch_end", "end"):
        model.add_callback(f"on_predict_{event}", lambda _, event=event: events.append(event))
    model.add_callback("on_predict_batch_end", lambda state: setattr(state, "results", map(len, state.results)))
    assert model([frame, frame]) == [2, 2]
    assert events == ["start", *["batch_start", "postprocess_end", "batch_end"] * 2, "end"]
    with pytest.warns(tercel.TercelWarning, match="never happens"):
        model.add_callback("on_predict_strat", print)


def test_threads_share_a_model(model, frame):
    pictures = [np.roll(frame, 32 * shift, axis=1) for shift in range(40)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda picture: found(model(picture)[0]), pictures))
    assert together == [found(model(picture)[0]) for picture in pictures]


def test_embed_info_export_and_benchmark(model, frame, scene):
    assert model.embed(frame)[0].tolist() == pytest.approx(
        predict(model="best.pt", source=scene, embed=True)[0]["embedding"]
    )
    assert model.info(verbose=False)[1] > 0
    exported = model.export(format="onnx")
    assert exported == str(Path("best.onnx").absolute())
    assert found(YOLO(exported)(frame)[0]) == checkpoints.FOUND
    rows = model.benchmark(time=0.01, quantize=32)
    assert {"onnxruntime", "openvino"} <= {row["backend"] for row in rows if "latency_median_ms" in row}


def test_ocr():
    page = text.page([("rgb", 40, 40, 0), ("bg", 40, 120, 0)])
    stages = {"recognizer": text.recognizer(character="r\ng\nb"), "orientation": text.orientation()}
    reader = OCR(text.detector(), **stages)
    (result,) = reader(page)
    assert reader.task == "ocr"
    assert result.summary() == predict(model="det", source=page, **stages)[0]["results"]
    assert len(result.lines.text) == 2
    assert result[1].lines.text == result.lines.text[1:]
    assert result.lines.corners.shape == (2, 4, 2)
    assert OCR(recognizer=stages["recognizer"])(text.line("rg"))[0].lines.text == ["rg"]


def test_importing_it_imports_nothing_heavy():
    loaded = python.script("import sys, tercel; print(*sys.modules)").stdout.split()
    assert not {"torch", "cv2", "PIL", "onnx", "onnxruntime", "openvino", "ray", "polars"} & set(loaded)
