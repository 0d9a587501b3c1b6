"""The restored image against its definition, and the uncertainty against independent observations."""

import numpy as np
import pytest
from astropy.io import fits
from known_skies import gaussian
from sky import summary, table, verify_fits

U, V = np.random.default_rng(0).normal(0, 1.5e5, (2, 1000)).clip(-4.5e5, 4.5e5)
SKY = gaussian(U, V, 1, 0.3j, 0.35) + gaussian(U, V, 0.4, 0.8 - 0.5j, 0.2)
FIT = ["--npix", 32, "--cell", 0.15, "--tsv", 0.3, "--sparsity", 0.005, "--no-plots"]
SIGMA, COUNT = 0.1, 300


def observe(path, planes, seed, stated=SIGMA):
    """Each plane is an independent observation of the one sky."""
    noise = np.random.default_rng(seed).normal(0, SIGMA, (planes, len(U), 2)) @ [1, 1j]
    arrays = {"uu": U, "vv": V, "weight": stated**-2.0, "data": SKY + noise}
    np.savez(path, **{name: np.broadcast_to(x, noise.shape).squeeze() for name, x in arrays.items()})
    return path


@pytest.mark.parametrize("likelihood", ["auto", "gridded"])
def test_the_uncertainty_is_the_scatter_over_observations(gridfold, tmp_path, likelihood):
    words = [*FIT, "--likelihood", likelihood]
    gridfold("image", "fit", observe(tmp_path / "many.npz", COUNT, 1), *words, "--out", tmp_path / "many")
    gridfold(
        "image",
        "fit",
        observe(tmp_path / "one.npz", 1, 2),
        *words,
        "--uncertainty",
        COUNT,
        "--out",
        tmp_path / "one",
    )
    images, errors = (
        fits.getdata(tmp_path / "many/image.fits"),
        fits.getdata(tmp_path / "one/uncertainty.fits"),
    )
    source = images.mean(0) > images.max() / 20
    ratios = errors[source] / images.std(0, ddof=1)[source]
    assert np.median(ratios) == pytest.approx(1, abs=0.1) and np.mean(abs(ratios - 1) < 0.25) > 0.9
    scatter = table(tmp_path / "many/channels.csv")["flux"].std(ddof=1)
    assert summary(tmp_path / "one")["flux_error"] == pytest.approx(scatter, rel=0.25)


def test_refits_follow_the_seed_and_not_the_jobs(gridfold, tmp_path):
    def errors(*words):
        gridfold(
            "image",
            "fit",
            tmp_path / "a.npz",
            *FIT,
            "--uncertainty",
            4,
            *words,
            "--overwrite",
            "--out",
            tmp_path / "out",
        )
        return fits.getdata(tmp_path / "out/uncertainty.fits", memmap=False)

    observe(tmp_path / "a.npz", 2, 3)
    first = errors("--jobs-per-device", 1)
    np.testing.assert_allclose(errors("--jobs-per-device", 3), first, rtol=1e-6, atol=1e-12)
    assert not np.allclose(errors("--seed", 5), first)
    tied = errors("--tv-channel", 1e-4)
    assert tied.shape == (2, 32, 32) and tied[0].max() > 0 and tied[1].max() > 0


def test_wrong_weights_put_the_uncertainty_in_doubt(gridfold, tmp_path):
    path = observe(tmp_path / "a.npz", 1, 4, SIGMA / 3)
    assert (
        "times too small"
        in gridfold("image", "fit", path, *FIT, "--uncertainty", 2, "--out", tmp_path / "out").stderr
    )
    assert (
        "at least 2"
        in gridfold("image", "fit", path, "--uncertainty", 1, "--out", tmp_path / "out", status=2).stderr
    )


@pytest.mark.parametrize("unit", ["jy/beam", "jy/arcsec2"])
def test_the_restored_image_is_the_sky_through_the_beam(gridfold, tmp_path, unit):
    # A strength so high that the residuals hold much of the sky.
    words = [
        *FIT[:4],
        "--sparsity",
        0.5,
        "--restore",
        "--beam",
        "auto",
        "--unit",
        unit,
        "--out",
        tmp_path / "out",
    ]
    gridfold("image", "fit", observe(tmp_path / "a.npz", 1, 5), *words)
    restored, header = fits.getdata(tmp_path / "out/restored.fits", header=True)
    convolved, residual = (fits.getdata(tmp_path / f"out/{name}.fits") for name in ("convolved", "residual"))
    area = np.pi / 4 / np.log(2) * header["BMAJ"] * header["BMIN"] * 3600**2
    np.testing.assert_allclose(restored, convolved + residual * (1 if unit == "jy/beam" else area), atol=1e-6)
    peak = area / (area + 2 * np.pi * 0.35**2)
    assert header["BUNIT"] == "Jy/beam" and restored[18, 15] == pytest.approx(peak, rel=0.08)
    assert convolved[18, 15] < 0.9 * peak
    verify_fits(tmp_path / "out")
