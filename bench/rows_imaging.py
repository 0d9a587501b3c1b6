"""Imaging beside MPoL, and the FFT beside FFTW."""

import importlib.util
import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import disk
from harness import BENCH, Check, Finished, Group, Measure, Row, Settings, agree, run

CELL = 0.0125
BENCHMARK = ("tsv=1e-3", "sparsity=1e-4")
EVERY_TERM = (*BENCHMARK, "entropy=2e-6")
# Of 0.3, 1 and 3, the rate with which MPoL gets lowest on this data.
BEST_RATE = 1
# The search of the exoALMA survey's paper IX.
SURVEY = (
    "entropy=0,8e-8,2e-7,8e-7,2e-6,8e-6,2e-5",
    "tsv=5e-5,1e-4,5e-4,1e-3,5e-3,1e-2",
    "sparsity=5e-6,1e-5,5e-5",
    "folds=10",
)
# That of the folds' fits in `image cv`.
FOLD_TOLERANCE = "tolerance=3e-3"


@dataclass(frozen=True)
class Case:
    """The disk on one grid. A quick run has a quarter of the pixels along a side, and less data."""

    settings: Settings
    full_npix: int = 1024
    full_count: int = 1_000_000

    @property
    def npix(self) -> int:
        return self.full_npix // 4 if self.settings.quick else self.full_npix

    @property
    def count(self) -> int:
        return self.full_count // 20 if self.settings.quick else self.full_count

    @property
    def file(self) -> Path:
        path = self.settings.scratch / f"disk-{self.count}.npz"
        return disk.write(path, self.count)

    def ours(self, work: str, *options: str, environment: Mapping[str, str] | None = None) -> Finished:
        program = self.settings.program("bench_imaging")
        return run([program, self.settings.device, work, self.file, self.npix, CELL, *options], environment)

    def warmed(self) -> "Case":
        """Fills the kernel cache."""
        self.ours("fit", *EVERY_TERM, "max-evaluations=2")
        return self

    def mpol(self, steps: int, strengths: Sequence[str] = (), goal: float = -math.inf) -> Finished | None:
        if importlib.util.find_spec("mpol") is None:
            return None
        script = [sys.executable, BENCH / "peer_mpol.py", self.settings.peer_device]
        return run([*script, self.file, self.npix, CELL, steps, BEST_RATE, goal, *strengths])

    def mpol_step(self, steps: int) -> Measure | None:
        theirs = self.mpol(steps, EVERY_TERM)
        return step_times(theirs.report["history"]) if theirs else None


def step_times(*histories: Sequence[Sequence[float]]) -> Measure:
    """Leaves out the first few steps of each, which touch memory for the first time."""
    return Measure([after[0] - before[0] for history in histories for before, after in pairwise(history[3:])])


def steps(settings: Settings) -> Iterator[Row]:
    count = 20
    fixed_fit = ("fit", *EVERY_TERM, "tolerance=0", "max-evaluations=60")
    for npix, target, rounds in (512, 15, 3), (1024, 25, 5), (2048, 25, 2):
        case = Case(settings, npix).warmed()
        our_histories, their_histories = [], []
        # In turn, and for about as long, so that a drifting machine slows both alike.
        for _ in range(rounds):
            ours = case.ours(*fixed_fit, "repeats=5")
            theirs = case.mpol(count, EVERY_TERM)
            our_histories += [fit["history"] for fit in ours.report["fits"]]
            their_histories += [theirs.report["history"]] if theirs else []
        like_theirs = ("optimizer=adam", f"learning-rate={BEST_RATE}", f"max-evaluations={count}")
        adam = case.ours("fit", *EVERY_TERM, *like_theirs).report["fits"][0]["history"]
        row = Row(
            f"imaging iteration, {case.npix}²",
            step_times(*our_histories),
            note=f"our Adam step {step_times(adam)}",
        )
        if theirs:
            same = agree(f"loss at step {count} of Adam", adam[-1][1], their_histories[0][-1][1], 1e-3)
            note = f"MPoL {theirs.report['version']}; {row.note}"
            row = replace(row, peer=step_times(*their_histories), target=target, checks=[same], note=note)
        yield row
        if npix == 2048:
            peak = case.ours(*fixed_fit).peak
            yield Row(
                f"imaging, peak memory of the process, {case.npix}²", peak, theirs.peak if theirs else None, 3
            )


def convergence(settings: Settings) -> Iterator[Row]:
    case = Case(settings).warmed()
    lowest = case.ours("fit", *BENCHMARK, "tolerance=1e-6").report["fits"][0]["loss"]
    fits = case.ours("fit", *BENCHMARK, "repeats=7").report["fits"]
    arrivals = [next((s for s, loss in fit["history"] if loss <= 1.001 * lowest), math.inf) for fit in fits]
    row = Row(
        f"imaging to 0.1% of the lowest loss (MPoL: to 1%), {case.npix}²",
        Measure(arrivals),
        checks=[agree("our default fit's loss", fits[0]["loss"], lowest, 1e-3)],
        note=f"we stop after {len(fits[0]['history'])} evaluations",
    )
    if theirs := case.mpol(100 if settings.quick else 3000, BENCHMARK, 1.01 * lowest):
        history = theirs.report["history"]
        their_gap = min(loss for _, loss in history) / lowest - 1
        bound = "" if their_gap <= 0.01 else ", so the ratio is a lower bound"
        note = f"{row.note}; MPoL is {their_gap:.1%} above after {len(history)} steps{bound}"
        row = replace(row, peer=Measure([history[-1][0]]), target=300, note=note)
    yield row


