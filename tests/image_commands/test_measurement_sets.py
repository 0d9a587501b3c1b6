"""Measurement Sets, sample by sample against python-casacore."""

import json
import shutil
import tarfile

import numpy as np
import pytest
from astropy.io import fits
from casacore import tables
from scipy.spatial import KDTree

LIGHT = 299792458.0
PARALLEL = (5, 8, 9, 12)
WINDOWS = [230e9 + 1e6 * np.arange(5), 345e9 - 2e6 * np.arange(3), np.array([100e9]), 220e9 + np.arange(2.0)]
CORRELATIONS = [[9, 10, 11, 12], [8, 5], [1, 4], [6, 7]]
SETUPS = [(1, 1), (0, 0), (2, 2), (0, 1), (3, 3)]  # window, correlations; the last is of cross hands alone
EAST, NORTH = 0.6, -0.3


def subtable(path, name, **options):
    return tables.table(f"{path}/{name}", ack=False, **options)


def fill(path, name, **columns):
    with subtable(path, name, readonly=False) as table:
        table.addrows(len(next(iter(columns.values()))))
        for column, cells in columns.items():
            for row, cell in enumerate(cells):
                table.putcell(column, row, cell)


def write_set(path, corrected=None, spectrum=None):
    """Ragged windows, two fields and every kind of flag. It holds a point source, twice as bright in DATA.

    `corrected` and `spectrum` are None for no such column, or "empty", "zeros" or "filled".
    """
    rng = np.random.default_rng(1)
    extra = {"DATA": 0j, "CORRECTED_DATA": corrected and 0j, "WEIGHT_SPECTRUM": spectrum and 0.0}
    columns = [
        tables.makearrcoldesc(name, kind, 2, valuetype="complex" if isinstance(kind, complex) else "float")
        for name, kind in extra.items()
        if kind is not None
    ]
    with tables.default_ms(str(path), tables.maketabdesc(columns)) as main:
        main.addrows(600)
        for row in range(600):
            setup = row % 4 if row % 3 else 4 - row % 2 * 4
            frequencies, types = WINDOWS[SETUPS[setup][0]], CORRELATIONS[SETUPS[setup][1]]
            shape, uvw = (len(frequencies), len(types)), rng.normal(0, 300, 3)
            phase = 2 * np.pi * np.radians(uvw[:2] @ [EAST, NORTH] / 3600) * frequencies / LIGHT
            data = np.exp(1j * phase)[:, None] + rng.normal(0, 0.1, (*shape, 2)) @ [1, 1j]
            data[rng.random(shape) < 0.02] = np.nan
            cells = {
                "UVW": uvw,
                "DATA": 2 * data,
                "FLAG": rng.random(shape) < 0.2,
                "FLAG_ROW": row % 11 == 0,
                "WEIGHT": rng.uniform(-10, 200, len(types)),
                "DATA_DESC_ID": setup,
                "FIELD_ID": 2 if row % 3 else 0,
                "ANTENNA1": row % 5,
                "ANTENNA2": row % 7,
                "TIME": 5e9 + 10 * row,
            }
            if corrected in ("zeros", "filled"):
                cells["CORRECTED_DATA"] = data if corrected == "filled" else np.zeros(shape, complex)
            if spectrum == "zeros" or (spectrum == "filled" and setup != 2):
                cells["WEIGHT_SPECTRUM"] = rng.uniform(1, 200, shape) * (spectrum == "filled")
            for column, cell in cells.items():
                main.putcell(column, row, cell)
    directions = [np.radians([[ra, -35.0]]) for ra in (10, 20, -120)]
    fill(path, "FIELD", NAME=["cal", "unused", "Target"], PHASE_DIR=directions, SOURCE_ID=[0, 1, 2])
    fill(path, "SPECTRAL_WINDOW", CHAN_FREQ=WINDOWS, MEAS_FREQ_REF=[1, 1, 5, 5])
    fill(path, "POLARIZATION", CORR_TYPE=[np.array(types, "i4") for types in CORRELATIONS])
    windows, polarizations = zip(*SETUPS, strict=True)
    fill(path, "DATA_DESCRIPTION", SPECTRAL_WINDOW_ID=windows, POLARIZATION_ID=polarizations)
    fill(path, "ANTENNA", NAME=[f"DV{number}" for number in range(7)])
    fill(path, "OBSERVATION", TELESCOPE_NAME=["ALMA"])
    return path


