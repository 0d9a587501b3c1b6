"""The default likelihood of images: beside the gridded one, beside non-uniform FFTs, and beside WSClean."""

import importlib.util
import json
import os
import shutil
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from disk import ARCSEC
from harness import Check, Group, Measure, Row, Settings, repeat, run
from rows_imaging import CELL, EVERY_TERM, FOLD_TOLERANCE, Case, step_times

ACCURACY = 1e-5
Pass = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def ducc_pass(points: Any, npix: int) -> Pass:
    import ducc0

    plan = ducc0.nufft.plan(
        nu2u=True,
        coord=points.astype(np.float32),
        grid_shape=(npix, npix),
        epsilon=ACCURACY,
        nthreads=os.cpu_count(),
    )
    return (
        lambda image: plan.u2nu(grid=image, forward=True),
        lambda values: plan.nu2u(points=values, forward=False),
    )


def finufft_pass(points: Any, npix: int) -> Pass:
    """In double precision, since it refuses this accuracy in single on so large an image."""
    import finufft

    plans = [finufft.Plan(kind, (npix, npix), eps=ACCURACY, isign=sign) for kind, sign in ((2, -1), (1, 1))]
    for plan in plans:
        plan.setpts(*np.ascontiguousarray(points.T))
    return lambda image: plans[0].execute(image.astype(complex)), plans[1].execute


def transform_times(case: Case) -> dict[str, tuple[Measure, Check]]:
    """Forward and back, with the baselines sorted beforehand."""
    with np.load(case.file) as data:
        points = 2 * np.pi * CELL * ARCSEC * np.column_stack([data["vv"], data["uu"]])
    image = np.zeros((case.npix, case.npix), np.complex64)
    image[case.npix // 2 + 3, case.npix // 2 - 5] = 1
    times = {}
    for name, make in ("ducc0", ducc_pass), ("finufft", finufft_pass):
        if importlib.util.find_spec(name) is not None:
            forward, adjoint = make(points, case.npix)
            error = np.abs(forward(image) - np.exp(-1j * points @ [3, -5])).max()
            seconds = repeat(lambda: adjoint(forward(image)), 5)  # noqa: B023, it is called at once
            times[name] = seconds, Check(error < 100 * ACCURACY, f"{name} {seconds}")
    return times


def evaluations(settings: Settings) -> Iterator[Row]:
    """Its cost must not follow the visibilities. The mean has the passes over them that a fit makes."""
    for count in 1_000_000, 10_000_000:
        case = Case(settings, full_count=count)
        fits = {}
        for likelihood in "gridded", "auto":
            words = "fit", *EVERY_TERM, f"likelihood={likelihood}"
            case.ours(*words, "max-evaluations=2")
            fits[likelihood] = [fit["history"] for fit in case.ours(*words, "repeats=3").report["fits"]]
        ours, gridded = step_times(*fits["auto"]), step_times(*fits["gridded"])
        mean = Measure([history[-1][0] / len(history) for history in fits["auto"]])
        row = Row(
            f"an evaluation of the default likelihood, {case.npix}², {case.count:,} visibilities",
            ours,
            limit=2.5 * gridded.median,
            note=f"{ours.median / gridded.median:.1f} gridded ones; {mean} on average over a whole fit",
        )
        if peers := transform_times(case).values():
            quickest = min((seconds for seconds, _ in peers), key=lambda seconds: seconds.median)
            row = replace(row, peer=quickest, target=3, checks=[check for _, check in peers])
        yield row


def memory(settings: Settings) -> Iterator[Row]:
    case = Case(settings, full_count=40_000_000)
    done = case.ours("search", *EVERY_TERM, "likelihood=auto", "folds=5", FOLD_TOLERANCE)
    converged = sum(task["converged"] for task in done.report["tasks"])
    yield Row(
        f"five folds of {case.count:,} visibilities, default likelihood: peak memory",
        done.peak,
        limit=1e9,
        checks=[Check(converged == 5, f"{converged} converged")],
        note=f"{Measure([done.report['device_bytes']], 'bytes')} on the device; {done.seconds:.0f} s",
    )
    case.file.unlink()


def beside_wsclean(settings: Settings) -> Iterator[Row]:
    """Our whole search, and one run of CLEAN on the grid that the search chose."""
    with tarfile.open(settings.dataset("data/imaging/hd142527.ms.tar.gz")) as archive:
        archive.extractall(settings.scratch)
    path, out = settings.scratch / "hd142527.ms", settings.scratch / "hd142527"
    command = [settings.program("gridfold"), "image", "cv", path, "--device", settings.device, "--out", out]
    seconds = []
    for _ in range(2):
        shutil.rmtree(out, ignore_errors=True)
        seconds.append(run(command).seconds)
    options = json.loads((out / "summary.json").read_text())["options"]
    fits = len((out / "scores.csv").read_text().splitlines()) - 1
    title = f"default `image cv` of hd142527.ms, {options['npix']}², the whole process"
    row = Row(title, Measure(seconds[1:]), note=f"{fits} fits")
    if shutil.which("wsclean"):
        grid = ["-size", options["npix"], options["npix"], "-scale", f"{options['cell']}asec"]
        deep = "-multiscale -niter 200000 -mgain 0.8 -auto-mask 3 -auto-threshold 0.3"
        clean = [
            "wsclean",
            "-quiet",
            "-no-update-model-required",
            *grid,
            *deep.split(),
            "-name",
            out / "clean",
            path,
        ]
        row = replace(row, peer=Measure([run(clean).seconds for _ in range(3)]), target=1)
    yield row


GROUPS: dict[str, Group] = {
    "imaging-likelihood": evaluations,
    "imaging-memory": memory,
    "imaging-wsclean": beside_wsclean,
}
