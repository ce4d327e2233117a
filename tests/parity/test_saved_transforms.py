"""A classifier is run with the transforms that it was saved with, wherever Ultralytics follows them."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from peer.families import CLASSIFIER_SIZES, TRANSFORMS
from support import parity
from support.datasets import val
from support.exports import export
from support.programs import predict
from support.ultralytics import modes_oracle

pytestmark = pytest.mark.peer


@pytest.fixture
def folder():
    return Path(os.environ["TERCEL_FAMILIES"]) / "transforms"


def scores(model, source, **keys):
    lines = predict(model=model, source=source, **keys)
    return [[row["confidence"] for row in sorted(line["results"], key=lambda row: row["class"])] for line in lines]


def assert_as_ultralytics(model, expected, folder, **keys):
    np.testing.assert_allclose(scores(model, folder / "*.png", **keys), expected, 0, parity.SCORE)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_predict_at_several_sizes(folder, name):
    expected, usual = np.load(folder / f"{name}.npz"), np.load(folder / "8.4.npz")
    differs = any(np.abs(expected[size] - usual[size]).max() > 10 * parity.SCORE for size in CLASSIFIER_SIZES)
    assert differs == (name != "8.4")
    for size, keys in CLASSIFIER_SIZES.items():
        assert_as_ultralytics(folder / f"{name}.pt", expected[size], folder, **keys)


@pytest.mark.parametrize(
    ("name", "size", "keys"),
    [
        ("8.0.0", "usual", {}),
        ("8.0.0", "usual", {"format": "openvino", "output": "a_openvino_model"}),
        ("8.0_own_size", "usual", {}),
        ("8.1_crop_fraction", "usual", {}),
        ("8.1_crop_fraction", "larger", {}),
        ("8.1_two_sides", "two_sides", {"dynamic": True}),
        ("stretched", "usual", {}),
        ("lanczos", "usual", {"dynamic": True}),
        ("lanczos", "larger", {}),
    ],
)
def test_an_export_does_as_its_checkpoint(folder, name, size, keys):
    exported = export(folder / f"{name}.pt", **keys, **CLASSIFIER_SIZES[size])
    assert_as_ultralytics(exported, np.load(folder / f"{name}.npz")[size], folder)


def test_val_goes_without_them(folder):
    """Each picture is filed under the class that the usual transforms give it."""
    noise = np.random.default_rng(0)
    Path("all").mkdir()
    for index in range(40):
        Image.fromarray(noise.integers(0, 256, (2, 4, 3), np.uint8)).resize((200, 70)).save(f"all/{index:02}.png")
    labels = np.argmax(scores(folder / "8.4.pt", "all"), 1)
    for split in ("train", "val"):
        for label in range(5):
            Path(f"set/{split}/{label}").mkdir(parents=True)
        for index, label in enumerate(labels):
            Path(f"set/{split}/{label}/{index}.png").write_bytes(Path(f"all/{index:02}.png").read_bytes())

    models = [folder / "8.0.0.pt", folder / "stretched.pt", export(folder / "8.0_own_size.pt")]
    assert all((np.argmax(scores(model, "all"), 1) != labels).any() for model in models[:2])
    keys = {"data": str(Path("set").resolve())}
    for model, theirs in zip(models, modes_oracle(*(("val", model, keys) for model in models)), strict=True):
        ours = val(model, **keys)
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs)
