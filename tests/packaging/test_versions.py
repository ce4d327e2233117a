import tomllib

import tercel
from support import python
from support.programs import ROOT


def test_the_wheel_asks_for_the_versions_that_are_built_against():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = ((ROOT / "scripts/wheels.txt").read_text() + (ROOT / "scripts/optional.txt").read_text()).split()
    wanted = [
        *project["dependencies"],
        *(each for extra in project["optional-dependencies"].values() for each in extra),
    ]
    assert {each.replace("[cuda,cudnn]", "") for each in wanted if "==" in each} <= set(pinned)
    assert project["version"] == tercel.__version__ == python.run("-m", "tercel", "version").stdout.strip()
