"""generate.py PROGRAM PACKAGE: writes the package's typed functions, from the commands' descriptions."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

Command = dict[str, Any]

HEADER = """\
\"\"\"{title}

Made by generate.py from the commands' own descriptions.
\"\"\"

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, cast

from ._types import Axis, Image, Path, Quantity, SavedModel, Table, Tree, Visibilities
"""
INPUT_TYPES = {
    "visibilities": "Visibilities",
    "image": "Image",
    "table": "Table",
    "model": "SavedModel",
    "tree": "Tree",
}
INPUT_HELP = {
    "visibilities": "a file, a mapping with uu, vv, data and weight as in MPoL, or a list of those",
    "image": "a FITS file, an HDU, a fit or an array",
    "model": "a fitted model, or the path of a model.npz",
    "fold-labels": "a table with the fold of each site, in place of split",
}
SCALARS = {"integer": "int", "real": "float", "flag": "bool", "bytes": "int | str"}
# The unit of an option, by the placeholder of its value.
UNITS = {name: name for name in ("ARCSEC", "DEGREES", "JY", "METRES", "HZ")}
UNITS |= {"EAST,NORTH": "ARCSEC", "RA,DEC": "DEGREES", "SECONDS|scan": "SECONDS"}
POSITIONAL = ("species", "env")
# A model's methods, and the table that each returns in place of all the results.
METHODS = {"sdm predict": "predictions.csv", "sdm simulate": "species.csv", "sdm explain": None}


def keyword(name: str) -> str:
    return name.replace("-", "_")


def option_type(option: Command) -> str:
    placeholder = option["choices"] or ""
    if option["type"] == "choice":
        kinds = [f"Literal[{', '.join(map(repr, placeholder.split('|')))}]"]
    elif option["type"] != "text":
        kinds = [SCALARS[option["type"]]]
    elif placeholder in ("DIR", "FILE.cl"):
        kinds = ["Path"]
    else:
        kinds = ["str | float | Sequence[str | float]"]
    kinds += ['Literal["auto"]'] * option["allows_auto"]
    kinds += ["Quantity"] * (placeholder in UNITS) + ["Axis"] * option["tunable"]
    return " | ".join(kinds)


def option_help(option: Command) -> str:
    default = {"yes": "True", "no": "False"}.get(option["default"], option["default"])
    unit = f" In {UNITS[option['choices']].lower()}." if option["choices"] in UNITS else ""
    return (
        f"{option['help'][0].upper()}{option['help'][1:]}.{unit}"
        + (f" By default {default}." if default else "")
        + (" A list is searched." if option["tunable"] else "")
    )


def parameters(command: Command) -> dict[str, tuple[str, str]]:
    """The type and the help of each, with the inputs first."""
    options = {option["name"]: option for option in command["options"] if option["name"] != "json"}
    found = {}
    for given in command["inputs"]:
        option = options.pop(given["name"], None)
        words = option["help"] if option else INPUT_HELP[given["name"]]
        found[given["name"]] = (INPUT_TYPES[given["kind"]], f"{words[0].upper()}{words[1:]}.")
    found |= {name: (option_type(option), option_help(option)) for name, option in options.items()}
    return {keyword(name): described for name, described in found.items()}


def as_keywords(words: str) -> str:
    return re.sub(r"--([a-z][a-z0-9-]*)", lambda flag: keyword(flag[1]), words)


def docstring(summary: str, entries: dict[str, tuple[str, str]]) -> str:
    lines = [*textwrap.wrap(as_keywords(summary), 100, replace_whitespace=False), "", "Parameters", "-" * 10]
    for name, (_, words) in entries.items():
        lines += [
            name,
            *textwrap.wrap(as_keywords(words), 100, initial_indent="    ", subsequent_indent="    "),
        ]
    return '"""' + "\n".join(lines).replace("\\", "\\\\").replace('"""', "'''") + '\n"""'


def definition(
    command: Command, entries: dict[str, tuple[str, str]], returns: str, body: str, first: str
) -> str:
    """None leaves an option to the command, which may then choose better than its nominal default."""
    inputs = {
        keyword(given["name"]): given for given in command["inputs"] if keyword(given["name"]) in entries
    }
    operands = [name for name, given in inputs.items() if given["operand"]]
    positional = [name for name in POSITIONAL if name in inputs]
    optional = {name: f"{name}: {kind} | None = None" for name, (kind, _) in entries.items()}
    signature = [first] * bool(first) + [f"{name}: {entries[name][0]}" for name in operands]
    signature += [optional[name] for name in positional] + ["*"]
    signature += [text for name, text in optional.items() if name not in operands + positional]
    summary = f"{command['summary'][0].upper()}{command['summary'][1:]}.\n\n{command['description']}"
    summary += " Without out, its files stay in memory." * ("out" in entries)
    inside = (
        docstring(summary, entries) + "\n" + body.format(f"dict({', '.join(f'{n}={n}' for n in entries)})")
    )
    return (
        f"def {command['name'].split()[1]}(\n"
        + "".join(f"    {text},\n" for text in signature)
        + f") -> {returns}:\n{textwrap.indent(inside, '    ')}\n"
    )


