"""Filling devices: the launches of a search, one fit on two devices, and the wait for a first run."""

import json
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from harness import Group, Measure, Row, Settings, Skipped, agree, run

EQUAL = {"POCL_DEVICES": "basic basic"}  # one thread each
UNEQUAL = {"POCL_DEVICES": "basic pthread"}  # the second has every core


def simulate(settings: Settings, name: str, words: Sequence[object]) -> Path:
    folder = settings.scratch / name
    if not folder.exists():
        run([settings.program("gridfold"), *words, "--out", folder])
    return folder


def disk(settings: Settings, npix: int, channels: int = 1) -> list[object]:
    grid = ["--npix", npix, "--cell", 6.4 / npix]
    words = ["image", "simulate", "--channels", channels, "--noise", 0.01, *grid]
    return [simulate(settings, f"disk-{npix}-{channels}", words) / "visibilities.npz", *grid]


def survey(settings: Settings, sites: int, species: int) -> list[object]:
    words = ["sdm", "simulate", "--sites", sites, "--species", species]
    folder = simulate(settings, f"survey-{sites}-{species}", words)
    return ["--species", folder / "species.csv", "--env", folder / "env.csv"]


def mosaic(settings: Settings, npix: int) -> list[object]:
    """Eight pointings around a ring, each a file of its own, with a point source between each pair."""
    from astropy.io import fits

    random = np.random.default_rng(0)
    fwhm, frequency, rows = 20.0, 1e11, 20_000
    turns = np.exp(2j * np.pi * np.arange(16) / 16)
    files = []
    for index, centre in enumerate(0.7 * fwhm * turns[::2]):
        u, v = random.normal(0, 4e4, (2, rows)).clip(-2e5, 2e5)
        data = random.normal(0, 0.1, (rows, 2)) @ [1, 1j]
        for place in 0.6 * fwhm * turns[1::2] - centre:
            phase = 2 * np.pi * np.radians(1 / 3600) * (u * place.real + v * place.imag)
            data += 0.5 ** (2 * abs(place) / fwhm) ** 2 * np.exp(-1j * phase)
        cells = np.column_stack([data.real, data.imag, np.full(rows, 100)]).reshape(rows, 1, 1, 1, 1, 3)
        names = ["UU", "VV", "WW", "BASELINE", "DATE"]
        values = [u / frequency, v / frequency, np.zeros(rows), np.full(rows, 258), np.full(rows, 2460000)]
        groups = fits.GroupsHDU(fits.GroupData(cells, parnames=names, pardata=values, bitpix=-32))
        axes = {"COMPLEX": 1, "STOKES": 1, "FREQ": frequency, "RA": 10 + centre.real / 3600}
        for axis, (kind, value) in enumerate((axes | {"DEC": centre.imag / 3600}).items(), 2):
            groups.header.update({f"CTYPE{axis}": kind, f"CRVAL{axis}": value})
            groups.header.update({f"CRPIX{axis}": 1, f"CDELT{axis}": 1})
        files.append(settings.scratch / f"pointing-{index}.uvfits")
        groups.writeto(files[-1], overwrite=True)
    beam = ["--primary-beam", "gaussian", "--primary-beam-fwhm", fwhm]
    return [*files, "--npix", npix, "--cell", 64 / npix, *beam]


def finish(program: Path, words: Sequence[object], out: Path, environment: dict[str, str]) -> tuple[Any, Any]:
    """The finished process and its summary."""
    shutil.rmtree(out, ignore_errors=True)
    finished = run([program, *words, "--no-plots", "--out", out], environment)
    return finished, json.loads((out / "summary.json").read_text())


def launches(settings: Settings) -> Iterator[Row]:
    """In the GPU form, on whatever device. The count takes in the final refit, which has no batch."""
    counter = settings.bin.parent / "lib" / "libcount_launches.so"
    if not counter.exists():
        raise Skipped(f"{counter} is not built")
    folds = 2 if settings.quick else 5
    image = ["image", "cv", *disk(settings, 96), "--likelihood", "gridded"]
    species = ["sdm", "cv", *survey(settings, 300, 12), "--shrinkage", 1, "--factors", 3]
    for name, job in [
        ("96² images", [*image, "--tsv", "1e-3:1:4", "--sparsity", "1e-4:1e-2:4"]),
        ("300 x 12 species", [*species, "--env-l2", "1e-4:1e-1:4", "--assoc-l2", "1e-4:1e-1:4"]),
    ]:
        words = [*job, "--folds", folds, "--kernels", "gpu", "--device", settings.device]
        counts, scores = [], []
        for program in filter(None, [settings.program("gridfold"), settings.earlier]):
            out = settings.scratch / "launches"
            finished, _ = finish(program, words, out, {"LD_PRELOAD": str(counter)})
            counts.append(Measure([finished.report["launches"]], "launches"))
            scores.append(np.genfromtxt(out / "scores.csv", delimiter=",", names=True)["test"].mean())
        checks = [agree("mean score", scores[0], score, 0.01) for score in scores[1:]]
        peer = counts[1] if settings.earlier else None
        yield Row(f"a search of {16 * folds} fits, {name}", counts[0], peer, target=10, checks=checks)


