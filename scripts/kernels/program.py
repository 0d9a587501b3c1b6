"""A program as tests/portability/record_kernels.c wrote it down."""

import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

CLANG = "clang-14"
LINE_MARK = re.compile(rb'#line (\d+) "(.*)"')


class CompileError(Exception):
    """Holds what the compiler said."""


def run_compiler(*command: str | Path) -> str:
    """What the command printed on its standard output."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise CompileError(f"the compiler ended with status {done.returncode}:\n{done.stderr or done.stdout}")
    return done.stdout


@dataclass(frozen=True)
class Program:
    path: Path
    options: tuple[str, ...]

    @staticmethod
    def read(path: Path) -> "Program":
        words = path.read_text().partition("\n")[0].removeprefix("//").split()
        # -w would hide the warnings that the checks read.
        return Program(path.resolve(), tuple(word for word in words if word != "-w"))

    @property
    def cpu_form(self) -> bool:
        return "-DCPU_FORM=1" in self.options

    @property
    def name(self) -> str:
        """Its file under cl/."""
        mark = LINE_MARK.search(self.path.read_bytes())
        return mark[2].decode() if mark else self.path.name

    def defining(self, macro: str, value: int) -> "Program":
        others = (option for option in self.options if not option.startswith(f"-D{macro}="))
        return replace(self, options=(*others, f"-D{macro}={value}"))

    def place(self, offset: int) -> tuple[str, int]:
        """The file and the line that a byte of the source came from."""
        before = self.path.read_bytes()[:offset]
        marks = list(LINE_MARK.finditer(before))
        if not marks:
            return self.path.name, before.count(b"\n") + 1
        return marks[-1][2].decode(), int(marks[-1][1]) + before.count(b"\n", marks[-1].end()) - 1
