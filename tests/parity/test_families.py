"""Every family that Ultralytics can build, with random weights: our graph's raw outputs against PyTorch's."""

import os
from pathlib import Path

import numpy as np
import pytest

from peer.families import FAMILIES, FUSED
from support import parity
from support.exports import export, run

pytestmark = pytest.mark.peer


def assert_varies(expected, tolerance):
    """Two pictures give outputs that differ by far more than the tolerance, so that agreeing means something."""
    assert np.quantile(np.abs(expected[0] - expected[1]) / tolerance, 0.9) > 30


def tolerance_of(name, expected):
    """Scores and the like are held to 1e-4, and pixels to 0.02."""
    if name.endswith("-cls"):
        return parity.SCORE * expected.max()  # Among 1000 classes every score is small.
    if expected.ndim == 4 or name.startswith("rtdetr"):
        return parity.SCORE
    is_rows = expected.shape[1] == 300
    in_pixels = np.abs(expected).max((0, 1 if is_rows else 2), keepdims=True) > 8
    return np.where(in_pixels, parity.PIXELS, parity.SCORE)


def assert_same_rows(ours, expected, tolerance):
    """Rows whose scores all but tie may swap places, and those at the cut may be others."""
    for our_rows, their_rows in zip(ours, expected, strict=True):
        assert np.allclose(our_rows[:, 4], their_rows[:, 4], 0, parity.SCORE)
        matches = (np.abs(our_rows[None] - their_rows[:, None]) <= np.squeeze(tolerance)).all(2).any(1)
        assert (matches | (their_rows[:, 4] <= their_rows[-1, 4] + parity.SCORE)).all()
        assert matches.mean() > 0.9


@pytest.mark.parametrize("name", [*FAMILIES, *(f"{name}-fused" for name in FUSED)])
def test_raw_outputs_at_two_sizes(name):
    checkpoint = Path(os.environ["TERCEL_FAMILIES"]) / f"{name}.pt"
    arrays = np.load(checkpoint.with_suffix(".npz"))
    heads = [head for head in ("many", "one") if f"{head}_0_0" in arrays]
    assert len(heads) == (
        2 if name in {"yolov10n", "yolov10s", "yolo26n", "yolo26n-seg", "yolo26n-pose", "yolo26n-obb"} else 1
    )
    for head in heads:
        model = export(checkpoint, dynamic=True, **({"nms": False} if head == "one" else {}))
        for size in (0, 1):
            outputs = run(model, arrays[f"input_{size}"])
            assert len(outputs) == sum(key.startswith(f"{head}_{size}_") for key in arrays)
            for index, ours in enumerate(outputs):
                expected = arrays[f"{head}_{size}_{index}"]
                tolerance = tolerance_of(name, expected)
                assert ours.shape == expected.shape
                if size == 1:
                    assert_varies(expected, tolerance)
                if expected.ndim == 3 and expected.shape[1] == 300:
                    assert_same_rows(ours, expected, tolerance)
                else:
                    assert (np.abs(ours - expected) / tolerance).max() <= 1
