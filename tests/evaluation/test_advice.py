"""What `val` tells people to act on: thresholds, each picture's counts, and the worst pictures."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import checkpoints, datasets, stubs
from support.datasets import BLUE, RED, val


def test_the_best_threshold_lies_between_the_hits_and_the_false_boxes():
    scores = [(0.9, 0), (0.8, 0), (0.6, 0), (0, 0.4), (0, 0.35), (0, 0.1)]
    raw = stubs.raw([(64 + 96 * i, 64, 64, 64, *pair) for i, pair in enumerate(scores)])
    model = stubs.model("m.onnx", raw, task="detect", names={0: "red", 1: "blue"})
    labels = "\n".join(f"{i // 3} {0.1 + 0.15 * i} 0.1 0.1 0.1" for i in (0, 1, 3, 4))
    report = val(model, datasets.scenes(labels))
    red, blue = report["classes"]
    assert 0.6 < red["best_conf"] < 0.85
    assert 0.1 < blue["best_conf"] < 0.4
    assert 0.1 < report["best_conf"] < 0.4
    assert f"best threshold is conf={report['best_conf']:.3f}" in report["stdout"]
    assert f"red={red['best_conf']:.3f}, blue={blue['best_conf']:.3f}" in report["stdout"]
    assert [[picture[key] for key in ("tp", "fp", "fn")] for picture in report["pictures"]] == [[4, 1, 0]]


def test_the_worst_pictures_are_drawn():
    elsewhere = "1 0.125 0.625 0.25 0.25"
    yaml = datasets.scenes(f"{RED}\n{BLUE}", f"{RED}\n{elsewhere}")
    report = val(checkpoints.checkpoint(), yaml, visualize=True, rect=False, conf=0.25)
    counts = {Path(each["path"]).name: (each["tp"], each["fp"], each["fn"]) for each in report["pictures"]}
    assert counts == {"0.png": (2, 0, 0), "1.png": (1, 1, 1)}
    assert report["best_conf"] >= 0.25
    assert [file.name for file in Path("out/visualizations").iterdir()] == ["1.jpg"]
    drawn = np.asarray(Image.open("out/visualizations/1.jpg"), float)
    # The plates of the three labels. A thin line's colour does not survive a JPEG.
    for (x, y), color in {(34, 1): (38, 192, 0), (66, 85): (255, 27, 60), (2, 53): (255, 208, 0)}.items():
        assert np.median(drawn[y : y + 2, x : x + 30], (0, 1)) == pytest.approx(color, abs=70)


def test_classes_can_be_matched_by_name():
    swapped = f"2{RED[1:]}\n0{BLUE[1:]}\n1 0.5 0.5 0.1 0.1"
    yaml = datasets.scenes(swapped, yaml="val: images\nnames: [Blue, green, red]\n")
    assert "by_name=True" in val(checkpoints.checkpoint(), yaml)["stderr"]
    report = val("best.pt", yaml, by_name=True, rect=False)
    assert (report["instances"], report["metrics/mAP50(B)"]) == (2, pytest.approx(0.995))
    assert "no class 'green'" in report["stderr"]
