"""Default fits of real surveys beside Hmsc, with every fifth site held out."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import BENCH, Group, Measure, Row, Settings, agree, run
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


def beside_hmsc(settings: Settings, row: Row, work: Path, y: np.ndarray, ours: float, margin: float) -> Row:
    """`y` is held out, and `ours` is our log-loss on it, which may exceed Hmsc's by the margin."""
    if not has_hmsc():
        return replace(row, note=f"log-loss {ours:.4f}")
    iterations = ITERATIONS // 10 if settings.quick else ITERATIONS
    peer = run(["Rscript", BENCH / "peer_hmsc.R", work, iterations]).report
    theirs = log_loss(y, read_table(work / "hmsc.csv"))
    verdict = "met" if ours <= (1 + margin) * theirs else "MISSED"
    note = f"log-loss {ours:.4f} vs {theirs:.4f}, within {margin:.1%}: {verdict}"
    note += f"; Hmsc {peer['version']}, {iterations} iterations"
    return replace(row, peer=Measure([peer["seconds"]]), note=note)


def timed_fit(name: str, y: np.ndarray, command: list[object], target: float) -> Row:
    title = f"{name}, {len(y)} x {y.shape[1]}: the whole `sdm fit` process (Hmsc: sampling alone)"
    return Row(title, Measure([run([*command, "--no-plots"]).seconds for _ in range(6)][1:]), target=target)


def surveys(settings: Settings) -> Iterator[Row]:
    for name in SURVEYS[:1] if settings.quick else SURVEYS:
        x, y = read_presences(settings, name)
        test = np.arange(len(y)) % 5 == 4
        work = settings.scratch / f"hmsc-{name}"
        work.mkdir()
        row = timed_fit(name, y[~test], fit_command(settings, work, x[~test], y[~test]), 30)
        ours = log_loss(y[test], predict_at(settings, work, x[test]))
        yield beside_hmsc(settings, row, work, y[test], ours, 0.005)


def with_traits(settings: Settings) -> Iterator[Row]:
    """Fungi on logs, with their traits and tree, and a random effect of the reserve."""
    source, work = settings.dataset("data/sdm/beech_fungi"), settings.scratch / "hmsc-traits"
    work.mkdir()
    species, env = (
        np.loadtxt(source / f"{name}.csv", str, delimiter=",")[:, 1:] for name in ("species", "env")
    )
    # Every third species, since with all of them Hmsc takes most of a second for each iteration.
    species, env = species[:, ::3], env[:, env[0] != "REGION"]
    env[0, env[0] == "RESERVE"] = "group"
    y = (species[1:].astype(float) > 0).astype(int)
    test = np.arange(len(y)) % 5 == 4
    # Hmsc needs the held-out logs' reserves among the others.
    test &= np.isin(env[1:, -1], env[1:, -1][~test])
    tables = {"y": (species[0], y[~test]), "x": (env[0], env[1:][~test]), "new_x": (env[0], env[1:][test])}
    for name, (header, rows) in tables.items():
        np.savetxt(work / f"{name}.csv", rows, "%s", ",", header=",".join(header), comments="")
    for name in "traits.csv", "tree.nwk":
        shutil.copy(source / name, work)
    sdm, device = [settings.program("gridfold"), "sdm"], ["--device", settings.device]
    inputs = ["--species", work / "y.csv", "--env", work / "x.csv", "--formula", ". + (1 | group)"]
    inputs += ["--traits", work / "traits.csv", "--phylogeny", work / "tree.nwk"]
    name = "beech_fungi with traits, a tree and a random effect"
    row = timed_fit(name, y[~test], [*sdm, "fit", *inputs, *device, "--out", work / "fit"], 50)
    run(
        [*sdm, "predict", work / "fit/model.npz", "--env", work / "new_x.csv", *device, "--out", work / "new"]
    )
    yield beside_hmsc(
        settings, row, work, y[test], log_loss(y[test], read_table(work / "new/predictions.csv")), 0.01
    )


def large_tree(settings: Settings) -> Iterator[Row]:
    """Hmsc would need matrices of species x species here."""
    sdm, device = [settings.program("gridfold"), "sdm"], ["--device", settings.device, "--no-plots"]
    for species in (200, 2000) if settings.quick else (2000, 20_000):
        work = settings.scratch / f"tree-{species}"
        shape = ["--sites", 300, "--species", species, "--groups", 30, "--trait-count", 3]
        run([*sdm, "simulate", *shape, "--tree", "--phylogenetic-signal", 0.5, "--out", work])
        inputs = [
            word for name in ("species", "env", "traits") for word in (f"--{name}", work / f"{name}.csv")
        ]
        inputs += ["--phylogeny", work / "tree.nwk", "--formula", ". + (1 | plot)"]
        done = run([*sdm, "fit", *inputs, *device, "--out", work / "fit"])
        signal = json.loads((work / "fit/summary.json").read_text())["phylogenetic_signal"]
        title = f"300 x {species} with traits, a tree and a random effect"
        yield Row(title, Measure([done.seconds]), checks=[agree("phylogenetic signal", signal, 0.5, 0.3)])
        yield Row(f"{title}: peak memory", done.peak, limit=2e9)


GROUPS: dict[str, Group] = {"sdm-hmsc": surveys, "sdm-hmsc-traits": with_traits, "sdm-tree": large_tree}
