"""Prints the table of self-calibrated skies in docs/explanation/accuracy.md.

usage: accuracy_selfcal.py GRIDFOLD DATA [SEED...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from accuracy import Runner, known_skies


def row(image: Runner, array: Path, name: str, seeds: list[int]) -> list[str]:
    path, found, codes = image.folder / "sky.npz", [], set()
    for seed in seeds:
        sky = known_skies.observe(name, array, seed, path)
        image("cv", path)
        _, uncorrupted = sky.judge(image.out / "image.fits", align=True)
        known_skies.corrupt(path, dict(np.load(array)), seed)
        codes |= set(image("cv", path, "--selfcal", "complex")["warning_codes"])
        found.append([uncorrupted, *sky.judge(image.out / "image.fits", align=True)])
    before, flux, after = np.transpose(found)
    return [
        f"{before.mean():.3f}",
        f"{after.mean():.3f}",
        f"{min(after / before):.2f} to {max(after / before):.2f}",
        f"{flux.min():.2f} to {flux.max():.2f}",
        ", ".join(sorted(codes)) or "none",
    ]


def main() -> None:
    program, data, *seeds = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        image, array = Runner(program, Path(folder)), Path(folder) / "array.npz"
        np.savez(array, **known_skies.read_array(Path(data) / "data" / "imaging" / "m87_mojave.uvfits"))
        for name in known_skies.BOUNDS:
            cells = row(image, array, name, [int(seed) for seed in seeds] or list(range(200, 203)))
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
