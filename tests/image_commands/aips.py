"""UVFITS files with AIPS's tables, and what a reader should make of them."""

import numpy as np
import pytest
from astropy.io import fits

MIDNIGHT = 2459366.5  # 2021-06-01
FREQUENCY, WIDTH = 4.3e10, 1e8


def table(name, columns, version=1, **keys):
    """`columns` maps a name to its format and its values."""
    made = [fits.Column(key, form, array=np.array(values)) for key, (form, values) in columns.items()]
    hdu = fits.BinTableHDU.from_columns(made, name=f"AIPS {name}", ver=version)
    hdu.header.update(keys)
    return hdu


def sources(numbers, names, ra, dec, equinox=2000.0, **more):
    columns = {"ID. NO.": ("J", numbers), "SOURCE": ("20A", names), "RAEPO": ("D", ra), "DECEPO": ("D", dec)}
    columns["EPOCH"] = ("D", np.broadcast_to(equinox, len(names)))
    return table("SU", columns | {key: (f"{np.shape(x)[1]}D", x) for key, x in more.items()})


def flag(source=0, subarray=0, setup=-1, ants=(0, 0), times=(0, 999), ifs=(1, 0), chans=(1, 0), pols="1111"):
    return source, subarray, setup, ants, times, ifs, chans, [bit == "1" for bit in pols]


def flags(rows, version=1, bits="4X"):
    names = ["SOURCE", "SUBARRAY", "FREQ ID", "ANTS", "TIME RANGE", "IFS", "CHANS", "PFLAGS"]
    forms = ["J", "J", "J", "2J", "2E", "2J", "2J", bits]
    values = zip(*rows, strict=True)
    return table("FG", {key: (form, x) for key, form, x in zip(names, forms, values, strict=True)}, version)


class Observation:
    """Rows in no order, whose values are [row, IF, channel, polarization]."""

    def __init__(self, seed, rows=300, ifs=1, channels=1, antennas=range(1, 7), codes=(-1, -2, -3, -4)):
        self.rng = rng = np.random.default_rng(seed)
        self.codes = codes
        self.uvw = rng.normal(0, 1e-5, (3, rows)).astype("f4")
        pairs = rng.random((rows, len(antennas))).argsort()[:, :2]
        self.first, self.second = np.array(antennas)[pairs.T]
        self.time = (0.75 + rng.integers(0, 200, rows) / 288).astype("f4")
        self.subarray = np.ones(rows, int)
        self.parameters = {}
        shape = (rows, ifs, channels, len(codes))
        self.data = (rng.normal(1, 1, shape) + 1j * rng.normal(0, 1, shape)).astype("c8")
        self.weight = rng.uniform(1, 2, shape).astype("f4")
        self.offsets = 1e9 * np.arange(ifs)
        self.frequency = FREQUENCY + self.offsets[:, None] + WIDTH * np.arange(channels)

    def bands(self, widths=WIDTH, sidebands=1):
        count = len(self.offsets)
        columns = {"IF FREQ": ("D", self.offsets), "CH WIDTH": ("E", widths), "SIDEBAND": ("J", sidebands)}
        wide = {key: (f"{count}{form}", [np.broadcast_to(x, count)]) for key, (form, x) in columns.items()}
        return table("FQ", {"FRQSEL": ("J", [1])} | wide)

    def write(self, path, *tables, pointing=(0, 0), step=WIDTH, without=(), **keys):
        if max(self.first.max(), self.second.max()) > 255:
            baseline = 65536 + 2048 * self.first + self.second
        else:
            baseline = 256 * self.first + self.second + (self.subarray - 1) / 100
        given = dict(zip(["UU", "VV", "WW"], self.uvw, strict=True))
        given |= {"DATE": self.time, "BASELINE": baseline} | self.parameters
        given = {key: x for key, x in given.items() if key not in without}
        cube = np.stack([self.data.real, -self.data.imag, self.weight], -1)[:, None, None]
        hdu = fits.GroupsHDU(fits.GroupData(cube, parnames=[*given], pardata=[*given.values()], bitpix=-32))
        axes = [
            ("COMPLEX", 1, 1),
            ("STOKES", self.codes[0], np.sign(self.codes[0])),
            ("FREQ", FREQUENCY, step),
        ]
        axes += [("IF", 1, 1), ("RA", pointing[0], 1), ("DEC", pointing[1], 1)]
        for n, (name, value, delta) in enumerate(axes, 2):
            hdu.header.update({f"CTYPE{n}": name, f"CRVAL{n}": value, f"CDELT{n}": delta, f"CRPIX{n}": 1})
        keys = {"DATE-OBS": "2021-06-01", "EPOCH": 2000.0} | keys
        hdu.header.update({key: x for key, x in keys.items() if x is not None})
        bands = [] if any(x.name == "AIPS FQ" for x in tables) else [self.bands()]
        fits.HDUList([hdu, *bands, *tables]).writeto(path, overwrite=True)
        if "DATE" in given:
            fits.setval(path, "PZERO4", value=MIDNIGHT)
        return path

    def flagged(self, rows):
        """The definition, one flag at a time."""
        mask = np.zeros(self.data.shape, bool)
        for source, subarray, setup, ants, times, ifs, chans, pols in rows:
            hit = (self.time >= np.float32(times[0])) & (self.time <= np.float32(times[1]))
            hit &= (source <= 0) | (self.parameters.get("SOURCE", source) == source)
            hit &= (subarray <= 0) | (self.subarray == subarray)
            hit &= (setup <= 0) | (self.parameters.get("FREQSEL", 1) == setup)
            for antenna in filter(None, ants):
                hit &= (self.first == antenna) | (self.second == antenna)
            ranges = [slice(max(low, 1) - 1, high or None) for low, high in (ifs, chans)]
            mask[hit, *ranges] |= np.array([pols[(abs(code) - 1) % 4] for code in self.codes])
        return mask

    def check(self, found, dropped=False):
        """`found` is what `image info` gave, and `dropped` broadcasts to the values."""
        is_hand = np.isin(self.codes, [1, -1, -2, -5, -6])
        weight = self.weight.astype(float) * is_hand * ~np.broadcast_to(dropped, self.weight.shape)
        mean, total = np.average(self.data, weights=weight), weight.sum(-1)
        u, v, w = self.uvw[..., None, None] * self.frequency
        expected = {"visibilities": np.count_nonzero(total), "weight_sum": total.sum()}
        expected |= {
            "mean_re": mean.real,
            "mean_im": mean.imag,
            "max_baseline": np.hypot(u, v)[total > 0].max(),
        }
        expected["rms_w"] = np.sqrt(np.average(w**2, weights=total))
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-9)
