"""The names that the manual shows, as the .txt files here record them, so that none goes by accident.

TERCEL_RECORD=1 adds what is new to the records. Take a line away by hand, with an upgrade step in CHANGELOG.md.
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

FOR_DEVELOPERS = ("architecture.md", "development.md")
PAGES = [ROOT / "README.md", *(page for page in (ROOT / "docs").rglob("*.md") if page.name not in FOR_DEVELOPERS)]
CODE = re.findall(r"(?s)```.*?```|`[^`\n]+`", "\n".join(page.read_text() for page in PAGES))
SHOWN = set(re.findall(r"\w+", " ".join([*CODE, *(file.read_text() for file in (ROOT / "examples").glob("*.*"))])))


def shown(names):
    """Those whose last part the manual or an example has as code."""
    return (name for name in names if re.findall(r"\w+", name)[-1] in SHOWN)


def declarations(node, scope=""):
    """The name and the node of each public one in this part of Clang's syntax tree."""
    kind, name = node.get("kind"), scope + node.get("name", "")
    children = node.get("inner", [])
    if kind in ("ClassTemplateDecl", "FunctionTemplateDecl"):
        yield from declarations(next(child for child in children if child["kind"] != "TemplateTypeParmDecl"), scope)
        return
    if node.get("name", "").isidentifier() and kind != "NamespaceDecl" and (children or "RecordDecl" not in kind):
        yield name, node
    if kind in ("NamespaceDecl", "CXXRecordDecl", "RecordDecl", "EnumDecl"):
        is_public = node.get("tagUsed") != "class"
        for child in children:
            is_public = child["access"] == "public" if child["kind"] == "AccessSpecDecl" else is_public
            if is_public and not child.get("isImplicit") and child["kind"] != "CXXConstructorDecl":
                yield from declarations(child, f"{name}::")


def header(name, *flags):
    dump = ["-fsyntax-only", "-w", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=tercel"]
    words = ["clang-22", *flags, *dump, "-I", ROOT / "include", ROOT / "include/tercel" / name]
    for tree in re.split(r"(?m)^(?=\{)", subprocess.check_output(words, text=True))[1:]:
        yield from declarations(json.loads(tree))


def exported(library):
    words = ["nm", "--dynamic", "--defined-only", "--demangle", "-j", BIN.parent / library]
    return subprocess.check_output(words, text=True).splitlines()


def cpp():
    return shown(name for name, _ in header("tercel.h", "-xc++", "-std=c++20"))


def c():
    """A program for the C API is not compiled again, so here types and places count too."""
    for name, node in header("c_api.h", "-xc"):
        if node["kind"] in ("FunctionDecl", "FieldDecl", "TypedefDecl"):
            yield f"{name}: {node['type']['qualType']}"
        members = [
            child["name"] for child in node.get("inner", []) if child["kind"] in ("FieldDecl", "EnumConstantDecl")
        ]
        yield from (f"{name}::{member} is number {number}" for number, member in enumerate(members))
    yield from (f"{symbol} is exported" for symbol in exported("lib/libtercel_c.so"))


def python_names(name, value):
    yield name
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from python_names(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        ours = [base for base in value.__mro__ if base.__module__.startswith("tercel")]
        members = {member for base in ours for member in vars(base)}
        for method in filter(inspect.isfunction, (each for base in ours for each in vars(base).values())):
            members |= {each.argval for each in dis.get_instructions(method) if each.opname == "STORE_ATTR"}
        yield from (f"{name}.{member}" for member in members if not member.startswith("_"))


def python():
    names = [*python_names("tercel", package)]
    with mock.patch.dict(sys.modules, ray=mock.Mock(), pyarrow=mock.Mock()):
        names += python_names("tercel.ray", package.ray)
    del package.ray
    return shown(names)


def keys():
    for mode in ("predict", "track", "val", "benchmark", "export", "inspect", "shapes"):
        yield from shown(f"{mode} {key}" for key in re.findall(r"(?m)^  (--\w+|\w+(?==))", tercel(mode, "help").stdout))
    yield from shown(re.findall(r"TERCEL_MAX_\w+", (ROOT / "src/base/limits.h").read_text()))


def fields(name, value):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(f"{name}.{key}", member)
    elif isinstance(value, list):
        for item in value:
            yield from fields(f"{name}[]", item)
    else:
        yield name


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
    return shown(fields("line", lines))


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize("surface", [cpp, c, python, keys, jsonl])
def test_nothing_is_removed_and_all_is_recorded(surface):
    record = Path(__file__).with_name(f"{surface.__name__}.txt")
    recorded, present = set(record.read_text().splitlines()), set(surface())
    assert sorted(recorded - present) == [], "programs may rely on these"
    if os.environ.get("TERCEL_RECORD"):
        record.write_text("".join(f"{line}\n" for line in sorted(present)))
    else:
        assert sorted(present - recorded) == [], "the manual shows these: run with TERCEL_RECORD=1"


def test_the_library_exports_all_of_its_api_and_little_else():
    symbols = exported("lib/libtercel.so")
    assert len(symbols) < 900
    assert [symbol for symbol in symbols if "tercel::" not in symbol.partition("(")[0]] == []

    functions = {name for name, node in header("tercel.h", "-xc++", "-std=c++20") if node["kind"] == "CXXMethodDecl"}
    defined = {symbol for symbol in exported("open/libtercel.so") if re.match(r"[\w:]*", symbol)[0] in functions}
    words = ["nm", "--dynamic", "--defined-only", "--demangle", BIN.parent / "open/libtercel.so"]
    inline = re.findall(r"(?m)^\w+ W (.*)", subprocess.check_output(words, text=True))
    assert "tercel::Model::task() const" in defined
    assert sorted(defined - set(inline) - set(symbols)) == []


def test_all_that_comes_from_the_table_of_keys_is_up_to_date():
    script = [sys.executable, ROOT / "scripts/write_keys.py", "--check"]
    done = subprocess.run(script, env=os.environ | {"PYTHONPATH": str(BIN.parent / "python")}, capture_output=True)
    assert done.returncode == 0, done


def test_what_is_exported_is_marked_so():
    def is_marked(node):
        return any(child["kind"] == "VisibilityAttr" for child in node.get("inner", []))

    public = (ROOT / "src/exports.map").read_text().partition("/* For the modules")[0]
    marked = {name for name, node in header("tercel.h", "-xc++", "-std=c++20") if is_marked(node)}
    assert set(re.findall(r"(tercel::\w+)(?:::)?\*", public)) - marked == {"tercel::PixelMap"}  # A template.
    functions = [node for _, node in header("c_api.h", "-xc") if node["kind"] == "FunctionDecl"]
    assert functions
    assert all(map(is_marked, functions))
