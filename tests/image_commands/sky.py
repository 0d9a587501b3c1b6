"""Reading what the image commands write."""

import json
import subprocess

import numpy as np
from astropy.io import fits
from scipy.ndimage import map_coordinates

ARCSEC = np.pi / 180 / 3600
READING_CODES = {
    "assumed-columns",
    "assumed-unit",
    "dominant-weight",
    "doubtful-field",
    "sideband",
    "unapplied-calibration",
    "unapplied-flags",
}


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def info(gridfold, *arguments):
    return json.loads(gridfold("image", "info", *arguments, "--json").stdout)


def read_sky(path):
    """The pixels, with each one's offsets East and North in arcsec, by the header."""
    image, header = fits.getdata(path, header=True)
    rows, columns = np.indices(image.shape[-2:])
    east = (columns + 1 - header["CRPIX1"]) * header["CDELT1"] * 3600
    north = (rows + 1 - header["CRPIX2"]) * header["CDELT2"] * 3600
    return image.astype(float), east, north


def verify_fits(folder):
    paths = sorted(folder.glob("*.fits"))
    assert paths
    report = subprocess.run(["fitsverify", *paths], capture_output=True, text=True, check=False)
    assert report.returncode == 0, report.stdout


def warning_codes(gridfold, folder, *arguments):
    """The warnings about reading, by their codes. Those about the fit to the weights are left out."""
    gridfold(
        "image", "dirty", *arguments, "--npix", 32, "--no-plots", "--overwrite", "--out", folder / "codes"
    )
    found = summary(folder / "codes")
    pairs = zip(found["warning_codes"], found["warnings"], strict=True)
    return {code: message for code, message in pairs if code in READING_CODES}


def ring(path, radii):
    """The brightest circle's diameter, its South's brightness over its North's, and its centre's over it."""
    image, east, north = read_sky(path)
    cell = north[1, 0] - north[0, 0]
    turns = np.exp(2j * np.pi * (np.arange(72) + 0.5) / 72)
    near = (east + 1j * north)[np.hypot(east, north) < radii.max()]
    points = near[:, None, None] + radii[:, None] * turns
    circles = map_coordinates(
        image, [(points.imag - north[0, 0]) / cell, (east[0, 0] - points.real) / cell], order=1
    )
    centre, size = np.unravel_index(circles.mean(2).argmax(), circles.shape[:2])
    circle = circles[centre, size]
    middle = image[east + 1j * north == near[centre]][0]
    return 2 * radii[size], circle[36:].mean() / circle[:36].mean(), middle / circle.mean()
