"""The console, the run folder and what is in it."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import stubs
from support.programs import BIN, command, make_video, predict, tercel

RUN = Path("runs/detect/predict")
BLUE, GREY = (4, 42, 255), (90, 90, 90)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def is_near(path, x, y, color):
    return np.abs(np.subtract(Image.open(path).getpixel((x, y)), color)).max() < 40


def test_console_lines_are_yolos(detector, tmp_path):
    stubs.picture("in/a.jpg")
    make_video("in/0.mp4", 2)
    lines = re.sub(r"[\d.]+ms", "_ms", tercel("predict", "save_txt", model=detector, source="in").stdout).splitlines()
    assert lines[2:6] == [
        f"image 1/2 {tmp_path}/in/a.jpg: 640x640 1 cat, 1 dog, _ms",
        f"video 2/2 (frame 1/2) {tmp_path}/in/0.mp4: 640x640 1 cat, 1 dog, _ms",
        f"video 2/2 (frame 2/2) {tmp_path}/in/0.mp4: 640x640 1 cat, 1 dog, _ms",
        "Speed: _ms preprocess, _ms inference, _ms postprocess per image at shape (1, 3, 640, 640)",
    ]
    assert lines[-2:] == [f"Results saved to {tmp_path / RUN}", f"3 labels saved to {tmp_path / RUN}/labels"]
    assert "640x640 (no detections), " in tercel("predict", model=detector, source="in/a.jpg", conf=0.95).stdout
    assert tercel("predict", model=detector, source="in/a.jpg", verbose=False, save=False).stdout == ""


def test_run_folders(detector, tmp_path):
    keys = {"model": detector, "source": stubs.picture("a.jpg")}
    for more in ({}, {}, {"exist_ok": True}, {"project": "p", "name": "007"}, {"project": tmp_path / "abs"}):
        tercel("predict", **keys, **more)
    tercel("predict", **keys, save_dir="exact", name="unused")
    tercel("predict", **keys, save=False, name="unused")
    folders = sorted(str(path.parent) for path in Path().glob("*/**/a.jpg"))
    assert folders == ["abs/predict", "exact", "runs/detect/p/007", str(RUN), f"{RUN}-2"]


def test_every_kind_of_file(detector):
    stubs.picture("in/a.png")
    make_video("in/v.mp4", 1)
    tercel("predict", "save_txt", "save_conf", "save_crop", "save_frames", model=detector, source="in")
    crops = [f"crops/{name}/{stem}.jpg" for name in ("cat", "dog") for stem in ("a", "v_1")]
    assert files_in(RUN) == ["a.jpg", *crops, "labels/a.txt", "labels/v_1.txt", "v.mp4", "v_frames/v_1.jpg"]
    assert (RUN / "labels/a.txt").read_text() == "0 0.5 0.5 0.15625 0.15625 0.9\n1 0.15625 0.3125 0.0625 0.0625 0.5\n"
    assert Image.open(RUN / "crops/cat/a.jpg").size == (112, 112)


def test_a_label_file_is_replaced_and_absent_when_empty(detector):
    keys = {"model": detector, "source": stubs.picture("a.jpg"), "save_txt": True, "exist_ok": True, "save": False}
    tercel("predict", **keys)
    tercel("predict", **keys, conf=0.6)
    assert (RUN / "labels/a.txt").read_text() == "0 0.5 0.5 0.15625 0.15625\n"
    tercel("predict", **keys, conf=0.95)
    assert files_in(RUN) == []


@pytest.mark.parametrize(
    ("task", "outputs", "line"),
    [
        ("pose", [stubs.raw([[64, 64, 64, 32, 0.9, 32, 64, 0.5]])], "0 0.1 0.1 0.1 0.05 0.05 0.1 0.5"),
        ("obb", [stubs.raw([[64, 64, 64, 128, 0.9, 0]])], "0 0.15 0.2 0.15 0 0.05 0 0.05 0.2"),
        (
            "segment",
            [stubs.raw([[96.5, 96.5, 65, 65, 0.9, 1]]), np.ones((1, 160, 160))],
            "0 0.1 0.1 0.1 0.2 0.2 0.2 0.2 0.1",
        ),
        ("classify", [[0.914]], "0.91 cat"),
    ],
)
def test_label_files_and_drawings_of_each_task(task, outputs, line):
    model = stubs.model("m.onnx", *outputs, task=task, names={0: "cat"})
    tercel("predict", "save_txt", model=model, source=stubs.picture("a.png"))
    assert Path(f"runs/{task}/predict/labels/a.txt").read_text() == line + "\n"
    changed = np.abs(np.asarray(Image.open(f"runs/{task}/predict/a.jpg"), int) - GREY).max(axis=2) > 20
    assert changed[:140, :200].sum() > 300
    assert not changed[140:].any()


def test_a_rotated_box_is_cropped_upright():
    picture = Image.new("RGB", (640, 640))
    picture.paste(BLUE, (300, 320, 340, 370))  # The far half of the width's side, which points down.
    picture.save("a.png")
    model = stubs.model("m.onnx", stubs.raw([[320, 320, 100, 40, 0.9, np.pi / 2]]), task="obb", names={0: "ship"})
    tercel("predict", "save_crop", model=model, source="a.png")
    crop = "runs/obb/predict/crops/ship/a.jpg"
    assert Image.open(crop).size == (100, 40)
    assert is_near(crop, 50, 0, BLUE)
    assert is_near(crop, 49, 39, (0, 0, 0))


def test_drawing_options(detector):
    def drawn(**keys):
        tercel("predict", model=detector, source=stubs.picture("a.png"), exist_ok=True, line_width=6, **keys)
        return [is_near(RUN / "a.jpg", x, y, BLUE) for x, y in ((320, 370), (300, 228), (400, 228))]

    assert drawn() == [True, True, True]  # The box, the name, the score.
    assert drawn(show_conf=False) == [True, True, False]
    assert drawn(hide_labels=True) == [True, False, False]
    assert drawn(show_boxes=False) == [False, False, False]


def test_a_name_in_any_script_gets_its_own_glyphs():
    def label(name):
        model = stubs.detector("m.onnx", [name, "dog"])
        tercel("predict", model=model, source=stubs.picture("a.png"), exist_ok=True, show_conf=False, line_width=6)
        return np.asarray(Image.open(RUN / "a.jpg"), int)

    # Joined or reordered, a word is narrower than its letters apart. A box for each missing glyph would not be.
    def width(name):
        return (np.abs(label(name)[225:265] - GREY).max(axis=2) > 60).any(axis=0)[200:].sum()

    assert width("سسسس") < width("س\u200cس\u200cس\u200cس")
    assert width("क्ष") < 0.8 * width("क्\u200cष")
    for name in ("猫", "고", "ก"):
        assert not np.array_equal(label(name), label("\U0010fffd"))


def test_inputs_with_one_name_get_distinct_outputs(detector):
    for name in ("a/1.jpg", "a/1.png", "b/1.jpg", "b/1-2.jpg", "b/IMG.0123_1.jpg"):
        stubs.picture(f"in/{name}")
    make_video("in/IMG.0123.avi", 1)
    result = tercel("predict", "save_txt", model=detector, source="in/**")
    assert files_in(RUN / "labels") == [
        "1-2-2.txt",
        "1-2.txt",
        "1-3.txt",
        "1.txt",
        "IMG.0123-2_1.txt",
        "IMG.0123_1.txt",
    ]
    assert len(files_in(RUN)) == 12
    assert "in/b/1.jpg are saved as '1-3'" in result.stderr


def test_an_output_never_overwrites_an_input(detector):
    inputs = [stubs.picture("in/a.jpg"), stubs.picture("in/a-2.jpg"), make_video("in/v.mp4", 1), detector]
    before = [path.read_bytes() for path in inputs]
    tercel("predict", model=detector, source="in", save_dir="in")
    assert files_in("in") == ["a-2-2.jpg", "a-2.jpg", "a-3.jpg", "a.jpg", "v-2.mp4", "v.mp4"]
    Path("link.jsonl").symlink_to("in/a.jpg")
    for target in ("link.jsonl", detector):
        assert "will not overwrite" in tercel("predict", model=detector, source="in", jsonl=target, status=2).stderr
    assert [path.read_bytes() for path in inputs] == before


def test_names_stay_text(tmp_path):
    names = ['../../x"\x1b[2J\n', ".."]
    source = stubs.picture('<b>"\x1b]0;a\x07 $(b).jpg')
    result = tercel(
        "predict", "save", "save_crop", model=stubs.detector("m.onnx", names), source=source, jsonl="out.jsonl"
    )
    assert "\x1b" not in result.stdout + result.stderr
    line = json.loads(Path("out.jsonl").read_text())
    assert line["path"] == str(tmp_path / source)
    assert [row["name"] for row in line["results"]] == names
    assert sorted(path.name for path in (RUN / "crops").iterdir()) == ['.._.._x"_[2J_', "_.."]


def test_letters_that_no_font_has_are_reported_once():
    model = stubs.detector("m.onnx", ["\U0010fffd", "dog"])
    for name in "ab":
        stubs.picture(f"in/{name}.png")
    assert tercel("predict", model=model, source="in").stderr.count("no font has all the letters") == 1


def test_labels_are_drawn_quietly_without_fontconfigs_settings(detector, monkeypatch):
    monkeypatch.setenv("FONTCONFIG_FILE", "absent.conf")
    source = stubs.picture("a.png", (640, 640))
    assert tercel("predict", model=detector, source=source, save_dir="with").stderr == ""
    tercel("predict", model=detector, source=source, save_dir="without", show_labels=False)
    assert Path("with/a.jpg").read_bytes() != Path("without/a.jpg").read_bytes()


def test_unreadable_pictures_are_named_and_the_rest_go_on(detector, tmp_path):
    whole = stubs.picture("in/a.jpg").read_bytes()
    Path("in/b.jpg").write_bytes(b"")
    Path("in/c.jpg").write_bytes(whole[:1000])
    Path("in/d.png").write_text("hello")
    stubs.picture("in/e.png", (30, 20))
    result = tercel("predict", model=detector, source="in", jsonl="-", save=True, status=1)
    a, b, c, d, e = map(json.loads, result.stdout.splitlines())
    assert list(a) == ["path", "width", "height", "results"]
    assert (e["width"], e["height"]) == (30, 20)
    for line, cause in ((b, "empty"), (c, "cut short"), (d, "not a picture")):
        assert list(line) == ["path", "error"]
        assert re.search(f"error: {line['path']}: .*{cause}", result.stderr)
    assert files_in(RUN) == ["a.jpg", "e.jpg"]


def test_urls(detector, server):
    stubs.picture("a b.jpg", (30, 20))
    make_video("v.mp4", 2)
    secret = server.replace("//", "//me:secret@")
    urls = [f"{secret}/a b.jpg?token=secret", f"{server}/to/{server}/a%20b.jpg", f"{server}/v.mp4"]
    bad = [f"{server}/gone.jpg", f"{server}/live.jpg", f"{server}/to/file://{Path('a%20b.jpg').resolve()}"]
    Path("list.txt").write_text("\n".join(urls + bad))
    result = tercel("predict", model=f"{server}/{detector}", source="list.txt", jsonl="-", save=True, status=1)
    assert "secret" not in result.stdout + result.stderr
    assert files_in(RUN) == ["a b-2.jpg", "a b.jpg", "v.mp4"]
    assert all(cause in result.stderr for cause in ("status 404", "live stream", "Unsupported protocol"))


def test_the_example_prints_what_the_command_line_finds(detector):
    source = stubs.picture("a.jpg")
    printed = subprocess.run([BIN / "example_predict", detector, source], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines()[1:] == ["  cat 0.9 at 270 270 370 370", "  dog 0.5 at 80 180 120 220"]
    assert len(predict(model=detector, source=source)[0]["results"]) == 2


def test_runs_that_start_together_get_their_own_folders(detector):
    words = command("predict", model=detector, source=stubs.picture("a.jpg"))
    runs = [subprocess.Popen(words, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert files_in("runs/detect") == ["predict-2/a.jpg", "predict-3/a.jpg", "predict/a.jpg"]
