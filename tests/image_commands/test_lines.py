"""Continuum subtraction, signed images and moment maps, against a known rotating disk."""

import aips
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from known_skies import gaussian
from sky import read_sky, summary, table, verify_fits

LIGHT, REST, WIDTH = 299792.458, 230.538e9, 0.5
VELOCITIES = 5 + WIDTH * np.arange(-12, 13)
FREQUENCIES = REST * (1 - VELOCITIES / LIGHT)
U, V = np.random.default_rng(0).normal(0, 1.5e5, (2, 1500)).clip(-4.5e5, 4.5e5)
GRID = ["--npix", 48, "--cell", 0.1]
FIT = [*GRID, "--tsv", "auto", "--sparsity", "auto"]


def write(path, data, sigma, **more):
    noise = np.random.default_rng(1).normal(0, sigma, (*data.shape, 2)) @ [1, 1j]
    arrays = {"uu": U, "vv": V, "weight": sigma**-2.0}
    np.savez(
        path,
        data=data + noise,
        **{name: np.broadcast_to(x, data.shape) for name, x in arrays.items()},
        **more,
    )
    return path


def disk(place):
    """The brightness integrated over the line, in Jy/arcsec² km/s, and the line's centre."""
    along = place * np.exp(-0.5j)
    radius = np.hypot(along.real, along.imag / 0.7)
    return 4 * np.exp(-(radius**2) / 2 / 0.8**2), 5 + 2.5 * along.real / np.hypot(radius, 0.8)


