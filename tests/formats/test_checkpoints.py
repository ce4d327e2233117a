import os
import pickle
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import checkpoints as pt
from support.checkpoints import FOUND, boxes
from support.exports import export, run
from support.programs import predict, tercel

SCORE = 1 / (1 + np.exp(-2))


def refusal(model, source):
    message = tercel("predict", model=model, source=source, status=2).stderr
    assert f"{model}: " in message
    return message


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_every_task(scene, backend):
    def result(task):
        return predict(model=pt.checkpoint(task=task), source=scene, backend=backend)[0]

    assert boxes(result("detect")) == FOUND
    assert result("detect")["results"][0]["confidence"] == pytest.approx(SCORE, abs=1e-5)
    red = {task: min(result(task)["results"], key=lambda row: row["class"]) for task in ("segment", "pose", "obb")}
    assert set(zip(*red["segment"]["segments"].values(), strict=True)) == {(32, 0), (32, 31), (63, 31), (63, 0)}
    assert red["pose"]["keypoints"] == {"x": [48], "y": [16], "visible": [0.5]}
    assert (red["obb"]["box"]["x1"], red["obb"]["box"]["y1"]) == pytest.approx((48, 16 + 32 * np.sqrt(0.5)), abs=1e-3)
    assert [row["confidence"] for row in result("classify")["results"]] == [0.5, 0.5]
    assert [row["name"] for row in result("semantic")["results"]] == ["red", "blue"]
    assert result("depth")["depth"] == pytest.approx({"min": 1, "max": np.exp(2)}, rel=0.02)


def test_maps_are_saved_as_datasets_hold_them(scene):
    tercel("predict", model=pt.checkpoint(task="semantic"), source=scene, save_txt=True, classes=1, save_dir="a")
    labels = np.array(Image.open("a/labels/scene.png"))
    assert (labels.shape, labels[112, 80], labels[16, 48]) == ((128, 128), 1, 255)
    tercel("predict", model=pt.checkpoint(task="depth"), source=scene, save_txt=True, save_dir="b")
    assert np.array(Image.open("b/labels/scene.png"))[127, 0] == 1000
    assert all(np.array(Image.open(f"{folder}/scene.jpg")).std() > 20 for folder in "ab")


def test_nms_chooses_between_two_heads(scene):
    model = pt.checkpoint(nms_free=0.25)
    assert boxes(predict(model=model, source=scene)[0]) == FOUND
    assert boxes(predict(model=model, source=scene, nms=False)[0])[0] == ("red", [40, 8, 56, 24])
    assert "nms=False has no effect" in tercel("predict", model=pt.checkpoint(), source=scene, nms=False).stderr


@pytest.mark.parametrize("left", [None, pt.sequence(pt.module("torch.nn.Identity"))])
def test_a_fused_model_runs_the_head_that_is_left(scene, left):
    model = pt.model(nms_free=0.25)
    model.state["_modules"]["model"].state["_modules"]["1"].state["_modules"].update(cv2=left, cv3=left)
    assert boxes(predict(model=pt.save("a.pt", {"model": model}), source=scene, imgsz=128)[0])[0][1] == [40, 8, 56, 24]


def test_the_middle_of_training_and_other_ways_to_save(scene):
    stale = pt.model(names=("stale", "stale"))
    optimizer = {"state": {0: {"exp_avg": pt.view(np.zeros(1, np.float32), 0, (10**9,), (1,))}}, "step": 2**70}
    for root, options in [
        ({"model": stale, "ema": pt.model(), "optimizer": optimizer, "date": Path("a"), "set": {1}}, {}),
        ({"model": None, "ema": pt.model(), "bytes": b"\xff", "set": frozenset([1])}, {"protocol": 5}),
        (pt.model(), {"compression": zipfile.ZIP_DEFLATED}),
        (pt.module("ultralytics.YOLO", {"model": pt.model()}), {}),
        ({"model": pt.module("DistillationModel", {"teacher_model": stale, "student_model": pt.model()})}, {}),
    ]:
        assert boxes(predict(model=pt.save("last.pt", root, **options), source=scene, imgsz=128)[0]) == FOUND


@pytest.mark.parametrize("protocol", [2, 4])
def test_numpy_scalars_are_numbers_and_text(scene, protocol):
    model = pt.model()
    model.state["names"] = dict(zip(np.arange(2), np.array(["röd", "青"]), strict=True))
    model.state["_modules"]["model"].state["_modules"]["1"].state["nc"] = np.int32(2)
    file = pt.save("a.pt", {"model": model, "train_args": {"imgsz": np.int64(128)}}, protocol)
    assert boxes(predict(model=file, source=scene)[0]) == [("röd", FOUND[0][1]), ("青", FOUND[1][1])]


