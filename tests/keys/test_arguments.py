"""yolo's grammar, and what happens when a run cannot start."""

import re
from pathlib import Path

import numpy as np
import pytest

from support import stubs
from support.programs import ROOT, predict, tercel


@pytest.fixture
def photo():
    return stubs.picture("a.jpg")


def names_found(*words, **keys):
    return [row["name"] for row in predict(*words, **keys)[0]["results"]]


def refusal(*words, **keys):
    """The one message of a run that could not start."""
    result = tercel(*words, status=2, **keys)
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert not Path("runs").exists()
    return result.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["conf=0.6"],
        ["conf", "=", "0.6"],
        ["conf=", "0.6", "detect"],
        ["--conf=6e-1"],
        ["conf=0.6,"],
        ["classes=0"],
        ["classes=[0,", "5]"],
        ["classes=(0,)"],
        ["classes=0,5"],
        ["max_det=1", "classes=None"],
    ],
)
def test_spellings_of_one_request(detector, photo, words):
    assert names_found(*words, model=detector, source=photo) == ["cat"]


def test_the_command_line_overrides_a_cfg_file(detector, photo):
    Path("cfg.yaml").write_text(f"mode: train\nmodel: {detector}\nconf: 0.6\nclasses:\nepochs: 3\nshow: False\n")
    assert names_found(cfg="cfg.yaml", source=photo) == ["cat"]
    assert names_found(cfg="cfg.yaml", source=photo, conf="none") == ["cat", "dog"]


@pytest.mark.parametrize(
    ("word", "warning"),
    [
        ("augment", "augment has no effect"),
        ("compile=TRUE", "compile is not supported"),
        ("tracker=botsort", "no effect in predict: tracker"),
        ("visualize", "visualize has no effect"),
        ("epochs=3", "no effect in predict: epochs"),
        ("half=True", "use quantize"),
        ("int8", "no effect without calibrate="),
        ("keras=True", "no longer a key"),
        ("end2end=True", "nms=False has no effect"),
        ("rect=True", "fixed size"),
        ("imgsz=320", "runs at imgsz=640,640"),
        ("retina_masks", "no masks"),
        ("classes=7", "labels run from 0 to 1"),
        ("save_conf", "without save_txt"),
        ("data=other.yaml", "its own class names"),
    ],
)
def test_a_key_that_is_not_honoured_warns(detector, photo, word, warning):
    assert warning in tercel("predict", word, model=detector, source=photo, save=False).stderr


def test_defaults_and_switches_that_are_off_do_not_warn(detector, photo):
    assert tercel("predict", model=detector, source=photo, augment=False, imgsz=640, device="cpu").stderr == ""


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("cnof=0.3", "Did you mean 'conf'?"),
        ("segmnet", "Did you mean 'segment'?"),
        ("conf", "needs a value"),
        ("conf=1.5", "conf: expected a number from 0 to 1, but found '1.5'"),
        ("max_det=0", "max_det: expected a whole number"),
        ("imgsz=1,2,3", "height,width"),
        ("save=maybe", "True or False"),
        ("device=mps", "no back end for device 'mps'"),
        ("device=intel:gpu.9", "finds no device intel:gpu.9"),
        ("backend=openvimo", "Did you mean 'openvino'?"),
        ("segment", "are those of detect"),
        ("task=flow", "not a task that Tercel runs"),
        ("cfg=absent.yaml", "absent.yaml: no such file"),
    ],
)
def test_a_mistake_gives_one_message(detector, photo, word, message):
    assert message in refusal("predict", word, model=detector, source=photo)


