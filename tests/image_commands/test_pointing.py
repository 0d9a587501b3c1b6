"""New phase centres and mosaics, against sources placed on the sphere by astropy."""

import aips
import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from scipy.special import j1
from sky import ARCSEC, info, summary, verify_fits

CENTRE = SkyCoord(359.998, -62, unit="deg")
DISH = 12
FWHM = 1.13 * 299792458 / aips.FREQUENCY / DISH / ARCSEC
FIELDS = SkyCoord(
    [CENTRE] + [CENTRE.directional_offset_by(60 * n * units.deg, FWHM / 2 * units.arcsec) for n in range(6)]
)
# Arcsec East and North, and Jy.
SOURCES = [(3, -8, 1), (70, 20, 0.6), (-45, 85, 0.8), (-90, -50, 0.5), (30, -105, 0.7)]


def offset(east, north):
    return CENTRE.spherical_offsets_by(east * units.arcsec, north * units.arcsec)


def axes(direction):
    """Unit vectors East, North and outwards."""
    outwards = direction.cartesian.xyz.value
    east = np.cross([0, 0, 1], outwards) / np.cos(direction.dec.rad)
    return np.array([east, np.cross(outwards, east), outwards])


def observe(path, fields, sources, seed=0, beam=True, dish=DISH, size=1.2e-7, noise=0.05):
    """A UVFITS file with a source number for each field."""
    observed = aips.Observation(seed, rows=800 * len(fields), codes=(-1, -2))
    observed.uvw = (observed.rng.normal(0, size, observed.uvw.shape)).astype("f4")
    which = np.arange(len(observed.time)) % len(fields)
    data = observed.rng.normal(0, noise, (len(which), 2)) @ [1, 1j]
    for number, field in enumerate(fields):
        for east, north, flux in sources:
            where = offset(east, north)
            x = 2 * 1.61634 * field.separation(where).arcsec / FWHM
            path_difference = (axes(field) @ axes(where)[2] - [0, 0, 1]) @ observed.uvw[:, which == number]
            response = (2 * j1(x) / x) ** 2 if beam else 1
            data[which == number] += flux * response * np.exp(-2j * np.pi * aips.FREQUENCY * path_difference)
    observed.data[:], observed.weight[:] = data[:, None, None, None], 0.5 / noise**2
    observed.parameters["SOURCE"] = which + 1
    names = [f"part{number // 4}" for number in range(len(fields))]
    listed = aips.sources(
        1 + np.arange(len(fields)), names, [f.ra.deg for f in fields], [f.dec.deg for f in fields]
    )
    antennas = aips.table("AN", {"NOSTA": ("J", range(1, 7)), "DIAMETER": ("E", np.broadcast_to(dish, 6))})
    return observed.write(path, listed, antennas)


def measure(path, east, north, radius):
    """The flux near a place, and its centroid's distance from there in arcsec, by the header."""
    image, header = fits.getdata(path, header=True)
    rows, columns = np.indices(image.shape)
    coordinates = WCS(header).celestial
    x, y = coordinates.world_to_pixel(SkyCoord(offset(east, north).ra, offset(east, north).dec, frame="fk5"))
    cell = header["CDELT2"] * 3600
    near = np.where(np.hypot(columns - x, rows - y) * cell < radius, image, 0)
    return near.sum() * cell**2, cell * abs(np.average(columns - x + 1j * (rows - y), weights=near))


@pytest.fixture(scope="module")
def mosaic(tmp_path_factory):
    return observe(tmp_path_factory.mktemp("mosaic") / "seven.uvfits", FIELDS, SOURCES)


@pytest.fixture(scope="module")
def fitted(gridfold, mosaic):
    words = ["--field", "all", "--tsv", 0, "--sparsity", "auto", "--restore", "--out", mosaic.parent / "fit"]
    gridfold("image", "fit", mosaic, *words)
    return mosaic.parent / "fit"


def test_a_mosaic_recovers_each_source(fitted):
    results = summary(fitted)
    beam = results["beam"]["minor"]
    for east, north, flux in SOURCES:
        found, distance = measure(fitted / "image.fits", east, north, 1.5 * beam)
        assert found == pytest.approx(flux, rel=0.05) and distance < beam / 10
    assert results["warnings"] == [] and results["chi2"] < 1.1
    total = np.nansum(fits.getdata(fitted / "image.fits")) * results["options"]["cell"] ** 2
    assert results["flux"] == pytest.approx(total, rel=1e-5)
    assert results["residual_rms"] == pytest.approx(results["noise"], rel=0.3)
    assert [pointing["fwhm"] for pointing in results["pointings"]] == pytest.approx([FWHM] * 7)
    verify_fits(fitted)


def test_what_no_field_sees_is_blank(fitted):
    image, header = fits.getdata(fitted / "restored.fits", header=True)
    pixels = WCS(header).celestial.pixel_to_world(*np.indices(image.shape)[::-1])
    nearest = np.min([SkyCoord(pixels.ra, pixels.dec).separation(field).arcsec for field in FIELDS], 0) / FWHM
    # An Airy pattern falls to 0.2 at 0.732 of its FWHM.
    assert np.isnan(image[nearest > 0.74]).all() and np.isfinite(image[nearest < 0.725]).all()
    assert np.array_equal(np.isnan(image), np.isnan(fits.getdata(fitted / "image.fits")))
    assert np.nanmax(image) == pytest.approx(1, abs=0.1)


