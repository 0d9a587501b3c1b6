"""Visibility files as NumPy and astropy write them, through `image info`."""

import zipfile

import numpy as np
import pytest
from astropy.io import fits
from sky import info, verify_fits

CHANNELS, ROWS = 3, 5000


@pytest.fixture(scope="module")
def cube():
    """Values that every float width holds exactly."""
    rng = np.random.default_rng(1)

    def draw(low, high):
        return rng.integers(low, high, (CHANNELS, ROWS)).astype(float)

    data = (draw(-900, 1000) + 1j * draw(-500, 1000)) / 1024
    return {"uu": 32 * draw(-2000, 2000), "vv": 32 * draw(-2000, 2000), "data": data, "weight": draw(1, 9)}


def check(found, uu, vv, data, weight):
    uu, vv, data, weight = np.broadcast_arrays(uu, vv, data, weight)
    mean = np.average(data, weights=weight)
    expected = [
        np.count_nonzero(weight),
        np.hypot(uu, vv)[weight > 0].max(),
        weight.sum(),
        mean.real,
        mean.imag,
    ]
    keys = ["visibilities", "max_baseline", "weight_sum", "mean_re", "mean_im"]
    assert [found[key] for key in keys] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("real", "complex_", "order", "save"),
    [
        ("<f8", "<c16", "C", np.savez),
        (">f4", ">c8", "F", np.savez_compressed),
        ("<f2", "<c8", "F", np.savez),
        (np.longdouble, np.clongdouble, "C", np.savez_compressed),
        (">i4", ">c16", "C", np.savez),
    ],
)
def test_any_width_and_order(gridfold, tmp_path, cube, real, complex_, order, save):
    arrays = {name: x.astype(complex_ if name == "data" else real, order=order) for name, x in cube.items()}
    save(tmp_path / "v.npz", **arrays)
    found = info(gridfold, tmp_path / "v.npz", "--channels", "1:2")
    assert (found["channels"], found["planes"]) == (2, 2)
    check(found, *(x[1:] for x in cube.values()))


def test_split_parts_shared_baselines_and_flags(gridfold, tmp_path, cube):
    uu, vv, data, weight = cube["uu"][0], cube["vv"][0], cube["data"], cube["weight"][0]
    flag = data.real > 0.5
    np.savez(
        tmp_path / "v.npz",
        uu=uu / 1e3,
        vv=vv / 1e3,
        data_re=data.real,
        data_im=data.imag,
        weight=weight,
        flag=flag,
    )
    found = info(gridfold, tmp_path / "v.npz", "--uv-units", "klambda", "--spectral", "continuum")
    check(found, uu, vv, data, weight * ~flag)
    assert (found["flagged"], found["channels"], found["planes"]) == (flag.sum(), CHANNELS, 1)


def test_frank_is_conjugated_and_its_pickles_are_skipped(gridfold, tmp_path, cube):
    uu, vv, data, weight = (x[0] for x in cube.values())
    np.savez(tmp_path / "v.npz", u=uu, v=vv, V=data.conj(), weights=weight, units={"u": "lambda"})
    check(info(gridfold, tmp_path / "v.npz"), uu, vv, data, weight)
    check(info(gridfold, tmp_path / "v.npz", "--sign", "mpol"), uu, vv, data.conj(), weight)


def test_mirrors_in_another_file_count_once(gridfold, tmp_path, cube):
    paths = tmp_path / "a.npz", tmp_path / "b.npz"
    np.savez(paths[0], **cube)
    np.savez(paths[1], uu=-cube["uu"], vv=-cube["vv"], data=cube["data"].conj(), weight=cube["weight"])
    found = info(gridfold, *paths)
    check(found, **cube)
    assert found["mirrors"] == CHANNELS * ROWS
    kept = info(gridfold, *paths, "--keep-pairs", "--sigma-scale", "1,2")
    assert kept["weight_sum"] == pytest.approx(1.25 * cube["weight"].sum())


def test_the_same_data_twice_is_refused(gridfold, tmp_path, cube):
    first, other, copy = (tmp_path / f"{name}.npz" for name in ("first", "other", "copy"))
    np.savez(first, **cube)
    np.savez(other, **cube | {"data": cube["data"] + 1})
    copy.write_bytes(first.read_bytes())
    assert first.stat().st_size == other.stat().st_size
    assert info(gridfold, first, other)["visibilities"] == 2 * CHANNELS * ROWS
    for again in (first, copy):
        said = gridfold("image", "info", first, other, again, status=2).stderr
        assert f"{first} and {again} are the same data" in said


