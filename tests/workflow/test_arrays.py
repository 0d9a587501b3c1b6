"""Every command gives the same results from arrays, in memory, as the command line does from files."""

import csv
import io
import json

import numpy as np
import pytest
from astropy.io import fits
from workflow.binding import Job, Labelled

SITES, SPECIES = 90, ["alder", "birch", "larch", "pine", "yew"]
# Keys that hold a path or a time, or that a context shared with earlier jobs changes.
CIRCUMSTANCES = {"inputs", "run", "seconds", "peak_device_bytes", "path", "out", "device", "warnings"}
PATHS = {"species", "env", "coords", "observed", "given", "model", "mask", "start", "split"}


def write_table(path, sites, columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([["site", *columns], *zip(sites, *columns.values(), strict=True)])


@pytest.fixture(scope="module")
def data(gridfold, tmp_path_factory):
    """For each kind of input, a file and the same as arrays of awkward types and strides."""
    folder = tmp_path_factory.mktemp("data")
    rng = np.random.default_rng(1)
    u, v = rng.normal(0, 1.5e5, (2, 2, 1500))
    sky = np.exp(-0.5 * (np.hypot(u, v) / 1.5e5) ** 2 + 2e-6j * u) + rng.normal(0, 0.1, (2, 1500, 2)) @ [
        1,
        1j,
    ]
    members = {"uu": u, "vv": v, "data": sky.astype("c8"), "weight": np.full(u.shape, 100, "f4")}
    np.savez(folder / "vis.npz", **members)
    members |= {"uu": np.asfortranarray(u), "vv": v[:, ::-1].copy()[:, ::-1]}
    members["weight"] = np.broadcast_to(np.int16(100), (2, 1500)).copy()

    sites = [f"plot{index}" for index in range(SITES)]
    heat, soil, places = rng.normal(size=SITES), rng.integers(0, 3, SITES), rng.uniform(size=(SITES, 2))
    present = (
        heat[:, None] * rng.normal(size=5) + rng.normal(size=(SITES, 1)) + rng.normal(size=(SITES, 5)) > 0
    )
    levels, folds = ["clay", "loam", "sand"], np.arange(SITES) % 3
    write_table(folder / "species.csv", sites, dict(zip(SPECIES, present.T.astype(int), strict=True)))
    write_table(folder / "env.csv", sites, {"heat": heat, "soil": np.array(levels)[soil]})
    write_table(folder / "coords.csv", sites[::-1], {"x": places[::-1, 0], "y": places[::-1, 1]})
    write_table(folder / "folds.csv", sites, {"fold": folds})
    write_table(folder / "given.csv", sites, {"alder": present[:, 0].astype(int)})

    gridfold("image", "fit", folder / "vis.npz", "--npix", 32, "--cell", 0.15, "--out", folder / "image")
    gridfold(
        "sdm",
        "fit",
        "--species",
        folder / "species.csv",
        "--env",
        folder / "env.csv",
        "--out",
        folder / "sdm",
    )
    pixels, header = fits.getdata(folder / "image" / "image.fits", header=True)
    keywords = {key: np.array(header[key]) for key in ("BUNIT", "CDELT1", "CDELT2", "CRPIX1", "CRPIX2")}
    keywords |= {key: np.array(header[key]) for key in ("CTYPE1", "CTYPE2")}
    return {
        "visibilities": (folder / "vis.npz", members),
        "image": (folder / "image" / "image.fits", {"pixels": pixels.astype("f8"), **keywords}),
        "species": (folder / "species.csv", Labelled(np.asfortranarray(present), sites, SPECIES)),
        "env": (folder / "env.csv", {"heat": Labelled(heat, sites), "soil": Labelled(soil, levels=levels)}),
        "coords": (folder / "coords.csv", Labelled(places[::-1], sites[::-1], ["x", "y"])),
        "fold-labels": (folder / "folds.csv", {"fold": Labelled(folds.astype("u1"), sites)}),
        "given": (folder / "given.csv", {"alder": Labelled(present[:, 0], sites)}),
        "model": (folder / "sdm" / "model.npz", dict(np.load(folder / "sdm" / "model.npz"))),
    }


GRID = {"npix": 32, "cell": 0.15}
# The command, its inputs (as `input=kind` where they differ), and its options.
RUNS = [
    ("image simulate", "", {"visibilities": 500, "channels": 2, "npix": 32}),
    ("image dirty", "visibilities", GRID | {"weighting": "briggs"}),
    ("image fit", "visibilities", {}),
    (
        "image fit",
        "visibilities start=image",
        GRID | {"tv_channel": 1e-3, "beam": "auto", "max_evaluations": 40},
    ),
    ("image cv", "visibilities", GRID | {"folds": 2, "jobs_per_device": 2}),
    ("image predict", "image visibilities", {}),
    ("sdm simulate", "", {"sites": 30, "species": 4}),
    ("sdm simulate", "model env", {}),
    ("sdm fit", "species env coords", {"formula": "0 + heat + soil"}),
    ("sdm cv", "species env fold-labels", {"factors": "0,1", "jobs_per_device": 2}),
    ("sdm predict", "model env observed=species", {}),
    ("sdm predict", "model env given", {}),
    ("sdm explain", "model species env", {"bootstrap": 3}),
]


def words_for(command, files, options):
    words = command.split()
    for name, path in files.items():
        is_operand = name in ("visibilities", "image") or (name == "model" and command != "sdm simulate")
        words += (
            [path]
            if is_operand
            else ["--split", f"file:{path}"]
            if name == "fold-labels"
            else [f"--{name}", path]
        )
    return words + [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def timeless(value, left_out=CIRCUMSTANCES):
    if isinstance(value, list):
        return [timeless(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: timeless(item, CIRCUMSTANCES | PATHS if key == "options" else CIRCUMSTANCES)
        for key, item in value.items()
        if key not in left_out
    }


def content(name, raw):
    """A result without its times, and without the names of the inputs."""
    if name == "summary.json":
        return timeless(json.loads(raw))
    if name in ("history.csv", "scores.csv", "channels.csv"):
        return [timeless(row) for row in csv.DictReader(io.StringIO(raw.decode()))]
    if name == "model.npz" and "history" in (members := dict(np.load(io.BytesIO(raw)))):
        return {
            key: (values[:, 1:] if key == "history" else values).tobytes() for key, values in members.items()
        }
    if name.endswith(".fits"):
        pixels, header = fits.getdata(io.BytesIO(raw), header=True)
        return pixels.tobytes(), [
            card.image for card in header.cards if not str(card.value).startswith("start =")
        ]
    return raw


@pytest.mark.parametrize(("command", "inputs", "options"), RUNS, ids=[f"{run[0]}: {run[1]}" for run in RUNS])
def test_arrays_give_what_files_give(gridfold, context, data, tmp_path, command, inputs, options):
    chosen = {name.split("=")[0]: data[name.split("=")[-1]] for name in inputs.split()}
    files, arrays = ({name: pair[side] for name, pair in chosen.items()} for side in (0, 1))
    done = gridfold(*words_for(command, files, options), "--out", tmp_path)
    results = Job(command, arrays, on=context if inputs else None, **options).run()
    assert results.report == done.stdout
    assert sorted(results.names) == sorted(path.name for path in tmp_path.iterdir() if path.is_file())
    for name in results.names:
        assert content(name, results.bytes(name)) == content(name, (tmp_path / name).read_bytes()), name


def test_info(gridfold, data):
    path, members = data["visibilities"]
    expected = json.loads(gridfold("image", "info", path, "--json").stdout)
    assert timeless(Job("image info", {"visibilities": members}).run().summary) == timeless(
        json.loads(json.dumps(expected), parse_float=lambda text: pytest.approx(float(text), rel=1e-14))
    )


def test_devices(gridfold):
    assert Job("devices").run().summary["devices"] == json.loads(gridfold("devices", "--json").stdout)


def test_advice(gridfold, data):
    inputs, options = (
        {name: data[name] for name in ("species", "env")},
        {"factors": "0,1", "trial_seconds": 0.05},
    )
    words = words_for("advise sdm cv", {name: pair[0] for name, pair in inputs.items()}, options)
    expected = json.loads(gridfold(*words, "--json").stdout)
    found = Job("advise sdm cv", {name: pair[1] for name, pair in inputs.items()}, **options).run().summary
    assert found.keys() == expected.keys()
    assert [found[key] for key in ("device", "tasks", "fits")] == [
        expected[key] for key in ("device", "tasks", "fits")
    ]


def test_arrays_of_results(context, data, tmp_path):
    for options in ({}, {"out": tmp_path / "fit"}):
        results = Job(
            "image fit", {"visibilities": data["visibilities"][1]}, on=context, **GRID, **options
        ).run()
        np.testing.assert_array_equal(results.array("image").values, fits.getdata(data["image"][0]))
    results = Job("sdm fit", {name: data[name][1] for name in ("species", "env")}, on=context).run()
    header, *rows = csv.reader(io.StringIO(data["model"][0].with_name("coefficients.csv").read_text()))
    matrix = results.array("coefficients")
    assert matrix.labels == (SPECIES, header[1:])
    assert matrix.values.tolist() == [[float(cell) for cell in row[1:]] for row in rows]


def test_a_result_in_memory_is_the_next_job_s_input(gridfold, context, data, tmp_path):
    fitted = Job("sdm fit", {name: data[name][1] for name in ("species", "env")}, on=context).run()
    results = Job("sdm predict", {"model": fitted.path("model.npz"), "env": data["env"][1]}, on=context).run()
    gridfold("sdm", "predict", data["model"][0], "--env", data["env"][0], "--out", tmp_path)
    assert results.bytes("predictions.csv") == (tmp_path / "predictions.csv").read_bytes()