def test_a_mosaic_s_dirty_image_and_prediction(gridfold, mosaic, fitted, tmp_path):
    single = observe(tmp_path / "one.uvfits", FIELDS, [(70, 20, 0.6)])
    gridfold(
        "image",
        "dirty",
        single,
        "--field",
        "part0,PART1",
        "--shift",
        "70,20",
        "--npix",
        128,
        "--cell",
        3,
        "--out",
        tmp_path / "dirty",
    )
    image = fits.getdata(tmp_path / "dirty/dirty.fits")
    assert np.nanmax(image) == image[64, 63] == pytest.approx(0.6, rel=0.01)
    assert fits.getdata(tmp_path / "dirty/sensitivity.fits").max() == 1
    gridfold("image", "predict", fitted / "image.fits", mosaic, "--field", "all", "--out", tmp_path / "model")
    assert summary(tmp_path / "model")["chi2"] == pytest.approx(summary(fitted)["chi2"], rel=0.02)
    assert np.load(tmp_path / "model/model.npz")["uu"].shape == (5600,)


@pytest.mark.parametrize("style", ["decimal", "hmsdms", "colons", "casa"])
def test_a_far_phase_centre_puts_the_source_in_the_middle(gridfold, tmp_path, style):
    # So far out, and with such baselines, w turns the phases by several radians.
    path = observe(tmp_path / "far.uvfits", FIELDS[:1], [(1500, -900, 1)], beam=False, size=2e-6, noise=1e-3)
    where = offset(1500, -900)
    ra, dec = where.to_string(style if style == "decimal" else "hmsdms", precision=9).split()
    if style in ("colons", "casa"):
        ra = where.ra.to_string("hour", sep=":", precision=7)
        dec = where.dec.to_string(sep=":" if style == "colons" else ".", precision=6)
    found = info(gridfold, path, "--phase-centre", f"{ra},{dec}")
    assert [found["mean_re"], found["mean_im"]] == pytest.approx([1, 0], abs=1e-3)
    assert [found["ra"], found["dec"]] == pytest.approx([where.ra.deg, where.dec.deg], abs=1e-8)


def test_files_with_different_centres_are_aligned(gridfold, tmp_path):
    paths = [
        observe(tmp_path / f"{seed}.uvfits", [field], [(0, 0, 1)], seed, beam=False)
        for seed, field in enumerate([CENTRE, offset(8, 6)])
    ]
    assert "aligned by their coordinates" in gridfold("image", "info", *paths).stderr
    assert info(gridfold, *paths)["mean_re"] == pytest.approx(1, abs=0.005)
    assert "--align moves them" in gridfold("image", "info", *paths, "--no-align").stderr
    assert info(gridfold, *paths, "--no-align")["mean_re"] < 0.7


def test_a_shifted_image_keeps_its_primary_beam_on_the_pointing(gridfold, tmp_path):
    path = observe(tmp_path / "one.uvfits", FIELDS[:1], [(60, -30, 1)])
    words = [
        "--shift",
        "60,-30000mas",
        "--npix",
        48,
        "--cell",
        2,
        "--primary-beam",
        "airy",
        "--sparsity",
        "auto",
    ]
    gridfold("image", "fit", path, *words, "--restore", "--no-plots", "--out", tmp_path / "out")
    assert measure(tmp_path / "out/image.fits", 60, -30, 20) == pytest.approx((1, 0), abs=0.15)
    assert fits.getdata(tmp_path / "out/restored.fits")[24, 23] == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--field", "1,9"], "has no rows of the source 9"),
        (["--field", "1,,2"], "an empty item"),
        (["--field", "all", "--likelihood", "gridded"], "a mosaic cannot be fitted"),
        (["--field", 1, "--phase-centre", "23.99,-62"], "a plain right ascension is in degrees"),
        (["--field", 1, "--phase-centre", "23:61:00,-62"], "--phase-centre takes"),
        (["--field", 1, "--shift", "3"], "--shift takes"),
        (["--field", 1, "--shift", "600,0", "--primary-beam", "airy"], "the primary beam is below 0.2"),
    ],
)
def test_mistakes_are_named(gridfold, mosaic, tmp_path, words, message):
    assert (
        message in gridfold("image", "fit", mosaic, "--npix", 32, *words, "--out", tmp_path, status=2).stderr
    )


def test_calibrators_and_mixed_dishes_are_refused(gridfold, tmp_path):
    def refusal(path):
        return gridfold("image", "dirty", path, "--field", "all", "--out", tmp_path / "out", status=2).stderr

    assert "leave out calibrators" in refusal(observe(tmp_path / "a.uvfits", [CENTRE, offset(4e4, 0)], []))
    assert "give --primary-beam-fwhm" in refusal(
        observe(tmp_path / "a.uvfits", FIELDS, [], dish=[7, 7, 12, 12, 12, 12])
    )
