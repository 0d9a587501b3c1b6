"""Self-calibration and the preparation of samples for it, against known gains and direct sums."""

import itertools

import aips
import known_skies
import numpy as np
import pytest
from known_skies import gaussian
from sky import read_sky, ring, summary, table, verify_fits

STATIONS, SCANS, STEPS = 9, 12, 4
GRID = ["--npix", 48, "--cell", 0.1]
FIT = [*GRID, "--tsv", "auto", "--sparsity", "auto"]


def make_array():
    """Scans of four samples 20 s apart, over six hours."""
    random = np.random.default_rng(5)
    places = random.normal(0, 1.2e5, (STATIONS, 2)) @ [1, 1j]
    seconds = (1800 * np.arange(SCANS)[:, None] + 20 * np.arange(STEPS)).ravel()
    pairs = np.array(list(itertools.combinations(range(STATIONS), 2)))
    time, first, second = np.repeat(seconds, len(pairs)), *np.tile(pairs, (len(seconds), 1)).T
    baselines = (places[first] - places[second]) * np.exp(2j * np.pi * time / 43200)
    arrays = {"uu": baselines.real, "vv": baselines.imag, "weight": np.full(len(time), 1e4)}
    return arrays | {"station1": first, "station2": second, "time_mjd": 59000 + time / 86400}


ARRAY = make_array()


def source(u, v):
    return (
        gaussian(u, v, 1, 0j, 0.1)
        + gaussian(u, v, 0.5, 0.9 + 0.5j, 0.15)
        + gaussian(u, v, 0.2, -0.4 + 1j, 0.1)
    )


def observe(path, sky=source, **arrays):
    noise = np.random.default_rng(1).normal(0, 0.01, (len(ARRAY["uu"]), 2)) @ [1, 1j]
    np.savez(path, **ARRAY | {"data": sky(ARRAY["uu"], ARRAY["vv"]) + noise} | arrays)
    return path


@pytest.fixture(scope="module")
def corrupted(tmp_path_factory):
    path = observe(tmp_path_factory.mktemp("gains") / "corrupted.npz")
    return path, known_skies.corrupt(path, ARRAY, 0)


@pytest.fixture(scope="module")
def calibrated(gridfold, corrupted):
    out = corrupted[0].parent / "fit"
    gridfold(
        "image",
        "fit",
        corrupted[0],
        *FIT,
        "--selfcal",
        "complex",
        "--average",
        "scan",
        "--uncertainty",
        20,
        "--out",
        out,
    )
    return out


def solved_gains(folder):
    rows = table(folder / "gains.csv")
    gains = np.zeros((SCANS, STATIONS), complex)
    scans = np.round((rows["time"] - 59000) * 48).astype(int)
    gains[scans, rows["station"]] = rows["amplitude"] * np.exp(1j * np.radians(rows["phase"]))
    return gains


def test_the_gains_and_the_sky_come_back(corrupted, calibrated):
    gains, truth = solved_gains(calibrated), corrupted[1]
    assert np.std(abs(gains) / abs(truth)) < 0.02
    image, east, north = read_sky(calibrated / "image.fits")
    core = (east + 1j * north).ravel()[image.argmax()]
    for flux, place in (1, 0j), (0.5, 0.9 + 0.5j), (0.2, -0.4 + 1j):
        assert image[abs(east + 1j * north - core - place) < 0.5].sum() * 0.01 == pytest.approx(
            flux, abs=0.06
        )
    results = summary(calibrated)
    assert results["warnings"] == [] and results["options"]["error-floor"] == 0.02
    assert results["visibilities"] == len(ARRAY["uu"]) / STEPS
    assert results["residual_rms"] < 2 * results["noise"]
    verify_fits(calibrated)


def test_the_errors_allow_for_the_gains_but_not_for_the_position(calibrated):
    # The flux goes as the square of the amplitudes' mean.
    results = summary(calibrated)
    assert results["flux_error"] / results["flux"] == pytest.approx(
        2 * 0.1 / np.sqrt(SCANS * STATIONS), rel=0.4
    )
    assert (
        read_sky(calibrated / "uncertainty.fits")[0].max()
        < 0.05 * read_sky(calibrated / "image.fits")[0].max()
    )


def test_the_table_and_the_image_explain_the_file(corrupted, calibrated):
    image, east, north = read_sky(calibrated / "image.fits")
    gains, data = solved_gains(calibrated), np.load(corrupted[0])["data"]
    rows = np.arange(0, len(data), 7)
    model = (
        gaussian(ARRAY["uu"][rows, None], ARRAY["vv"][rows, None], 0.01, (east + 1j * north).ravel())
        @ image.ravel()
    )
    scans = np.round((ARRAY["time_mjd"][rows] - 59000) * 48).astype(int)
    model *= gains[scans, ARRAY["station1"][rows]] * gains[scans, ARRAY["station2"][rows]].conj()
    assert np.std(model - data[rows]) < 0.025