@pytest.mark.parametrize("names", [[True, None], {"1": 2.0, "0": 7}])
def test_a_name_is_spelled_as_python_spells_it(scene, names):
    model = pt.model()
    model.state["names"] = names
    found = boxes(predict(model=pt.save("a.pt", {"model": model}), source=scene, imgsz=128)[0])
    assert [name for name, _ in found] == (["True", "None"] if isinstance(names, list) else ["7", "2.0"])


def test_the_size_is_that_of_the_training_arguments(scene):
    node = pt.Call("omegaconf.nodes.AnyNode", state={"_val": 96})
    model = pt.model()
    model.state["args"] = {"imgsz": 32}
    for arguments, size in [
        ({"imgsz": [64, 64]}, "64x64"),
        ({"imgsz": "90"}, "96x96"),
        (pt.Call("omegaconf.dictconfig.DictConfig", state={"_content": {"imgsz": node}}), "96x96"),
        ({}, "640x640"),
    ]:
        file = pt.save("a.pt", {"model": model, "train_args": arguments})
        assert f": {size} " in tercel("predict", model=file, source=scene, save=False).stdout


def with_transforms(*steps, task="classify"):
    model = pt.model(task)
    model.state["transforms"] = pt.transform("Compose", transforms=list(steps))
    return pt.save("a.pt", {"model": model, "train_args": {"imgsz": 128}})


def redness(model, source, **keys):
    """The mean of the input's first channel less that of its last, from the two classes' scores."""
    scores = {row["name"]: row["confidence"] for row in predict(model=model, source=source, **keys)[0]["results"]}
    return np.log(scores["red"] / scores["blue"]) / 4


@pytest.mark.parametrize(("auto", "share"), [(True, 40 / 64), (False, 40 / 128)])
def test_a_classifiers_letterbox(auto, share):
    """Release 8.4 fails on these, so they run as in the releases that saved them."""
    Image.new("RGB", (256, 80), "red").save("wide.png")
    settings = {"h": 128, "w": 128, "auto": auto, "stride": 32}
    letterbox = pt.Call("ultralytics.data.augment.ClassifyLetterBox", state=settings)
    model = with_transforms(letterbox, pt.Call("ultralytics.yolo.data.augment.ToTensor", state={"half": False}))
    assert redness(model, "wide.png") == pytest.approx(share, abs=1e-3)
    assert redness(export(model, dynamic=True), "wide.png") == pytest.approx(share, abs=1e-3)
    assert redness(export(model), "wide.png") == pytest.approx(40 / 128, abs=1e-3)
    assert "make its input 128,128" in tercel("predict", model=model, source="wide.png", imgsz=64).stderr


@pytest.mark.parametrize(
    "nearest",
    [
        0,
        pt.Call("PIL.Image.Resampling", 0),
        pt.Call("torchvision.transforms.functional.InterpolationMode", "nearest"),
        pt.Call("__builtin__.getattr", pt.Global("torchvision.transforms.functional.InterpolationMode"), "NEAREST"),
    ],
)
def test_each_way_to_pickle_a_filter(nearest):
    stripes = np.zeros((256, 256, 3), np.uint8)
    stripes[:, 1::2, 0] = 255
    Image.fromarray(stripes).save("stripes.png")
    model = with_transforms(pt.transform("Resize", size=(128, 128), interpolation=nearest), pt.transform("ToTensor"))
    assert redness(model, "stripes.png") == pytest.approx(1, abs=1e-3)


def test_an_export_takes_pictures_from_0_to_1_and_normalises_them():
    resize = pt.transform("Resize", size=(128, 128), interpolation=2)
    model = with_transforms(resize, pt.transform("ToTensor"), pt.transform("Normalize", mean=[0.5, 0, 1], std=2))
    red, blue = run(export(model), np.ones((1, 3, 128, 128), np.float32))[0][0]
    assert np.log(red / blue) / 4 == pytest.approx(0.25, abs=1e-3)


