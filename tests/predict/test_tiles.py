import numpy as np
import pytest
from PIL import Image

from support import checkpoints
from support.programs import predict, tercel


@pytest.fixture
def wide():
    """Cells that the whole view is too coarse for: two in one tile each, and one where two tiles overlap."""
    pixels = np.zeros((128, 512, 3), np.uint8)
    pixels[:32, 32:64, 0] = pixels[32:64, 96:128, 0] = pixels[96:, 480:, 2] = 255
    Image.fromarray(pixels).save("wide.png")
    return "wide.png"


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
def test_tiles_find_each_small_object_once(wide, task):
    keys = {"model": checkpoints.checkpoint(task=task), "source": wide}
    assert predict(**keys)[0]["results"] == []
    (line,) = predict(**keys, tile=128, tile_overlap=0.25, save=True)
    middles = sorted((np.mean([*row["box"].values()][::2]), row["name"]) for row in line["results"])
    assert (line["width"], middles) == (512, [(48, "red"), (112, "red"), (496, "blue")])
    if task == "segment":
        assert sorted(min(row["segments"]["x"]) for row in line["results"]) == [32, 96, 480]


def test_max_det_is_for_the_whole_picture(wide):
    (line,) = predict(model=checkpoints.checkpoint(), source=wide, tile=128, tile_overlap=0.25, max_det=2)
    assert (len(line["results"]), line["truncated"]) == (2, True)


def test_a_picture_within_one_tile_is_as_without(scene):
    assert predict(model=checkpoints.checkpoint(), source=scene, tile=640) == predict(model="best.pt", source=scene)


def test_what_cannot_be_tiled(scene):
    assert "tile is 8" in tercel("predict", model=checkpoints.checkpoint(), source=scene, tile=8, status=2).stderr
    assert (
        "tile has no effect"
        in tercel("predict", model=checkpoints.checkpoint(task="classify"), source=scene, tile=64).stderr
    )
