"""Prints the table of known skies in docs/explanation/accuracy.md.

usage: accuracy.py GRIDFOLD DATA [SEED...]
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "image_commands"))
import known_skies

# Multiples of the automatic strengths, among which the truth picks for the gridded loss.
TSV = [1e-4, 1e-2, 0.1, 1, 10]
SPARSITY = [0.1, 1, 3, 10, 30]


class Runner:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder, self.out = program, folder, folder / "out"

    def __call__(self, *words: object) -> dict[str, Any]:
        command = [self.program, "image", *words, "--no-plots", "--overwrite", "--out", self.out]
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
        results: dict[str, Any] = json.loads((self.out / "summary.json").read_text())
        return results

    def keep(self, name: str) -> Path:
        return (self.out / name).rename(self.folder / name)


def arrays(image: Runner, data: Path) -> dict[str, Path]:
    """The baselines of each array, as npz files."""
    image("simulate")
    simulated = image.keep("visibilities.npz")
    image("fit", data / "m87_mojave.uvfits", "--npix", 64, "--max-evaluations", 1)
    image("predict", image.keep("image.fits"), data / "m87_mojave.uvfits")
    return {"ALMA": data / "hd142527_mpol.npz", "simulated": simulated, "VLBA": image.keep("model.npz")}


def best_gridded(image: Runner, sky: known_skies.Sky, path: Path, options: dict[str, Any]) -> float:
    """The least error over the strengths, on the grid of `options` and on that of the baselines."""
    errors = []
    for grid in (["--npix", options["npix"], "--cell", options["cell"]], []):
        fit = ["fit", path, "--likelihood", "gridded", *grid]
        middle = image(*fit, "--tsv", "auto", "--sparsity", "auto")["options"]
        for tsv, sparsity in itertools.product(TSV, SPARSITY):
            image(*fit, "--tsv", tsv * middle["tsv"], "--sparsity", sparsity * middle["sparsity"])
            errors.append(sky.judge(image.out / "image.fits")[1])
    return float(min(errors))


def row(image: Runner, baselines: Path, name: str, seeds: list[int]) -> list[str]:
    path = image.folder / "sky.npz"
    found, codes, gridded = [], set(), 0.0
    for seed in seeds:
        sky = known_skies.observe(name, baselines, seed, path)
        results = image("cv", path)
        found.append([*sky.judge(image.out / "image.fits"), results["chi2"]])
        codes |= set(results["warning_codes"])
        if seed == seeds[0]:
            gridded = best_gridded(image, sky, path, results["options"])
    flux, error, chi2 = np.transpose(found)
    return [
        f"{error.mean():.3f} ({error.max():.3f})",
        f"{flux.min():.2f} to {flux.max():.2f}",
        f"{chi2.max():.2f}",
        ", ".join(sorted(codes)) or "none",
        f"{gridded:.3f}",
    ]


def main() -> None:
    program, data, *seeds = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        image = Runner(program, Path(folder))
        for array, baselines in arrays(image, Path(data) / "data" / "imaging").items():
            for name in known_skies.BOUNDS:
                cells = row(image, baselines, name, [int(seed) for seed in seeds] or list(range(200, 205)))
                print("|", " | ".join([array, name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