def test_closure_errors_are_one_for_noise_and_warn_when_larger(gridfold, tmp_path):
    words = [
        "image",
        "fit",
        tmp_path / "a.npz",
        *GRID,
        "--tsv",
        1e-5,
        "--selfcal",
        "complex",
        "--error-floor",
        0,
    ]
    observe(tmp_path / "a.npz")
    gridfold(*words, "--no-plots", "--out", tmp_path / "noise")
    results = summary(tmp_path / "noise")
    assert [results["closure_phase_chi2"], results["closure_amplitude_chi2"]] == pytest.approx(
        [1, 1], abs=0.2
    )
    # An error in phase for each baseline, which no gain can mend.
    errors = np.exp(0.15j * np.random.default_rng(2).normal(size=len(ARRAY["uu"])))
    observe(tmp_path / "a.npz", lambda u, v: source(u, v) * errors)
    gridfold(*words, "--no-plots", "--out", tmp_path / "faults")
    results = summary(tmp_path / "faults")
    assert results["closure_phase_chi2"] > 30 and "poor-closure" in results["warning_codes"]


def test_strengths_mean_the_same_with_gains(gridfold, tmp_path):
    words = [
        "image",
        "fit",
        observe(tmp_path / "a.npz"),
        *GRID,
        "--sparsity",
        10,
        "--error-floor",
        0,
        "--no-plots",
    ]
    for selfcal in "none", "phase":
        gridfold(*words, "--selfcal", selfcal, "--out", tmp_path / selfcal)
    lost = [1.7 - summary(tmp_path / selfcal)["flux"] for selfcal in ("none", "phase")]
    assert lost[0] > 0.05 and lost[1] == pytest.approx(lost[0], rel=0.3)


def test_a_source_made_of_noise_is_warned_of(gridfold, tmp_path):
    path = observe(tmp_path / "noise.npz", lambda u, v: 0)
    gridfold("image", "fit", path, *FIT, "--selfcal", "phase", "--no-plots", "--out", tmp_path / "out")
    assert "weak-selfcal" in summary(tmp_path / "out")["warning_codes"]


def test_a_bad_station_is_named_unless_it_is_expected(gridfold, tmp_path):
    weak = np.where((ARRAY["station1"] == 3) | (ARRAY["station2"] == 3), 0.5, 1)
    words = [
        "image",
        "fit",
        observe(tmp_path / "a.npz", lambda u, v: weak * source(u, v)),
        *FIT,
        "--no-plots",
    ]
    words += ["--selfcal", "complex", "--average", "scan", "--overwrite", "--out", tmp_path / "out"]
    assert "amplitudes of station 3 " in gridfold(*words).stderr
    assert "warning" not in gridfold(*words, "--gain-error", "0,3=0.5").stderr
    np.testing.assert_allclose(
        abs(solved_gains(tmp_path / "out")).mean(0), [1, 1, 1, 0.5, 1, 1, 1, 1, 1], atol=0.01
    )