def train_twice(settings: Settings, job: Sequence[object]) -> float:
    """Half the time of two separate fits at once, which is the best that sharing one could do."""

    def train(name: str) -> float:
        words = [*job, "--device", "cpu:0"]
        summary = finish(settings.program("gridfold"), words, settings.scratch / name, EQUAL)[1]
        return float(summary["seconds"]["train"])

    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(train, "ab")) / 2


def race(settings: Settings, work: str, job: Sequence[object], equal: bool) -> Row:
    """Both devices and the faster one in turns, after a run that fills the kernel cache."""
    environment, alone = (EQUAL, "cpu:0") if equal else (UNEQUAL, "name:pthread")
    program, out = settings.program("gridfold"), settings.scratch / "split"
    finish(program, [*job, "--device", "cpu:all"], out, environment)
    both, one, twice = [], [], []
    for _ in range(1 if settings.quick else 5 if equal else 3):
        both.append(finish(program, [*job, "--device", "cpu:all"], out, environment))
        one.append(finish(program, [*job, "--device", alone], out, environment))
        twice += [train_twice(settings, job)] if equal else []
    train = [Measure([summary["seconds"]["train"] for _, summary in side]) for side in (both, one)]
    whole = [Measure([finished.seconds for finished, _ in side]).median for side in (both, one)]
    shares = ", ".join(f"{summary['device_shares'][0]:.0%}" for _, summary in both)
    note = f"{train[0].median / train[1].median:.2f} of the time, {whole[0] / whole[1]:.2f} of the process's"
    if equal:
        note += f"; two separate fits take {Measure(twice).median / train[1].median:.2f} each"
    answer = "loss" if job[0] == "image" else "log_likelihood"
    return Row(
        f"{work}, training: {'equal devices against one' if equal else 'unequal ones against the faster'}",
        train[0],
        train[1],
        target=1 / 0.65 if equal else 1,
        checks=[agree(answer, both[-1][1][answer], one[-1][1][answer], 1e-3)],
        note=f"{note}; the first device took {shares}",
    )


def split(settings: Settings) -> Iterator[Row]:
    sites, species, npix = (500, 100, 128) if settings.quick else (6000, 1000, 384)
    strengths = ["--tsv", 1e-3, "--sparsity", 1e-4]
    cube = ["image", "fit", *disk(settings, npix, 8), *strengths, "--tv-channel", 1e-4]
    for name, job in [
        (f"a default fit of {sites} x {species} species", ["sdm", "fit", *survey(settings, sites, species)]),
        (f"a tied cube of 8 x {npix}²", cube),
        (f"a {npix}² mosaic of 8 pointings", ["image", "fit", *mosaic(settings, npix), *strengths]),
    ]:
        for equal in True, False:
            yield race(settings, name, job, equal)


def cold(settings: Settings) -> Iterator[Row]:
    """Each release at its own defaults."""
    cache, out = settings.scratch / "cold-cache", settings.scratch / "cold"
    empty = dict.fromkeys(["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "NEO_CACHE_DIR"], str(cache))
    programs = [program for program in (settings.program("gridfold"), settings.earlier) if program]
    for job in ["sdm", "fit", *survey(settings, 500, 20)], ["image", "fit", *disk(settings, 128)]:
        times: dict[Path, list[float]] = {program: [] for program in programs}
        for program in (1 if settings.quick else 5) * programs:
            shutil.rmtree(cache, ignore_errors=True)
            times[program].append(finish(program, [*job, "--device", settings.device], out, empty)[0].seconds)
        ours, *earlier = map(Measure, times.values())
        yield Row(
            f"a first `{job[0]} fit`, cold kernel cache", ours, earlier[0] if earlier else None, target=2
        )


GROUPS: dict[str, Group] = {"devices-launches": launches, "devices-split": split, "devices-cold": cold}
