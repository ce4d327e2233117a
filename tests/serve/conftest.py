import pytest

from support import checkpoints, stubs
from support.serving import serving


@pytest.fixture
def photo():
    stubs.noise(640, 640).save("photo.jpg")
    return "photo.jpg"


@pytest.fixture
def served(detector):
    with serving(model=detector) as server:
        yield server


@pytest.fixture
def slow():
    """The keys of a model, and of a request that keeps one of its workers busy for a while."""
    return {"model": checkpoints.checkpoint(), "threads": 1}, {"imgsz": 1024, "tile": 96, "conf": 0.99}