def expected_samples(path, field, column="DATA", spectrum=False, windows=None):
    """Rows of u, v, the real and imaginary parts in gridfold's sign, and the weight."""
    main, setups = tables.table(str(path), ack=False), subtable(path, "DATA_DESCRIPTION")[:]
    frequencies = [row["CHAN_FREQ"] for row in subtable(path, "SPECTRAL_WINDOW").row(["CHAN_FREQ"])]
    types = [row["CORR_TYPE"] for row in subtable(path, "POLARIZATION").row(["CORR_TYPE"])]
    chosen = main.query(f"FIELD_ID = {field} and ANTENNA1 != ANTENNA2")
    samples = []
    for number, row in enumerate(chosen.row(["UVW", column, "FLAG", "FLAG_ROW", "WEIGHT", "DATA_DESC_ID"])):
        setup = setups[row["DATA_DESC_ID"]]
        window, kinds = setup["SPECTRAL_WINDOW_ID"], types[setup["POLARIZATION_ID"]]
        if windows is not None and window not in windows:
            continue
        has_spectrum = spectrum and chosen.iscelldefined("WEIGHT_SPECTRUM", number)
        weight = np.float64(chosen.getcell("WEIGHT_SPECTRUM", number) if has_spectrum else row["WEIGHT"])
        hands = kinds == 1 if 1 in kinds else np.isin(kinds, PARALLEL)
        good = hands & (weight > 0) & ~row["FLAG"] & np.isfinite(row[column]) & (not row["FLAG_ROW"])
        total = np.where(good, weight, 0).sum(1)
        mean = np.where(good, weight * row[column].astype(complex), 0).sum(1) / np.where(total > 0, total, 1)
        u, v = np.outer(row["UVW"][:2], frequencies[window] / LIGHT)
        samples.append(np.column_stack([u, v, mean.real, -mean.imag, total]))
    return np.concatenate(samples)


def assert_same(found, expected):
    np.testing.assert_allclose(found[:, [0, 5, 6, 7, 8]].astype(float), expected, rtol=1e-13, atol=1e-15)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("sets") / "full.ms", "filled", "filled")


@pytest.mark.parametrize("state", [None, "empty", "zeros", "filled"])
def test_optional_columns_count_only_if_they_are_filled(samples, tmp_path, state):
    path = write_set(tmp_path / "set.ms", state, state)
    column = "CORRECTED_DATA" if state == "filled" else "DATA"
    assert_same(samples("--field", "target", path), expected_samples(path, 2, column, state == "filled"))


def test_windows_columns_and_baselines_are_chosen(samples, full):
    found = samples("--field", 2, "--spw", "2,1", "--data-column", "data", "--uv-range", "1e5:4e5", full)
    expected = expected_samples(full, 2, "DATA", True, [1, 2])
    length = np.hypot(*expected[:, :2].T)
    expected[(length < 1e5) | (length > 4e5), 4] = 0
    assert 0.2 < np.mean(expected[:, 4] > 0) < 0.7
    assert_same(found, expected)


def test_samples_have_their_stations_and_times(samples, full):
    found = samples("--field", 2, "--spw", 2, full)
    rows = np.array([row for row in range(600) if row % 3 and row % 4 == 2 and row % 5 != row % 7])
    assert found[:, 1:3].tolist() == [[f"DV{row % 5}", f"DV{row % 7}"] for row in rows]
    np.testing.assert_allclose(found[:, 3].astype(float) * 86400, 5e9 + 10 * rows, rtol=0, atol=1e-5)
    assert set(found[:, 4]) == {"2"}


def files_of(path):
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in path.rglob("*") if file.is_file()}


def test_the_source_is_in_its_place_and_the_set_is_untouched(gridfold, full, tmp_path):
    before = files_of(full)
    words = ["--field", "Target", "--spw", 1, "--spectral", "cube", "--npix", 64, "--cell", 0.05]
    assert "CORRECTED_DATA is read" in gridfold("image", "dirty", full, *words, "--out", tmp_path).stderr
    assert files_of(full) == before
    cube, header = fits.getdata(tmp_path / "dirty.fits", header=True)
    for plane in cube.reshape(3, 64, 64):
        assert np.unravel_index(plane.argmax(), plane.shape) == (
            header["CRPIX2"] - 1 - 6,
            header["CRPIX1"] - 1 - 12,
        )
        assert plane.max() == pytest.approx(1, abs=0.05)
    keys = [header[key] for key in ("CRVAL1", "CRVAL2", "CRVAL3", "CDELT3")]
    assert keys == pytest.approx([240, -35, 345e9, -2e6])
    assert [header[key] for key in ("RADESYS", "SPECSYS", "OBJECT")] == ["FK5", "LSRK", "Target"]


