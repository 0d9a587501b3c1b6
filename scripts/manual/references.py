"""The parts of the manual that are made from the source: the commands' options and the C declarations."""

import html
import itertools
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Description = dict[str, Any]

# What every header has, and no reader needs.
BOILERPLATE = re.compile(
    r"\A#ifndef \w+\n#define \w+\n|^#include <gridfold/.*\n"
    r"|^GFOLD_(BEGIN|END)_DECLS\n|^#endif\n\Z|^GFOLD_API ",
    re.MULTILINE,
)
PAGE = re.compile(r"docs/([\w/-]+\.md)")


def prose(text: str) -> str:
    """Plain text as Markdown, in which only `code` is special and the paths of pages are links."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"([\\*_|\[\]])", r"\\\1", html.escape(part, quote=False)) for part in parts[::2]]
    return PAGE.sub(r"[\1](../\1)", "".join(parts))


def fenced(language: str, text: str) -> str:
    return f"```{language}\n{text.strip(chr(10))}\n```"


def option_row(option: Description) -> str:
    ends = [("from", option["minimum"]), ("up to", option["maximum"])]
    limits = " ".join(f"{word} {value:.10g}" for word, value in ends if value is not None)
    # Inside backticks, the bar between choices would end the cell or keep its backslash.
    usage = html.escape(option["usage"]).replace("|", " &#124; ")
    return f"| <code>{usage}</code> | {prose(option['explanation'])} | {limits} |"


def command_blocks(command: Description) -> Iterator[str]:
    yield f"## {command['name']}"
    yield fenced("text", " ".join(f"gridfold {command['name']} {command['operands']} [options]".split()))
    yield prose(command["description"] or command["summary"])
    yield "For example:"
    yield fenced("sh", f"gridfold {command['example']}")
    inputs = [source["name"] for source in command["inputs"]]
    for lead, names in ("As a job, its inputs are", inputs), ("It can write", command["results"]):
        if names:
            yield f"{lead} {', '.join(f'`{name}`' for name in names)}."
    for group in dict.fromkeys(option["group"] for option in command["options"]):
        rows = [option_row(option) for option in command["options"] if option["group"] == group]
        yield f"**{prose(group)}**"
        yield "\n".join(["| option | meaning | range |", "|---|---|---|", *rows])


def options(gridfold: Path) -> str:
    commands = json.loads(subprocess.check_output([gridfold, "describe", "json"]))
    return "\n\n".join(block for command in commands for block in command_blocks(command))


def split_comment(text: str) -> tuple[list[str], str]:
    """The lines of the comment that `text` starts with, and the code after it."""
    lines = text.splitlines(keepends=True)
    comment = list(itertools.takewhile(lambda line: line.startswith("//"), lines))
    return [line[3:].rstrip() for line in comment], "".join(lines[len(comment) :])


def comment_blocks(lines: list[str]) -> Iterator[str]:
    """Paragraphs, and indented examples."""
    for paragraph in filter(None, "\n".join(lines).split("\n\n")):
        yield paragraph if paragraph.startswith("    ") else prose(" ".join(paragraph.split()))


def header_blocks(header: Path) -> Iterator[str]:
    yield f"## {prose(header.name)}"
    comment, code = split_comment(header.read_text())
    yield from comment_blocks(comment)
    if included := re.findall(r"^#include <gridfold/(\w+)\.h>", code, re.MULTILINE):
        yield f"It includes {', '.join(f'[`{name}.h`](#{name}h)' for name in included)}."
    # A blank line or a comment in the first column starts the next group of declarations.
    for group in re.split(r"\n\n+(?=\S)|(?<=;)\n(?=// )", BOILERPLATE.sub("", code).strip()):
        comment, declarations = split_comment(group)
        yield from comment_blocks(comment)
        if declarations:
            yield fenced("c", realign(declarations))


def realign(declarations: str) -> str:
    """Lines up continued arguments with their bracket again, now that GFOLD_API is gone."""
    lines = declarations.splitlines()
    column = 0
    for index, line in enumerate(lines):
        if column:
            lines[index] = " " * column + line.lstrip()
            column *= ";" not in line
        elif re.match(r"\w[^;(]*\([^)]*,$", line):
            column = line.index("(") + 1
    return "\n".join(lines)


def headers(folder: Path) -> str:
    return "\n\n".join(block for header in sorted(folder.glob("*.h")) for block in header_blocks(header))