@pytest.fixture(scope="module")
def rotating(gridfold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    places = (np.arange(-2.3, 2.31, 0.1)[:, None] + 1j * np.arange(-2.3, 2.31, 0.1)).ravel()
    integral, centre = disk(places)
    cube = integral * np.exp(-((VELOCITIES[:, None] - centre) ** 2) / 2 / 0.5**2) / (0.5 * np.sqrt(2 * np.pi))
    line = cube @ gaussian(U, V, 0.01, places[:, None])
    continuum = np.outer(1 + 0.02 * np.arange(len(VELOCITIES)), gaussian(U, V, 2, 0.2j, 0.3))
    path = write(folder / "disk.npz", line + continuum, 0.1, frequency_hz=FREQUENCIES)
    words = [
        "--line-free",
        "0:3,21:24",
        "--continuum-order",
        1,
        "--channels",
        "4:20",
        "--rest-frequency",
        REST,
    ]
    gridfold("image", "cv", path, *GRID, *words, "--moments", "--out", folder / "out")
    return folder / "out", cube.sum(1)[4:21] * 0.01


def test_the_moments_are_the_disk_s(rotating):
    total, east, north = read_sky(rotating[0] / "moment0.fits")
    integral, centre = disk(east + 1j * north)
    bright = integral > integral.max() / 10
    errors = abs(fits.getdata(rotating[0] / "moment1.fits") - centre)[bright]
    assert np.sqrt(np.mean(errors**2)) < WIDTH / 10 and np.mean(errors < WIDTH / 5) > 0.95
    assert np.median(fits.getdata(rotating[0] / "moment2.fits")[bright]) == pytest.approx(0.5, rel=0.1)
    assert total.sum() == pytest.approx(integral.sum(), rel=0.1)
    assert np.isnan(fits.getdata(rotating[0] / "moment1.fits")[0, 0])
    assert [fits.getval(rotating[0] / f"moment{n}.fits", "BUNIT") for n in (0, 1)] == [
        "Jy arcsec-2 km s-1",
        "km/s",
    ]
    verify_fits(rotating[0])


def test_the_spectrum_and_the_axis_are_in_velocity(gridfold, rotating):
    spectrum = table(rotating[0] / "spectrum.csv")
    np.testing.assert_allclose(spectrum["velocity"], VELOCITIES[4:21], atol=1e-6)
    np.testing.assert_allclose(spectrum["flux"], rotating[1], atol=0.05 * rotating[1].max())
    axis = WCS(fits.getheader(rotating[0] / "image.fits")).spectral
    assert axis.wcs.ctype[0] == "VRAD" and axis.wcs.restfrq == REST
    np.testing.assert_allclose(axis.pixel_to_world_values(np.arange(17)) / 1e3, VELOCITIES[4:21], atol=1e-6)
    words = ["image", "predict", rotating[0] / "image.fits", rotating[0].parent / "disk.npz", "--overwrite"]
    words += ["--no-plots", "--out", rotating[0].parent / "model"]
    assert "planes meet channels" not in gridfold(*words, "--channels", "4:20").stderr
    assert "planes meet channels" in gridfold(*words, "--channels", "5:21").stderr


@pytest.mark.parametrize("order", [0, 2])
def test_the_continuum_is_each_row_s_weighted_polynomial(samples, tmp_path, order):
    observed = aips.Observation(3, rows=40, ifs=2, channels=6, codes=(-1,))
    observed.weight[observed.rng.random(observed.weight.shape) < 0.3] = 0
    observed.weight[0, :, :2] = observed.weight[0, 1, 4:] = 0
    path = observed.write(tmp_path / "a.uvfits")
    found = samples("--line-free", "0:1,6:7, 10~11", "--continuum-order", order, path)[:, 6:].astype(float)
    free, frequency = np.array([0, 1, 6, 7, 10, 11]), observed.frequency.ravel() / 1e9 - 43
    for row, data, weight in zip(
        found.reshape(40, 12, 3), observed.data.reshape(40, 12), observed.weight.reshape(40, 12), strict=True
    ):
        if np.count_nonzero(weight[free]) <= order:
            assert not row[:, 2].any()
            continue
        fit = np.polyfit(
            frequency[free], data[free].astype(complex), order, w=np.sqrt(weight[free].astype(float))
        )
        expected = (data - np.polyval(fit, frequency))[weight > 0]
        np.testing.assert_allclose((row[:, :2] @ [1, 1j])[weight > 0], expected, atol=1e-7)
        np.testing.assert_array_equal(row[:, 2], weight)


@pytest.fixture(scope="module")
def absorption(tmp_path_factory):
    data = np.outer([1, -1], gaussian(U, V, 1, 0.3 - 0.2j, 0.2))
    return write(tmp_path_factory.mktemp("absorption") / "two.npz", data, 0.1)


def test_absorption_is_negative(gridfold, absorption, tmp_path):
    gridfold("image", "fit", absorption, "--tsv", "auto", "--sparsity", "auto", "--signed", "--out", tmp_path)
    assert table(tmp_path / "channels.csv")["flux"] == pytest.approx([1, -1], abs=0.1)
    assert summary(tmp_path)["warnings"] == []


def test_a_signed_image_that_nothing_anchors_is_warned_of(gridfold, absorption, tmp_path):
    gridfold("image", "fit", absorption, *GRID, "--tsv", "auto", "--signed", "--no-plots", "--out", tmp_path)
    assert "pedestal" in summary(tmp_path)["warning_codes"]


def test_absorption_without_a_sign_names_the_option(gridfold, absorption, tmp_path):
    assert (
        "give --signed" in gridfold("image", "fit", absorption, *FIT, "--no-plots", "--out", tmp_path).stderr
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--signed", "--entropy", 1], "entropy is not defined for negative pixels"),
        (["--signed", "--optimizer", "adam"], "softplus"),
        (["--line-free", "0:2"], "has channels 0 to 1"),
        (["--line-free", "0;1"], "--line-free takes"),
        (["--line-free", "0,1"], "or 7:7 for one"),
        (["--line-free", "0:0", "--continuum-order", 1], "needs at least 2 line-free channels"),
        (["--moments"], "each channel's own frequency"),
        (["--moments", "--spectral", "continuum"], "--moments needs a cube"),
        (["--rest-frequency", REST], "does not give its channels' frequencies"),
    ],
)
def test_mistakes_are_named(gridfold, absorption, tmp_path, words, message):
    assert message in gridfold("image", "fit", absorption, *GRID, *words, "--out", tmp_path, status=2).stderr


def test_frequencies_that_cannot_be_right_are_named(gridfold, tmp_path):
    paths = [
        write(
            tmp_path / f"{system}.npz",
            np.full((2, len(U)), flux),
            0.1,
            frequency_hz=FREQUENCIES[:2],
            spectral_system=system,
        )
        for flux, system in enumerate(["LSRK", "TOPOCENT"])
    ]
    assert "regrid the files to one frame" in gridfold("image", "info", *paths).stderr
    assert (
        "give the line's in Hz"
        in gridfold("image", "info", paths[0], "--rest-frequency", 230.538, status=2).stderr
    )
