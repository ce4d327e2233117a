"""Copies into a wheel's package the libraries that it links, so that it runs on a machine without them.

Usage: bundle.py PACKAGE_FOLDER

Only those of libraries.txt are taken, each with its licence and under a name of its own, since another copy may be in
the process. Any other is left to the machine that runs it. It needs Debian's package database, and does nothing
without one: such a wheel is for the machine that built it.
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
# Debian's FFmpeg and libheif are linked with code under the GPL, and a window needs the machine's own libraries.
LEFT_TO_THE_MACHINE = {"camera.so", "display.so", "ffmpeg.so", "heic.so"}
# Linked by OpenCV and libtiff for what Tercel never asks of them: OpenGL, solving systems of 25 equations or more, and
# JBIG. The last two would bring code under the GPL. Stand-ins satisfy the loader.
NEVER_CALLED = {"libGLX.so.0", "liblapack.so.3", "libjbig.so.0"}
FONT = Path("/usr/share/fonts/truetype/noto/NotoSans-Bold.ttf")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_by(file: Path) -> dict[str, Path]:
    """The libraries that it names itself, and that this machine has."""
    found = dict(re.findall(r"(\S+) => (/.*) \(", output_of("ldd", file)))
    return {name: Path(found[name]) for name in output_of("patchelf", "--print-needed", file).split() if name in found}


def symbols(file: Path, which: str) -> set[str]:
    return set(output_of("nm", "--dynamic", "--just-symbols", f"--{which}-only", file).split())


@dataclass(frozen=True)
class Package:
    name: str
    source: str
    version: str


def package_of(file: Path) -> Package | None:
    real = str(file.resolve())
    search = subprocess.run(["dpkg", "--search", real, real.removeprefix("/usr")], capture_output=True, text=True)
    if not search.stdout:
        return None
    form = "${Package} ${source:Package} ${source:Version}"
    return Package(*output_of("dpkg-query", "--show", "--showformat", form, search.stdout.split(": ")[0]).split())


def own_name(name: str) -> str:
    return name.replace(".so", "-tercel.so", 1)


class Bundle:
    def __init__(self, package: Path) -> None:
        self.folder = package / "lib"
        self.taken: dict[str, bool] = {}
        self.packages: set[Package] = set()
        self.stand_ins: dict[str, set[str]] = {}

    def take(self, name: str, library: Path) -> bool:
        if name not in self.taken:
            package = package_of(library)
            self.taken[name] = package is not None and package.source in LICENCES
            if package and self.taken[name]:
                self.packages.add(package)
                copy = Path(shutil.copyfile(library, self.folder / own_name(name)))
                self.relink(copy, needed_by(library))
                output_of("patchelf", "--set-soname", copy.name, copy)
                output_of("patchelf", "--set-rpath", "$ORIGIN", copy)
        return self.taken[name]

    def relink(self, file: Path, needed: dict[str, Path]) -> None:
        changes = []
        for name, library in needed.items():
            if name in NEVER_CALLED:
                self.stand_ins.setdefault(name, set()).update(symbols(file, "undefined") & symbols(library, "defined"))
            if name in NEVER_CALLED or self.take(name, library):
                changes += ["--replace-needed", name, own_name(name)]
        if changes:
            output_of("patchelf", *changes, file)

    def write_stand_ins(self) -> None:
        for name, functions in self.stand_ins.items():
            source = "".join(f"void {function}(void) {{ __builtin_trap(); }}\n" for function in sorted(functions))
            words = ["cc", "-shared", "-fPIC", "-x", "c", "-", f"-Wl,-soname,{own_name(name)}", "-o"]
            subprocess.run([*words, self.folder / own_name(name)], input=source, text=True, check=True)

    def add_font(self) -> None:
        if package := package_of(FONT):
            self.packages.add(package)
            (self.folder / "tercel/fonts").mkdir(exist_ok=True)
            shutil.copy(FONT, self.folder / "tercel/fonts")

    def write_licences(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        lines = set()
        for package in self.packages:
            shutil.copyfile(f"/usr/share/doc/{package.name}/copyright", folder / f"{package.source}.txt")
            lines.add(f"{package.source} {package.version}: {LICENCES[package.source]}\n")
        for common in ("Apache-2.0", "GPL-3", "LGPL-2.1", "LGPL-3"):  # Those files refer to these, as LGPL-3 to GPL-3.
            shutil.copyfile(f"/usr/share/common-licenses/{common}", folder / common)
        heading = (
            "The libraries in ../lib are Debian's builds of these source packages, renamed. Each can be replaced.\n\n"
        )
        (folder / "README").write_text(heading + "".join(sorted(lines)))


def main(package: Path) -> None:
    if not shutil.which("dpkg"):
        return
    bundle = Bundle(package)
    modules = [file for file in package.glob("lib/tercel/*.so") if file.name not in LEFT_TO_THE_MACHINE]
    files = [*package.glob("*.so"), *package.glob("bin/*"), *package.glob("lib/libtercel.so*"), *modules]
    needs = {file: needed_by(file) for file in files}
    for file in files:
        bundle.relink(file, needs[file])
    for file in set(package.glob("lib/tercel/*.so")) - set(modules):
        bundle.relink(file, {name: library for name, library in needed_by(file).items() if name.startswith("libfmt")})
    bundle.write_stand_ins()
    bundle.add_font()
    bundle.write_licences(package / "licenses")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
