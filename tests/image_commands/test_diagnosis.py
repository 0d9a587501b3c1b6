"""Each way for an image to be wrong gets its own warning, and a right one gets none."""

import numpy as np
import pytest
from astropy.io import fits
from known_skies import gaussian
from sky import ARCSEC, info, read_sky, summary

AUTO = ["--tsv", "auto", "--sparsity", "auto"]
SMALL = ["--npix", 64, "--cell", 0.07]
SIGMA = 0.1
COUNT = 4000
RANDOM = np.random.default_rng(7)
# A resolution of about 0.4 arcsec, and nothing shorter than 40 kilo-wavelengths.
BASELINES = (4e4 + RANDOM.rayleigh(1.7e5, COUNT)) * np.exp(1j * RANDOM.uniform(0, np.pi, COUNT))
U, V = BASELINES.real, BASELINES.imag
BLOB = gaussian(U, V, 1, 0.1j, 0.2)
OFFSET_POINT = gaussian(U, V, 1, -2.2 + 1.9j)


@pytest.fixture
def save(tmp_path):
    def write(data, weight=SIGMA**-2):
        noise = np.random.default_rng(1).normal(scale=SIGMA, size=(*data.shape, 2)) @ [1, 1j]
        u, v, weight = np.broadcast_arrays(U, V, weight * np.ones(data.shape))
        np.savez(tmp_path / "vis.npz", uu=u, vv=v, weight=weight, data=data + noise)
        return tmp_path / "vis.npz"

    return write


@pytest.fixture
def image(gridfold, tmp_path):
    """Runs a command, and gives its summary with the warnings by their codes."""

    def run(*arguments):
        gridfold("image", *arguments, "--no-plots", "--overwrite", "--out", tmp_path / "out")
        results = summary(tmp_path / "out")
        return results | {"codes": dict(zip(results["warning_codes"], results["warnings"], strict=True))}

    return run


@pytest.mark.parametrize("weighting", ["natural", "uniform"])
def test_a_point_far_from_the_centre_keeps_its_brightness(image, save, tmp_path, weighting):
    results = image("dirty", save(OFFSET_POINT), "--weighting", weighting, "--npix", 128, "--cell", 0.05)
    pixels, east, north = read_sky(tmp_path / "out" / "dirty.fits")
    assert results["peak"] == pytest.approx(1, abs=0.02) and results["codes"] == {}
    assert (east.flat[pixels.argmax()], north.flat[pixels.argmax()]) == pytest.approx((-2.2, 1.9))


def test_a_point_far_from_the_centre_keeps_its_flux(image, save):
    results = image("cv", save(OFFSET_POINT), "--folds", 3)
    assert results["flux"] == pytest.approx(1, abs=0.1) and results["codes"] == {}
    assert results["chi2"] == pytest.approx(1, abs=0.05)


def test_cell_averaging_is_named(image, save):
    results = image(
        "fit", save(OFFSET_POINT), *AUTO, "--likelihood", "gridded", "--npix", 128, "--cell", 0.05
    )
    assert "--likelihood auto" in results["codes"]["poor-fit"] and "weight-scale" not in results["codes"]


@pytest.mark.parametrize("likelihood", ["auto", "gridded", "exact"])
def test_chi2_is_over_the_visibilities(image, save, tmp_path, likelihood):
    path = save(BLOB)
    results = image("fit", path, *AUTO, *SMALL, "--likelihood", likelihood)
    pixels, east, north = read_sky(tmp_path / "out" / "image.fits")
    rows, columns = (
        np.exp(-2j * np.pi * ARCSEC * np.outer(k, x)) for k, x in ((V, north[:, 0]), (U, east[0]))
    )
    left = np.load(path)["data"] - SMALL[-1] ** 2 * np.sum(rows @ pixels * columns, 1)
    assert results["chi2"] == pytest.approx(np.mean(abs(left) ** 2) / 2 / SIGMA**2, rel=1e-4)


def test_a_tight_flux_gives_the_image_of_a_loose_one(image, save, tmp_path):
    images = []
    for error in (1e-2, 1e-4):
        results = image("fit", save(BLOB), "--tsv", "auto", "--total-flux", 1, "--total-flux-error", error)
        assert results["converged"] and results["codes"] == {}
        images.append(read_sky(tmp_path / "out" / "image.fits")[0])
    assert abs(images[0] - images[1]).max() < 0.02 * images[0].max()


def test_emission_outside_is_found_and_the_advice_works(image, save):
    path = save(BLOB + gaussian(U, V, 0.4, 5 - 3j, 0.1))
    message = image("fit", path, *AUTO, *SMALL)["codes"]["poor-fit"]
    assert "outside the field" in message
    assert image("fit", path, *AUTO, *SMALL, "--npix", message.split()[-1])["chi2"] < 1.1
    by_default = image("fit", path, *AUTO)
    assert by_default["chi2"] < 1.1 and "poor-fit" not in by_default["codes"]


def test_emission_outside_is_found_though_chi2_hides_it(image, save):
    results = image("fit", save(BLOB + gaussian(U, V, 0.03, 4 + 1j)), *AUTO, *SMALL)
    assert results["chi2"] < 1.1 and "outside the field" in results["codes"]["poor-fit"]


def test_a_large_source_outside_is_found(image, save):
    path = save(gaussian(U, V, 2, 5, 0.6))
    assert "outside the field" in image("fit", path, *AUTO, *SMALL)["codes"]["poor-fit"]
    options = image("fit", path, *AUTO)["options"]
    assert options["npix"] * options["cell"] > 11


def test_a_dirty_image_of_sidelobes_says_so(image, save):
    message = image("dirty", save(gaussian(U, V, 1, 6j, 0.2)))["codes"]["outside-field"]
    assert image("dirty", save(gaussian(U, V, 1, 6j, 0.2)), "--npix", message.split()[-1])["codes"] == {}