@pytest.mark.parametrize(("average", "steps"), [("scan", 4), ("40", 2), ("20", 1)])
def test_averages_and_their_floor_are_weighted_means(samples, tmp_path, average, steps):
    weight = np.random.default_rng(3).uniform(-1e3, 1e4, len(ARRAY["uu"])).clip(0)
    given = np.load(observe(tmp_path / "a.npz", weight=weight))
    total, u, data = (
        (weight * x).reshape(-1, steps, STATIONS * (STATIONS - 1) // 2).sum(1).ravel()
        for x in (1, given["uu"], given["data"])
    )
    u, data, total = (u / total.clip(1e-9))[total > 0], (data / total.clip(1e-9))[total > 0], total[total > 0]
    expected = np.column_stack([u, data.real, data.imag, 1 / (1 / total + abs(0.05 * data) ** 2)])
    found = samples("--average", average, "--error-floor", 0.05, tmp_path / "a.npz")[:, [0, 6, 7, 8]].astype(
        float
    )
    np.testing.assert_allclose(found[found[:, 0].argsort()], expected[u.argsort()], rtol=1e-9)


def test_a_file_s_own_scans_come_before_its_gaps(samples, tmp_path):
    observed = aips.Observation(0, rows=60, antennas=(1, 2))
    observed.first[:], observed.second[:] = 1, 2
    observed.time = (0.5 + 10 * np.arange(60) / 86400).astype("f4")
    index = {
        "TIME": ("E", 0.5 + np.array([95, 395]) / 86400),
        "TIME INTERVAL": ("E", np.array([190, 390]) / 86400),
    }
    assert len(samples("--average", "scan", observed.write(tmp_path / "a.uvfits"))) == 1
    found = samples("--average", "scan", observed.write(tmp_path / "a.uvfits", aips.table("NX", index)))
    np.testing.assert_allclose(found[:, 3].astype(float) % 1 * 86400 - 43200, [95, 395], atol=0.02)


def test_averaging_that_loses_signal_is_warned_of(gridfold, tmp_path):
    def codes(path, *words):
        gridfold(
            "image",
            "dirty",
            path,
            "--average",
            "scan",
            *words,
            "--overwrite",
            "--no-plots",
            "--out",
            tmp_path / "out",
        )
        return {code for code in summary(tmp_path / "out")["warning_codes"] if code.startswith("averaging")}

    assert codes(observe(tmp_path / "a.npz"), *GRID) == set()
    assert codes(tmp_path / "a.npz", "--npix", 1024, "--cell", 0.1) == {"averaging-smears"}
    jitter = np.exp(0.5j * np.random.default_rng(4).normal(size=len(ARRAY["uu"])))
    assert codes(observe(tmp_path / "a.npz", lambda u, v: jitter * source(u, v)), *GRID) == {"averaging-loss"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--gain-error", "0.1,XX=1"], "the station 'XX'; the files have 0, 1"),
        (["--gain-error", "0.1,0.2"], "--gain-error takes"),
        (["--solution-interval", "inf s"], "--solution-interval takes"),
        (["--average", 0], "--average takes"),
        (["--prior-fwhm", 1], "give --total-flux"),
        (["--prior-fwhm", 50, "--total-flux", 1], "check its unit"),
        (["--likelihood", "gridded"], "use --likelihood auto"),
        (["--primary-beam", "airy", "--primary-beam-fwhm", 9], "leave out --primary-beam"),
        (["--error-floor", 5], "from 0 to 1"),
        (["--signed"], "leave out --signed"),
    ],
)
def test_mistakes_are_named(gridfold, corrupted, tmp_path, words, message):
    words = ["image", "fit", corrupted[0], *GRID, "--selfcal", "complex", *words, "--out", tmp_path]
    assert message in gridfold(*words, status=2).stderr


def test_a_file_without_stations_is_refused(gridfold, tmp_path):
    np.savez(
        tmp_path / "a.npz", uu=ARRAY["uu"], vv=ARRAY["vv"], weight=ARRAY["weight"], data=1j * ARRAY["weight"]
    )
    done = gridfold(
        "image", "fit", tmp_path / "a.npz", "--selfcal", "phase", "--out", tmp_path / "out", status=2
    )
    assert "does not give its samples' stations, which --selfcal needs" in done.stderr


def test_real_m87_is_a_ring(gridfold, real, tmp_path):
    words = "--npix 64 --cell 2uas --selfcal complex --average scan --uv-range 1e8: --total-flux 0.6"
    words += " --prior-fwhm 50uas --gain-error 0.1,LM=0.5 --entropy auto --tsv auto --no-plots"
    gridfold("image", "fit", real / "data/imaging/m87_eht_netcal.uvfits", *words.split(), "--out", tmp_path)
    diameter, south, centre = ring(tmp_path / "image.fits", 2e-6 * np.arange(14, 30, 0.25) / 2)
    assert diameter == pytest.approx(42e-6, abs=4e-6) and south > 1.1 and centre < 0.2
    results = summary(tmp_path)
    assert (
        results["warnings"] == []
        and max(results["closure_phase_chi2"], results["closure_amplitude_chi2"]) < 1.5
    )


def test_real_baselines_give_a_known_sky_despite_their_gains(gridfold, real, tmp_path):
    array, path = known_skies.read_array(real / "data/imaging/m87_mojave.uvfits"), tmp_path / "sky.npz"
    np.savez(path, **array)
    sky = known_skies.observe("disk", path, 50, path)
    gridfold("image", "cv", path, "--no-plots", "--out", tmp_path / "plain")
    known_skies.corrupt(path, array, 50)
    gridfold("image", "cv", path, "--selfcal", "complex", "--no-plots", "--out", tmp_path / "selfcal")
    (_, before), (flux, after) = (
        sky.judge(tmp_path / name / "image.fits", True) for name in ("plain", "selfcal")
    )
    assert after <= 1.5 * before and flux == pytest.approx(1, abs=0.15)
    assert summary(tmp_path / "selfcal")["warnings"] == []
