"""Default fits of real surveys beside Hmsc, with every fifth site held out."""

import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from harness import BENCH, Group, Measure, Row, Settings, run
from rows_sdm import fit_command, predict_at, read_table

SURVEYS = ("eucalypts", "butterflies", "swiss_birds", "seashore", "aravo", "kelp_forest")
ITERATIONS = 2000


def has_hmsc() -> bool:
    probe = ["Rscript", "-e", "library(Hmsc)"]
    return bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0


def read_presences(settings: Settings, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The same numbers for both: a column for each level of a factor but its first, and nothing missing."""
    folder = settings.dataset(f"data/sdm/{name}")
    columns = []
    for column in np.loadtxt(folder / "env.csv", str, delimiter=",", skiprows=1).T[1:]:
        try:
            columns.append(column.astype(float))
        except ValueError:
            columns += [column == level for level in np.unique(column)[1:]]
    responses = np.genfromtxt(folder / "species.csv", delimiter=",", skip_header=1)[:, 1:]
    return np.column_stack(columns).astype(float), (responses > 0).astype(float)


def log_loss(y: np.ndarray, p: np.ndarray) -> float:
    return float(-np.log(np.where(y > 0, p, 1 - p).clip(1e-12)).mean())


def surveys(settings: Settings) -> Iterator[Row]:
    with_peer = has_hmsc()
    for name in SURVEYS[:1] if settings.quick else SURVEYS:
        x, y = read_presences(settings, name)
        test = np.arange(len(y)) % 5 == 4
        work = settings.scratch / f"hmsc-{name}"
        work.mkdir()
        command = [*fit_command(settings, work, x[~test], y[~test]), "--no-plots"]
        seconds = [run(command).seconds for _ in range(6)][1:]
        ours = log_loss(y[test], predict_at(settings, work, x[test]))
        title = f"{name}, {len(y[~test])} x {y.shape[1]}: the whole `sdm fit` process (Hmsc: sampling alone)"
        row = Row(title, Measure(seconds), note=f"log-loss {ours:.4f}")
        if with_peer:
            iterations = ITERATIONS // 10 if settings.quick else ITERATIONS
            peer = run(["Rscript", BENCH / "peer_hmsc.R", work, iterations]).report
            theirs = log_loss(y[test], read_table(work / "hmsc.csv"))
            verdict = "met" if ours <= 1.005 * theirs else "MISSED"
            note = f"log-loss {ours:.4f} vs {theirs:.4f}, within 0.5%: {verdict}"
            note += f"; Hmsc {peer['version']}, {iterations} iterations"
            row = replace(row, peer=Measure([peer["seconds"]]), target=30, note=note)
        yield row


GROUPS: dict[str, Group] = {"sdm-hmsc": surveys}
