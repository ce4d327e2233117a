from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture
def sample(photos):
    """Photos of several shapes, and large ones, which are the only ones to be scaled down."""
    files = sorted(photos.iterdir())[::10]
    for i, size in enumerate([(1999, 1333), (811, 1080)]):
        Image.open(files[i]).resize(size).save(f"large{i}.jpg", quality=95)
    Path("list.txt").write_text(
        "\n".join(map(str, [*files, Path("large0.jpg").resolve(), Path("large1.jpg").resolve()]))
    )
    return "list.txt"
