"""tutorials.py PREFIX SCRATCH: follows each tutorial in a folder of its own, with the gridfold under PREFIX.

Every `sh` block must succeed, and every result that the text names must then exist. Printed numbers are not
compared, since they differ between devices.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(
    r"^(?:<!-- file: (?P<file>\S+) -->\n+)?```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL
)
RESULT = re.compile(r"`([\w-]+/[\w-]+\.(?:png|fits|csv|npz|json))`")


def environment(prefix: Path) -> dict[str, str]:
    libraries = next(prefix.rglob("pkgconfig")).parent
    folders = {
        "PATH": prefix / "bin",
        "PKG_CONFIG_PATH": libraries / "pkgconfig",
        "LD_LIBRARY_PATH": libraries,
    }
    return os.environ | {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in folders.items()
    }


def follow(page: Path, folder: Path, variables: dict[str, str]) -> None:
    name = page.relative_to(ROOT)
    text = page.read_text()
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    blocks = list(BLOCK.finditer(text))
    if not any(block["language"] == "sh" for block in blocks):
        sys.exit(f"{name} has no sh block to run")
    for block in blocks:
        if block["file"]:
            (folder / block["file"]).write_text(block["text"])
        elif block["language"] == "sh":
            command = ["bash", "-euo", "pipefail", "-c", block["text"]]
            run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
            if run.returncode != 0:
                sys.exit(
                    f"{name}: this exited with {run.returncode}:\n{block['text']}{run.stdout}{run.stderr}"
                )
    if missing := [result for result in RESULT.findall(text) if not (folder / result).is_file()]:
        sys.exit(f"{name} names results that its commands did not write: {', '.join(missing)}")


def main(prefix: Path, scratch: Path) -> None:
    for page in sorted((ROOT / "docs" / "tutorials").glob("*.md")):
        start = time.monotonic()
        follow(page, scratch / page.stem, environment(prefix))
        print(f"{page.relative_to(ROOT)} ran in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
