"""The source, flag, frequency and calibration tables of UVFITS."""

import numpy as np
import pytest
from aips import FREQUENCY, WIDTH, Observation, flag, flags, sources, table
from astropy.io import fits
from sky import info, warning_codes

NUMBERS, NAMES = [7, 2, 40, 5], ["J1256-0547", "HD 163296", "3c84", "LEFT BEHIND"]
RA, DEC = [194.05, 269.09, -10.0, 1.0], [-5.79, -21.96, 41.51, 2.0]


def several_sources(seed, **shape):
    made = Observation(seed, **shape)
    made.parameters["SOURCE"] = made.rng.choice(NUMBERS[:3], len(made.time))
    return made


def others(made, number):
    return (made.parameters["SOURCE"] != number)[:, None, None, None]


@pytest.mark.parametrize(("field", "row"), [("7", 0), ("HD 163296", 1), ("2", 1), ("3C84", 2), ("40", 2)])
def test_a_field_has_its_own_rows_position_and_frequencies(gridfold, tmp_path, field, row):
    made = several_sources(row, ifs=2, channels=3)
    offsets = made.rng.uniform(-1e7, 1e7, (4, 2))
    catalogue = sources(NUMBERS, NAMES, RA, DEC, FREQOFF=offsets)
    path = made.write(tmp_path / "v.uvfits", catalogue, pointing=(RA[0], DEC[0]), OBJECT="MULTI")
    found = info(gridfold, path, "--field", field)
    made.frequency += offsets[row][:, None]
    made.check(found, others(made, NUMBERS[row]))
    assert [found[key] for key in ("object", "ra", "dec", "flagged")] == [
        NAMES[row],
        RA[row] % 360,
        DEC[row],
        0,
    ]


def test_an_image_takes_the_equinox_and_the_line_of_its_field(gridfold, tmp_path):
    lines = [[1e10, 2e10], [3e10, 4e10], [0, 0], [0, 0]]
    catalogue = sources(NUMBERS, NAMES, RA, DEC, [2000, 1950, 2000, 2000], RESTFREQ=lines)
    path = several_sources(1, ifs=2, channels=3).write(
        tmp_path / "v.uvfits", catalogue, RADESYS="ICRS", RESTFREQ=5e10
    )
    for field, channels, expected in [
        (7, "0:2", [RA[0], "ICRS", None, 1e10]),
        (2, "3:5", [RA[1], "FK4", 1950, 4e10]),
        (40, "0:2", [RA[2] + 360, "ICRS", None, 5e10]),
    ]:
        assert not warning_codes(gridfold, tmp_path, path, "--field", field, "--channels", channels)
        header = fits.getheader(tmp_path / "codes/dirty.fits")
        assert [header.get(key) for key in ("CRVAL1", "RADESYS", "EQUINOX", "RESTFRQ")] == expected


@pytest.mark.parametrize("field", ["", "3", "5", "LEFT BEHIND", "HD", "7,3"])
def test_without_one_field_the_sources_are_listed(gridfold, tmp_path, field):
    made = several_sources(2)
    path = made.write(tmp_path / "v.uvfits", sources(NUMBERS, NAMES, RA, DEC))
    said = gridfold("image", "info", path, "--field", field, status=2).stderr
    assert "--field" in said and "5  LEFT" not in said
    for number, name in zip(NUMBERS[:3], NAMES, strict=False):
        assert f"{number}  {name} ({np.sum(made.parameters['SOURCE'] == number)} rows)" in said


def test_one_source_in_the_rows_needs_no_field(gridfold, tmp_path):
    made = Observation(3)
    made.parameters["SOURCE"] = np.full(300, 2)
    found = info(gridfold, made.write(tmp_path / "v.uvfits", sources(NUMBERS, NAMES, RA, DEC)))
    assert (found["object"], found["ra"]) == (NAMES[1], RA[1])
    found = info(gridfold, made.write(tmp_path / "v.uvfits", OBJECT="Lone"), "--field", "lone")
    made.check(found)
    path = made.write(tmp_path / "v.uvfits", sources([2], ["Lone"], [3], [4]), without=["SOURCE"])
    assert info(gridfold, path)["dec"] == 4


def test_doubtful_fields(gridfold, tmp_path):
    made = several_sources(4)
    path = made.write(tmp_path / "v.uvfits", sources(NUMBERS, ["Mosaic", "Mosaic", "7", "1331"], RA, DEC))
    assert (
        "field Mosaic points 74 degrees" in gridfold("image", "info", path, "--field=Mosaic", status=2).stderr
    )
    assert "--field 40" in warning_codes(gridfold, tmp_path, path, "--field", 7)["doubtful-field"]
    path = made.write(tmp_path / "v.uvfits", sources([7, 2], ["a", "1331"], RA[:2], DEC[:2]))
    made.check(info(gridfold, path, "--field", 1331), others(made, 2))
    assert "source 40" in warning_codes(gridfold, tmp_path, path, "--field", 40)["doubtful-field"]


