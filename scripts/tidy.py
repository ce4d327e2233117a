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


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = output_of(CLANG_TIDY, "--version").partition("Host CPU")[0]
    includes = included_files(build)

    def is_clean(entry: dict[str, str]) -> bool:
        target = entry["command"].partition(" -o ")[2].split()[0]
        stamp = cache / fingerprint(entry["command"], includes[target], version)
        if stamp.exists():
            return True
        result = subprocess.run([CLANG_TIDY, "--quiet", "-p", build, entry["file"]], capture_output=True, text=True)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    entries = json.loads((build / "compile_commands.json").read_text())
    headers = [entry for entry in entries if entry["file"].endswith("cmake_pch.hxx.cxx")]
    sources = [entry for entry in entries if not Path(entry["file"]).is_relative_to(build.resolve())]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(precompile, headers))
        failed = list(pool.map(is_clean, sources)).count(False)
    print(f"clang-tidy: {len(sources) - failed} of {len(sources)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