def test_an_unknown_transform_is_named(scene):
    resize, to_tensor = pt.transform("Resize", size=128, interpolation=2), pt.transform("ToTensor")
    crop = pt.transform("CenterCrop", size=(128, 128))
    for steps, cause in [
        (
            [resize, crop, pt.transform("Grayscale"), to_tensor],
            "torchvision.transforms.transforms.Grayscale is unknown",
        ),
        ([resize, crop, to_tensor, pt.Call("mine.Normalize")], "mine.Normalize is unknown"),
        ([resize, to_tensor], "no CenterCrop follows"),
        ([resize, crop], "end without ToTensor"),
        ([resize, crop, to_tensor, pt.transform("Normalize", mean=0, std=[1, 0, 1])], "std of Normalize"),
    ]:
        assert cause in refusal(with_transforms(*steps), scene)
    assert "std of Normalize" in refusal(export("a.pt"), scene)
    assert boxes(predict(model=with_transforms(pt.transform("Grayscale"), task="detect"), source=scene)[0]) == FOUND


def test_a_head_from_changed_code_is_refused(scene):
    model = pt.model()
    model.state["_modules"]["model"].state["_modules"]["1"].state["_modules"]["stem"] = pt.pointwise(np.eye(3))
    assert "(Detect): its module 'stem' has no place" in refusal(pt.save("a.pt", {"model": model}), scene)

    model = pt.model()
    scores = model.state["_modules"]["model"].state["_modules"]["1"].state["_modules"]["cv3"].state["_modules"]["0"]
    scores.state["_modules"]["gate"] = pt.module("torch.nn.Sigmoid")
    assert "its module 'model.1.cv3.0.gate' has no place" in refusal(pt.save("a.pt", {"model": model}), scene)


def test_strides_and_offsets_are_honoured(scene):
    swap = np.array([[9, 9, 9], [0, 0, 1], [0, 1, 0], [1, 0, 0]], np.float32).ravel()
    layer = pt.conv2d(pt.view(swap, 3, (3, 3, 1, 1), (1, 3, 0, 7)))
    assert [name for name, _ in boxes(predict(model=pt.checkpoint(between=[layer]), source=scene)[0])] == [
        "blue",
        "red",
    ]


def test_an_activation_overwrites_the_layer_before_it(scene):
    """The last layer here reads the first, and so gets what the one between has made of that."""
    for attributes, found in [({}, FOUND), ({"inplace": False}, [])]:
        dimmer = pt.module("torch.nn.Hardtanh", min_val=0, max_val=0.1, **attributes)
        model = pt.checkpoint(between=[dimmer, pt.module("torch.nn.Identity", f=0)])
        assert boxes(predict(model=model, source=scene)[0]) == found


def test_grey_and_multispectral_models(scene):
    white = cv2.imread(scene).max(2)
    cv2.imwrite("white.png", white)
    assert len(predict(model=pt.checkpoint(channels=1), source="white.png")[0]["results"]) == 2

    red, green, blue = cv2.split(pt.scene())
    model = pt.checkpoint(channels=5)
    cv2.imwritemulti("pages.tif", [red, green, white, green, blue])
    cv2.imwritemulti("deep.tif", [band.astype(np.uint16) * 256 for band in (red, green, white, green, blue)])
    for file in ("pages.tif", "deep.tif"):
        assert boxes(predict(model=model, source=file, save=True, save_crop=True)[0]) == FOUND
    cv2.imwritemulti("few.tif", [red, green])
    assert (
        "few.tif: the picture has 2 bands, and the model takes 5"
        in tercel("predict", model=model, source="few.tif", status=1).stderr
    )
    assert "the model is multispectral" in tercel("predict", model=model, source=scene, status=1).stderr


def test_embed_and_visualize(scene):
    model = pt.checkpoint(between=[pt.pointwise([[0, 0, 0], [0, 0, 0], [32, 0, 0]], [1, 2, 3])])
    assert predict(model=model, source=scene, embed="1,0")[0]["embedding"] == pytest.approx(
        [1 / 16, 0, 1 / 16, 1, 2, 5]
    )
    tercel("predict", "embed", "visualize", model=model, source=scene, save_dir="out")
    assert np.loadtxt("out/labels/scene.txt") == pytest.approx([1, 2, 5])
    assert sorted(file.name for file in Path("out/scene").iterdir()) == [
        "stage0_Conv_features.png",
        "stage1_Conv2d_features.png",
    ]
    assert "from 0 to 1" in tercel("predict", model=model, source=scene, embed=2, status=2).stderr


def test_augment_adds_the_mirrored_scale(scene):
    """With one level, the largest and the smallest scale give up all their anchors."""
    [line] = predict(model=pt.checkpoint(), source=scene, augment=True, conf=0.002, iou=1)
    assert len(line["results"]) == 16
    assert max(row["box"]["x2"] - row["box"]["x1"] for row in line["results"]) == pytest.approx(32 / 0.83, abs=1e-3)


