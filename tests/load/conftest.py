import pytest

from support import pyramid


@pytest.fixture
def pictures(tmp_path):
    return pyramid.pictures(tmp_path / "pictures")
