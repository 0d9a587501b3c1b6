"""Appends a field to every struct that may grow, as a later release might: grow.py INCLUDE_FOLDER"""

import re
import sys
from pathlib import Path

import headers
from compare import LIBRARY_MADE


def grow(include):
    names = {*headers.sized_structs(include), *LIBRARY_MADE}
    end = re.compile(rf"^\}} ({'|'.join(names)});", re.MULTILINE)
    grown = 0
    for path in include.glob("gridfold/*.h"):
        text, count = end.subn(r"    double added_later[2];\n\g<0>", path.read_text())
        path.write_text(text)
        grown += count
    if grown != len(names):
        sys.exit(f"{include}: found the ends of {grown} structs, not {len(names)}")


if __name__ == "__main__":
    grow(Path(sys.argv[1]))
