"""However the same data is held, it gives the same bits."""

import tracemalloc

import gridfold
import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import Table
from scipy import sparse

RNG = np.random.default_rng(0)
X = RNG.integers(-20, 20, (80, 2)) / 8  # exact in every type of float
Y = (X @ RNG.normal(size=(2, 4)) + RNG.normal(size=(80, 4)) > 0).astype(float)
QUICK = {"factors": 1, "epochs": 5, "plots": False}


def coefficients(species, env, **keywords):
    return np.asarray(gridfold.sdm.fit(species, env, **QUICK | keywords).coefficients)


def misaligned(values):
    room = np.zeros(values.nbytes + 1, "u1")[1:].view(values.dtype).reshape(values.shape)
    room[:] = values
    return room


FORMS = {
    "fortran": np.asfortranarray,
    "reversed": lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda values: np.repeat(values, 3, axis=1)[:, ::3],
    "misaligned": misaligned,
    **{code: lambda values, code=code: values.astype(code) for code in ("f2", "f4", ">f8", "g", "O")},
    "lists": np.ndarray.tolist,
    "sparse": sparse.csr_matrix,
    "frame": lambda values: pd.DataFrame(values).rename(columns="c{}".format),
    "numbered frame": pd.DataFrame,
    "nullable": lambda values: pd.DataFrame(values).convert_dtypes(),
    "dict": lambda values: {f"c{index}": column for index, column in enumerate(values.T)},
    "records": lambda values: np.rec.fromarrays(values.T),
    "astropy": Table,
}


@pytest.mark.filterwarnings("ignore:.*both a species and a covariate")
@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_table(form):
    np.testing.assert_array_equal(coefficients(FORMS[form](Y), FORMS[form](X)), coefficients(Y, X))


@pytest.mark.parametrize("code", ["?", "i1", "u1", ">i2", "u4", "i8"])
def test_types_of_presences(code):
    np.testing.assert_array_equal(coefficients(Y.astype(code), X), coefficients(Y, X))


def test_every_spelling_of_a_gap_is_missing():
    gaps = RNG.random(Y.shape) < 0.1
    expected = coefficients(np.where(gaps, np.nan, Y), X)
    assert not np.array_equal(expected, coefficients(Y, X))
    masked = np.ma.array(Y.astype(int), mask=gaps)
    for gappy in masked, pd.DataFrame(Y).astype("Int64").mask(gaps), np.where(gaps, None, Y):
        np.testing.assert_array_equal(coefficients(gappy, X), expected)


def test_a_category_keeps_its_order_and_text_is_sorted():
    soil = RNG.choice(["sand", "clay", "löss"], 80)
    ordered = pd.DataFrame({"soil": pd.Categorical(soil, ["sand", "löss", "clay"])})
    assert gridfold.sdm.fit(Y, ordered, **QUICK).term_names[1:] == ["soil[löss]", "soil[clay]"]
    for text in soil, soil.astype(object), pd.Series(soil, dtype="string"):
        assert gridfold.sdm.fit(Y, {"soil": text}, **QUICK).term_names[1:] == ["soil[löss]", "soil[sand]"]


SITES = pd.Index(np.arange(1, 81), name="site")
NAMES = [f"plot {number}" for number in range(80)]
SPECIES, ENV = pd.DataFrame(Y, columns=[*"abcd"]), pd.DataFrame(X, columns=["t", "u"])


def shuffled(table):
    return table.sample(frac=1, random_state=1)


def with_sites(table):
    return table.set_axis(SITES).reset_index()