def test_short_baselines_name_the_option(gridfold, tmp_path, cube):
    np.savez(tmp_path / "v.npz", **cube | {"uu": cube["uu"] / 1e3, "vv": cube["vv"] / 1e3})
    assert "--uv-units klambda" in gridfold("image", "info", tmp_path / "v.npz").stderr
    assert (
        gridfold("image", "info", tmp_path / "v.npz", "--uv-units", "klambda").stderr.count("--uv-units") == 0
    )


def test_transposed_arrays_are_doubted(gridfold, tmp_path, cube):
    np.savez(tmp_path / "v.npz", **{name: x.T for name, x in cube.items()})
    assert "transpose them" in gridfold("image", "info", tmp_path / "v.npz").stderr
    np.savez(tmp_path / "v.npz", **cube)
    assert "transpose them" not in gridfold("image", "info", tmp_path / "v.npz", "--channels", 1).stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda cube: {"weight": cube["weight"][:, 1:]}, "must match"),
        (lambda cube: {"data": cube["data"].real}, "complex"),
        (lambda cube: {"data": cube["data"][None]}, "polarizations"),
        (lambda cube: {"uu": cube["uu"].astype(object)}, "pickled"),
        (lambda cube: {"weight": 0 * cube["weight"]}, "no usable"),
        (lambda cube: {"uv_unit_lambda": 1e6}, "must be 1 or 1000"),
    ],
)
def test_bad_arrays(gridfold, tmp_path, cube, change, words):
    np.savez(tmp_path / "v.npz", **cube | change(cube))
    assert words in gridfold("image", "info", tmp_path / "v.npz", status=2).stderr


def test_a_shape_larger_than_its_file(gridfold, tmp_path):
    with zipfile.ZipFile(tmp_path / "v.npz", "w") as archive:
        for name in ("uu", "vv", "data", "weight"):
            with archive.open(f"{name}.npy", "w") as member:
                header = {"descr": "<c16", "fortran_order": True, "shape": (4, 10**9)}
                np.lib.format.write_array_header_1_0(member, header)
    assert "more than the file holds" in gridfold("image", "info", tmp_path / "v.npz", status=2).stderr


@pytest.mark.parametrize(
    "option",
    ["--channels=3", "--channels=2:1", "--channels=1:", "--sigma-scale=1,2", "--cell=3km", "--npix=65"],
)
def test_bad_options(gridfold, tmp_path, cube, option):
    np.savez(tmp_path / "v.npz", **cube)
    assert option.split("=")[0] in gridfold("image", "info", tmp_path / "v.npz", option, status=2).stderr


def write_uvfits(path, values, seconds, first_stokes, offsets, source=1, antennas=None, widths=None, **keys):
    """`values` is [row, IF, channel, polarization, part]. UU comes in two parts, as pyuvdata writes it."""
    u, v = seconds
    names = ["UU---SIN", "VV---SIN", "UU---SIN", "SOURCE"]
    parameters = [0.75 * u, v, 0.25 * u, np.broadcast_to(source, u.shape)]
    names, parameters = names + list(antennas or {}), parameters + list((antennas or {}).values())
    hdu = fits.GroupsHDU(
        fits.GroupData(values[:, None, None], parnames=names, pardata=parameters, bitpix=-64)
    )
    axes = [("COMPLEX", 1, 1, 1), ("STOKES", first_stokes, np.sign(first_stokes), 1), ("FREQ", 1e11, -1e9, 2)]
    for number, axis in [*enumerate(axes, 2), (6, ("RA", 10.0, 1, 1)), (7, ("DEC", -20.0, 1, 1))]:
        hdu.header.update(
            {f"{key}{number}": x for key, x in zip(["CTYPE", "CRVAL", "CDELT", "CRPIX"], axis, strict=True)}
        )
    hdu.header.update(keys)
    bands = {"IF FREQ": offsets} | ({"CH WIDTH": widths} if widths else {})
    columns = [fits.Column(name, f"{len(x)}D", array=[x]) for name, x in bands.items()]
    fits.HDUList([hdu, fits.BinTableHDU.from_columns(columns, name="AIPS FQ")]).writeto(path)


