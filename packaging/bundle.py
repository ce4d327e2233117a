"""Copies into an installation the libraries that it links, a font, and the licence of all that it holds.

Usage: bundle.py INSTALLATION SYSROOT STRIP

The libraries come from the sysroot of scripts/package. Each gets a name of its own, since another copy may be in the
process. Those that only modules link lie among the modules, so that the folder of those can be deleted whole.
"""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

LICENCES = dict(
    line.split(maxsplit=1)
    for line in Path(__file__).with_name("libraries.txt").read_text().splitlines()
    if not line.startswith("#")
)
# What every Linux has, our own libraries, and the runtime that is an add-on.
NOT_BUNDLED = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|tercel|openvino)\.so")
FONT = "usr/share/fonts/truetype/noto/NotoSans-Bold.ttf"
HEADING = """\
This package holds parts of these source packages of Debian, which `apt-get source NAME=VERSION` fetches. Each one's
NAME.txt covers all of its source, of which only parts under the licence below are here. The folder `packaging` of
Tercel's source says how each was built, and has the one line that is added to FFmpeg. Those under the LGPL are shared
libraries, named *-tercel.so, and can be replaced.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class Origin:
    """A package that was unpacked or built into the sysroot, as packaging/debian.sh notes it."""

    name: str
    source: str
    version: str
    files: frozenset[str]  # Without their folders.

    @staticmethod
    def read(note: Path) -> "Origin":
        heading, *paths = note.read_text().splitlines()
        source, version = heading.split()
        return Origin(note.name, source, version, frozenset(Path(path.partition(" -> ")[0]).name for path in paths))


def own_name(name: str) -> str:
    return name if "-tercel." in name else name.replace(".so", "-tercel.so", 1)


class Bundle:
    def __init__(self, sysroot: Path, strip: str) -> None:
        self.sysroot, self.strip = sysroot, strip
        self.origins = [Origin.read(note) for note in sorted((sysroot / "origins").iterdir())]
        self.taken: set[str] = set()

    def library(self, name: str) -> Path:
        if not any(name in origin.files and origin.source in LICENCES for origin in self.origins):
            sys.exit(f"{name} is linked, and comes from no package in packaging/libraries.txt")
        return next(
            file for folder in ("usr/lib", "usr/lib/*", "lib/*") for file in self.sysroot.glob(f"{folder}/{name}")
        )

    def take_libraries_of(self, file: Path, folder: Path) -> None:
        """And those that they link in turn."""
        names = [name for name in output_of("patchelf", "--print-needed", file).split() if not NOT_BUNDLED.match(name)]
        for name in names:
            output_of("patchelf", "--replace-needed", name, own_name(name), file)
            if name not in self.taken:
                self.taken.add(name)
                copy = folder / own_name(name)
                output_of(self.strip, "-o", copy, self.library(name))
                output_of("patchelf", "--set-soname", copy.name, copy)
                output_of(
                    "patchelf", "--set-rpath", "$ORIGIN:$ORIGIN/.." if folder.name == "tercel" else "$ORIGIN", copy
                )
                self.take_libraries_of(copy, folder)

    def write_licences(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        lines = []
        for source, licence in LICENCES.items():
            origins = [origin for origin in self.origins if origin.source == source]
            texts = [self.sysroot / f"usr/share/doc/{origin.name}/copyright" for origin in origins]
            shutil.copyfile(next(filter(Path.exists, texts)), folder / f"{source}.txt")
            lines.append(f"{source} {origins[0].version}: {licence}\n")
        # Those files refer to these, as LGPL-3 does to GPL-3.
        for common in ("Apache-2.0", "GPL-3", "LGPL-2", "LGPL-2.1", "LGPL-3", "MPL-2.0"):
            shutil.copyfile(f"/usr/share/common-licenses/{common}", folder / common)
        (folder / "README").write_text(HEADING + "".join(lines))


def main(installation: Path, sysroot: Path, strip: str) -> None:
    bundle = Bundle(sysroot, strip)
    libraries, modules = installation / "lib", installation / "lib/tercel"
    core = [*installation.glob("*.so"), *installation.glob("bin/*"), *libraries.glob("libtercel*.so.*")]
    for file in core:
        bundle.take_libraries_of(file, libraries)
    for file in sorted(modules.glob("*.so")):
        bundle.take_libraries_of(file, modules)
    (modules / "fonts").mkdir()
    shutil.copy(sysroot / FONT, modules / "fonts")
    bundle.write_licences(installation / "share/doc/tercel/licenses")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
