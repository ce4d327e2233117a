"""What programs that were written against Ultralytics import."""

import numpy as np
import pytest
from PIL import Image

import tercel
from support import puppets
from tercel import solutions
from tercel.utils.plotting import Annotator, colors


def test_colors():
    assert (colors(0), colors(20, bgr=True), colors(np.float32(1))) == ((4, 42, 255), (255, 42, 4), (11, 219, 235))


def test_an_annotator_draws_in_place_as_a_result_does(detector):
    picture = np.full((640, 640, 3), 90, np.uint8)
    (result,) = tercel.YOLO(detector)(picture.copy())
    annotator = Annotator(picture)
    for box in result.boxes:
        label = f"{result.names[int(box.cls.item())]} {box.conf.item():.2f}"
        annotator.box_label(box.xyxy[0], label, colors(box.cls.item(), True))
    assert annotator.result() is picture
    assert (picture == result.plot()).all()


def test_an_annotators_other_marks():
    annotator = Annotator(Image.new("RGB", (200, 100)), line_width=2)
    annotator.rectangle((0, 0, 20, 20), fill=(255, 0, 0))
    annotator.text((30, 0), "é\n猫", (0, 255, 0))
    annotator.masks(np.pad(np.ones((1, 10, 10)), ((0, 0), (40, 0), (90, 0))), [(0, 0, 200)])
    annotator.kpts(np.array([[100, 50, 0.9], [120, 50, 0.1]]))
    annotator.box_label([[140, 10], [160, 20], [150, 40], [130, 30]], color=(9, 9, 9))
    annotator.save("a.png")
    saved = np.array(Image.open("a.png"))
    assert (saved == np.array(annotator.result(pil=True))).all()
    assert [saved[y, x].tolist() for x, y in ((10, 10), (190, 90), (120, 50))] == [[255, 0, 0], [0, 0, 100], [0, 0, 0]]
    assert all(part.any() for part in (saved[:20, 30:50, 1], saved[24:44, 30:50, 1], saved[50, 100], saved[15, 150]))
    with pytest.raises(tercel.ArgumentError, match="finite"):
        annotator.box_label([0, 0, np.nan, 5])


@pytest.mark.parametrize("region", [[(128, 256), (128, 0)], [(120, 0), (140, 0), (140, 256), (120, 256)]])
def test_object_counter_counts_each_track_once_by_its_direction(region):
    for places, counts in ([range(60, 200, 5), (1, 0)], [[*range(200, 60, -5), *range(60, 200, 5)], (0, 1)]):
        counter = solutions.ObjectCounter(model=puppets.model(), region=region, tracker="bytetrack")
        *_, last = [counter(puppets.frame(x)) for x in places]
        assert (last.in_count, last.out_count) == (counter.in_count, counter.out_count) == counts
        assert last.classwise_count == {"cat": dict(zip(("IN", "OUT"), counts, strict=True))}
        assert (last.total_tracks, last.plot_im.shape) == (1, (256, 256, 3))


def test_region_counter_and_blurrer():
    regions = {"left": [(0, 0), (128, 0), (128, 256), (0, 256)], "right": [(128, 0), (256, 0), (256, 256)]}
    frame = puppets.frame(60)
    assert solutions.RegionCounter(model=puppets.model(), region=regions)(frame).region_counts == {
        "left": 1,
        "right": 0,
    }
    blurred = solutions.ObjectBlurrer(model="puppet.onnx", blur_ratio=0.5)(frame).plot_im
    assert np.ptp(blurred[80:120, 40:80, 0]) == 0
    assert (blurred == frame).all()
    with_alpha = np.dstack([puppets.frame(60), np.full((256, 256), 255, np.uint8)])
    solutions.ObjectBlurrer(model="puppet.onnx")(with_alpha)
    assert (with_alpha[..., :3] == blurred).all()


def test_solutions_that_share_a_model_share_no_tracks():
    model = tercel.YOLO(puppets.model())
    first, second = (solutions.ObjectCounter(model=model, region=[(128, 0), (128, 256)]) for _ in range(2))
    for x in range(60, 200, 5):
        first(puppets.frame(x)), second(puppets.frame(260 - x, 200))
    assert (first.in_count, second.out_count) == (1, 1)


def test_warmup(detector):
    model = tercel.YOLO(detector)
    assert model.warmup((1080, 1920), (480, 640), backend="onnxruntime") is model
    assert model._model.kept()["backend"] == "onnxruntime"
    with pytest.raises(tercel.ArgumentError, match="positive"):
        model.warmup((0, 5))


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("from tercel.engine.results import Results", "from tercel import Results"),
        ("from tercel.nn.autobackend import AutoBackend", "tercel.AutoBackend"),
        ("from tercel import SAM", "from ultralytics"),
        ("from tercel.utils import LOGGER", "verbose=False"),
        ("import tercel.utils.ops", "tercel.geometry"),
        ("from tercel.utils.plotting import save_one_box", "save_crop"),
        ("from tercel.solutions import Heatmap", "ObjectCounter"),
        ("from tercel import nonsense", "cannot import name"),
    ],
)
def test_any_other_import_says_what_to_use(statement, advice):
    with pytest.raises(ImportError, match=advice):
        exec(statement)


def test_an_absent_member_is_still_an_attribute_error():
    assert not hasattr(tercel, "SAM")
    with pytest.raises(AttributeError, match="tercel.Zones"):
        solutions.QueueManager  # noqa: B018
