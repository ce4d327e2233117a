"""Runs clang-tidy on every file of a finished build, and passes over those that it has found clean as they are now.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG, CLANG_TIDY = "clang++-22", "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def included_files(build: Path) -> dict[str, list[Path]]:
    """Every file that each object was compiled from, as Ninja recorded it."""
    files = {}
    for block in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        heading, *paths = block.splitlines()
        files[heading.partition(": #deps")[0]] = [build / path.strip() for path in paths]
    return files


def fingerprint(command: str, files: list[Path], version: str) -> str:
    """Leaves out where the checkout is, so that another clone finds the same entries."""
    digest = hashlib.sha256((version + command.replace(str(ROOT), "")).encode())
    for file in [ROOT / ".clang-tidy", *files]:
        digest.update(digest_of(file))
    return digest.hexdigest()


def precompile(entry: dict[str, str]) -> None:
    """Clang takes HEADER.pch in place of the header, as GCC takes HEADER.gch."""
    header = entry["file"].removesuffix(".cxx")
    flags = shlex.split(entry["command"].partition(" -include ")[0])[1:]
    output_of(CLANG, *flags, "-fpch-instantiate-templates", header, "-o", f"{header}.pch")


def is_ours(file: Path, build: Path) -> bool:
    """A source file, or a batch of them."""
    return file.parent.name == "Unity" or not file.is_relative_to(build.resolve())


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = output_of(CLANG_TIDY, "--version").partition("Host CPU")[0]
    includes = included_files(build)

    def stamp_of(entry: dict[str, str]) -> Path:
        target = entry["command"].partition(" -o ")[2].split()[0]
        return cache / fingerprint(entry["command"], includes[target], version)

    def is_clean(entry: dict[str, str]) -> bool:
        result = subprocess.run([CLANG_TIDY, "--quiet", "-p", build, entry["file"]], capture_output=True, text=True)
        if result.returncode == 0:
            stamp_of(entry).touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    entries = json.loads((build / "compile_commands.json").read_text())
    sources = [entry for entry in entries if is_ours(Path(entry["file"]), build)]
    changed = [entry for entry in sources if not stamp_of(entry).exists()]
    headers = [
        entry
        for entry in entries
        if entry["file"].endswith("cmake_pch.hxx.cxx")
        and any(entry["file"].removesuffix(".cxx") in source["command"] for source in changed)
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(precompile, headers))
        failed = list(pool.map(is_clean, changed)).count(False)
    print(f"clang-tidy: {len(sources) - failed} of {len(sources)} files and batches are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
