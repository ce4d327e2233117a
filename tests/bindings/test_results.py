"""Results, their parts, and their arrays."""

import csv
import io
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tercel
from support import checkpoints, samples, stubs
from support.programs import predict
from support.programs import tercel as command
from tercel import YOLO, Results


@pytest.fixture
def result(model, frame):
    return model(frame)[0]


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb", "classify"])
def test_its_texts_and_its_picture_are_the_command_lines(task, scene):
    file = samples.twin() if task == "classify" else checkpoints.checkpoint(task=task)
    (result,) = YOLO(file)(scene)
    (line,) = predict(
        model=file, source=scene, save=True, save_txt=True, save_crop=task != "classify", save_dir="theirs"
    )
    assert json.loads(result.to_json()) == line["results"]
    assert result.verbose().removesuffix(", ") in command("predict", model=file, source=scene).stdout
    result.save_txt("ours/labels/scene.txt")
    result.save("ours/scene.jpg")
    result.save_crop("ours/crops", "scene.png")
    files = [path.relative_to("theirs") for path in Path("theirs").rglob("*.*")]
    assert len(files) == len(list(Path("ours").rglob("*.*"))) >= 2
    for name in files:
        assert Path("ours", name).read_bytes() == Path("theirs", name).read_bytes(), name


def test_maps(frame):
    logits = np.zeros((2, 8, 8))
    logits[1, :4] = 1
    file = stubs.model("s.onnx", logits, shape=(1, 3, 128, 128), task="semantic", names={0: "ground", 1: "sky"})
    (result,) = YOLO(file)(frame)
    assert result.semantic_mask.data[[0, 127], 0].tolist() == [1, 0]
    assert [row["name"] for row in result.summary()] == ["ground", "sky"]
    assert result.boxes is None
    (result,) = YOLO(stubs.model("d.onnx", np.full((1, 8, 8), 2.5), shape=(1, 3, 128, 128), task="depth"))(frame)
    assert (result.depth.shape, result.verbose()) == ((128, 128), "depth 2.50-2.50m, ")
    assert [each.plot().shape for each in result] == [frame.shape]


def test_what_programs_ask_of_a_tensor(result):
    box = result.boxes[0]
    assert (int(box.cls), result.names[int(box.cls[0])], box.cls.item()) == (0, "red", 0.0)
    assert list(map(int, box.xyxy[0].round())) == box.xyxy.round().int().cpu().numpy()[0].tolist() == [32, 0, 64, 32]
    assert f"{box.conf[0]:.0f}" == str(math.ceil(box.conf[0])) == str(round(float(box.conf))) == "1"
    assert type(box.conf[0].cpu().detach().numpy()) is type(result.numpy().boxes.xywh) is np.ndarray
    assert [label.int().item() for label in result.boxes.cls.unique()] == [0, 1]
    assert (result.boxes.data.size(0), result.boxes.data.size, (result.boxes.cls == 1).sum().item()) == (2, 12, 1)
    assert result.to("cpu", dtype="torch.float16").boxes.data.dtype == np.float16
    assert json.dumps(result.boxes.xywhn.tolist())
    with pytest.raises(tercel.UnavailableError, match="torch.from_numpy"):
        result.cuda()


def test_torchs_keywords_ask_for_torchs_answer():
    boxes = Results(np.zeros((9, 9, 3), np.uint8), "a.jpg", {}, [[1, 2, 3, 4, 0.25, 1], [0, 5, 6, 7, 0.75, 1]]).boxes
    assert [part.tolist() for part in boxes.xyxy.max(dim=0)] == [[1, 5, 6, 7], [0, 1, 1, 1]]
    assert boxes.xyxy.max(0).tolist() == np.max(boxes.xyxy, axis=0).tolist() == [1, 5, 6, 7]
    assert (boxes.xyxy > 4).any(dim=1, keepdim=True).tolist() == [[False], [True]]
    assert boxes.conf.argmax().cpu().item() == boxes.conf.topk(1).indices.item() == 1
    assert boxes.conf.sort(descending=True).values.tolist() == [0.75, 0.25]
    assert (boxes.conf > 0.5).argsort(descending=True).tolist() == [1, 0]
    assert [part.tolist() for part in boxes.cls.unique(return_counts=True)] == [[1], [2]]
    assert (boxes.xyxy[0] - 3).abs().clamp(max=1).contiguous().type("torch.int32").tolist() == [1, 1, 0, 1]
    with pytest.raises(TypeError, match="in place"):
        boxes.xyxy[:, 0].sort()
    assert (np.sort(boxes.xyxy[:, 0]).tolist(), boxes.data[:, 0].tolist()) == ([0, 1], [1, 0])


def test_masks_are_drawn_without_their_boxes(frame):
    (result,) = YOLO(checkpoints.checkpoint(task="segment"))(frame)
    expected = result.plot(boxes=False, color_mode="instance")
    result.boxes = None
    assert np.array_equal(result.plot(), expected)


def test_indexing_takes_every_part(frame):
    (result,) = YOLO(checkpoints.checkpoint(task="segment"))(frame)
    for index in (1, -1, slice(1, None), [1], result.boxes.cls == 1, np.array([False, True])):
        assert result[index].summary() == result.summary()[1:]
        assert result[index].masks.shape == (1, 128, 128)
    assert [len(each) for each in result] == [1, 1]
    assert result[result.boxes.conf > 2].verbose() == "(no detections), "
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()


