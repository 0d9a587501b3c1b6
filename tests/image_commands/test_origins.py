"""Each sample's stations, time and field, against astropy and NumPy."""

import subprocess
from types import SimpleNamespace

import aips
import numpy as np
import pytest
from astropy.io import fits

MJD_ZERO = 2400000.5
UNKNOWN = 2**32 - 1


@pytest.fixture(scope="module")
def origins(programs):
    def read(*arguments):
        command = [programs / "print_origins", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise ValueError(done.stderr)
        count, *lines = done.stdout.splitlines()
        u, first, second, time, field = zip(*(line.split(",") for line in lines), strict=True)
        return SimpleNamespace(
            stations=int(count),
            u=np.array(u, float),
            first=list(first),
            second=list(second),
            time=None if time[0] == "none" else np.array(time, float),
            field=[*map(int, field)],
        )

    return read


@pytest.mark.parametrize(
    "name",
    [
        "m87_eht_netcal.uvfits",
        "m87_eht_selfcal.uvfits",
        "m87_mojave.uvfits",
        "j0000_vlba.fits",
        "paper_xy_only.uvfits",
    ],
)
def test_real_uvfits_files_agree_with_astropy(origins, real, tmp_path, name):
    path = real / "data/imaging" / name
    with fits.open(path) as file:
        if name.startswith("paper"):  # it has only a cross hand, which is relabelled to be read at all
            file[0].header["CRVAL3"] = -5
            path = tmp_path / name
            file.writeto(path, output_verify="ignore")
        groups, antennas = file[0].data, file["AIPS AN"].data
        names = dict(zip(antennas["NOSTA"], antennas["ANNAME"], strict=True))
        pairs = np.divmod(groups.par("BASELINE").astype(int), 256)
        dates = [i for i, key in enumerate(groups.parnames) if key.endswith("DATE")]
        time = sum(groups.par(i).astype(float) for i in dates) - MJD_ZERO
        channels = groups.data[0, ..., 0, 0].size
    read = origins(path)
    assert read.stations == len(names)
    assert read.first == [names[number] for number in pairs[0].repeat(channels)]
    assert read.second == [names[number] for number in pairs[1].repeat(channels)]
    np.testing.assert_allclose(read.time, time.repeat(channels), rtol=0, atol=1e-9)


def test_stations_of_one_name_are_one_across_files(origins, real):
    paths = [real / "data/imaging" / name for name in ("m87_eht_netcal.uvfits", "m87_eht_selfcal.uvfits")]
    names = {name for path in paths for name in fits.getdata(path, "AIPS AN")["ANNAME"]}
    both = origins(*paths)
    assert both.stations == len(names)
    assert both.second == origins(paths[0]).second + origins(paths[1]).second


def test_subarrays_fields_and_chosen_channels(origins, tmp_path):
    made = aips.Observation(1, rows=2000, channels=7)
    made.subarray = made.rng.integers(1, 3, 2000)
    made.parameters["SOURCE"] = source = made.rng.choice([2, 5], 2000)
    listed = {1: ["A", "B", "C", "D", "E", "E"], 2: ["F", "A", "G", "H", ""]}
    tables = [
        aips.table("AN", {"ANNAME": ("8A", names), "NOSTA": ("J", 1 + np.arange(len(names)))}, version)
        for version, names in listed.items()
    ]
    made.write(tmp_path / "a.uvfits", *tables)
    read = origins("--field", 5, "--channels", "2:4", tmp_path / "a.uvfits")
    names = {1: ["A", "B", "C", "D", "E", "E (6)"], 2: ["F", "A", "G", "H", "5:2", "6:2"]}
    rows = np.flatnonzero(source == 5).repeat(3)
    assert read.stations == 11
    assert read.first == [names[made.subarray[row]][made.first[row] - 1] for row in rows]
    assert read.second == [names[made.subarray[row]][made.second[row] - 1] for row in rows]
    assert read.field == [5] * len(rows)
    np.testing.assert_allclose(
        read.time, aips.MIDNIGHT - MJD_ZERO + made.time[rows].astype(float), rtol=0, atol=1e-9
    )


def test_npz_members_serve_every_channel(origins, tmp_path):
    rng = np.random.default_rng(2)
    rows, path = 5000, tmp_path / "a.npz"
    plain = {"uu": rng.normal(0, 1e6, rows), "vv": rng.normal(0, 1e6, rows), "weight": np.ones(rows)}
    plain["data"] = np.ones((3, rows), complex)
    names = np.array(["DA41", "DV02", "PM03"])
    first, second, field = rng.integers(0, 3, (3, rows))
    time = 59000 + rng.random(rows)

    np.savez(
        path, **plain, antenna1=first, antenna2=second, station_names=names, time=86400 * time, field_id=field
    )
    read = origins("--channels", "1:2", path)
    assert (read.first, read.second) == (2 * [*names[first]], 2 * [*names[second]])
    assert read.field == 2 * [*field]
    np.testing.assert_allclose(read.time, np.tile(time, 2), rtol=0, atol=1e-10)

    np.savez(path, **plain, station1=names[first], station2=second - 1, time_mjd=time)
    read = origins("--channels", 0, path)
    assert (read.first, read.second) == ([*names[first]], [["unknown", "0", "1"][i] for i in second])
    assert np.array_equal(read.time, time)

    np.savez(path, **plain)
    read = origins(path)
    assert (read.stations, read.first[0], read.time, read.field[0]) == (0, "none", None, -1)

    np.savez(path, **plain, time=time[1:])
    with pytest.raises(ValueError, match="array 'time': it must hold a real value for each of the 5000"):
        origins(path)


def test_text_columns(origins, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        "#SRC:M87,DATE(MJD):57854,FREQ:227.0707GHz\n"
        "#time(UTC),T1,T2,U(lambda),V(lambda),Iamp(Jy),Iphase(d),Isigma(Jy)\n"
        "6,AA,PV,1e9,-4e9,0.14,-120,0.006\n"
        "18,AZ,AA,-3e9,2e9,0.2,40,0.01\n"
    )
    read = origins(path)
    assert (read.stations, read.first, read.second) == (3, ["AA", "AZ"], ["PV", "AA"])
    assert [*read.time] == [57854.25, 57854.75]

    path.write_text("1e6 2e6 1 0 1 4 7 59000.5 3\n3e6 1e6 1 0 1 7 9 NA NA\n")
    read = origins("--columns", "u,v,re,im,weight,ant1,ant2,mjd,field", path)
    assert (read.first, read.second, read.field) == (["4", "7"], ["7", "9"], [3, UNKNOWN])
    np.testing.assert_equal(read.time, [59000.5, np.nan])
    assert origins("--columns", "u,v,re,im,weight,-,-,time,-", path).time is None