def search(settings: Settings) -> Iterator[Row]:
    case = Case(settings).warmed()
    step = case.mpol_step(30)
    report = case.ours("search", *SURVEY, FOLD_TOLERANCE, *(["folds=1"] if settings.quick else [])).report
    tasks = report["tasks"]
    converged = sum(task["converged"] for task in tasks)
    yield Row(
        f"search of {len(tasks)} fits, {case.npix}² (MPoL: 6,000 steps)",
        Measure([report["seconds"]]),
        Measure([6000 * seconds for seconds in step.values]) if step else None,
        1,
        checks=[Check(converged == len(tasks), f"{converged} converged")],
        note=f"{fmean(task['evaluations'] for task in tasks):.0f} evaluations a fit",
    )


def fft(settings: Settings) -> Iterator[Row]:
    n = 256 if settings.quick else 1024
    report = run([settings.program("bench_fftw"), settings.device, n, os.cpu_count()]).report
    ours, *theirs = (Measure(times) for times in zip(*report["rounds"], strict=True))
    yield Row(
        f"{n}² real FFT, forward and back (FFTW)",
        ours,
        min(theirs, key=lambda times: times.median),
        1 / 1.25,
        checks=[Check(report["difference"] < 1e-5, f"spectra differ by {report['difference']:.0e}")],
        note=f"FFTW on one core {theirs[0]}, on all {theirs[1]}",
    )


def gridding(settings: Settings) -> Iterator[Row]:
    case = Case(settings, full_count=40_000_000)
    runs = [case.ours("grid") for _ in range(3)]
    ours, theirs = runs[0].report, case.mpol(0)
    work = f"gridding {case.count:,} visibilities"
    yield Row(
        work,
        Measure([finished.report["grid_seconds"] for finished in runs]),
        Measure([theirs.report["grid_seconds"]]) if theirs else None,
        5,
        checks=[
            agree("cells", ours["cells"], theirs.report["cells"], 0),
            agree("weighted power", ours["power"], theirs.report["power"], 1e-5),
        ]
        if theirs
        else [],
    )
    yield Row(
        f"{work}, with reading the file and checking its scatter",
        Measure([finished.report["load_seconds"] for finished in runs]),
        Measure([theirs.report["load_seconds"]]) if theirs else None,
    )
    yield Row(f"{work}, peak memory", runs[0].peak, theirs.peak if theirs else None, limit=1e9)
    case.file.unlink()


def start_up(settings: Settings) -> Iterator[Row]:
    case = Case(settings).warmed()

    def first_step(environment: Mapping[str, str] | None = None) -> float:
        fit = case.ours("fit", *BENCHMARK, "max-evaluations=1", environment=environment).report["fits"][0]
        return float(fit["ready"] + fit["history"][0][0])

    work = f"imaging, from the start to the first step, {case.npix}² and {case.count:,} visibilities"
    yield Row(f"{work}, warm kernel cache", Measure([first_step() for _ in range(7)]), limit=0.5)
    empty = str(settings.scratch / "empty-cache")
    cold = {"POCL_CACHE_DIR": empty, "CUDA_CACHE_PATH": empty, "NEO_CACHE_DIR": empty}
    yield Row(f"{work}, cold", Measure([first_step(cold)]))


def kernels(settings: Settings) -> Iterator[Row]:
    case = Case(settings).warmed()
    report = case.ours("profile", *EVERY_TERM, "tolerance=0", "max-evaluations=100").report
    held = report["device_bytes"]
    bandwidth = run([settings.program("bench_bandwidth"), settings.device, held]).report["bytes_per_second"]
    peak = run([settings.program("bench_fma_peak"), settings.device]).report["multiply_adds"]
    yield Row(f"memory bandwidth over {Measure([held], 'bytes')}", Measure([bandwidth / 1e9], "GB/s"))

    # What a launch reads and writes, in images; a spectrum is cut off at the longest baseline.
    spectrum = 2 * report["columns"] / case.npix
    traffic = {
        "solver_step": 6,
        "image_hann_projected": 3,
        "solver_record": 9,
        "image_hann": 2,
        "image_penalties": 3,
    }
    images = {name: float(count) for name, count in traffic.items()}
    images |= dict.fromkeys(["fft_rows", "fft_rows_inverse"], 1 + spectrum)
    images |= dict.fromkeys(
        ["fft_columns", "fft_columns_inverse", "cells_residual", "cells_relax"], 2 * spectrum
    )
    images |= dict.fromkeys(["VkFFT", "VkFFT inverse"], 4.0)
    # A radix-4 pass takes 34 operations for four complex numbers.
    along_rows = 4.25 * math.log2(case.npix) * case.npix**2 / 2
    operations = dict.fromkeys(["fft_rows", "fft_rows_inverse"], along_rows)
    operations |= dict.fromkeys(["fft_columns", "fft_columns_inverse"], along_rows * spectrum)

    total = sum(seconds for name, (_, seconds) in report["kernels"].items() if name in images)
    for name, (calls, seconds) in report["kernels"].items():
        if name in images:
            launch = seconds / calls
            note = f"{seconds / total:.0%} of a step, "
            note += f"{images[name] * 4 * case.npix**2 / launch / bandwidth:.0%} of the bandwidth"
            if name in operations:
                note += f", {operations[name] / launch / (2 * peak):.0%} of the FMA peak"
            yield Row(f"imaging, {case.npix}²: one launch of {name}", Measure([launch]), note=note)


GROUPS: dict[str, Group] = {
    "imaging-step": steps,
    "imaging-fft": fft,
    "imaging-start": start_up,
    "imaging-kernels": kernels,
    "imaging-gridding": gridding,
    "imaging-convergence": convergence,
    "imaging-search": search,
}
