"""The public surface, as the .txt files here record it. A name must not go by accident.

TERCEL_RECORD=1 adds what is new to the records. Take a line away by hand: if the manual showed that name, with an
upgrade step in CHANGELOG.md.
"""

import dis
import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import tercel as package
from support import checkpoints, text
from support.programs import BIN, ROOT, make_video, predict, tercel


def declarations(node, scope=""):
    """A line for each public one in this part of Clang's syntax tree."""
    kind, name = node.get("kind"), scope + node.get("name", "")
    children = node.get("inner", [])
    if kind in ("NamespaceDecl", "CXXRecordDecl", "RecordDecl", "EnumDecl"):
        is_public = node.get("tagUsed") != "class"
        members = []
        for child in children:
            is_public = child["access"] == "public" if child["kind"] == "AccessSpecDecl" else is_public
            if is_public and not child.get("isImplicit"):
                members.append(child)
        ordered = [member["name"] for member in members if member["kind"] in ("FieldDecl", "EnumConstantDecl")]
        yield from (f"{name}::{member} is number {number}" for number, member in enumerate(ordered))
        for member in members:
            yield from declarations(member, f"{name}::")
    elif kind in ("ClassTemplateDecl", "FunctionTemplateDecl"):
        yield from declarations(next(child for child in children if child["kind"] != "TemplateTypeParmDecl"), scope)
    elif kind in ("FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl"):
        yield f"{name}: {node['type']['qualType']}"
        parameters = [child for child in children if child["kind"] == "ParmVarDecl"]
        yield from (f"{name}: {each['name']} has a default" for each in parameters if "init" in each)
    elif kind in ("FieldDecl", "VarDecl", "TypeAliasDecl", "TypedefDecl"):
        yield f"{name}: {node['type']['qualType']}"


def header(name, *flags):
    dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=tercel"]
    words = ["clang-22", *flags, *dump, "-I", ROOT / "include", ROOT / "include/tercel" / name]
    for tree in re.split(r"(?m)^(?=\{)", subprocess.check_output(words, text=True))[1:]:
        yield from declarations(json.loads(tree))


def cpp():
    return header("tercel.h", "-xc++", "-std=c++20")


def c():
    yield from header("c_api.h", "-xc")
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", BIN.parent / "lib/libtercel_c.so"], text=True)
    yield from (f"{symbol} is exported" for symbol in symbols.split())


MACHINERY = ("__new__", "__getstate__", "__setstate__")


def python_names(name, value):
    yield name
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from python_names(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        ours = [base for base in value.__mro__ if base.__module__.startswith("tercel")]
        public = [base for base in value.__mro__[1:-1] if base.__module__ in ("builtins", "numpy", "tercel")]
        yield from (f"{name} is a {base.__name__}" for base in public)
        for member in {member for base in ours for member in vars(base)}:
            is_special = member.startswith("__") and callable(getattr(value, member)) and member not in MACHINERY
            if is_special or not member.startswith("_"):
                yield from python_names(f"{name}.{member}", getattr(value, member))
        setters = (vars(base).get(method) for base in ours for method in ("__init__", "_take"))
        for constructor in filter(inspect.isfunction, setters):
            stored = (each.argval for each in dis.get_instructions(constructor) if each.opname == "STORE_ATTR")
            yield from (f"{name}.{member}" for member in stored if not member.startswith("_"))
    elif inspect.isfunction(value):
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            default = "" if each.default is each.empty else f"={each.default!r}"
            if each.name != "self" and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                yield f"{name}({'*' if each.kind == each.KEYWORD_ONLY else place}: {each.name}{default})"


def python():
    yield from python_names("tercel", package)
    with mock.patch.dict(sys.modules, ray=mock.Mock(), pyarrow=mock.Mock()):
        yield from python_names("tercel.ray", package.ray)
    del package.ray


def keys():
    for mode in ("predict", "track", "val", "benchmark", "export", "inspect", "shapes"):
        yield from (f"{mode} {key}" for key in re.findall(r"(?m)^  (--\w+|\w+=\S*)", tercel(mode, "help").stdout))
    yield from re.findall(r"TERCEL_MAX_\w+", (ROOT / "src/base/limits.h").read_text())


def fields(name, value):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(f"{name}.{key}", member)
    elif isinstance(value, list):
        for item in value:
            yield from fields(f"{name}[]", item)
    else:
        yield f"{name}: {type(value).__name__}"


def jsonl():
    """What only a live stream has is held by its own tests."""
    lines = []
    for task in ("segment", "pose", "obb", "classify", "semantic", "depth", "detect"):
        lines += predict(model=checkpoints.checkpoint(task=task), source="scene.png", max_det=1)
    lines += predict(model="best.pt", source="scene.png", embed=True)
    lines += predict(model="best.pt", source=["scene.png", "best.pt"], status=1)
    lines += predict(model=text.recognizer(character="r\ng\nb"), source=text.page([("rgb", 0, 358, 0)]), task="ocr")
    video = make_video("a.mp4", 2, "128x128")
    lines += map(json.loads, tercel("track", model="best.pt", source=video, jsonl="-").stdout.splitlines())
    return fields("line", lines)


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize("surface", [cpp, c, python, keys, jsonl])
def test_nothing_is_removed_and_all_is_recorded(surface):
    record = Path(__file__).with_name(f"{surface.__name__}.txt")
    recorded, present = set(record.read_text().splitlines()), set(surface())
    assert sorted(recorded - present) == [], "programs may rely on these"
    if os.environ.get("TERCEL_RECORD"):
        record.write_text("".join(f"{line}\n" for line in sorted(present)))
    else:
        assert sorted(present - recorded) == [], "if these are meant to be public, run with TERCEL_RECORD=1"
