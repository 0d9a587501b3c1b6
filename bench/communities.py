"""Prints the table of real surveys in docs/explanation/accuracy.md.

usage: communities.py GRIDFOLD DATA SEED [PROTOTYPE]
PROTOTYPE is a Python file with another fit of independent species under a learned prior, to compare with.
"""

import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "sdm_commands"))
import held_out


def default_loss(program: str, family: str, x: np.ndarray, y: np.ndarray, train: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as name:
        tables, out = held_out.write_survey(Path(name), x[train], y[train]), Path(name) / "fit"
        command = [program, "sdm", "fit", *tables, "--family", family, "--no-plots", "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        if not json.loads((out / "summary.json").read_text())["converged"]:
            print(f"a {family} fit of {train.sum()} sites did not converge", file=sys.stderr)
        return float(held_out.Model.load(out).log_loss(x[~train], y[~train]))


def cell(
    program: str, family: str, x: np.ndarray, y: np.ndarray, sets: list[np.ndarray], prototype: object
) -> str:
    """Our mean log-loss over that of intercepts alone, and in brackets over the prototype's, in per cent."""
    if not sets:
        return ""
    ours = np.mean([default_loss(program, family, x, y, train) for train in sets])
    null = np.mean([held_out.null_log_loss(family, y[train], y[~train]) for train in sets])
    text = f"{100 * (ours / null - 1):+.1f}"
    if prototype and family == "binomial":
        theirs = np.mean([held_out.prototype_log_loss(prototype, x, y, train) for train in sets])
        text += f" ({100 * (ours / theirs - 1):+.1f})"
    return text


def main() -> None:
    program, data, seed, *other = sys.argv[1:]
    prototype = SimpleNamespace(**runpy.run_path(other[0])) if other else None
    sizes = [*held_out.SUBSAMPLES, None]
    print("| survey | sites x species | family | 30 sites | 60 | 120 | four fifths |\n" + "|---" * 7 + "|")
    for folder in sorted((Path(data) / "data" / "sdm").iterdir()):
        x, counts = held_out.read_survey(folder)
        for family in ["binomial", *(["nbinom", "poisson"] if np.nanmax(counts) > 1 else [])]:
            # The prototype takes no missing responses, so for all alike they are absences.
            y = (counts > 0).astype(float) if family == "binomial" else counts
            sets = [held_out.training_sets(len(x), size, int(seed)) for size in sizes]
            cells = [cell(program, family, x, y, masks, prototype) for masks in sets]
            print(f"| {folder.name} | {len(y)} x {y.shape[1]} | {family} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
