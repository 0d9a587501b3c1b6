"""What the headers of written FITS files say of the observation and of the run."""

import shutil

import numpy as np
import pytest
from aips import Observation, table
from astropy.io import fits
from astropy.time import Time
from sky import summary, verify_fits

QUICK = ["--npix", 32, "--no-plots", "--overwrite"]


def dirty(gridfold, out, *arguments):
    gridfold("image", "dirty", *arguments, *QUICK, "--out", out)
    verify_fits(out)
    return fits.getheader(out / "dirty.fits")


def settings(header):
    return dict(line.split(" = ", 1) for line in header["HISTORY"] if " = " in line)


@pytest.mark.parametrize(
    ("keys", "system", "equinox"),
    [
        ({"RADECSYS": "ICRS"}, "ICRS", None),
        ({"PHSFRAME": "icrs"}, "ICRS", None),
        ({"EQUINOX": "ICRS"}, "ICRS", None),
        ({"EPOCH": None}, "ICRS", None),
        ({"RADESYS": "FK4-NO-E", "EPOCH": 1950.0}, "FK4-NO-E", 1950),
        ({}, "FK5", 2000),
    ],
)
def test_the_frame_survives_images_and_predictions(gridfold, tmp_path, keys, system, equinox):
    named = {"OBJECT": "Barnard's", "TELESCOP": "NOEMA", "SPECSYS": "LSRK", "RESTFREQ": 4.4e10}
    path = Observation(1).write(tmp_path / "v.uvfits", pointing=(20, 30), **keys, **named)
    expected = {"RADESYS": system, "EQUINOX": equinox, "CRVAL2": 30, "DATE-OBS": "2021-06-01", "DATE": None}
    expected |= {key.replace("FREQ", "FRQ"): x for key, x in named.items()}
    header = dirty(gridfold, tmp_path / "first", path)
    assert {key: header.get(key) for key in expected} == expected
    gridfold("image", "predict", tmp_path / "first/dirty.fits", path, "--no-plots", "--out", tmp_path / "p")
    header = dirty(gridfold, tmp_path / "second", tmp_path / "p/residual.npz")
    assert {key: header.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("2024-02-29T23:59:59.75", "2024-02-29T23:59:59"),
        ("03/11/87", "1987-11-03"),
        ("1961-01-01", "1961-01-01"),
        ("2021-13-45", "2021-06-01T18:00:00"),
        (None, "2021-06-01T18:00:00"),
    ],
)
def test_dates(gridfold, tmp_path, given, written):
    made = Observation(2)
    made.time[0] = 0.75
    header = dirty(gridfold, tmp_path / "out", made.write(tmp_path / "v.uvfits", **{"DATE-OBS": given}))
    assert header["DATE-OBS"] == written
    assert header["MJD-OBS"] == pytest.approx(Time(written, scale="tai").mjd, abs=1e-8)


def test_several_files_give_their_earliest_date_and_first_telescope(gridfold, tmp_path):
    path = Observation(3).write(tmp_path / "v.uvfits", table("AN", {"NOSTA": ("J", [1])}, ARRNAM="SMA"))
    (tmp_path / "v.csv").write_text("#SRC:M87,DATE(MJD):57854\n1e5,2e5,1,0,1\n")
    header = dirty(gridfold, tmp_path / "out", path, tmp_path / "v.csv")
    assert [header[key] for key in ("OBJECT", "TELESCOP", "DATE-OBS")] == ["M87", "SMA", "2017-04-11"]


def test_the_settings_are_those_that_were_used(gridfold, tmp_path):
    path = Observation(4).write(tmp_path / "v.uvfits")
    search = ["--tsv", "1e-4,1e-2", "--sparsity", "auto", "--folds", 2, "--max-evaluations", 5, "--seed", 17]
    gridfold("image", "cv", path, *search, *QUICK, "--out", tmp_path / "cv")
    verify_fits(tmp_path / "cv")
    run = summary(tmp_path / "cv")
    for image in (tmp_path / "cv").glob("*.fits"):
        header = fits.getheader(image)
        used = settings(header)
        assert header["HISTORY"][0] == f"gridfold {run['version']} image cv"
        expected = run["best"] | {"npix": 32, "cell": run["options"]["cell"], "seed": 17, "folds": 2}
        assert {key: float(used[key]) for key in expected} == expected
        assert not {"out", "device", "jobs-per-device", "overwrite", "plots", "quiet"} & set(used)


def test_long_and_foreign_text_and_the_same_bytes_elsewhere(gridfold, tmp_path):
    made = Observation(5)
    u, v = made.uvw[:2] * 4e10
    arrays = {"uu": u, "vv": v, "data": made.data[:, 0, 0, 0], "weight": np.ones(len(u))}
    name = "máscara '星' " * 8 + ".fits"
    (tmp_path / "a").mkdir()
    np.savez(
        tmp_path / "a/v.npz", **arrays, object="'β' Pic " * 30, telescope="'" * 69, start_mjd={"no": "date"}
    )
    fits.writeto(tmp_path / "a" / name, np.ones((32, 32)))
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    for folder in (tmp_path / "a", tmp_path / "b"):
        options = ["--mask", folder / name, "--cell", 0.05, "--max-evaluations", 3, *QUICK]
        gridfold("image", "fit", folder / "v.npz", *options, "--out", folder / "out")
    verify_fits(tmp_path / "a/out")
    assert (tmp_path / "a/out/image.fits").read_bytes() == (tmp_path / "b/out/image.fits").read_bytes()
    header = fits.getheader(tmp_path / "a/out/image.fits")
    assert header["OBJECT"].startswith("'??' Pic") and "DATE-OBS" not in header
    assert r"mask = m\xc3\xa1scara '\xe6\x98\x9f'" in str(header["HISTORY"])