def test_info_lists_what_is_read(gridfold, full):
    report = gridfold("image", "info", full, "--field", 2).stdout
    assert (
        "field 2: Target, 400 of 600 rows" in report
        and "columns: CORRECTED_DATA and WEIGHT_SPECTRUM" in report
    )
    assert "window 1: channels 5 to 7, 345 to 344.996 GHz, LSRK" in report and "window 3" not in report


def test_a_run_is_known_by_the_set_s_contents(gridfold, full, tmp_path):
    def identity(path):
        gridfold("image", "dirty", path, "--field", 2, "--npix", 32, "--out", tmp_path / "out", "--overwrite")
        return json.loads((tmp_path / "out/summary.json").read_text())["run"]

    copy = shutil.copytree(full, tmp_path / "copy.ms")
    assert identity(copy) == identity(full)
    assert "the same data" in gridfold("image", "info", full, copy, "--field", 2, status=2).stderr
    with tables.table(str(copy), readonly=False, ack=False) as main:
        main.putcell("FLAG_ROW", 1, True)
    assert identity(copy) != identity(full)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "or --field all:\n  0  cal (200 rows)\n  2  T"),
        (["--field", "unused"], "holds no field unused"),
        (["--field", 0], "window 3 of"),
        (["--field", 2, "--spw", 3], "give --spw some of 0,1,2"),
        (["--field", 2, "--spw", "0:1~3"], "--spw takes the numbers of windows"),
        (["--field", 2, "--uv-range", "1e9:"], "widen --uv-range"),
        (["--field", 2, "--uv-range", "1e5"], "--uv-range takes"),
    ],
)
def test_mistakes_are_named(gridfold, full, words, message):
    assert message in gridfold("image", "info", full, *words, status=2).stderr


def test_damage_is_named(gridfold, tmp_path):
    def refusal(path, *words):
        return gridfold("image", "info", path, "--field", 2, *words, status=2).stderr

    path = write_set(tmp_path / "set.ms")
    assert "no filled CORRECTED_DATA" in refusal(path, "--data-column", "corrected")
    assert "has no column FIELD_ID" in refusal(path / "ANTENNA")
    assert "has no table.dat" in refusal(tmp_path)
    with tables.table(str(path), readonly=False, ack=False) as main:
        main.putcell("DATA", 8, np.ones((1, 1), complex))
        main.flush()
        assert "row 8: DATA has 2 numbers" in refusal(path)
        main.putcell("DATA_DESC_ID", 4, 9)
        main.flush()
        assert "row 4: DATA_DESCRIPTION has no row 9" in refusal(path)
    (path / "table.f0").unlink()
    assert f"cannot read {path}" in refusal(path)


def unpacked(real, folder, name):
    with tarfile.open(real / f"data/imaging/{name}.tar.gz") as archive:
        archive.extractall(folder)
    return folder / name


def test_real_hd142527_is_its_npz_twin(samples, real, tmp_path):
    path = unpacked(real, tmp_path, "hd142527.ms")
    found = samples(path)
    assert_same(found, expected_samples(path, 0, spectrum=True))
    ours, twin = (
        each[:, [0, 5, 6, 7, 8]].astype(float)
        for each in (found, samples(real / "data/imaging/hd142527_mpol.npz"))
    )
    ours = ours[ours[:, 4] > 0]
    assert len(ours) == len(twin) == 34546
    nearest = KDTree(twin).query(ours)[1]
    assert len(set(nearest)) == len(twin)
    np.testing.assert_allclose(ours, twin[nearest], rtol=1e-6, atol=1e-6)


def test_real_mosaic_field_by_field(samples, real, tmp_path):
    path = unpacked(real, tmp_path, "antennae.ms")
    for field in range(23):
        assert_same(samples("--field", field, path), expected_samples(path, field, spectrum=True))