def test_what_is_missing_is_named(detector, photo):
    assert "needs a model" in refusal("export")
    assert "embed needs a .pt" in refusal("predict", "embed", model=detector, source=photo)
    assert "needs a source" in refusal("predict", model=detector)
    assert "no mode" in refusal(model=detector, source=photo)
    assert "Did you mean 'predict'?" in refusal("predcit")
    assert "yolo train" in refusal("train")
    assert "'tercel track' with zones=" in refusal("solutions", "count")
    assert "Did you mean 'a.jpg'?" in refusal("predict", model=detector, source="a.jpeg")
    assert "Did you mean 'model.onnx'?" in refusal("predict", model="modle.onnx", source=photo)


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_a_cut_or_foreign_model_gives_one_message(detector, photo, backend):
    whole = detector.read_bytes()
    cases = {
        "cut.onnx": (whole[: len(whole) // 2], "cut short"),
        "empty.onnx": (b"", "empty"),
        "pointer.onnx": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        "picture.onnx": (photo.read_bytes(), "a picture, not a model"),
        "best.pt": (b"PK\x03\x04", "cut short"),
        "noise.onnx": (np.random.default_rng(0).bytes(999), "not a model"),
        "unknown.onnx": (whole.replace(b"ReduceMean", b"ReduceMoon"), "ReduceMoon"),
        "lone.xml": (b'<?xml version="1.0"?>\n<net name="a" version="11">', "lone.bin"),
    }
    for name, (content, cause) in cases.items():
        Path(name).write_bytes(content)
        assert re.match(
            rf"tercel: error: {name}: .*{cause}", refusal("predict", model=name, source=photo, backend=backend)
        )


@pytest.mark.parametrize("word", ["{}", "{}?a=1", "--sorce={},", "source=['{}", "source=['{}' 1]"])
def test_a_mistake_does_not_print_a_password(word):
    assert "secret" not in tercel("predict", word.format("rtsp://me:secret@127.0.0.1/1"), status=2).stderr


def test_help_version_and_checks():
    assert "tercel MODE help" in tercel().stdout == tercel("--help").stdout
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", tercel("version").stdout)
    checks = tercel("checks").stdout
    assert all(part in checks for part in ("ONNX Runtime 1.", "intel:cpu", "HEIC", "FFmpeg"))
    missing = {line.split()[0] for line in checks.splitlines() if "not available" in line}
    assert missing <= {"executorch", "libtorch", "litert", "ncnn", "rknn", "tensorrt"}  # Optional, or a vendor's.


@pytest.mark.parametrize(
    ("mode", "page"),
    [
        ("predict", "command-line"),
        ("export", "export"),
        ("track", "tracking"),
        ("val", "validation"),
        ("benchmark", "benchmark"),
    ],
)
def test_the_manual_lists_the_keys_as_the_help_does(mode, page):
    keys = tercel(mode, "help").stdout.split("\n\n")[-1]
    assert keys.count("=") >= 3
    assert keys in (ROOT / f"docs/{page}.md").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "batch: -1",
        "batch: 0.7",
        "device: [0, 1]",
        "device: mps",
        "device: '7'",
        "v5loader: false\nimage_weights: false\nfl_gamma: 0.0\nmin_memory: false",
        "augmentations: [!!python/object:albumentations.Blur {p: 0.1}]",
        "save_dir: !!python/object/apply:pathlib.PosixPath [runs, detect, train]",
        "conf: 0.1\nconf: 0.6",
        "shared: &shared {conf: 0.1, iou: 0.5}\n<<: *shared",
    ],
)
def test_any_releases_training_arguments(detector, photo, text):
    Path("args.yaml").write_text(f"task: detect\nmode: train\nepochs: 20\nconf: 0.6\n{text}\n")
    assert names_found(cfg="args.yaml", model=detector, source=photo) == ["cat"]


def test_a_slip_in_a_training_file_is_still_an_error(detector, photo):
    Path("args.yaml").write_text("mode: train\nconfidence: 0.6\n")
    assert "Did you mean 'conf'" in refusal("predict", cfg="args.yaml", model=detector, source=photo)


def test_a_comma_that_belongs_to_a_value_stays(detector, photo):
    tercel("predict", model=detector, source=photo.rename("a,"), name="run,")
    tercel("predict", f"model={detector},", "name=other,", "source=a,")
    assert sorted(folder.name for folder in Path("runs/detect").iterdir()) == ["other", "run,"]