def test_a_pickle_runs_nothing(scene):
    class Command:
        def __reduce__(self):
            return os.system, ("touch ran",)

    assert "a call to posix.system. Nothing was run" in refusal(pt.save("a.pt", {"model": Command()}), scene)
    Path("bare.pt").write_bytes(pickle.dumps(Command()))
    assert "bare pickle" in refusal("bare.pt", scene)
    assert (
        boxes(predict(model=pt.save("b.pt", {"model": pt.model(), "x": Command()}), source=scene, imgsz=128)[0])
        == FOUND
    )
    assert not Path("ran").exists()


def test_each_kind_of_bad_file_is_named(scene):
    whole = pt.checkpoint().read_bytes()
    weights = whole.index(np.float16([2 / 1024]).tobytes() * 8)
    for content, cause in [
        (whole[: len(whole) // 2], "cut short"),
        (whole[:weights] + b"x" + whole[weights + 1 :], "checksum"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ]:
        Path("bad.pt").write_bytes(content)
        assert cause in refusal("bad.pt", scene)

    yolov7 = pt.model()
    yolov7.state["_modules"]["model"].state["_modules"]["1"].callee = pt.Global("models.yolo.IDetect")
    for root, cause in [
        ({"model.0.conv.weight": pt.tensor([1])}, "bare state dict"),
        ({"model": {"weight": pt.tensor([1])}, "epoch": 3}, "bare state dict"),
        ({"model": yolov7}, "(IDetect): Tercel does not know this module as the head of a model. Export"),
        ({"model": pt.module("torchvision.models.resnet.ResNet")}, "no model of Ultralytics or YOLOv5"),
    ]:
        assert cause in refusal(pt.save("bad.pt", root), scene)


def test_each_kind_of_bad_layer_is_named(scene):
    def outside(*view):
        return pt.conv2d(pt.view(np.zeros(9, np.float16), *view))

    loop = pt.sequence()
    loop.state["_modules"]["0"] = loop
    doubling = pt.module("torch.nn.Identity")
    for _ in range(40):
        doubling = pt.sequence(doubling, doubling)
    forked = pt.conv(np.ones((3, 3, 1, 1)))
    forked.state["_modules"]["attention"] = pt.pointwise(np.eye(3))
    gated = pt.conv(np.ones((3, 3, 1, 1)))
    gated.state["_modules"]["gate"] = pt.module("SimAM")
    pooled = pt.conv(np.ones((3, 3, 1, 1)))
    pooled.state["_modules"]["pool"] = pt.module("torch.nn.AdaptiveMaxPool2d", output_size=1)
    for layer, cause in [
        (gated, "its module 'model.1.gate' has no place"),
        (pt.module("my.blocks.Fancy"), "layer model.1 (Fancy): Tercel does not know the module my.blocks.Fancy"),
        (pt.sequence(pt.module("C2fAttn")), "layer model.1.0 (C2fAttn)"),
        (pooled, "its module 'model.1.pool' has no place"),
        (pt.module("ultralytics.nn.modules.mine.Silence"), "does not know the module ultralytics.nn.modules.mine"),
        (pt.module("torch.nn.BatchNorm2d", eps=1.0), "it has no running statistics"),
        (pt.module("Index", index=1), "a piece that is not there"),
        (forked, "layer model.1.attention (Conv2d): its parameter 'weight' has no place"),
        (outside(1, (3, 3, 1, 1), (3, 1, 1, 1)), "weight: a tensor of shape [3, 3, 1, 1] lies outside its storage"),
        (outside(0, (3, 3, 1, 1), (-3, 1, 1, 1)), "outside its storage"),
        (outside(0, (30000, 30000, 1, 1), (0, 0, 0, 0)), "times the size of the file"),
        (pt.pointwise(np.ones((3, 4))), "channels"),
        (pt.module("Concat", f=[-1, 5], d=1), "does not precede it"),
        (loop, "levels of nesting"),
        (doubling, "TERCEL_MAX_NODES"),
    ]:
        assert cause in refusal(pt.checkpoint(between=[layer]), scene)


def test_a_folder_with_one_model_or_several(scene):
    pt.checkpoint("train/weights/best.pt")
    assert boxes(predict(model="train", source=scene)[0]) == FOUND
    pt.checkpoint("train/weights/last.pt")
    assert "weights/best.pt, weights/last.pt" in refusal("train", scene)
