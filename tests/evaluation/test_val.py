"""`val` with the tiny checkpoints, whose metrics can be worked out by hand."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as rle

from support import checkpoints, datasets, stubs
from support.datasets import BLUE, NAMES, RED, scenes, write
from support.programs import tercel

BOTH = f"{RED}\n{BLUE}\n"
SQUARES = "0 .25 0 .5 0 .5 .25 .25 .25\n1 .5 .75 .75 .75 .75 1 .5 1\n"
PERFECT = pytest.approx(0.995)
MAP = "metrics/mAP50-95(B)"


def val(data, task="detect", **keys):
    """With no padding, which would move the scene off the cells, and none of the faint boxes."""
    keys |= {"conf": 0.1} if task in ("detect", "segment", "pose", "obb") else {}
    return datasets.val(checkpoints.checkpoint(task=task), data, rect=False, **keys)


def refusal(data, task="detect", **keys):
    return tercel("val", model=checkpoints.checkpoint(task=task), data=data, status=2, **keys).stderr


def test_the_table_the_files_and_a_perfect_score():
    found = val(scenes(BOTH, BOTH), plots=True, save_txt=True)
    assert (found[MAP], found["fitness"], found["metrics/recall(B)"]) == (PERFECT, PERFECT, 1)
    assert [(row["name"], row["images"], row["instances"]) for row in found["classes"]] == [
        ("red", 2, 2),
        ("blue", 2, 2),
    ]
    assert found["stdout"].splitlines()[2:4] == [
        "                 Class     Images  Instances      Box(P          R      mAP50  mAP50-95)",
        "                   all          2          4          1          1      0.995      0.995",
    ]
    plots = {path.stem for path in Path("out").glob("*.png") if Image.open(path).width > 400}
    assert plots == {
        "confusion_matrix",
        "confusion_matrix_normalized",
        *(f"Box{kind}_curve" for kind in ("PR", "P", "R", "F1")),
    }
    assert sorted(Path("out/labels/1.txt").read_text().splitlines()) == [RED, BLUE]


def test_one_right_box_for_two_labels():
    assert val(scenes(f"{RED}\n0 .1 .6 .1 .1"))[MAP] == pytest.approx(0.495)


def test_a_box_counts_at_the_thresholds_that_it_reaches():
    found = val(scenes("0 0.375 0.09 0.25 0.18"))  # An IoU of 0.72.
    assert (found["metrics/mAP50(B)"], found[MAP]) == (PERFECT, pytest.approx(0.995 / 2))


def test_a_picture_without_labels_is_background():
    found = val(scenes(None, "", BOTH))
    assert (found["images"], found["metrics/precision(B)"]) == (3, pytest.approx(1 / 3))


def test_classes_and_single_cls():
    swapped = scenes(f"1{RED[1:]}\n{BLUE}")
    assert val(swapped)[MAP] == pytest.approx(0.495)
    assert val(swapped, single_cls=True)[MAP] == PERFECT
    assert val(scenes(BOTH), classes=1)["instances"] == 1


@pytest.mark.parametrize(
    ("task", "labels", "kind"),
    [("segment", SQUARES, "M"), ("obb", SQUARES, "B"), ("detect", SQUARES, "B"), ("pose", f"{RED} .375 .125 2\n", "P")],
)
def test_each_kind_of_label(task, labels, kind):
    yaml = f"val: images\nkpt_shape: [1, 3]\n{NAMES}"
    assert val(scenes(labels, yaml=yaml), task)[f"metrics/mAP50-95({kind})"] == PERFECT
    moved = labels.replace(" .375 .125 2", " .9 .9 2") if task == "pose" else labels.replace(".25", ".02")
    assert val(scenes(moved, yaml=yaml), task)[f"metrics/mAP50-95({kind})"] < 0.6


def test_predictions_in_cocos_format():
    val(scenes(SQUARES), "segment", save_json=True)
    row = min(json.loads(Path("out/predictions.json").read_text()), key=lambda row: row["category_id"])
    assert (row["image_id"], row["file_name"], row["category_id"], row["bbox"]) == (0, "0.png", 1, [32, 0, 32, 32])
    assert np.array_equal(rle.decode(row["segmentation"]), checkpoints.scene()[..., 0] > 0)


def test_cocos_own_split_gets_its_category_numbers():
    model = stubs.model("m.onnx", stubs.raw([[320, 320, 100, 100, *np.eye(80)[79] * 0.9]]), task="detect")
    stubs.picture("coco/images/000042.jpg")
    write("coco/val2017.txt", "./images/000042.jpg")
    datasets.val(model, write("coco/coco.yaml", "val: val2017.txt\nnc: 80"))
    assert [(row["image_id"], row["category_id"]) for row in json.loads(Path("out/predictions.json").read_text())] == [
        (42, 90)
    ]


@pytest.mark.parametrize(
    "labels",
    [
        f"\ufeff{RED}\r\n\r\n{BLUE} \r\n",
        f"{RED}\r{BLUE}",
        BOTH.replace(" ", "\t"),
        BOTH * 2,
        "0.0 3.75e-1 .125 .25 .25\n" + BLUE,
    ],
)
def test_labels_as_people_save_them(labels):
    found = val(scenes(labels))
    assert (found["instances"], found[MAP], found["stderr"]) == (2, PERFECT, "")


@pytest.mark.parametrize(
    ("yaml", "folder"),
    [
        ("\ufeffval: images\r\nnames:\r\n  1: blue\r\n  0: red\r\n", "set"),
        ("train: ../train/images\nval: ../valid/images\nnc: 2\n" + NAMES, "set/valid"),
        ("path: elsewhere\nvalidation: [images]\nnc: 2\n", "elsewhere"),
        ("path: named\nval: images\n" + NAMES, "datasets/named"),
        ("path: C:\\Users\\me\\set\nval: valid\\images\n" + NAMES, "set/valid"),
        ("val: list.txt\n" + NAMES, "set"),
    ],
)
def test_yamls_as_people_save_them(yaml, folder, monkeypatch):
    monkeypatch.setenv("YOLO_CONFIG_DIR", "none")
    write("set/list.txt", "./images/0.png\r\n")
    assert val(scenes(BOTH, yaml=yaml, folder=folder))[MAP] == PERFECT


def test_a_folder_or_an_archive_holds_the_yaml():
    scenes(BOTH)
    assert val("set")[MAP] == val(shutil.make_archive("packed", "zip", ".", "set"))[MAP] == PERFECT
    with zipfile.ZipFile("packed.zip", "a") as archive:
        archive.writestr("../outside.txt", "")
    assert "leads out of the archive" in refusal("packed.zip")


def test_the_dataset_is_only_read():
    yaml = scenes(BOTH, yaml=f"val: images\ntest: absent\ndownload: touch ran\n{NAMES}")
    before = {path: path.read_bytes() for path in Path("set").rglob("*") if path.is_file()}
    val(yaml)
    assert "absent does not exist" in refusal(yaml, split="test")
    assert {path: path.read_bytes() for path in Path("set").rglob("*") if path.is_file()} == before
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 .5 .5 .2", "it has 4 fields"),
        ("0 .5 .5 .2 .2 .9", "it has 6 fields"),
        ("0 320 240 50 50", "320 is not a share"),
        ("0 .5 .5 -.2 .2", "the box has a negative size"),
        ("2 .5 .5 .2 .2", "its class is 2"),
        ("0.5 .5 .5 .2 .2", "its class is 0.5"),
        ("red .5 .5 .2 .2", "'red' is not a number"),
        ("0 0,5 0,5 0,2 0,2", "'0,5' is not a number"),
        ("0 nan .5 .2 .2", "'nan' is not a number"),
        ("0 0 0 1 0 1 1", "the file mixes boxes with polygons"),
    ],
)
def test_a_bad_row_skips_its_picture(row, cause):
    found = val(scenes(BOTH, f"{RED}\n\n{row}\n"), status=1)
    assert (found["images"], found[MAP], len(found["skipped"])) == (1, PERFECT, 1)
    assert f"labels/1.txt: line 3: {cause}" in found["stderr"]
    assert "1 of 2 images were skipped" in found["stderr"]


def test_bad_pictures_are_counted_and_named():
    yaml = scenes(BOTH, BOTH, BOTH.encode("utf-16"))
    write("set/images/1.png", Path("set/images/0.png").read_bytes()[:-60])
    write("set/images/empty.jpg", "")
    stubs.picture("set/images/tiny.jpg", (9, 50))
    skipped = "\n".join(val(yaml, status=1)["skipped"])
    assert all(
        cause in skipped
        for cause in ("1.png: this PNG", "2.txt: this is not UTF-8", "empty.jpg: it is empty", "tiny.jpg: a side")
    )


def test_classes_that_do_not_fit_the_model():
    found = val(scenes(f"{BOTH}2 .5 .5 .1 .1", yaml="val: images\nnames: [red, cat, dog]"))
    assert "it has 3, and the model 2" in found["stderr"]
    assert "class 1 is 'cat' there and 'blue' in the model" in found["stderr"]
    assert found["instances"] == 2


def test_what_cannot_be_validated():
    assert "val needs a dataset" in tercel("val", model=checkpoints.checkpoint(), status=2).stderr
    assert "it is a box, and segment needs a polygon" in refusal(scenes(BOTH), "segment")
    assert "no 'kpt_shape'" in refusal(scenes(BOTH), "pose")
    assert "have 17 keypoints, and the model's 1" in refusal(
        scenes(BOTH, yaml="val: images\nnc: 2\nkpt_shape: [17, 3]"), "pose"
    )
    assert "it has no 'val'" in refusal(scenes(BOTH, yaml="train: images\nnc: 2"))
    assert "Did you mean 'data.yaml'" in refusal("set/data.yml")
    assert not Path("runs").exists()


def test_class_folders_go_by_name_or_else_by_position():
    for folder, color in [
        ("red", (255, 0, 0)),
        ("blue", (0, 0, 255)),
        ("blue/deeper", (255, 0, 0)),
        ("green", (0, 255, 0)),
    ]:
        stubs.picture(f"named/valid/{folder}/a.png", color=color)
    found = val("named", "classify", status=1, plots=True)
    assert (found["metrics/accuracy_top1"], found["metrics/accuracy_top5"]) == (pytest.approx(2 / 3), 1)
    assert "the model has no class 'green'" in found["stderr"]
    stubs.picture("numbered/val/a/a.png", color=(255, 0, 0))
    stubs.picture("numbered/val/b/a.png", color=(0, 0, 255))
    assert val("numbered", "classify")["metrics/accuracy_top1"] == 1


@pytest.mark.parametrize("mode", ["L", "P", "I;16", "RGB"])
def test_class_maps(mode):
    stubs.picture("set/images/a.png", (128, 128), (255, 0, 0))
    numbers = np.full((128, 128), 7, np.uint8)
    numbers[:32], numbers[32:64] = 1, 255
    picture = Image.fromarray(numbers.astype(np.uint16) if mode == "I;16" else numbers)
    if mode == "P":
        picture.putpalette(np.random.default_rng(0).bytes(768))
    write("set/maps/a.png", picture.convert(mode))
    found = val(write("set/data.yaml", f"val: images\nmasks_dir: maps\nlabel_mapping: {{7: 0}}\n{NAMES}"), "semantic")
    assert (found["metrics/mIoU"], found["metrics/pixel_acc"]) == pytest.approx((1 / 3, 2 / 3))


@pytest.mark.parametrize("form", ["png", "float32", "float16", "fortran"])
def test_depth_maps(form):
    stubs.picture("set/images/a.png", (128, 128))
    metres = np.full((128, 128), 2.0)
    metres[:32], metres[32:64, :64] = 0, 4
    if form == "png":
        write("set/depth/a.png", Image.fromarray(np.uint16(metres * 256)))
    else:
        np.save(stored := io.BytesIO(), np.asfortranarray(metres) if form == "fortran" else metres.astype(form))
        write("set/depth/a.npy", stored.getvalue())
    found = val(write("set/data.yaml", "val: images\ndepth_scale: 256"), "depth")
    assert [found[f"metrics/{key}"] for key in ("delta1", "abs_rel", "rmse")] == pytest.approx(
        [5 / 6, 1 / 12, (4 / 6) ** 0.5], 1e-4
    )


def test_single_cls_counts_the_labels_of_classes_that_the_model_and_the_yaml_lack():
    labels = "7" + RED[1:] + "\n90" + BLUE[1:]
    found = val(scenes(labels, yaml="val: images\nnc: 8"), single_cls=True)
    assert (found[MAP], found["instances"]) == (PERFECT, 2)


@pytest.mark.parametrize(("count", "values"), [(1, 2), (2, 2), (2, 3), (3, 3)])
def test_a_detector_is_held_against_the_boxes_of_pose_labels(count, values):
    points = " 0.9 0.1 1"[: 8 if values == 2 else None] * count
    data = scenes(f"{RED}{points}\n{BLUE}{points}", yaml=f"val: images\nkpt_shape: [{count}, {values}]\n{NAMES}")
    assert val(data)[MAP] == PERFECT
    assert "it is a box with keypoints" in refusal(data, "segment")


@pytest.mark.parametrize(
    "yaml",
    [
        "val: images\nnames: {0: null, 1: ~}",
        "\ufeffval: images\r\nnames:\r\n- NULL\r\n- Null\r\n",
        "val: images\nnames:\n  0:\n  1: blue",
        "val: gone\nval: images\nnames: {0: old, 0: red, 1: blue}",
        "base: &base {val: gone, names: [red, blue]}\nval: images\n<<: [*base]",
    ],
)
def test_a_yaml_is_read_as_python_reads_it(yaml):
    assert val(scenes(BOTH, yaml=yaml))[MAP] == PERFECT


@pytest.mark.parametrize(("key", "folder"), [("val", "valid"), ("valid", "validation"), ("test", "holdout")])
def test_a_split_may_go_by_its_folders_name(key, folder):
    data = scenes(BOTH, yaml=f"{key}: ../{folder}/images\n{NAMES}", folder=f"set/{folder}")
    assert val(data, split=folder)[MAP] == PERFECT


def test_a_checkpoint_brings_the_dataset_and_single_cls_of_its_training():
    data = scenes("7" + RED[1:] + "\n3" + BLUE[1:], yaml="val: images\nnc: 8")
    trained = {"imgsz": 128, "data": str(data.resolve()), "single_cls": True}
    model = checkpoints.save("best.pt", {"model": checkpoints.model(), "train_args": trained})
    assert datasets.val(model, None, rect=False, conf=0.1)[MAP] == PERFECT
    assert datasets.val(model, None, rect=False, conf=0.1, single_cls=False)["instances"] == 0
    data.unlink()
    assert "val needs a dataset" in tercel("val", model=model, status=2).stderr


def test_a_file_of_several_pictures_counts_once():
    data = scenes(BOTH)
    scene = Image.open("set/images/0.png")
    scene.save("set/images/0.png", "JPEG", quality=100)
    write("set/images/0.png", Path("set/images/0.png").read_bytes() * 2)
    found = val(data)
    assert (found[MAP], found["images"]) == (PERFECT, 1)
