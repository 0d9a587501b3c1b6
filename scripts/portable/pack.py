"""Makes BUILD/gridfold-portable.tar.xz of what is built in BUILD. scripts/portable.sh runs it."""

import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy
from libraries import SPARE, copy_font, copy_licences, needed_libraries, output

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
NAME = "gridfold-portable"
LARGEST_BYTES = 60_000_000
FITSVERIFY = Path("/usr/bin/fitsverify")  # the imaging tests call it
# The parts of Python that neither the report nor the benchmarks import.
UNUSED = (
    "__pycache__",
    "test",
    "tests",
    "config-*",
    "ensurepip",
    "lib2to3",
    "pydoc_data",
    "_sqlite3*",
    "*.a",
)


def device_tests(build: Path) -> list[dict[str, Any]]:
    """What CTest would run on a device, with paths from the top of the archive."""
    tests = []
    for test in json.loads(output("ctest", "--test-dir", build, "--show-only=json-v1"))["tests"]:
        properties = {entry["name"]: entry["value"] for entry in test["properties"]}
        labels = properties.get("LABELS", [])
        if {"device", "own-form"} & set(labels):
            words = [word.replace(str(build), ".").replace(str(SOURCE), ".") for word in test["command"]]
            environment = dict(pair.split("=", 1) for pair in properties["ENVIRONMENT"])
            del environment["GRIDFOLD_BIN"]
            tests.append(
                {"name": test["name"], "labels": labels, "command": words, "environment": environment}
            )
    return tests


def copy_python(top: Path) -> list[Path]:
    """The interpreter and NumPy, so that the benchmarks need no other Python. Returns its binaries."""
    library = top / "python/lib" / Path(sysconfig.get_path("stdlib")).name
    unused = shutil.ignore_patterns(*UNUSED, "sitecustomize.py")
    shutil.copytree(sysconfig.get_path("stdlib"), library, ignore=unused)
    shutil.copytree(Path(numpy.__file__).parent, library / "numpy", ignore=unused)
    (top / "python/bin").mkdir()
    return [Path(shutil.copy(sys.executable, top / "python/bin/python3")), *library.rglob("*.so")]


def glibc_needed(binaries: Iterable[Path]) -> str:
    versions = re.findall(r"GLIBC_2\.(\d+)", output("objdump", "--private-headers", *binaries))
    return f"2.{max(map(int, versions))}"


def assemble(build: Path, top: Path) -> None:
    tests = device_tests(build)
    names = {Path(test["command"][0]).name for test in tests if test["command"][0].startswith("./bin")}
    (top / "lib/spare").mkdir(parents=True)
    (top / "bin").mkdir()
    programs = [build / "bin" / name for name in ["gridfold", *names]] + list(build.glob("bin/bench_*"))
    programs.append(FITSVERIFY)
    binaries = [Path(shutil.copy(program, top / "bin")) for program in programs] + copy_python(top)

    libraries = needed_libraries(binaries)
    for name, path in libraries.items():
        binaries.append(
            Path(shutil.copy(path, top / ("lib/spare" if name.startswith(SPARE) else "lib") / name))
        )
    output("strip", "--strip-unneeded", *binaries)
    for binary in binaries:
        output("patchelf", "--set-rpath", f"$ORIGIN/{os.path.relpath(top / 'lib', binary.parent)}", binary)

    sources = shutil.ignore_patterns("__pycache__", "*.c", "*.h", "CMakeLists.txt", "fuzz", "packaging")
    for folder in "bench", "tests", "docs":
        shutil.copytree(SOURCE / folder, top / folder, ignore=sources)
    for file in SOURCE / "LICENSE", SOURCE / "README.md", SOURCE / "pyproject.toml", HERE / "report.py":
        shutil.copy(file, top)
    for launcher in "gridfold", "report":
        shutil.copy(HERE / "launch.sh", top / launcher)
    shutil.copytree(build / "tests/embedding/locales", top / "tests/locales")
    font = copy_font(top / "fonts")
    system = [path.resolve() for path in libraries.values() if build not in path.parents]
    copy_licences(top, [*system, font, FITSVERIFY, Path(sys.executable).resolve(), Path(numpy.__file__)])
    (top / "contents.json").write_text(
        json.dumps({"glibc": glibc_needed(binaries), "tests": tests}, indent=1)
    )


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    top, archive = build / NAME, build / f"{NAME}.tar.xz"
    shutil.rmtree(top, ignore_errors=True)
    assemble(build, top)
    output(
        "tar", "--create", "--use-compress-program=xz -T0 -3", "--file", archive, "--directory", build, NAME
    )
    size = archive.stat().st_size
    if size > LARGEST_BYTES:
        sys.exit(f"error: {archive} has {size:,} bytes, and may have {LARGEST_BYTES:,}")
    glibc = json.loads((top / "contents.json").read_text())["glibc"]
    print(f"{archive}: {size / 1e6:.0f} MB, for glibc {glibc} or later")


if __name__ == "__main__":
    main()
