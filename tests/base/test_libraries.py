"""What the process loads."""

import re
import subprocess

from support.programs import BIN


def test_no_library_is_looked_for_in_the_working_folder():
    files = [BIN / "tercel", *BIN.parent.glob("lib/**/*.so"), *BIN.parent.glob("python/tercel/*.so")]
    paths = re.findall(r"path: \[(.*)\]", subprocess.check_output(["readelf", "--dynamic", *files], text=True))
    assert len(paths) == len(files)
    assert [entry for path in paths for entry in path.split(":") if not entry.startswith(("$ORIGIN", "/"))] == []
