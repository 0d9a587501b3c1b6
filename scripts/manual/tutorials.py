"""tutorials.py PREFIX BUILD SCRATCH: follows each tutorial in a folder of its own.

It uses the gridfold under PREFIX, and the Python and R packages of BUILD. Every `sh` block must succeed,
and so must a page's `python` blocks, and its `r` blocks, as one script. Every result that the text names
must then exist. Printed numbers are not compared, since they differ between devices. A page that names real
files in a comment, <!-- data: NAME -->, gets them from GRIDFOLD_TEST_DATA, and is left out without that.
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
DATA = re.compile(r"^<!-- data: (\S+) -->$", re.MULTILINE)
RESULT = re.compile(r"`([\w-]+/[\w-]+\.(?:png|fits|csv|npz|json))`")


INTERPRETERS = {"python": [sys.executable, "-B", "-"], "r": ["Rscript", "-"]}


def environment(prefix: Path, build: Path) -> dict[str, str]:
    libraries = next(prefix.rglob("pkgconfig")).parent
    folders = {
        "PATH": prefix / "bin",
        "PKG_CONFIG_PATH": libraries / "pkgconfig",
        "LD_LIBRARY_PATH": libraries,
        "PYTHONPATH": build / "python",
        "R_LIBS": build / "r" / "library",
    }
    return os.environ | {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in folders.items()
    }


def follow(page: Path, folder: Path, variables: dict[str, str], languages: tuple[str, ...]) -> None:
    name = page.relative_to(ROOT)
    text = page.read_text()
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    for file in DATA.findall(text):
        (folder / file).symlink_to(Path(variables["GRIDFOLD_TEST_DATA"], "data", "imaging", file).resolve())

    def carry_out(command: list[str], source: str) -> None:
        run = subprocess.run(command, input=source, cwd=folder, env=variables, capture_output=True, text=True)
        if run.returncode != 0:
            sys.exit(f"{name}: this exited with {run.returncode}:\n{source}{run.stdout}{run.stderr}")

    blocks = [block for block in BLOCK.finditer(text) if block["file"] or block["language"] in languages]
    if all(block["file"] for block in blocks):
        sys.exit(f"{name} has no block to run")
    scripts: dict[str, str] = {}
    for block in blocks:
        if block["file"]:
            (folder / block["file"]).write_text(block["text"])
        elif block["language"] == "sh":
            carry_out(["bash", "-euo", "pipefail", "-c", block["text"]], block["text"])
        else:
            scripts[block["language"]] = scripts.get(block["language"], "") + block["text"]
    for language, source in scripts.items():
        carry_out(INTERPRETERS[language], source)
    if missing := [result for result in RESULT.findall(text) if not (folder / result).is_file()]:
        sys.exit(f"{name} names results that its commands did not write: {', '.join(missing)}")


def main(prefix: Path, build: Path, scratch: Path) -> None:
    for page in *sorted((ROOT / "docs" / "tutorials").glob("*.md")), ROOT / "README.md":
        if DATA.search(page.read_text()) and "GRIDFOLD_TEST_DATA" not in os.environ:
            print(f"{page.relative_to(ROOT)} is left out, since GRIDFOLD_TEST_DATA is not set", flush=True)
            continue
        start = time.monotonic()
        # The README's commands are those that set the machine up, and that run this.
        languages = (*INTERPRETERS, "sh") if page.parent != ROOT else (*INTERPRETERS,)
        follow(page, scratch / page.stem, environment(prefix, build), languages)
        print(f"{page.relative_to(ROOT)} ran in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