def test_a_field_is_checked_against_files_of_one_source(gridfold, tmp_path):
    both = several_sources(5).write(tmp_path / "both.uvfits", sources(NUMBERS, NAMES, RA, DEC))
    one = Observation(6).write(tmp_path / "one.uvfits", OBJECT="3C84")
    assert len(info(gridfold, both, one, "--field", "3c84")["visibility_files"]) == 2
    assert (
        "only the source 3C84" in gridfold("image", "info", both, one, "--field", NAMES[0], status=2).stderr
    )
    assert "leave --field out" in gridfold("image", "info", one, "--field", 2, status=2).stderr


@pytest.mark.parametrize(
    "row",
    [
        flag(source=2, ants=(4, 0)),
        flag(source=7),
        flag(subarray=2),
        flag(setup=1, ants=(0, 3)),
        flag(setup=2),
        flag(ants=(5, 2)),
        flag(times=(0.75 + 10 / 288, 0.75 + 100 / 288)),
        flag(ifs=(2, 2)),
        flag(ifs=(0, 0), chans=(2, 3)),
        flag(ifs=(3, 9), chans=(4, 99)),
        flag(chans=(9, 12)),
        flag(pols="0100"),
        flag(pols="0011"),
    ],
)
def test_each_condition_of_a_flag(gridfold, tmp_path, row):
    made = several_sources(7, ifs=3, channels=4)
    made.subarray = made.rng.integers(1, 4, 300)
    path = made.write(tmp_path / "v.uvfits", sources(NUMBERS, NAMES, RA, DEC), flags([row]))
    made.check(info(gridfold, path, "--field", 2), made.flagged([row]) | others(made, 2))


@pytest.mark.parametrize(
    ("seed", "count", "antennas", "codes", "bits"),
    [
        (1, 30, range(1, 7), (-1, -2, -3, -4), "4X"),
        (2, 3000, range(1, 30), (-5, -6), "4L"),
        (3, 400, range(250, 262), (-2,), "4J"),
        (4, 100, range(1, 9), (1, 2, 3, 4), "4X"),
    ],
)
def test_random_flags_on_unsorted_rows(gridfold, tmp_path, seed, count, antennas, codes, bits):
    made = Observation(seed, 2000, 2, 5, antennas, codes)
    rng = made.rng

    def draw():
        start = rng.choice(made.time)
        named = rng.choice([0, 1, 2], p=[0.01, 0.29, 0.7])
        return flag(
            ants=rng.permutation([*rng.choice(antennas, named, replace=False), 0, 0][:2]),
            times=(start, start + rng.choice([0, 3, 40]) / 288 + 1e-4 * rng.integers(2)),
            ifs=sorted(rng.integers(0, 3, 2)),
            chans=sorted(rng.integers(0, 6, 2)),
            pols="".join(rng.choice(["0", "1"], 4)),
        )

    rows = [draw() for _ in range(count)]
    # An end that misses an integration by rounding alone still flags it.
    mask = made.flagged([(*x[:4], (x[4][0], x[4][1] + 1e-6), *x[5:]) for x in rows])
    assert 0.01 < mask.mean() < 0.9
    made.check(info(gridfold, made.write(tmp_path / "v.uvfits", flags(rows, bits=bits))), mask)


def test_antennas_and_subarrays_as_parameters_of_their_own(gridfold, tmp_path):
    made = Observation(8)
    made.subarray = made.rng.integers(1, 3, 300)
    made.parameters = {"ANTENNA1": made.first, "ANTENNA2": made.second, "SUBARRAY": made.subarray}
    rows = [flag(subarray=2, ants=(1, 0)), flag(ants=(2, 6))]
    path = made.write(tmp_path / "v.uvfits", flags(rows), without=["BASELINE"])
    made.check(info(gridfold, path), made.flagged(rows))


@pytest.mark.parametrize(
    ("observed", "reference", "days"),
    [("2021-06-01T18:00:00", None, 0), ("2021-06-01", "2021-05-30", 2), ("2021-05-31", "2021-05-", 1)]
    + [("2021-06-01", "20210531", 1), (None, None, 0)],
)
def test_times_count_from_the_reference_date(gridfold, tmp_path, observed, reference, days):
    made = Observation(9)
    made.time[0] = 0.75
    array = [table("AN", {"NOSTA": ("J", [1])}, RDATE=reference)] if reference else []
    rows = flags([flag(times=(days + 0.901, days + 1.101))])
    path = made.write(tmp_path / "v.uvfits", rows, *array, **{"DATE-OBS": observed})
    made.check(info(gridfold, path), made.flagged([flag(times=(0.901, 1.101))]))


