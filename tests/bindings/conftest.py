import pytest

from support import checkpoints
from tercel import YOLO


@pytest.fixture
def frame():
    """The scene, as BGR."""
    return checkpoints.scene()[..., ::-1].copy()


@pytest.fixture
def model():
    model = YOLO(checkpoints.checkpoint())
    model.overrides["verbose"] = False
    return model