@pytest.mark.parametrize("first_stokes", [1, -1, -5])
def test_uvfits_with_ifs_channels_and_flags(gridfold, tmp_path, first_stokes):
    rng = np.random.default_rng(2)
    values, seconds = rng.normal(0.7, 1, (900, 2, 3, 4, 3)), rng.normal(0, 1e-6, (2, 900))
    values[5, 0, 1, 0, 1] = np.nan
    path = tmp_path / "field [2].dat"
    write_uvfits(path, values, seconds, first_stokes, [0, 2e10])
    hands = values[..., : 1 if first_stokes == 1 else 2, :].reshape(900, 6, -1, 3)
    weights = np.where(np.isfinite(hands[..., 1]), hands[..., 2].clip(0), 0)
    weight = weights.sum(-1)
    data = np.sum(weights * np.nan_to_num(hands[..., 0] - 1j * hands[..., 1]), -1) / np.where(
        weight, weight, 1
    )
    uu, vv = seconds[..., None] * np.array([101, 100, 99, 121, 120, 119]) * 1e9
    found = info(gridfold, path)
    check(found, uu, vv, data, weight)
    assert (found["channels"], found["planes"], found["flagged"]) == (6, 1, np.sum(weight == 0))
    assert (found["ra"], found["dec"]) == (10, -20)
    check(info(gridfold, path, "--channels", "4"), *(x[:, 4] for x in (uu, vv, data, weight)))

    path.write_bytes(path.read_bytes()[:100000])
    assert "ends before" in gridfold("image", "info", path, status=2).stderr


def test_each_if_has_its_own_direction_and_width(gridfold, tmp_path):
    values, seconds = np.ones((4, 3, 3, 2, 3)), np.full((2, 4), 1e-6)
    write_uvfits(tmp_path / "v.fits", values, seconds, -1, [0, 2e10, 3e10], widths=[-1e9, 1e9, -5e8])
    for channel, gigahertz in [(0, 101), (3, 119), (8, 129.5)]:
        found = info(gridfold, tmp_path / "v.fits", "--channels", channel)
        assert found["frequency"] == gigahertz * 1e9
        assert found["max_baseline"] == pytest.approx(np.sqrt(2) * gigahertz * 1e3)


def test_uvfits_of_several_sources_is_refused(gridfold, tmp_path):
    write_uvfits(
        tmp_path / "v.fits", np.ones((4, 1, 1, 2, 3)), np.full((2, 4), 1e-6), -1, [0], source=[1, 1, 2, 2]
    )
    assert "--field" in gridfold("image", "info", tmp_path / "v.fits", status=2).stderr


@pytest.mark.parametrize(
    "antennas",
    [
        {"BASELINE": [3 * 257, 3 * 256 + 4, 258]},
        {"BASELINE": 65536 + np.array([300 * 2049, 300 * 2048 + 4, 2050])},
        {"ANTENNA1": [3, 3, 1], "ANTENNA2": [3, 4, 2]},
    ],
)
def test_autocorrelations_are_flagged(gridfold, tmp_path, antennas):
    write_uvfits(
        tmp_path / "v.fits",
        np.ones((3, 1, 1, 2, 3)),
        [np.array([0, 0, 1e-6])] * 2,
        -1,
        [0],
        antennas=antennas,
    )
    found = info(gridfold, tmp_path / "v.fits")
    assert (found["visibilities"], found["flagged"]) == (2, 1)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (
            {"RADESYS": "icrs", "EPOCH": 2000.0, "SPECSYS": "LSRK", "RESTFREQ": 1.005e11},
            ["ICRS", None, "LSRK", 1.005e11],
        ),
        ({"EQUINOX": "B1950", "RESTFREQ": 0.0}, ["FK4", 1950, None, None]),
    ],
)
def test_a_cube_keeps_its_frames(gridfold, tmp_path, given, written):
    seconds = np.random.default_rng(4).normal(0, 1e-6, (2, 50))
    write_uvfits(tmp_path / "v.uvfits", np.ones((50, 1, 3, 2, 3)), seconds, -1, [0], **given)
    gridfold(
        "image",
        "dirty",
        tmp_path / "v.uvfits",
        "--spectral",
        "cube",
        "--npix",
        64,
        "--no-plots",
        "--out",
        tmp_path,
    )
    header = fits.getheader(tmp_path / "dirty.fits")
    assert [header.get(key) for key in ("RADESYS", "EQUINOX", "SPECSYS", "RESTFRQ")] == written
    assert (header["CRVAL3"], header["CDELT3"]) == (1.01e11, -1e9)
    verify_fits(tmp_path)


def test_a_channel_axis_counts_from_the_first_channel_read(gridfold, tmp_path, cube):
    np.savez(tmp_path / "v.npz", **cube)
    gridfold(
        "image",
        "dirty",
        tmp_path / "v.npz",
        "--channels",
        "1:2",
        "--npix",
        64,
        "--no-plots",
        "--out",
        tmp_path,
    )
    header = fits.getheader(tmp_path / "dirty.fits")
    assert [header[f"{key}3"] for key in ("CTYPE", "CRVAL", "CRPIX")] == ["CHANNEL", 1, 1]
