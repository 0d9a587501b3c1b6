"""The image commands on real observations, against answers from MPoL and astropy."""

import numpy as np
import pytest
from astropy.io import fits
from scipy import ndimage, stats
from sky import ARCSEC, info, read_sky, summary, table, verify_fits

HD142527 = ["--npix", 128, "--cell", 0.05]
GRIDDED = ["--likelihood", "gridded"]
M87 = ["--npix", 64, "--cell", "2uas", "--likelihood", "exact", "--no-plots"]
KEYS = ["visibilities", "max_baseline", "weight_sum", "mean_re", "mean_im"]


@pytest.fixture(scope="module")
def data(real):
    return real / "data" / "imaging"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("m87_eht_selfcal.uvfits", [5877, 8.252657e9, 4.099757e8, 0.322375, -0.0165635]),
        ("m87_eht_netcal.uvfits", [7447, 8.257298e9, 1.781924e8, 0.257382, 0.114962]),
        ("m87_mojave.uvfits", [5946, 2.323808e8, 6297262, 1.51925, 0.0258958]),
        ("3c279_vlba.UVP", [2081, 1.239051e9, 230353.1, 5.0221, -0.394357]),
        ("j0000_vlba.fits", [896, 1.313976e8, 8331522, 0.0223029, -0.000433414]),
    ],
)
def test_uvfits_as_stokes_i(gridfold, data, name, expected):
    found = info(gridfold, data / name)
    assert [found[key] for key in KEYS] == pytest.approx(expected, rel=5e-6)


def test_the_eht_table_agrees_with_its_uvfits(gridfold, data):
    text, twin = (info(gridfold, data / f"m87_eht_netcal.{suffix}") for suffix in ("csv", "uvfits"))
    keys = [*KEYS, "frequency"]
    assert [text[key] for key in keys] == pytest.approx([twin[key] for key in keys], rel=1e-4)


def test_baselines_within_a_site_do_not_widen_the_field(gridfold, data):
    found = info(gridfold, data / "m87_eht_selfcal.uvfits", "--grid-rule", "baselines")
    assert (found["npix"], found["cell"]) == (64, 4.9e-6)
    found = info(gridfold, data / "m87_eht_selfcal.uvfits")
    assert 2e-4 < found["npix"] * found["cell"] < 6e-4


def test_a_few_rows_get_a_modest_grid(gridfold, data):
    assert info(gridfold, data / "as209_frank.txt", "--grid-rule", "baselines")["npix"] == 1024
    assert info(gridfold, data / "as209_frank.txt")["npix"] <= 256


def test_cross_hands_alone_are_refused(gridfold, data):
    assert "no Stokes I" in gridfold("image", "info", data / "paper_xy_only.uvfits", status=2).stderr


@pytest.mark.parametrize(("name", "wavelength"), [("as209_frank.txt", 0), ("simulated_galario.txt", 1e-3)])
def test_text_tables(gridfold, data, name, wavelength):
    u, v, re, im, weight = np.loadtxt(data / name).T
    expected = [
        len(u),
        np.hypot(u, v).max() / (wavelength or 1),
        weight.sum(),
        *np.average([re, -im], 1, weight),
    ]
    found = info(gridfold, data / name, "--wavelength", wavelength)
    assert [found[key] for key in KEYS] == pytest.approx(expected, rel=1e-9)


def test_scatter(gridfold, data):
    path = data / "hd142527_mpol.npz"
    assert "--sigma-scale auto" in gridfold("image", "info", path, *HD142527).stderr
    stated, scaled = (
        info(gridfold, path, *HD142527, "--scatter", "cells", "--sigma-scale", x) for x in (1, "auto")
    )
    assert (
        stated["visibility_files"][0]["scatter_re"],
        stated["visibility_files"][0]["scatter_im"],
    ) == pytest.approx((3.44, 3.37), abs=0.005)
    scale = scaled["visibility_files"][0]["sigma_scale"]
    given = np.load(path)
    weight, values = given["weight"], given["data"]
    cell = np.floor(np.array([given["uu"], given["vv"]]) * 128 * 0.05 * ARCSEC + 0.5)
    _, index, counts = np.unique(cell, axis=1, return_inverse=True, return_counts=True)
    mean = (
        np.bincount(index, weight * values.real) + 1j * np.bincount(index, weight * values.imag)
    ) / np.bincount(index, weight)
    chi_squared = np.bincount(index, weight * abs(values - mean[index]) ** 2)[counts > 1]
    assert scale == pytest.approx(
        np.median(np.sqrt(chi_squared / stats.chi2.median(2 * counts[counts > 1] - 2))), rel=1e-3
    )
    assert scaled["weight_sum"] == pytest.approx(stated["weight_sum"] / scale**2)


@pytest.mark.parametrize("weighting", ["natural", "uniform", "briggs"])
def test_dirty_images(gridfold, real, data, tmp_path, weighting):
    arguments = [
        *HD142527,
        *GRIDDED,
        "--weighting",
        weighting,
        "--robust",
        0.5,
        "--no-plots",
        "--out",
        tmp_path,
    ]
    gridfold("image", "dirty", data / "hd142527_mpol.npz", *arguments)
    for name in ["dirty", "beam"] if weighting == "briggs" else ["dirty"]:
        expected = fits.getdata(real / "reference" / f"hd142527_{name}_{weighting}.fits")
        np.testing.assert_allclose(
            fits.getdata(tmp_path / f"{name}.fits"), expected, atol=1e-5 * expected.max()
        )
    verify_fits(tmp_path)


