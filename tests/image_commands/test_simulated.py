"""The image commands on skies whose truth is known."""

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from scipy import ndimage
from sky import ARCSEC, read_sky, summary, table, verify_fits

CELL = 0.06
GRID = ["--npix", 64, "--cell", "60mas"]
STRENGTHS = ["--tsv", 0.01, "--sparsity", 0.01]
FIT = [*GRID, *STRENGTHS, "--no-plots"]
TWO_DEVICES = {"POCL_DEVICES": "basic basic"}


@pytest.fixture(scope="module")
def image(gridfold, tmp_path_factory):
    """Runs an image command into a new folder, and returns that."""

    def run(command, *arguments):
        folder = tmp_path_factory.mktemp(command)
        gridfold("image", command, *arguments, "--out", folder)
        return folder

    return run


@pytest.fixture(scope="module")
def disk(image):
    return image("simulate", *GRID, "--visibilities", 20000, "--no-plots") / "visibilities.npz"


@pytest.fixture(scope="module")
def cube(image):
    return (
        image("simulate", *GRID, "--visibilities", 5000, "--channels", 4, "--no-plots") / "visibilities.npz"
    )


@pytest.fixture(scope="module")
def fitted(image, disk):
    return image("fit", disk, *GRID, *STRENGTHS, "--beam", 0.3, "--inclination", 40, "--position-angle", 70)


def test_simulation_follows_the_seed(image, disk):
    again, other = (
        image("simulate", "--visibilities", 20000, "--seed", seed, "--no-plots") for seed in (0, 1)
    )
    assert (again / disk.name).read_bytes() == disk.read_bytes() != (other / disk.name).read_bytes()


