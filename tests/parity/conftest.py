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


@pytest.fixture
def pictures(photos):
    """One that is enlarged, one that is made smaller, and one so wide that its longer side sets the size."""
    files = sorted(photos.iterdir())
    Path("in").mkdir()
    for i, size in enumerate([None, (1001, 1403), (903, 301)]):
        picture = Image.open(files[i * 9]).convert("RGB")
        picture.resize(size or picture.size).save(f"in/{i}.png")
    return sorted(Path("in").iterdir())
