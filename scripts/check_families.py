"""Checks that no code asks which response family it has: check_families.py [ROOT]

What differs between families belongs in their descriptors and their kernel files.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOMES = ("src/sdm/families", "cl/sdm/families")
# It holds the switch that the list of families fills.
DISPATCH = "cl/sdm/family.cl"

COMMENT = re.compile(r"//.*")
COMPARES = r"(?:[=!<>]=|(?<![-<>])[<>](?![<>]))"


def family_names(root: Path) -> list[str]:
    return sorted(
        set(re.findall(r"\bX\((\w+), context\)", COMMENT.sub("", (root / HOMES[1] / "list.h").read_text())))
    )


def forbidden(names: list[str]) -> re.Pattern[str]:
    lower = "|".join(names)
    one = rf"&?\b(?:GFOLD_SDM_(?:{lower.upper()})|(?:GFOLD_SDM_FAMILY|gfold_sdm_family)_(?:{lower}))\b"
    patterns = [
        rf"{COMPARES}\s*(?:\(\w+\))?{one}",
        rf"{one}\s*{COMPARES}",
        rf"\bcase\s+{one}",
        rf"\[{one}\]",
        rf"\bfamily\s*{COMPARES}\s*\d",
        r"\bswitch\s*\([^;{]*\bfamily\s*\)",
        rf'\bstrn?cmp\s*\([^;]*"(?:{lower})"',
    ]
    return re.compile("|".join(patterns))


def faults(root: Path) -> Iterator[str]:
    pattern = forbidden(family_names(root))
    for path in sorted([*(root / "src").rglob("*.[ch]"), *(root / "cl").rglob("*.*")]):
        name = path.relative_to(root).as_posix()
        if name.startswith(HOMES) or name == DISPATCH:
            continue
        code = COMMENT.sub("", path.read_text())
        for match in pattern.finditer(code):
            line = code.count("\n", 0, match.start()) + 1
            yield f"{name}:{line}: this singles out a family; ask its descriptor what it is like"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT)) or None)
