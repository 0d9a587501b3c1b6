"""Notes and the progress bar, for someone who is watching."""

import logging
import sys

_log = logging.getLogger("gridfold")


class Console:
    def __init__(self) -> None:
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._watched = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
        self._width = 0

    def _write(self, words: str) -> None:
        if self._watched:
            print(words, end="", file=sys.stderr, flush=True)

    # With spaces, since a notebook does not know a terminal's code for clearing a line.
    def show_bar(self, bar: str) -> None:
        self._write(f"\r{bar:{self._width}}")
        self._width = len(bar)

    def clear_bar(self) -> None:
        if self._width > 0:
            self.show_bar("")
            self._write("\r")

    def note(self, message: str) -> None:
        self.clear_bar()
        _log.info("%s", message)
        self._write(message + "\n")