def function(command: Command) -> str:
    running = f"run({command['name']!r}, {{}})"
    if "loadings.csv" in command["results"]:
        return definition(command, parameters(command), "Model", f"return cast(Model, {running})", "")
    return definition(command, parameters(command), "Results", f"return {running}", "")


def method(command: Command) -> str:
    table = METHODS[command["name"]]
    left_out = {"model", "observed"} | {
        keyword(option["name"])
        for option in command["options"]
        if option["group"] == "An invented community" and option["name"] != "seed"
    }
    entries = {name: entry for name, entry in parameters(command).items() if name not in left_out}
    if table is None:
        return definition(command, entries, "Results", f"return self._run({command['name']!r}, {{}})", "self")
    interval = " With interval, it returns an Interval of three such: mean, low and high."
    returning = command | {
        "summary": f"{command['name'].split()[1]} at the sites of env",
        "description": "Returns sites x species: an array if env is one, and otherwise a table."
        + interval * ("interval" in entries),
    }
    return definition(
        returning, entries, "Any", f"return self._for_sites({command['name']!r}, {table!r}, {{}})", "self"
    )


def estimator_keywords(fit: Command) -> str:
    """Without those that would change which rows and columns there are, or that write files."""
    entries = parameters(fit)
    names = [
        keyword(option["name"])
        for option in fit["options"]
        if option["group"] not in ("Tables", "Reading tables")
        and option["name"] not in ("min-sites", "unsurveyed", "out", "overwrite", "profile")
        and not option["name"].startswith("space-")
    ]
    lines = (
        f"    {name}: {entries[name][0]} | None = None\n    {as_keywords(entries[name][1])!r}\n"
        for name in names
    )
    return "@dataclass(kw_only=True, eq=False, repr=False)\nclass EstimatorKeywords:\n" + "".join(lines)


def shared_module(commands: list[Command]) -> str:
    inputs = {
        each["name"]: {keyword(given["name"]): given["kind"] for given in each["inputs"]} for each in commands
    }
    units = {
        keyword(option["name"]): UNITS[option["choices"]]
        for each in commands
        for option in each["options"]
        if option["choices"] in UNITS
    }
    methods = "\n".join(method(each) for each in commands if each["name"] in METHODS)
    return f"""{HEADER.format(title="What the package's classes need to know of the commands.")}
if TYPE_CHECKING:
    from ._results import Results

INPUTS: dict[str, dict[str, str]] = {inputs!r}
UNITS: dict[str, str] = {units!r}


class ModelCommands:
    def _run(self, command: str, keywords: dict[str, Any]) -> Results:
        raise NotImplementedError

    def _for_sites(self, command: str, file: str, keywords: dict[str, Any]) -> Any:
        raise NotImplementedError

{textwrap.indent(methods, "    ")}

{estimator_keywords(next(each for each in commands if each["name"] == "sdm fit"))}"""


def public_module(commands: list[Command], model: str, title: str, classes: dict[str, str]) -> str:
    own = [each for each in commands if each["name"].startswith(f"{model} ")]
    names = [*classes, *(each["name"].split()[1] for each in own)]
    imports = "".join(f"from .{module} import {name}\n" for name, module in classes.items())
    top = f"{HEADER.format(title=title)}from ._results import Model, Results, run\n{imports}"
    return "\n\n".join([top, f"__all__ = {names!r}\n", *map(function, own)])


def main(program: str, package: Path) -> None:
    commands = json.loads(subprocess.check_output([program, "describe", "json"]))
    version = subprocess.check_output([program, "--version"], text=True).split()[1]
    modules = {
        "_version": f"__version__ = {version!r}\n",
        "_commands": shared_module(commands),
        "image": public_module(commands, "image", "Images from radio interferometers.", {}),
        "sdm": public_module(commands, "sdm", "Joint species distribution models.", {"JSDM": "_estimator"}),
    }
    for name, source in modules.items():
        (package / f"{name}.py").write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