@pytest.mark.parametrize("layout", ["mpol", "frank"])
def test_the_horseshoe(gridfold, real, data, tmp_path, layout):
    strengths = ["--tsv", 0.1, "--sparsity", 1e-3, *GRIDDED]
    gridfold(
        "image",
        "fit",
        data / f"hd142527_{layout}.npz",
        *HD142527,
        *strengths,
        "--no-plots",
        "--out",
        tmp_path,
    )
    results = summary(tmp_path)
    assert (results["visibilities"], results["cells"], results["converged"]) == (34546, 341, True)
    assert any("pedestal" in warning for warning in results["warnings"])
    assert results["loss"] == pytest.approx(73.760, rel=1e-3)
    image, east, north = read_sky(tmp_path / "image.fits")
    ring = abs(np.hypot(east, north) - 1) < 0.25
    assert image[ring & (north > 0.5)].mean() > 2 * image[ring & (north < -0.5)].mean()
    assert (east.flat[image.argmax()], north.flat[image.argmax()]) == pytest.approx((0.30, 0.65), abs=0.051)
    optimum = fits.getdata(real / "reference" / "hd142527_optimum.fits")
    assert np.corrcoef(image.ravel(), optimum.ravel())[0, 1] > 0.99


def test_cross_validating_the_horseshoe(gridfold, data, tmp_path):
    tuning = ["--tsv", "0.01,1", "--sparsity", 1e-3, "--folds", 3]
    gridfold("image", "cv", data / "hd142527_mpol.npz", *HD142527, *tuning, "--out", tmp_path)
    scores = table(tmp_path / "scores.csv")
    assert len(scores) == 6 and np.all(scores["test"] > 0)
    assert (tmp_path / "cv.png").exists()
    image, _, north = read_sky(tmp_path / "image.fits")
    assert north.flat[image.argmax()] > 0.4


def test_the_horseshoe_by_default_and_what_is_wrong_with_its_data(gridfold, data, tmp_path):
    gridfold("image", "cv", data / "hd142527_mpol.npz", "--no-plots", "--out", tmp_path)
    image, east, north = read_sky(tmp_path / "image.fits")
    assert np.hypot(east.flat[image.argmax()] - 0.3, north.flat[image.argmax()] - 0.65) < 0.2
    assert {"weight-scale", "poor-fit"} <= set(summary(tmp_path)["warning_codes"])


def test_the_field_grows_to_hold_the_m87_jet(gridfold, data, tmp_path):
    arguments = ["--sparsity", "auto", "--max-evaluations", 10, "--no-plots", "--out", tmp_path]
    gridfold("image", "fit", data / "m87_mojave.uvfits", *arguments)
    options = summary(tmp_path)["options"]
    assert 0.05 < options["npix"] * options["cell"] < 0.1


def measure_ring(path):
    """The diameter in µas about the centre that makes the ring roundest, and the South over the North."""
    image = fits.getdata(path).astype(float)
    angles, radii = np.linspace(0, 2 * np.pi, 36, endpoint=False), np.arange(5, 20, 0.125)
    rays = np.multiply.outer([np.sin(angles), np.cos(angles)], radii)

    def sample(centre):
        return ndimage.map_coordinates(image, rays + np.reshape(centre, (2, 1, 1)), order=1)

    def ridge(centre):
        return radii[sample(centre).argmax(1)]

    centre = min(
        ((row, column) for row in range(24, 41) for column in range(24, 41)),
        key=lambda c: ridge(c).std() / ridge(c).mean(),
    )
    peaks = sample(centre).max(1)
    assert image[centre] < 0.5 * peaks.mean()
    return 2 * 2 * ridge(centre).mean(), peaks[19:].mean() / peaks[1:18].mean()


@pytest.mark.parametrize("command", [["fit", "--tsv", 1.6e-19], ["cv"]], ids=["fit", "cv"])
def test_the_m87_ring(gridfold, data, tmp_path, command):
    gridfold("image", *command, data / "m87_eht_selfcal.uvfits", *M87, "--out", tmp_path)
    diameter, asymmetry = measure_ring(tmp_path / "image.fits")
    assert diameter == pytest.approx(42, abs=3) and asymmetry > 1.2
    assert summary(tmp_path)["flux"] == pytest.approx(0.5, abs=0.06)
    assert fits.getheader(tmp_path / "image.fits")["CRVAL1"] == pytest.approx(187.70593076)
    verify_fits(tmp_path)


def test_the_m87_jet_points_west(gridfold, data, tmp_path):
    arguments = ["--npix", 256, "--cell", "0.2mas", "--sparsity", "auto", "--no-plots"]
    gridfold("image", "fit", data / "m87_mojave.uvfits", *arguments, "--out", tmp_path)
    image, east, north = read_sky(tmp_path / "image.fits")
    band = abs(north) < 0.008
    assert image[band & (east < -0.002)].sum() > 3 * image[band & (east > 0.002)].sum()


def test_uneven_frequencies_go_in_a_table(gridfold, data, tmp_path):
    arguments = ["--npix", 64, "--spectral", "cube", "--no-plots", "--out", tmp_path]
    gridfold("image", "dirty", data / "j0000_vlba.fits", *arguments)
    frequencies = fits.getdata(tmp_path / "dirty.fits", "CHANNELS")["FREQUENCY"]
    assert list(frequencies / 1e6) == [4128, 4160, 4192, 4224, 4416, 4512, 4544, 4576]
    verify_fits(tmp_path)
