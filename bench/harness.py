"""What every benchmark shares: timing, child processes and the rows of the table."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent


class Skipped(Exception):
    """A group cannot run here; the message says what it needs."""


@dataclass(frozen=True)
class Settings:
    """The benchmark's command line."""

    bin: Path  # holds gridfold and the bench_ programs
    device: str
    peer_device: str  # as PyTorch names it
    sjsdm: Path | None
    eht_pipeline: Path | None
    earlier: Path | None  # the gridfold of an earlier release
    data: Path | None
    quick: bool
    scratch: Path  # removed at the end

    def program(self, name: str) -> Path:
        path = self.bin / name
        if not path.exists():
            raise Skipped(f"{path} is not built")
        return path

    def dataset(self, name: str) -> Path:
        if self.data is None:
            raise Skipped("needs --data or GRIDFOLD_TEST_DATA")
        return self.data / name


@dataclass(frozen=True)
class Measure:
    """Repeated measurements of one quantity, in "s", "bytes" or any other unit."""

    values: Sequence[float]
    unit: str = "s"

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        value, unit = self.median, self.unit
        if unit == "s" and value < 1:
            value, unit = value * 1e3, "ms"
        elif unit == "bytes":
            value, unit = value / 2**20, "MiB"
        text = f"{value:.3g} {unit}" if value < 1000 else f"{value:.0f} {unit}"
        if len(self.values) < 3 or self.median == 0:
            return text
        low, _, high = statistics.quantiles(self.values, method="inclusive")
        return f"{text} ±{50 * (high - low) / self.median:.0f}%"


@dataclass(frozen=True)
class Check:
    """Whether an answer is right, in words for the table."""

    passed: bool
    text: str


def agree(what: str, ours: float, theirs: float, tolerance: float) -> Check:
    """Two answers within a relative tolerance; NaN never is."""
    return Check(abs(ours - theirs) <= tolerance * abs(theirs), f"{what} {ours:.5g} vs {theirs:.5g}")


@dataclass(frozen=True)
class Row:
    """With a peer, `target` is the least ratio peer / ours. `limit` is the most that ours may be."""

    work: str
    ours: Measure
    peer: Measure | None = None
    target: float | None = None
    limit: float | None = None
    checks: Sequence[Check] = ()
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return self.peer.median / self.ours.median if self.peer else None

    @property
    def met(self) -> bool:
        fast = self.target is None or self.ratio is None or self.ratio >= self.target
        return fast and (self.limit is None or self.ours.median <= self.limit)

    @property
    def right(self) -> bool:
        return all(check.passed for check in self.checks)

    def __str__(self) -> str:
        goal = "" if self.target is None or self.peer is None else f"{self.target:.3g}x"
        if self.limit is not None:
            goal += f" at most {Measure([self.limit], self.ours.unit)}"
        if goal:
            goal += ": met" if self.met else ": MISSED"
        notes = [check.text if check.passed else f"WRONG: {check.text}" for check in self.checks]
        cells = [
            self.work,
            str(self.ours),
            str(self.peer or ""),
            f"{self.ratio:.{2 if self.ratio < 10 else 0}f}x" if self.ratio else "",
            goal.strip(),
            "; ".join(filter(None, [*notes, self.note])),
        ]
        return f"| {' | '.join(cells)} |"


TABLE_HEAD = "| work | gridfold | peer | ratio | target | answers and notes |\n|---|---|---|---|---|---|"

# A module named rows_*.py lists its groups of rows in GROUPS, by name.
Group = Callable[[Settings], Iterator[Row]]


def repeat(work: Callable[[], object], times: int, warm_ups: int = 1) -> Measure:
    """Times each of several calls."""
    seconds = []
    for _ in range(warm_ups + times):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return Measure(seconds[warm_ups:])


@dataclass(frozen=True)
class Finished:
    """A child process that succeeded."""

    output: str
    seconds: float
    peak_bytes: int

    @property
    def report(self) -> Any:
        """The JSON on its last line of output."""
        return json.loads(self.output.splitlines()[-1])

    @property
    def peak(self) -> Measure:
        return Measure([self.peak_bytes], "bytes")


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Finished:
    """Runs a program to its end; `environment` adds to ours."""
    # A child's peak memory starts at its parent's, so a fresh, small interpreter is made the parent.
    finished = subprocess.run(
        [sys.executable, "-S", BENCH / "watch.py", *map(str, command)],
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
    )
    if finished.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{finished.stderr}")
    seconds, peak_bytes = finished.stderr.split()[-2:]
    return Finished(finished.stdout, float(seconds), int(peak_bytes))
