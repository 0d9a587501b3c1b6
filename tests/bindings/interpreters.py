"""Python and R in processes of their own."""

import os
import pty
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path


def python_command(source, *words):
    return [sys.executable, "-u", "-c", textwrap.dedent(source), *map(str, words)]


def r_command(source, *words):
    return [
        "Rscript",
        "-e",
        "library(gridfold); words <- commandArgs(TRUE)",
        "-e",
        "eval(str2expression(words[length(words)]))",
        *map(str, words),
        source,
    ]


def output(command, **variables):
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=500)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def let_work(process, seconds):
    """Waits until the process has worked that much longer, however busy the machine is."""

    def worked():
        fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    start = worked()
    while worked() < start + seconds:
        assert process.poll() is None
        time.sleep(0.01)
    return worked


def interrupt_at_each_start(command, **variables):
    """Sends Ctrl-C to the work that follows each line "start", to which the answer must be "stopped".

    The limit is on the process's own time, which other programs do not lengthen. Returns its other lines.
    """
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        for line in process.stdout:
            if line != "start\n":
                lines.append(line.strip())
                continue
            worked = let_work(process, 0.6)
            before = worked()
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline() == "stopped\n"
            assert worked() - before < 1
    assert process.returncode == 0
    return lines


def shown_on_a_terminal(command, until):
    reader, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stderr=terminal) as process:
        os.close(terminal)
        try:
            while until not in shown:
                shown += os.read(reader, 4096)
        finally:
            process.kill()
    return shown.decode()