def test_a_source_that_only_the_shortest_baselines_see_is_kept(image, save):
    """Its cells always train, so the held-out score alone would choose an empty image."""
    data = gaussian(U, V, 6, 0, 1)
    results = image("cv", save(data))
    assert results["chi2"] < 1.05 and results["flux"] > abs(data).max()


def test_one_wild_visibility_is_named(image, save):
    wild = BLOB + 30 * (np.arange(COUNT) == 100)
    assert f"u = {U[100]:.7g}" in image("fit", save(wild), *AUTO)["codes"]["poor-fit"]


def test_gain_errors_are_named(image, save):
    gains = np.exp(0.4j * np.random.default_rng(2).normal(size=COUNT))
    assert "gains are uncalibrated" in image("fit", save(5 * BLOB * gains), *AUTO)["codes"]["poor-fit"]


@pytest.mark.parametrize(("factor", "words"), [(9, "too high"), (1 / 9, "too low")])
def test_wrong_weights_are_named_and_corrected(image, save, factor, words):
    path = save(BLOB, factor / SIGMA**2)
    codes = image("fit", path, *AUTO)["codes"]
    assert words in codes["weight-scale"] and "poor-fit" not in codes
    corrected = image("fit", path, *AUTO, "--sigma-scale", "auto")
    assert corrected["chi2"] == pytest.approx(1, abs=0.15) and corrected["codes"] == {}


def test_a_source_that_varies_across_cells_is_not_taken_for_noise(gridfold, save):
    def scale(*more):
        found = info(gridfold, save(OFFSET_POINT), "--sigma-scale", "auto", *more)
        return found["visibility_files"][0]["sigma_scale"]

    assert scale() == pytest.approx(1, abs=0.15) and scale("--scatter", "cells") > 2


@pytest.mark.parametrize("options", [["--tsv", 100], ["--sparsity", 0.5], [*AUTO, "--total-flux", 0.5]])
def test_an_image_that_is_held_back_is_named(image, save, options):
    assert "held back" in image("fit", save(BLOB), *options)["codes"]["poor-fit"]


def test_an_absorbing_channel_is_named(image, save):
    codes = image("fit", save(np.array([BLOB, BLOB, -BLOB])), *AUTO)["codes"]
    assert "channel 2" in codes["negative-sky"] and "pedestal" not in codes


def test_a_faint_absorber_beside_a_bright_source_is_found(image, save):
    assert (
        "negative-sky" in image("cv", save(BLOB + gaussian(U, V, -0.1, 1 + 1j, 0.1)), "--folds", 3)["codes"]
    )


def test_a_pedestal_is_told_from_a_source(image, save):
    loose, held = (image("fit", save(BLOB), *options) for options in (["--tsv", "auto"], AUTO))
    assert loose["flux"] > 1.5 and "pedestal" in loose["codes"]
    assert held["flux"] == pytest.approx(1, abs=0.15) and held["codes"] == {}


@pytest.mark.parametrize("command", [["dirty"], ["fit", *AUTO]], ids=["dirty", "fit"])
def test_the_w_term_is_named_where_it_matters(image, tmp_path, command):
    def codes(scale):
        noise = np.random.default_rng(3).normal(scale=SIGMA, size=(COUNT, 2)) @ [1, 1j]
        arrays = {"uu": U / scale, "vv": V / scale, "ww": V / scale, "weight": np.full(COUNT, SIGMA**-2)}
        np.savez(tmp_path / "w.npz", **arrays, data=BLOB + noise)
        return image(*command, tmp_path / "w.npz", "--uv-units", "lambda")["codes"]

    assert "wide-field" in codes(2e4) and "wide-field" not in codes(1)


def test_a_tight_memory_limit_costs_the_check_and_not_the_image(image, save):
    options = [save(BLOB), *AUTO, "--likelihood", "gridded", *SMALL]
    limited = image("fit", *options, "--memory-limit", "250K")
    assert "not-judged" in limited["codes"] and limited["flux"] == image("fit", *options)["flux"]


def test_more_visibilities_than_one_chunk_holds(image, tmp_path):
    """Against direct sums, in two channels of which the second starts within a chunk."""
    random = np.random.default_rng(4)
    u, v = random.normal(scale=1e5, size=(2, 2, 600_000))
    weight = random.uniform(0.5, 2, u.shape)
    data = gaussian(u, v, np.array([[1], [2]]), 0.3 - 0.2j, 0.2) + random.normal(size=(*u.shape, 2)) @ [1, 1j]
    np.savez(tmp_path / "many.npz", uu=u, vv=v, weight=weight, data=data)
    results = image(
        "fit", tmp_path / "many.npz", *AUTO, "--npix", 16, "--cell", 0.15, "--weighting", "natural"
    )
    cube, residuals = (fits.getdata(tmp_path / "out" / name) for name in ("image.fits", "residual.fits"))
    east, north = 0.15 * (7 - np.arange(16)), 0.15 * (np.arange(16) - 8)
    chi_squared = 0
    for c in range(2):
        rows, columns = (
            np.exp(-2j * np.pi * ARCSEC * np.outer(k, x)) for k, x in ((v[c], north), (u[c], east))
        )
        left = data[c] - 0.15**2 * np.sum(rows @ cube[c] * columns, 1)
        chi_squared += weight[c] @ abs(left) ** 2
        expected = (rows.conj().T * (weight[c] * left) @ columns.conj()).real / weight[c].sum()
        np.testing.assert_allclose(residuals[c], expected, atol=2e-5)
    assert results["chi2"] == pytest.approx(chi_squared / (2 * u.size), rel=1e-5)
