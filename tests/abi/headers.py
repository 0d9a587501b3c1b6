"""What the public headers declare, read from their text."""

import re
from pathlib import Path
from typing import NamedTuple

INCLUDES = "".join(
    f"#if __has_include(<gridfold/{name}.h>)\n#include <gridfold/{name}.h>\n#endif\n"
    for name in ("gridfold", "io", "opencl", "workflow")
)
# A struct that starts with its size, up to its closing brace.
SIZED_STRUCT = re.compile(r"typedef struct (\w+) \{\s*size_t size;[^}]*")


class Parameter(NamedTuple):
    type: str  # "const double *"; an array is a pointer, and a function's address is "callback *"
    name: str

    @property
    def is_pointer(self):
        return self.type.endswith("*") or self.type.startswith("cl_")


class Function(NamedTuple):
    result: str
    name: str
    parameters: list[Parameter]
    prototype: str


def code(include: Path):
    """All the headers, without their comments."""
    return re.sub(r"//.*", "", "".join(path.read_text() for path in sorted(include.glob("gridfold/*.h"))))


def parameter(text):
    if callback := re.search(r"\(\*(\w+)\)", text):
        return Parameter("callback *", callback[1])
    kind, name, array = re.fullmatch(r"(.*?) ?(\w+)(\[\w+\])?", text).groups()
    return Parameter(kind + (" *" if array else ""), name)


def functions(include: Path):
    found = []
    for declaration in re.findall(r"^GFOLD_API ([^;]*);", code(include), re.MULTILINE):
        prototype = re.sub(r" GFOLD_PRINTF\(\d+\)", "", " ".join(declaration.split()))
        result, name, inside = re.fullmatch(r"(.*?) ?(\w+)\((.*)\)", prototype).groups()
        # The commas within a callback's own parameters do not count.
        texts = [text for text in re.split(r", (?![^(]*\))", inside) if text not in ("void", "...")]
        found.append(Function(result, name, [parameter(text) for text in texts], prototype))
    return found


def structs(include: Path):
    """The names of those whose fields are public."""
    return re.findall(r"typedef struct (\w+) \{", code(include))


def sized_structs(include: Path):
    return SIZED_STRUCT.findall(code(include))
