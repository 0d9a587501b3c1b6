"""Checks the rules on layers that CONTRIBUTING.md gives."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The folders of src/ whose private headers each one may include, besides its own.
BELOW = {
    "core": set(),
    "device": {"core"},
    "compute": {"core", "device"},
    "folds": {"core", "device", "compute"},
    "imaging": {"core", "device", "compute", "folds"},
    "sdm": {"core", "device", "compute", "folds"},
    "tune": {"core", "device", "compute", "folds"},
    "io": {"core"},
    "plot": set(),
    "cli": {"plot"},
}
FILE_LAYERS = {"io", "plot", "cli"}
MODELS = {"imaging", "sdm"}

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
OPENCL_CALL = re.compile(r"\bcl[A-Z]\w+\s*\(")
PRINTS_OR_EXITS = re.compile(r"(?<![\w.>])(printf|puts|perror|exit|abort|assert)\s*\(|\bstd(out|err)\b")
COMMENT_OR_STRING = re.compile(r'"(\\.|[^"\\])*"|//.*')


def public_headers(umbrella: str) -> set[str]:
    """The headers that an umbrella header lists."""
    lines = (ROOT / "include" / umbrella).read_text().splitlines()
    return {umbrella} | {match[2] for match in map(INCLUDE.match, lines) if match}


def include_fault(layer: str, bracket: str, header: str, file_headers: set[str]) -> str | None:
    # A header under cl/, which the kernels share, belongs to the layer that its folder mirrors.
    folder = header.removeprefix("cl/").split("/")[0]
    if bracket == '"' and folder not in BELOW[layer] | {layer}:
        return f"{layer}/ may not include {header}"
    if header in file_headers and layer not in FILE_LAYERS:
        return f"the compute library may not include {header}"
    model = next((name for name in MODELS if header.startswith(f"gridfold/{name}")), None)
    if model and layer not in FILE_LAYERS | {model}:
        return f"{layer}/ may not know the {model} model"
    return None


def code_fault(layer: str, line: str) -> str | None:
    code = COMMENT_OR_STRING.sub("", line)
    if layer != "device" and OPENCL_CALL.search(code):
        return "OpenCL is called from device/ only"
    if layer != "cli" and PRINTS_OR_EXITS.search(code):
        return "only the command line prints or exits"
    return None


def faults() -> Iterator[str]:
    file_headers = public_headers("gridfold/io.h") - public_headers("gridfold/gridfold.h")
    for path in sorted((ROOT / "src").rglob("*.[ch]")):
        layer = path.relative_to(ROOT / "src").parts[0]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            fault = (
                include_fault(layer, match[1], match[2], file_headers) if match else code_fault(layer, line)
            )
            if fault:
                yield f"{path.relative_to(ROOT)}:{number}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