def test_a_part_is_an_array_and_one_label_an_index(result):
    assert np.array_equal(np.asarray(result.boxes), result.boxes.data)
    left, _, right, _ = result.boxes.xyxy[0]
    assert (isinstance(left, np.float32), (right - left).cpu().int().item()) == (True, 32)
    assert [result.names[label] for label in result.boxes.cls] == ["red", "blue"]
    assert [["red", "blue"][box.cls.int()] for box in result.boxes] == ["red", "blue"]


def test_nothing_found(frame):
    (result,) = YOLO(checkpoints.checkpoint(task="segment"))(frame * 0)
    assert (result.masks, result.boxes.shape, bool(result), result.to_json()) == (None, (0, 6), False, "[]")
    result.save_txt("a.txt")
    assert not Path("a.txt").exists()


def test_each_option_of_plot_changes_the_picture(frame):
    people = np.float32([[[10 + 6 * point, 60 + point % 2 * 20, 1] for point in range(17)]] * 2)
    masks = np.zeros((2, 128, 128), np.uint8)
    masks[:, 100:120, 10:30] = 1
    boxes = [[10, 30, 60, 90, 0.9, 0], [70, 40, 120, 100, 0.8, 0]]
    result = Results(frame, "a.jpg", {0: "cat"}, boxes, masks, [0.5], people)
    options = [{name: False} for name in ("conf", "kpt_line", "labels", "boxes", "masks", "probs")]
    options += [{}, {"line_width": 1}, {"font_size": 9}, {"kpt_radius": 1}, {"img": frame * 0}]
    options += [{"color_mode": "instance"}, {"txt_color": (0, 0, 255)}, {"font": "Noto Serif"}]
    assert len({result.plot(**each).tobytes() for each in options}) == len(options)
    assert np.array_equal(result.plot(pil=True), result.plot()[..., ::-1])
    assert np.array_equal(Image.open(result.save("new/a.png")), result.plot(pil=True))
    assert result.save() == "results_a.jpg"
    assert Image.open(io.BytesIO(result._repr_jpeg_())).size == (128, 128)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"boxes": np.zeros((2, 5))}, "6 or 7 columns"),
        ({"boxes": np.zeros((2, 2, 6))}, "2 axes"),
        ({"boxes": np.full((1, 6), np.nan)}, "finite"),
        ({"boxes": [[0, 0, 1, 1, 1, 7]]}, "class 7 is not in names"),
        ({"masks": np.ones((3, 8, 8))}, "a row for each box"),
        ({"masks": np.ones((2, 0, 8))}, "cannot be 8x0"),
        ({"keypoints": np.ones((2, 3, 4))}, "2 or 3 values"),
        ({"probs": np.ones(9)}, "no more values than there are names"),
        ({"depth": np.ones((4, 4))}, "the picture's height and width"),
    ],
)
def test_parts_that_do_not_fit_raise(result, parts, message):
    with pytest.raises(ValueError, match=message):
        result.update(**parts) or result.plot()


def test_bad_options_and_places_raise(result, frame):
    for options in ({"img": frame[:9]}, {"line_width": 1e6}, {"kpt_radius": -1}, {"color_mode": "x"}):
        with pytest.raises(tercel.ArgumentError):
            result.plot(**options)
    with pytest.raises(ValueError, match=".jpg or .png"):
        result.save("a.gif")
    with pytest.raises(OSError, match="best.pt"):
        result.save("best.pt/a.jpg")


def test_a_name_stays_text(result):
    result.names = {0: '=SUM(A1),"x"\n', 1: "../../b"}
    assert [row["name"] for row in result.summary()] == list(result.names.values())
    assert [row["name"] for row in csv.DictReader(io.StringIO(result.to_csv()))] == ['\'=SUM(A1),"x"\n', "../../b"]
    result.save_crop("crops")
    result.save_crop("crops")
    assert sorted(file.name for file in Path("crops").glob("*/*")) == ["im-2.jpg", "im-2.jpg", "im.jpg", "im.jpg"]


def test_a_result_keeps_the_geometry_of_a_model_that_stretches():
    prototypes = np.full((1, 32, 32), -9.0)
    prototypes[:, 8:16, 8:24] = 9
    row = np.float32([[32, 32, 96, 64, 0.9, 0, 1]])
    keys = {"shape": (1, 3, 128, 128), "task": "segment", "names": {0: "a"}, "end2end": True}
    model = YOLO(stubs.model("s.onnx", row, prototypes, **keys), recipe={"fit": "stretch"})
    (found,) = model(np.zeros((256, 1024, 3), np.uint8), verbose=False)
    for result in (found, found[0].cpu(), pickle.loads(pickle.dumps(found))):
        assert result.geometry.scale_factor == (0.5, 0.125)
        assert result.geometry.to_original([32, 32, 96, 64]).tolist() == result.boxes.xyxy[0].tolist()
        outline = result.masks.xy[0]
        np.testing.assert_allclose([*outline.min(axis=0), *outline.max(axis=0)], [256, 64, 768, 128], atol=8)
        tinted = np.argwhere(result.plot(boxes=False).any(axis=2))
        np.testing.assert_allclose([*tinted.min(axis=0), *tinted.max(axis=0)], [64, 256, 128, 768], atol=8)
