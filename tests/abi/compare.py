"""Fails unless the second headers keep the ABI of the first: compare.py OLD_INCLUDE NEW_INCLUDE

abidiff compares two libraries of empty functions, each made from one set of headers. What may be added is cut
from the description of the new one beforehand: abidiff's own suppressions would hide every other change to a
struct that has grown.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import headers

# Structs without a size that may grow too, since the library alone makes them, and never in an array.
LIBRARY_MADE = {
    "gfold_cells_info",
    "gfold_community",
    "gfold_device_info",
    "gfold_observation_info",
    "gfold_observed_file",
    "gfold_progress",
    "gfold_survey_sites",
}
# Limits may be raised, unless they are the length of an array, and formats get new versions.
MAY_CHANGE = re.compile(r"\w+_MAX_(?!METRICS)\w+|\w+_FORMAT")


def constants(include):
    """Every enumerator, even of an enum that no function names, and every macro that is a whole number."""
    code = headers.code(include)
    enumerators = re.findall(r"GFOLD_\w+", " ".join(re.findall(r"\benum \w* ?\{([^}]*)", code)))
    macros = re.findall(r"^#define (\w+) \(?-?\d+\)? *$", code, re.MULTILINE)
    return sorted({*enumerators, *(name for name in macros if not MAY_CHANGE.fullmatch(name))})


def empty_library(include):
    lines = [headers.INCLUDES]
    # An enum for each, since abidiff overlooks a change to a value that another enumerator has.
    for name in constants(include):
        lines += [f"enum of_{name} {{ value_{name} = {name} }};", f"void take_{name}(enum of_{name} x) {{}}"]
    lines += [f"void take_{name}({name} *value) {{}}" for name in headers.structs(include)]
    lines += [f"{function.prototype} {{}}" for function in headers.functions(include)]
    return "\n".join(lines)


def describe(include, library):
    build = ["cc", "-std=c11", "-w", "-g", "-shared", "-fPIC", "-I", include, "-o", library, "-x", "c", "-"]
    subprocess.run(build, input=empty_library(include), text=True, check=True)
    dump = subprocess.run(["abidw", "--no-show-locs", library], stdout=subprocess.PIPE, check=True)
    return ElementTree.fromstring(dump.stdout)


def cut_new_fields(old, new, growing):
    earlier = {struct.get("name"): struct for struct in old.iter("class-decl") if len(struct) > 0}
    for struct in new.iter("class-decl"):
        was = earlier.get(struct.get("name"))
        if was is None or struct.get("name") not in growing:
            continue
        old_size = int(was.get("size-in-bits"))
        for index, field in enumerate(list(struct)):
            fills_padding = index >= len(was) and field.find("var-decl").get("name").startswith("reserved")
            if fills_padding or int(field.get("layout-offset-in-bits")) >= old_size:
                struct.remove(field)
        struct.set("size-in-bits", str(min(old_size, int(struct.get("size-in-bits")))))


def cut_new_enumerators(old, new):
    earlier = {enumerator.get("name") for enumerator in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.get("name") not in earlier:
                enum.remove(enumerator)


def breaks(old_include, new_include):
    """abidiff's report, or None if the ABI is kept."""
    with tempfile.TemporaryDirectory() as scratch:
        old, new = (describe(include, Path(scratch, "library.so")) for include in (old_include, new_include))
        cut_new_fields(old, new, {*headers.sized_structs(old_include), *LIBRARY_MADE})
        cut_new_enumerators(old, new)
        paths = [Path(scratch, "old.xml"), Path(scratch, "new.xml")]
        for description, path in zip((old, new), paths, strict=True):
            path.write_text(ElementTree.tostring(description, encoding="unicode"))
        # To abidiff a new name is harmless, but it stops an old program from compiling.
        options = ["--no-default-suppression", "--no-added-syms", "--harmless"]
        run = subprocess.run(["abidiff", *options, *paths], capture_output=True, text=True)
    return run.stdout + run.stderr if run.returncode != 0 else None


if __name__ == "__main__":
    sys.exit(breaks(Path(sys.argv[1]), Path(sys.argv[2])))