PAIRS = {
    "names": (SPECIES.set_axis(NAMES), shuffled(ENV.set_axis(NAMES))),
    "names and a column": (SPECIES.set_axis(NAMES), shuffled(ENV.assign(site=NAMES))),
    "named numbers": (SPECIES.set_axis(SITES), shuffled(ENV.set_axis(SITES.astype(float)))),
    "other numbers": (SPECIES.set_axis(range(5, 85)), shuffled(ENV.set_axis(range(5, 85)))),
    "columns": (with_sites(SPECIES), shuffled(with_sites(ENV))),
    "columns, counted again": (with_sites(SPECIES), shuffled(with_sites(ENV)).reset_index(drop=True)),
    "an index and a column": (SPECIES.set_axis(SITES), shuffled(with_sites(ENV))),
    "a column and an index": (with_sites(SPECIES), shuffled(ENV.set_axis(SITES))),
    "slices of one frame": (
        with_sites(SPECIES).set_axis(shuffled(ENV).index),
        ENV.set_axis(shuffled(ENV).index),
    ),
}


@pytest.mark.filterwarnings("ignore:.*does not name its sites")
@pytest.mark.parametrize("case", PAIRS)
def test_frames_are_paired_rightly(case):
    species, env = PAIRS[case]
    np.testing.assert_array_equal(coefficients(species, env), coefficients(Y, X))
    model = gridfold.sdm.fit(species, env, **QUICK)
    assert model.predict(env).index.equals(env.index)
    assert model.explain(species, env, anova=False).residuals.index.equals(species.index)


@pytest.mark.parametrize(
    ("species", "env"),
    [
        (SPECIES, shuffled(ENV)),
        (SPECIES["a"], shuffled(ENV)),
        (SPECIES, shuffled(ENV["t"])),
        (SPECIES, {"t": shuffled(ENV["t"]), "u": ENV["u"]}),
        (SPECIES.assign(year=1), shuffled(ENV.assign(year=1))),
        (SPECIES.set_axis(SITES), shuffled(ENV)),
    ],
)
def test_frames_that_could_be_paired_in_two_ways_are_refused(species, env):
    with pytest.raises(gridfold.InputError, match="indices"):
        coefficients(species, env)


@pytest.fixture(scope="module")
def disk():
    members = gridfold.image.simulate(visibilities=3000).visibilities
    return {name: members[name] for name in ("uu", "vv", "data", "weight")}


def test_a_weight_may_be_broadcast_and_a_mask_flags(disk):
    def dirty(**members):
        return gridfold.image.dirty(disk | members, npix=32, cell=0.05, plots=False).dirty

    weights = np.broadcast_to(400.0, disk["weight"].shape)
    np.testing.assert_array_equal(dirty(weight=weights), dirty(weight=weights.copy()))
    bad = np.arange(3000).reshape(weights.shape) < 500
    masked = np.ma.array(np.where(bad, 99, disk["data"]), mask=bad)
    np.testing.assert_array_equal(dirty(data=masked), dirty(weight=np.where(bad, 0, disk["weight"])))


def test_large_arrays_are_not_copied():
    columns = np.asfortranarray(RNG.normal(0, 1e5, (2, 10**6)).astype("f4"))
    members = dict(uu=columns[0], vv=columns[1][::-1], data=np.ones(10**6, "c8"), weight=np.ones(10**6, "u1"))
    tracemalloc.start()
    assert gridfold.image.info(members).summary["visibilities"] == 10**6
    assert tracemalloc.get_traced_memory()[1] < 500_000
    tracemalloc.stop()


def test_units_are_converted_or_refused_but_never_dropped(disk):
    assert gridfold.image.info(disk, npix=32, cell=50 * units.mas).summary["cell"] == pytest.approx(0.05)
    moved = gridfold.image.info(disk, npix=32, shift=[500, -200] * units.mas).summary["pointings"][0]
    assert (moved["east"], moved["north"]) == pytest.approx((-0.5, 0.2), abs=1e-4)
    with pytest.raises(gridfold.InputError, match=r'visibilities\["uu"\] has the unit .km'):
        gridfold.image.info(disk | {"uu": disk["uu"] * units.km})
    table = Table({name: np.ravel(values) for name, values in disk.items()}, units={"data": "mJy"})
    with pytest.raises(gridfold.InputError, match="has the unit 'mJy'"):
        gridfold.image.info(table)
    with pytest.raises(gridfold.InputError, match="cell is in arcsec"):
        gridfold.image.info(disk, cell=3 * units.m)