def test_fit_recovers_the_disk(disk, fitted):
    truth, found = fits.getdata(disk.parent / "truth.fits"), fits.getdata(fitted / "image.fits")
    # The rings are finer than the beam, which is about four pixels across.
    seen = [ndimage.gaussian_filter(x, 4 / 2.355).ravel() for x in (truth, found)]
    assert np.corrcoef(seen)[0, 1] > 0.99
    results = summary(fitted)
    assert results["flux"] == pytest.approx(found.sum() * CELL**2, rel=1e-4) == pytest.approx(0.3, rel=0.1)
    assert results["converged"] and results["visibilities"] == 20000 and results["options"]["cell"] == CELL
    assert results["residual_rms"] < 2 * results["noise"]
    history = table(fitted / "history.csv")
    assert history.dtype.names == ("evaluation", "seconds", "loss") and len(history) == results["evaluations"]
    for name in ("image", "residual", "convolved", "profile", "coverage", "amplitude"):
        assert (fitted / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    verify_fits(fitted)
    verify_fits(disk.parent)


def test_convolved_image_and_profile(fitted):
    sigma = 0.3 / CELL / np.sqrt(8 * np.log(2))
    smoothed = ndimage.gaussian_filter(read_sky(fitted / "image.fits")[0], sigma, mode="constant", truncate=7)
    convolved, header = fits.getdata(fitted / "convolved.fits", header=True)
    np.testing.assert_allclose(
        convolved, smoothed * 2 * np.pi * (sigma * CELL) ** 2, atol=1e-5 * convolved.max()
    )
    assert (header["BUNIT"], header["BMAJ"]) == ("Jy/beam", pytest.approx(0.3 / 3600))
    profile = table(fitted / "profile.csv")
    for radius in (0.52, 1.0):
        near = profile[abs(profile["radius"] - radius) < 0.2]
        assert near["radius"][near["brightness"].argmax()] == pytest.approx(radius, abs=CELL)


@pytest.mark.parametrize(("command", "name"), [("dirty", "dirty.fits"), ("fit", "image.fits")])
def test_astropy_finds_an_offset_source(image, command, name):
    spot = image(
        "simulate", "--source", "spot", "--east", 0.9, "--north", -0.48, "--visibilities", 5000, "--no-plots"
    )
    folder = image(command, spot / "visibilities.npz", *(FIT if command == "fit" else [*GRID, "--no-plots"]))
    pixels, header = fits.getdata(folder / name, header=True)
    row, column = np.unravel_index(pixels.argmax(), pixels.shape)
    found = WCS(header).pixel_to_world(column, row)
    east, north = SkyCoord(240, -35, unit="deg", frame="fk5").spherical_offsets_to(found)
    assert (east.arcsec, north.arcsec) == pytest.approx((0.9, -0.48), abs=1e-4)
    assert header["CDELT1"] < 0 and header["FREQ"] == 230.538e9
    assert units.Unit(header["BUNIT"], format="fits") in (units.Jy / units.beam, units.Jy / units.arcsec**2)
    verify_fits(folder)


def test_cross_validation_writes_its_products(image, disk):
    folder = image("cv", disk, *GRID, "--tsv", "1e-6,0.01,100", "--folds", 3, "--split", "dartboard")
    assert summary(folder)["best"] == {"tsv": 0.01}
    assert len(table(folder / "scores.csv")) == 9
    folds = table(folder / "folds.csv")
    assert len(folds) == summary(folder)["cells"] and set(folds["fold"]) == {-1, 0, 1, 2}
    stability, found = fits.getdata(folder / "stability.fits"), fits.getdata(folder / "image.fits")
    assert 0 < stability.max() < 0.5 * found.max()
    assert all((folder / f"{name}.png").exists() for name in ("cv", "coverage", "stability"))
    verify_fits(folder)


def test_a_cube_is_its_channels_fitted_alone(image, cube):
    folder = image("fit", cube, *FIT, "--channels", "1:3")
    planes, header = fits.getdata(folder / "image.fits", header=True)
    alone = fits.getdata(image("fit", cube, *FIT, "--channels", 2) / "image.fits")
    np.testing.assert_allclose(planes[1], alone, atol=1e-6 * alone.max())
    frequencies = np.load(cube)["frequency_hz"][1:]
    np.testing.assert_allclose(WCS(header).spectral.pixel_to_world_values(range(3)), frequencies, rtol=1e-13)
    assert list(table(folder / "channels.csv")["channel"]) == [1, 2, 3]
    verify_fits(folder)
    assert fits.getdata(image("fit", cube, *FIT, "--spectral", "continuum") / "image.fits").shape == (64, 64)


def test_two_devices_give_the_cube_of_one(gridfold, cube, tmp_path):
    if "cpu:1" not in gridfold("devices", env=TWO_DEVICES).stdout:
        pytest.skip("needs PoCL, to make two devices")
    for devices in ("cpu:0", "cpu:all"):
        arguments = [*FIT, "--device", devices, "--jobs-per-device", 1, "--out", tmp_path / devices[4:]]
        gridfold("image", "fit", cube, *arguments, env=TWO_DEVICES)
    assert len(summary(tmp_path / "all")["devices"]) == 2
    assert (tmp_path / "all/image.fits").read_bytes() == (tmp_path / "0/image.fits").read_bytes()
    tied = [*FIT, "--tv-channel", "auto"]
    gridfold("image", "fit", cube, *tied, "--out", tmp_path / "whole")
    words = ["--device", "all", "--device-shares", "1,3", "--out", tmp_path / "shared"]
    done = gridfold("image", "fit", cube, *tied, *words, env=TWO_DEVICES)
    assert "shares of the fit: cpu:0 25%, cpu:1 75%" in done.stderr
    assert summary(tmp_path / "shared")["device_shares"] == [0.25, 0.75]
    whole, shared = (fits.getdata(tmp_path / name / "image.fits") for name in ("whole", "shared"))
    assert np.abs(shared - whole).max() < 0.01 * whole.max()


@pytest.mark.parametrize("likelihood", ["auto", "gridded"])
@pytest.mark.parametrize("npix", [6, 90])
def test_any_even_size(image, disk, npix, likelihood):
    """The residual image is held against direct sums over the visibilities, or their cells."""
    grid = ["--npix", npix, "--cell", CELL, "--weighting", "natural", "--max-evaluations", 10, "--no-plots"]
    folder = image("fit", disk, *grid, *STRENGTHS, "--beam", 0.15, "--likelihood", likelihood)
    model, east, north = read_sky(folder / "image.fits")
    given = np.load(disk)
    places = np.array([given["uu"], given["vv"]]) * npix * CELL * ARCSEC
    places = np.floor(places + 0.5) if likelihood == "gridded" else places
    cells, index = np.unique(places, axis=1, return_inverse=True)
    rows, columns = (
        np.exp(-2j * np.pi * np.outer(k, x) / (npix * CELL))
        for k, x in ((cells[1], north[:, 0]), (cells[0], east[0]))
    )
    left = given["data"] - CELL**2 * np.sum(rows @ model * columns, 1)[index.ravel()]
    summed = np.zeros(len(rows), complex)
    np.add.at(summed, index.ravel(), left / len(left))
    expected = (rows.conj().T * summed @ columns.conj()).real
    np.testing.assert_allclose(fits.getdata(folder / "residual.fits"), expected, atol=1e-6)
    assert model.max() > 0 and fits.getdata(folder / "convolved.fits").shape == (npix, npix)
    verify_fits(folder)


def test_channel_tv_ties_the_planes(image, cube):
    loose, tied = (
        fits.getdata(image("fit", cube, *FIT, "--tv-channel", x) / "image.fits") for x in (1e-9, 0.1)
    )
    assert abs(np.diff(tied, axis=0)).sum() < 0.5 * abs(np.diff(loose, axis=0)).sum()


def test_one_channel_tunes_the_cube(image, cube):
    tuning = [*GRID, "--tsv", "0.01,1", "--folds", 2, "--no-plots"]
    whole, alone = (
        image("cv", cube, *tuning, "--tune-channel", 1),
        image("cv", cube, *tuning, "--channels", 1),
    )
    assert list(table(whole / "scores.csv")["test"]) == list(table(alone / "scores.csv")["test"])
    assert fits.getdata(whole / "image.fits").shape == (4, 64, 64)
    verify_fits(whole)


def test_mask_start_and_prior(image, disk, fitted, tmp_path):
    _, east, north = read_sky(fitted / "image.fits")
    inside = np.hypot(east - 0.3, north) < 1.2
    fits.writeto(tmp_path / "mask.fits", inside.astype(np.uint8))
    masked = fits.getdata(image("fit", disk, *FIT, "--mask", tmp_path / "mask.fits") / "image.fits")
    assert not masked[~inside].any() and masked[inside].any()

    warm = image("fit", disk, *FIT, "--start", fitted / "image.fits")
    assert table(warm / "history.csv")["loss"][0] < 0.1 * table(fitted / "history.csv")["loss"][0]

    truth = disk.parent / "truth.fits"
    guided = fits.getdata(
        image("fit", disk, *GRID, "--entropy", 0.1, "--prior", truth, "--no-plots") / "image.fits"
    )
    assert guided[fits.getdata(truth) < 1e-7].max() < 0.01 * guided.max()


def test_predict_is_a_direct_sum_for_a_foreign_image(image, cube, tmp_path):
    """Odd, oblong, off centre, in Jy/pixel and with a Stokes axis, as other programs write them."""
    pixels = np.random.default_rng(3).normal(size=(1, 4, 21, 30)).astype("f4")
    keys = {"CDELT1": -0.05 / 3600, "CDELT2": 0.05 / 3600, "CRPIX1": 12.5, "CRPIX2": 11, "BUNIT": "JY/PIXEL"}
    fits.writeto(tmp_path / "model.fits", pixels, fits.Header(keys))
    given = {name: np.load(cube)[name][:, :200] for name in ("uu", "vv", "data", "weight")}
    given["weight"][1, 7] = 0
    np.savez(tmp_path / "v.npz", **given)
    folder = image("predict", tmp_path / "model.fits", tmp_path / "v.npz")
    _, east, north = read_sky(tmp_path / "model.fits")
    phase = (
        -2 * np.pi * ARCSEC * (np.multiply.outer(given["uu"], east) + np.multiply.outer(given["vv"], north))
    )
    expected = np.einsum("cvml,cml->cv", np.exp(1j * phase), pixels[0])
    model, residual = np.load(folder / "model.npz"), np.load(folder / "residual.npz")
    np.testing.assert_allclose(model["data"], expected, atol=1e-5 * abs(expected).max())
    np.testing.assert_allclose(residual["data"], given["data"] - model["data"], atol=1e-12)
    np.testing.assert_array_equal(residual["weight"], given["weight"])


def test_an_image_is_placed_by_its_coordinates(image, disk, tmp_path):
    pixels, header = fits.getdata(disk.parent / "truth.fits", header=True)

    def predict(**keys):
        header.update(keys)
        fits.writeto(tmp_path / "m.fits", pixels, header, overwrite=True)
        folder = image("predict", tmp_path / "m.fits", disk, "--no-plots")
        return np.load(folder / "model.npz")["data"], " ".join(summary(folder)["warnings"])

    expected, warnings = predict()
    assert not warnings
    ra, dec = WCS(header).all_pix2world(11.3, 50, 1)
    moved, warnings = predict(CRVAL1=float(ra), CRVAL2=float(dec), CRPIX1=11.3, CRPIX2=50)
    np.testing.assert_allclose(moved, expected, atol=3e-5)
    assert not warnings
    elsewhere, warnings = predict(CRVAL1=47.5, CRVAL2=-10, CRPIX1=32, CRPIX2=33)
    np.testing.assert_array_equal(elsewhere, expected)
    assert "does not cover the phase centre" in warnings
    assert "corner" in predict(CRVAL1=0, CRVAL2=0, CRPIX1=1, CRPIX2=1)[1]


def test_a_cube_in_the_other_order_is_doubted(image, cube, tmp_path):
    pixels, header = fits.getdata(cube.parent / "truth.fits", header=True)
    header.update(CRPIX3=4, CDELT3=-header["CDELT3"])
    fits.writeto(tmp_path / "m.fits", pixels[::-1], header)
    warnings = summary(image("predict", tmp_path / "m.fits", cube, "--no-plots"))["warnings"]
    assert any("check that order" in warning for warning in warnings)


def test_idle_options_and_an_empty_image_are_named(image, disk, fitted):
    idle = ["--prior", fitted / "image.fits", "--learning-rate", 1, "--robust", 0, "--total-flux-error", 1]
    folder = image(
        "fit", disk, *GRID, *idle, "--weighting", "natural", "--sparsity", 1e6, "--beam", 0.05, "--no-plots"
    )
    warnings = " ".join(summary(folder)["warnings"])
    assert all(f"{option} has no effect" in warnings for option in idle[::2])
    assert "the image is empty" in warnings and "0.83 pixels across" in warnings
    assert not summary(fitted)["warnings"]


def test_predict_repeats_an_exact_fit_through_a_primary_beam(image, disk):
    beam = ["--primary-beam", "gaussian", "--primary-beam-fwhm", 3]
    folder = image("fit", disk, *GRID, "--no-plots", "--tsv", 1e-3, "--likelihood", "exact", *beam)
    predicted = image("predict", folder / "image.fits", disk, *beam)
    assert summary(predicted)["loss"] == pytest.approx(1, abs=0.03)
    dirty = fits.getdata(image("dirty", predicted / "residual.npz", *GRID, "--no-plots") / "dirty.fits")
    np.testing.assert_allclose(fits.getdata(folder / "residual.fits"), dirty, atol=1e-3 * dirty.max())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--npix", 64, "--cell", 0.2], "cell"),
        (["--npix", 64, "--cell", "2uas"], "--uv-units"),
        (["--npix", 202, "--cell", 0.03, "--mask-mode", "sparsity"], "208 would be faster"),
        (["--beam", "0.1,0.2"], "--beam"),
        (["--tv-channel", 1], "needs a cube"),
        (["--mask", "absent.fits"], "absent.fits"),
    ],
)
def test_mistakes_are_named(gridfold, disk, tmp_path, arguments, words):
    assert words in gridfold("image", "fit", disk, *arguments, "--out", tmp_path, status=2).stderr
    assert not list(tmp_path.glob("*.fits"))
