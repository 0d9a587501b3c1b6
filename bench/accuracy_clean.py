"""Prints the comparisons with WSClean in docs/explanation/accuracy.md. It needs wsclean and python3-casacore.

usage: accuracy_clean.py GRIDFOLD DATA [SEED...]
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import Runner, arrays, known_skies
from astropy.io import fits
from astropy.wcs import WCS
from casacore import tables
from scipy.ndimage import map_coordinates
from scipy.special import j1

LIGHT = 299792458.0
# Its default, a smaller transform that is then resampled, is off by a tenth of the peak on small fields.
WSCLEAN = "wsclean -quiet -weight natural -no-small-inversion -padding 2 -no-update-model-required"
MULTISCALE = "-multiscale -niter 200000 -mgain 0.8 -auto-mask 3 -auto-threshold 0.3"


def wsclean(path: Path, npix: int, cell: float, words: str) -> Path:
    name = path.parent / "wsclean"
    grid = ["-size", str(npix), str(npix), "-scale", f"{cell}asec", "-name", str(name)]
    subprocess.run([*WSCLEAN.split(), *grid, *words.split(), str(path)], check=True, capture_output=True)
    return name.with_name("wsclean-image.fits")


def unpack(data: Path, name: str, folder: Path) -> Path:
    with tarfile.open(data / f"{name}.tar.gz") as archive:
        archive.extractall(folder)
    return folder / name


def fill_set(path: Path, observed: Any) -> None:
    """Makes a set's first rows the visibilities of an npz file, and flags the others."""
    frequency = tables.table(f"{path}/SPECTRAL_WINDOW", ack=False).getcell("CHAN_FREQ", 0)[0]
    with tables.table(str(path), readonly=False, ack=False) as main:
        rows, count = main.nrows(), len(observed["uu"])
        uvw = np.column_stack([observed["uu"], observed["vv"], np.zeros(count)]) * LIGHT / frequency
        main.putcol("UVW", np.resize(uvw, (rows, 3)))
        main.putcol("FIELD_ID", np.zeros(rows, "i4"))
        for column, values in (
            ("DATA", np.resize(observed["data"].conj(), rows)),
            ("WEIGHT_SPECTRUM", np.resize(observed["weight"] / 2, rows)),
            ("FLAG", np.arange(rows) >= count),
        ):
            main.putcol(column, np.repeat(values, 2).reshape(rows, 1, 2))


def through_beam(sky: known_skies.Sky, path: Path) -> Any:
    """The true sky in Jy/beam, on the pixels and with the beam of a restored image."""
    header = fits.getheader(path)
    _, east, north = known_skies.read_sky(path)
    major, minor = (header[key] * 3600 / known_skies.FWHM for key in ("BMAJ", "BMIN"))
    truth = np.zeros(east.shape)
    for place, sigma, flux in zip(sky.places, sky.sigmas, sky.fluxes, strict=True):
        turned = (east + 1j * north - place) * np.exp(1j * np.radians(header["BPA"]))
        along, across = np.hypot(major, sigma), np.hypot(minor, sigma)
        shape = np.exp(-((turned.imag / along) ** 2 + (turned.real / across) ** 2) / 2)
        truth += flux * major * minor / (along * across) * shape
    return truth


def restored_errors(image: Runner, path: Path, baselines: Path, name: str, seed: int) -> list[float]:
    sky = known_skies.observe(name, baselines, seed, image.folder / "sky.npz")
    fill_set(path, np.load(image.folder / "sky.npz"))
    results = image("cv", path, "--restore", "--weighting", "natural")
    npix, cell, beam = results["options"]["npix"], results["options"]["cell"], results["beam"]
    shape = f"-beam-shape {beam['major']}asec {beam['minor']}asec {beam['angle']}deg"
    # CLEAN gets twice the field, and is judged on ours.
    theirs = fits.getdata(wsclean(path, 2 * npix, cell, f"{MULTISCALE} {shape}")).squeeze()
    theirs = theirs[npix // 2 :, npix // 2 + 1 :][:npix, :npix]
    truth = through_beam(sky, image.out / "restored.fits")
    ours = fits.getdata(image.out / "restored.fits")
    return [float(np.linalg.norm(found - truth) / np.linalg.norm(truth)) for found in (ours, theirs)]


def compare_mosaic(image: Runner, path: Path) -> str:
    """Our dirty mosaic against WSClean's image of each field, which is combined here."""
    results = image("dirty", path, "--field", "all", "--weighting", "natural")
    ours, header = fits.getdata(image.out / "dirty.fits", header=True)
    places = WCS(header).all_pix2world(*np.indices(ours.shape)[::-1], 0)
    main, sums = tables.table(str(path), ack=False), np.zeros((2, *ours.shape))
    directions = np.degrees(tables.table(f"{path}/FIELD", ack=False).getcol("PHASE_DIR")[:, 0])
    cell, worst = results["options"]["cell"], 0.0
    for field, pointing in enumerate(results["pointings"]):
        theirs, own = fits.getdata(wsclean(path, 384, cell, f"-field {field}"), header=True)
        theirs = theirs.squeeze()
        image("dirty", path, "--field", field, "--weighting", "natural", "--npix", 384, "--cell", cell)
        difference = fits.getdata(image.out / "dirty.fits")[:, :-1] - theirs[:, 1:]
        worst = max(worst, abs(difference).max() / np.nanmax(ours))
        own["CRVAL1"], own["CRVAL2"] = directions[field]
        x, y = WCS(own, fix=False).celestial.all_world2pix(*places, 0)
        angle = 2 * 1.61634 * np.hypot(x - 192, y - 192).clip(1e-9) * cell / pointing["fwhm"]
        beam = (2 * j1(angle) / angle) ** 2
        weight = main.query(f"FIELD_ID = {field}").getcol("WEIGHT_SPECTRUM").sum()
        sums += weight * beam * np.array([map_coordinates(theirs, [y, x]), beam])
    error = (sums[0] / sums[1] - ours) / np.nanmax(ours)
    return (
        f"antennae.ms, as shares of the peak: one field differs by at most {worst:.4f}, and the mosaic by "
        f"{np.sqrt(np.nanmean(error**2)):.4f} rms and at most {np.nanmax(abs(error)):.4f}"
    )


def main() -> None:
    program, folder, *seeds = sys.argv[1:]
    data = Path(folder) / "data" / "imaging"
    with tempfile.TemporaryDirectory() as scratch:
        image = Runner(program, Path(scratch))
        path = unpack(data, "antennae.ms", image.folder)
        print(compare_mosaic(image, path), flush=True)
        baselines = arrays(image, data)
        for array in "ALMA", "simulated":
            for name in known_skies.BOUNDS:
                errors = np.array(
                    [
                        restored_errors(image, path, baselines[array], name, int(seed))
                        for seed in seeds or range(200, 203)
                    ]
                )
                ours, theirs = errors.mean(0)
                closer = f"{np.sum(errors[:, 0] < errors[:, 1])} of {len(errors)}"
                print(f"| {array} | {name} | {ours:.3f} | {theirs:.3f} | {closer} |", flush=True)


if __name__ == "__main__":
    main()
