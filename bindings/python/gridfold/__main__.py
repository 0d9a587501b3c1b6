"""The ``gridfold`` command."""

import os
import signal
import sys

from ._native_files import FONTS, PROGRAM, register_cpu_runtime


def main() -> None:
    register_cpu_runtime()
    if FONTS.is_dir():
        os.environ["FONTCONFIG_FILE"] = str(FONTS / "fonts.conf")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(PROGRAM, ["gridfold", *sys.argv[1:]])


if __name__ == "__main__":
    main()
