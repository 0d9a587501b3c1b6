"""Checks the rules on layers that CONTRIBUTING.md gives."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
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
    "workflow": {"core", "plot"},
    "cli": {"core"},
}
# The same for the folders of src/workflow/.
WORKFLOW_BELOW = {
    "job": set(),
    "search": {"job"},
    "image": {"job", "search"},
    "sdm": {"job", "search"},
    "devices": {"job", "search"},
}
# It stands between VkFFT and the driver.
MAY_CALL_OPENCL = {"compute/fft_vkfft.c"}
MOST_FILES = 32  # in one folder, headers included
MOST_CLI_LINES = 2000
FILE_LAYERS = {"io", "plot", "workflow", "cli"}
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


def library_fault(name: str, header: str, job_headers: set[str]) -> str | None:
    layer, *inner = name.split("/")
    if header in job_headers and layer not in ("workflow", "cli"):
        return f"{layer}/ lies below {header}"
    if layer == "workflow" and header.startswith("workflow/"):
        folder = header.split("/")[1]
        if folder not in WORKFLOW_BELOW[inner[0]] | {inner[0]}:
            return f"workflow/{inner[0]}/ may not include {header}"
    return None


def code_fault(name: str, line: str) -> str | None:
    layer = name.split("/")[0]
    code = COMMENT_OR_STRING.sub("", line)
    if layer != "device" and name not in MAY_CALL_OPENCL and OPENCL_CALL.search(code):
        return "OpenCL is called from device/ only"
    if layer != "cli" and PRINTS_OR_EXITS.search(code):
        return "only the command line prints or exits"
    return None


def line_faults(sources: dict[str, list[str]]) -> Iterator[str]:
    file_headers = public_headers("gridfold/io.h") - public_headers("gridfold/gridfold.h")
    job_headers = public_headers("gridfold/workflow.h")
    for name, lines in sources.items():
        for number, line in enumerate(lines, 1):
            if match := INCLUDE.match(line):
                fault = include_fault(name.split("/")[0], match[1], match[2], file_headers)
                fault = fault or library_fault(name, match[2], job_headers)
            else:
                fault = code_fault(name, line)
            if fault:
                yield f"src/{name}:{number}: {fault}"


def tree_faults(sources: dict[str, list[str]]) -> Iterator[str]:
    includes = {
        name: [match[2] for match in map(INCLUDE.match, lines) if match] for name, lines in sources.items()
    }
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as circle:
        yield f"these headers include each other: {', '.join(circle.args[1])}"
    for folder, count in Counter(Path(name).parent for name in sources).items():
        if count > MOST_FILES:
            yield f"src/{folder} has {count} files; split it into folders by job"
    if sum(len(lines) for name, lines in sources.items() if name.startswith("cli/")) > MOST_CLI_LINES:
        yield f"src/cli has more than {MOST_CLI_LINES} lines; move its work into a job"


if __name__ == "__main__":
    paths = sorted((ROOT / "src").rglob("*.[ch]*"))
    texts = {path.relative_to(ROOT / "src").as_posix(): path.read_text().splitlines() for path in paths}
    sys.exit("\n".join([*line_faults(texts), *tree_faults(texts)]) or None)
