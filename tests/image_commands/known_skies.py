"""Five skies of Gaussians, observed on any baselines, and the error of an image of one.

Lengths are in units of the array's resolution. The seed turns and moves the sky, and draws the noise.
"""

from dataclasses import dataclass

import numpy as np
from astropy.io import fits
from scipy.optimize import minimize
from sky import ARCSEC, read_sky

FWHM = 2.355
PEAK_OVER_NOISE = 300
# The largest error that `image cv` may leave at its defaults.
BOUNDS = {"ring": 0.05, "disk": 0.10, "jet": 0.18, "double": 0.08, "halo": 0.22}


def loop(radius, width, flux, tilt=1.0, contrast=0.0):
    count = int(8 * radius / width) + 8
    turns = np.exp(2j * np.pi * np.arange(count) / count)
    fluxes = flux * (1 + contrast * turns.real) / count
    return [(radius * (z.real + 1j * tilt * z.imag), width, f) for z, f in zip(turns, fluxes, strict=True)]


# Each component's place (East + i North), sigma and flux.
COMPONENTS = {
    "ring": loop(3.5, 0.5, 4, contrast=0.85),
    "disk": [(0, 0.4, 0.03), *loop(2, 0.35, 0.07, 0.75), *loop(4.2, 0.5, 0.1, 0.75)],
    "jet": [(0, 0.1, 1)] + [(x + 0.03j * x**2, 0.15 + 0.07 * x, 0.5 / x) for x in 1 + 0.7 * np.arange(10)],
    "double": [(5 + 4j, 0.1, 1), (-3 - 1j, 0.3, 0.3)],
    "halo": [(0, 0.15, 0.1), (0.5, 1.5, 0.9)],
}


def gaussian(u, v, flux, place=0j, sigma=0.0):
    """The visibilities of one component, with lengths in arcsec."""
    q = (u + 1j * v) * ARCSEC
    return flux * np.exp(-2 * (np.pi * sigma * abs(q)) ** 2 - 2j * np.pi * (q * np.conj(place)).real)


@dataclass
class Sky:
    resolution: float
    places: np.ndarray
    sigmas: np.ndarray
    fluxes: np.ndarray

    def judge(self, path, align=False):
        """An image's flux over the truth's, and its relative error once both are blurred by half a beam.

        With `align`, the image is first moved to where that error is least.
        """
        image, east, north = read_sky(path)
        image *= (north[1, 0] - north[0, 0]) ** 2
        blur = self.resolution / 2 / FWHM
        limit = max(abs(east).max(), 14 * self.resolution) + 2 * self.resolution
        samples = np.arange(-limit, limit, blur / 1.5)

        def profiles(centres, sigmas):
            return np.exp(-(((samples - centres[:, None]) / sigmas) ** 2) / 2) / sigmas

        widths = np.hypot(self.sigmas, blur)[:, None]
        wanted = profiles(self.places.imag, widths).T * self.fluxes @ profiles(self.places.real, widths)

        def error(shift):
            found = (
                profiles(north[:, 0] + blur * shift[1], blur).T
                @ image
                @ profiles(east[0] + blur * shift[0], blur)
            )
            return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)

        if not align:
            return image.sum() / self.fluxes.sum(), error([0, 0])
        apart = np.average(self.places, weights=self.fluxes) - np.average(east + 1j * north, weights=image)
        return image.sum() / self.fluxes.sum(), minimize(error, np.array([apart.real, apart.imag]) / blur).fun


def observe(name, baselines, seed, path):
    """Writes the visibilities of a sky on the baselines of an npz file, and returns the sky."""
    u, v, weight = (np.load(baselines)[key].ravel().astype(float) for key in ("uu", "vv", "weight"))
    u, v, weight = u[weight > 0], v[weight > 0], weight[weight > 0] / weight.sum()
    resolution = FWHM / (np.pi * ARCSEC * np.sqrt(2 * weight @ (u**2 + v**2)))
    places, sigmas, fluxes = (np.array(column) for column in zip(*COMPONENTS[name], strict=True))
    random = np.random.default_rng(seed)
    places = places * np.exp(2j * np.pi * random.random()) + random.uniform(-1, 1, 2) @ [1, 1j]
    sky = Sky(resolution, places * resolution, sigmas * resolution, fluxes)
    data = sum(gaussian(u, v, *part) for part in zip(sky.fluxes, sky.places, sky.sigmas, strict=True))
    peak = max(abs(weight @ (data / gaussian(u, v, 1, place))) for place in sky.places)
    weight = weight * (PEAK_OVER_NOISE / peak) ** 2
    noise = [1, 1j] @ np.random.default_rng(seed + 1).normal(size=(2, len(u))) / np.sqrt(weight)
    np.savez(path, uu=u, vv=v, weight=weight, data=data + noise)
    return sky


def read_array(path):
    """The baselines of a UVFITS file's first IF, with their stations and times, for an npz file."""
    with fits.open(path) as file:
        groups, frequency = file[0].data, file[0].header["CRVAL4"]
        weight = groups.data.reshape(len(groups), -1, 3)[:, :2, 2].clip(0).sum(1).astype(float)
        uu, vv = (frequency * groups.par(index).astype(float) for index in (0, 1))
        station1, station2 = divmod(groups.par("BASELINE").astype(int), 256)
        time_mjd = groups.par("DATE").astype(float) - 2400000.5
    found = {
        "uu": uu,
        "vv": vv,
        "weight": weight,
        "station1": station1,
        "station2": station2,
        "time_mjd": time_mjd,
    }
    return {name: values[weight > 0] for name, values in found.items()}


def corrupt(path, array, seed, amplitude_error=0.1):
    """Gives each station a random gain in each scan, and returns those by [scan, station]."""
    observed = dict(np.load(path))
    times, moment = np.unique(array["time_mjd"], return_inverse=True)
    scan = np.r_[0, np.cumsum(np.diff(times) * 86400 > 61)][moment]
    random = np.random.default_rng(seed + 2)
    shape = scan.max() + 1, max(array["station1"].max(), array["station2"].max()) + 1
    gains = random.normal(1, amplitude_error, shape) * np.exp(2j * np.pi * random.random(shape))
    observed["data"] *= gains[scan, array["station1"]] * gains[scan, array["station2"]].conj()
    np.savez(path, **array | observed)
    return gains
