"""The imaging benchmark's data: an inclined disk with four rings and a clump, seen by 43 antennas."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.float64]

ARCSEC = np.pi / 648_000
ANTENNAS = 43
NOISE = 0.03  # Jy


def baselines(rng: np.random.Generator, count: int) -> tuple[Reals, Reals]:
    """Every pair of antennas over a radian of hour angle, from 23° south towards a source at -40°."""
    places = np.geomspace(2e4, 3e6, ANTENNAS) * np.exp(1j * rng.uniform(0, 2 * np.pi, ANTENNAS))
    near, far = np.triu_indices(ANTENNAS, 1)
    pairs = (places[far] - places[near])[:, np.newaxis]
    latitude, declination = np.radians([-23, -40])
    hours = np.linspace(-0.5, 0.5, (count + len(pairs) - 1) // len(pairs))
    equatorial = (pairs.real + 1j * np.sin(latitude) * pairs.imag) * np.exp(1j * hours)
    v = np.sin(declination) * equatorial.imag + np.cos(declination) * np.cos(latitude) * pairs.imag
    return equatorial.real.ravel()[:count], v.ravel()[:count]


def j0(x: Reals) -> Reals:
    """Bessel's integral, tabulated: the portable archive has no SciPy."""
    table = np.linspace(0, x.max(), 20_000)
    angles = np.pi * (np.arange(256) + 0.5) / 256
    return np.interp(x, table, np.cos(np.outer(table, np.sin(angles))).mean(axis=1))


def visibilities(u: Reals, v: Reals) -> NDArray[np.complex128]:
    """The disk is inclined by 35°, with its major axis 60° east of north."""
    waves = 2 * np.pi * ARCSEC * (v + 1j * u)  # radians for each arcsec north and east
    aligned = waves * np.exp(-1j * np.radians(60))
    face_on = np.hypot(aligned.real, aligned.imag * np.cos(np.radians(35)))
    total = np.zeros(len(waves), np.complex128)
    total += 0.01 * np.exp(-0.5 * (0.07 * np.abs(waves)) ** 2 - 1j * (1.1 * waves.real + 0.9 * waves.imag))
    for radius, width, flux in (0, 0.08, 0.05), (0.3, 0.04, 0.05), (0.62, 0.04, 0.08), (1, 0.06, 0.08):
        total += flux * j0(radius * face_on) * np.exp(-0.5 * (width * face_on) ** 2)
    return total


def write(path: Path, count: int) -> Path:
    """Writes MPoL's npz, in wavelengths, unless it is there."""
    if not path.exists():
        rng = np.random.default_rng(0)
        u, v = baselines(rng, count)
        data = visibilities(u, v) + NOISE * (rng.normal(size=count) + 1j * rng.normal(size=count))
        np.savez(path, uu=u, vv=v, data=data, weight=np.full(count, NOISE**-2))
    return path
