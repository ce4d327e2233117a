"""Two types of one name would share their inline members, and the linker would say nothing."""

import collections
import re

from support.programs import ROOT

DEFINITION = r"(?:class|struct|enum class) (?:TERCEL_API )?(\w+)(?: [^;(]*)? \{"


def types_in(file):
    """With their namespaces, less those that belong to this file alone."""
    namespaces = []
    for line in file.read_text().splitlines():
        if opened := re.match(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            del namespaces[-1:]
        elif (defined := re.match(DEFINITION, line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def test_no_two_types_share_a_name():
    files = [
        file for folder in ("src", "include") for file in (ROOT / folder).rglob("*") if file.suffix in (".h", ".cpp")
    ]
    uses = collections.Counter(name for file in files for name in types_in(file))
    assert uses["tercel::Network"] == 1
    assert [name for name, count in uses.items() if count > 1] == []