def test_the_highest_version_of_the_flags_holds(gridfold, tmp_path):
    made = Observation(10)
    rows = {version: [flag(ants=(version, 0))] for version in (1, 3, 2)}
    path = made.write(tmp_path / "v.uvfits", *(flags(x, version) for version, x in rows.items()))
    made.check(info(gridfold, path), made.flagged(rows[3]))
    made.check(info(gridfold, path, "--flag-table", 2), made.flagged(rows[2]))
    made.check(info(gridfold, path, "--flag-table", 0))
    assert "version 4" in gridfold("image", "info", path, "--flag-table", 4, status=2).stderr


def test_flags_that_cannot_be_applied_are_not_passed_over(gridfold, tmp_path):
    made = Observation(11)
    path = made.write(tmp_path / "v.uvfits", flags([flag(ants=(1, 0))]), without=["BASELINE"])
    assert list(warning_codes(gridfold, tmp_path, path)) == ["unapplied-flags"]
    made.write(path, table("FG", {"ANTS": ("2J", [[1, 0]])}))
    said = gridfold("image", "info", path, status=2).stderr
    assert "'TIME RANGE'" in said and "--flag-table 0" in said
    whole = made.write(path, flags([flag(ants=(1, 0))] * 200)).read_bytes()
    path.write_bytes(whole[:-5000])
    assert "ends before" in gridfold("image", "info", path, status=2).stderr
    path.write_bytes(whole[: whole.rindex(b"XTENSION") + 1000])
    assert list(warning_codes(gridfold, tmp_path, path)) == ["unapplied-flags"]
    assert "are flagged" in gridfold("image", "info", made.write(path, flags([flag()])), status=2).stderr


@pytest.mark.parametrize(
    ("step", "widths", "sidebands", "origin", "steps", "warns"),
    [
        (1, [1, 1, 2], [1, -1, -1], "AIPS", [1, -1, -2], False),
        (1, [1, -1, -2], [1, -1, 1], "AIPS", [1, -1, -2], False),
        (-1, [1, 1, 1], [-1, 1, -1], "AIPS", [-1, 1, -1], False),
        (-1, [-1, 2, 1], [1, 1, 1], "AIPS", [-1, 2, 1], False),
        (-1, [1, 1, 1], [1, 1, 1], "AIPS", [-1, -1, -1], False),
        (1, [1, 1, 1], [-1, -1, 1], "AIPS", [-1, -1, 1], True),
        (1, [-1, 1, 1], [1, 1, 1], "AIPS", [-1, 1, 1], True),
        (1, [1, 1, -1], [-1, -1, -1], "casacore", [1, 1, -1], False),
    ],
)
def test_sidebands(gridfold, tmp_path, step, widths, sidebands, origin, steps, warns):
    made = Observation(12, ifs=3, channels=4)
    bands = made.bands(WIDTH * np.array(widths), sidebands)
    path = made.write(tmp_path / "v.uvfits", bands, step=step * WIDTH, ORIGIN=origin)
    made.frequency = FREQUENCY + made.offsets[:, None] + WIDTH * np.outer(steps, np.arange(4))
    made.check(info(gridfold, path))
    assert list(warning_codes(gridfold, tmp_path, path)) == ["sideband"] * warns


def test_each_field_may_have_its_own_frequency_setup(gridfold, tmp_path):
    made = several_sources(13)
    made.parameters["FREQSEL"] = np.where(made.parameters["SOURCE"] == 2, 3, 1)
    setups = table("FQ", {"FRQSEL": ("J", [3, 1]), "IF FREQ": ("D", [5e9, 0])})
    rows = [flag(setup=3, ants=(1, 0)), flag(setup=1, ants=(2, 0))]
    path = made.write(tmp_path / "v.uvfits", setups, flags(rows), sources(NUMBERS, NAMES, RA, DEC))
    made.frequency += 5e9
    made.check(info(gridfold, path, "--field", 2), made.flagged(rows) | others(made, 2))
    made.write(path, setups, without=["SOURCE"])
    assert "frequency setup" in gridfold("image", "info", path, status=2).stderr


def test_calibration_that_would_matter_is_named(gridfold, tmp_path):
    def gains(name, version, real, imaginary=0.0):
        return table(name, {"REAL1": ("E", [1, real]), "IMAG1": ("E", [0, imaginary])}, version)

    def said(*tables):
        path = Observation(14).write(tmp_path / "v.uvfits", *tables)
        return warning_codes(gridfold, tmp_path, path).get("unapplied-calibration", "")

    assert not said(gains("CL", 1, 1), gains("SN", 1, np.nan), table("TY", {"TSYS 1": ("E", [80])}))
    assert "(AIPS CL 2)" in said(gains("CL", 2, 3.5), gains("CL", 1, 1))
    assert "(AIPS SN 1, AIPS BP 4)" in said(table("BP", {"REAL 1": ("E", [0.9])}, 4), gains("SN", 1, 1, 0.3))
