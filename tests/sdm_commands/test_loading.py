"""A survey gives the same fit however it was saved, and formulas give the columns that R gives."""

import gzip
import itertools
import zipfile
from pathlib import Path

import numpy as np
import pytest
from survey_tables import read_cells, read_table, summary, write_cells

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = ("--family", "poisson", "--epochs", 3, "--factors", 0, "--no-plots")
LONG = ("--long", "site,species,count")
SITES = 40
SPECIES = ["sp1", "sp2", "sp3"]
RNG = np.random.default_rng(1)
NAMES = np.array([f"s{i}" for i in range(SITES)])
NUMBERS = np.arange(SITES) + 101
SHUFFLED = RNG.permutation(SITES)
ENV = {"x": RNG.uniform(1, 3, SITES).round(4), "year": RNG.choice([2, 9, 10], SITES)}
COORDS = {"east": RNG.random(SITES).round(4), "north": RNG.random(SITES).round(4)}
COUNTS = RNG.poisson(1.5, (SITES, 3))
COUNTS[5] = 0
COUNTS[8:, 2] = 0
RESPONSES = dict(zip(SPECIES, COUNTS.T, strict=True))
RECORDS = [[NAMES[i], SPECIES[j], COUNTS[i, j]] for j, i in zip(*np.nonzero(COUNTS.T), strict=True)]


def cells(columns, order=slice(None)):
    return [list(columns), *zip(*(np.asarray(values)[order] for values in columns.values()), strict=True)]


class Bench:
    def __init__(self, gridfold, folder):
        self.gridfold = gridfold
        self.paths = (folder / str(number) for number in itertools.count())
        self.species = self.table(cells({"site": NAMES} | RESPONSES))
        self.env = self.table(cells({"site": NAMES} | ENV))

    def table(self, rows, **dialect):
        return write_cells(next(self.paths), rows, **dialect)

    def file(self, contents):
        path = next(self.paths)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def run(self, *arguments):
        out = next(self.paths)
        self.gridfold("sdm", *arguments, "--out", out)
        return out

    def tables(self, species, env):
        return "--species", species or self.species, "--env", env or self.env

    def fit(self, *more, species=None, env=None):
        return self.run("fit", *self.tables(species, env), *QUICK, *more)

    def refusal(self, *more, species=None, env=None):
        arguments = (*self.tables(species, env), *QUICK, *more, "--out", next(self.paths))
        return self.gridfold("sdm", "fit", *arguments, status=2).stderr


@pytest.fixture(scope="module")
def bench(gridfold, tmp_path_factory):
    return Bench(gridfold, tmp_path_factory.mktemp("loading"))


@pytest.fixture(scope="module")
def plain(bench):
    return bench.fit()


def assert_same(fit, other, name="coefficients.csv"):
    assert read_cells(fit / name) == read_cells(other / name)


# ---- Long tables


def test_a_long_table_is_the_wide_one(bench, plain):
    long = bench.table([["site", "species", "count"], *RECORDS])
    assert_same(bench.fit(*LONG, species=long), plain)
    model = (plain / "model.npz", "--env", bench.env)
    scored = bench.run("predict", *model, "--observed", long, *LONG)
    assert_same(scored, bench.run("predict", *model, "--observed", bench.species), "residuals.csv")
    explained = bench.run("explain", *model, "--species", long, *LONG, "--no-plots")
    wide = bench.run("explain", *model, "--species", bench.species, "--no-plots")
    assert_same(explained, wide, "estimates.csv")


def test_records_without_values_are_counted(bench, plain):
    stems = [[site, species] for site, species, count in RECORDS for _ in range(count)]
    assert_same(bench.fit("--long", "site,taxon", species=bench.table([["site", "taxon"], *stems])), plain)


def test_a_long_table_may_hold_the_covariates(bench, plain):
    rows = [["count", "x", "year", "species", "site"]]
    rows += [
        [COUNTS[i, j], ENV["x"][i], ENV["year"][i], SPECIES[j], NAMES[i]] for i, j in np.ndindex(SITES, 3)
    ]
    table = bench.table(rows)
    assert_same(bench.fit(*LONG, species=table, env=table), plain)
    rows[2][1] = 7
    table = bench.table(rows)
    assert 'line 3, column "x", differs' in bench.refusal(*LONG, species=table, env=table)


@pytest.mark.parametrize("header", [("site", "species", "count"), ("quadrat", "code", "n")])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_long_table_needs_its_option(bench, header, order):
    table = bench.table([[row[i] for i in order] for row in [header, *RECORDS]])
    assert f"--long {','.join(header)}," in bench.refusal(species=table)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([*RECORDS, RECORDS[0]], 'second record of "sp1"'),
        ([*RECORDS, ["", "sp1", 1]], "without a site"),
        ([*RECORDS, ["s1", "", 1]], "without a species"),
        ([[site.upper(), *rest] for site, *rest in RECORDS], "no site in common"),
    ],
)
def test_bad_records_are_refused(bench, rows, words):
    assert words in bench.refusal(*LONG, species=bench.table([["site", "species", "count"], *rows]))


def test_a_misspelt_species_gets_a_warning(bench):
    long = bench.table([["SITE", "Species", "Count"], *RECORDS, ["s1", "Sp 1", 1]])
    assert 'both "sp1" and "Sp 1"' in " ".join(summary(bench.fit(*LONG, species=long))["warnings"])


# ---- Choosing columns and species


def test_one_table_holds_everything(bench):
    apart = bench.fit("--coords", bench.table(cells({"site": NAMES} | COORDS)))
    table = bench.table(cells({"site": NAMES} | COORDS | RESPONSES | ENV))
    for choice in [("sp*", "--env-columns", "x, year"), ("sp1:sp3",)]:
        options = ("--coords", table, "--coord-columns", "east,north", "--species-columns", *choice)
        assert_same(bench.fit(*options, species=table, env=table), apart)
    assert 'no column "sp9"' in bench.refusal("--species-columns", "sp1:sp9", species=table)


def test_rare_species_are_left_out(bench):
    found = int(np.count_nonzero(COUNTS[:, 2]))
    common = bench.table(cells({"site": NAMES, "sp1": COUNTS[:, 0], "sp2": COUNTS[:, 1]}))
    assert_same(bench.fit("--min-sites", found + 1), bench.fit(species=common))
    assert summary(bench.fit("--min-sites", found))["species"] == 3
    assert "lower --min-sites" in bench.refusal("--min-sites", SITES)


# ---- No data


@pytest.mark.parametrize(
    ("code", "declared"), [("-9999.0", "-9999"), ("-3.4028235e+38", "?,-3.4e38"), ("9999", "9999")]
)
def test_codes_for_no_data_must_be_declared(bench, plain, code, declared):
    def env(text):
        return bench.table(cells({"site": NAMES} | ENV | {"x": [*ENV["x"][:-1].astype(str), text]}))

    message = bench.refusal(env=env(code))
    assert 'line 41, column "x"' in message and f"--na {code[:5]}" in message
    assert_same(bench.fit("--na", declared, env=env(code)), bench.fit(env=env("NA")))
    assert summary(bench.fit("--formula", "year", env=env(code)))["sites"] == SITES
    arguments = (plain / "model.npz", "--env", env(code), "--out", next(bench.paths))
    assert "--na" in bench.gridfold("sdm", "predict", *arguments, status=2).stderr


def test_a_code_may_be_a_measurement(bench):
    depths = bench.table(cells({"site": NAMES, "depth": -999 - 300 * np.arange(SITES)}))
    assert summary(bench.fit(env=depths))["sites"] == SITES
    stray = bench.table(cells({"site": NAMES, "depth": [-999, *range(1, SITES)]}))
    assert summary(bench.fit("--na", "none", env=stray))["sites"] == SITES


# ---- Formats


def test_gzip_is_read_and_checked(bench, plain):
    packed = gzip.compress(bench.species.read_bytes())
    assert_same(bench.fit(species=bench.file(packed)), plain)
    assert "cut short" in bench.refusal(species=bench.file(packed[:-20]))


@pytest.mark.parametrize("quote", ['"', ""])
def test_write_table(bench, plain, quote):
    def written(columns, order):
        header, *rows = cells({"": NAMES} | columns, order)
        lines = [[quote + name + quote for name in header[1:]]]
        lines += [[quote + row[0] + quote, *map(str, row[1:])] for row in rows]
        return bench.file("".join(" ".join(line) + "\n" for line in lines))

    assert_same(bench.fit(species=written(RESPONSES, slice(None)), env=written(ENV, SHUFFLED)), plain)


def test_qiime(bench, plain):
    counts = [["# Constructed from biom file"], ["#OTU ID", *NAMES, "taxonomy"]]
    counts += [[name, *values.astype(float), "k__Bacteria; p__; c__"] for name, values in RESPONSES.items()]
    header, *rows = cells({"sample-id": NAMES} | ENV, SHUFFLED)
    metadata = [header, ["#q2:types", "numeric", "numeric"], ["# in the field"], *rows]
    fit = bench.fit(species=bench.table(counts, delimiter="\t"), env=bench.table(metadata, delimiter="\t"))
    assert_same(fit, plain)


def test_other_formats_are_named(bench):
    workbook = next(bench.paths)
    with zipfile.ZipFile(workbook, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    assert "workbook, or a zip archive; save the sheet as CSV" in bench.refusal(species=workbook)
    assert "is UTF-16 text" in bench.refusal(env=bench.file(bench.env.read_text().encode("utf-16")))


# ---- Identifiers


@pytest.mark.parametrize("labels", [NUMBERS, NUMBERS / 8, NAMES])
@pytest.mark.parametrize("index", [{}, {"": np.arange(SITES) + 1}])
def test_a_shared_column_is_the_join(bench, plain, labels, index):
    species = bench.table(cells(index | RESPONSES | {"Trap No": labels}))
    shuffled = {name: values[SHUFFLED] for name, values in (ENV | {"trap.no": labels}).items()}
    assert_same(bench.fit(species=species, env=bench.table(cells(index | shuffled))), plain)


def test_it_may_be_the_header_of_a_turned_table(bench, plain):
    species = bench.table([["species", *NUMBERS], *([name, *row] for name, row in RESPONSES.items())])
    env = bench.table(cells(ENV | {"trap": NUMBERS}, SHUFFLED))
    assert_same(bench.fit("--species-in-rows", species=species, env=env), plain)


def test_folds_are_joined_by_it(bench):
    species = bench.table(cells({"SiteNo": NUMBERS} | RESPONSES))
    env = bench.table(cells({"SiteNo": NUMBERS} | ENV))
    folds = bench.table(cells({"SiteNo": NUMBERS, "fold": NUMBERS % 2}, SHUFFLED))
    out = bench.run("cv", *bench.tables(species, env), *QUICK, "--split", f"file:{folds}")
    dealt = read_table(out / "folds.csv")
    assert dealt.rows == list(NUMBERS.astype(str))
    np.testing.assert_array_equal(dealt["fold"] - dealt["fold"].min(), NUMBERS % 2)


def test_a_shared_coordinate_is_no_identifier(bench):
    coords = {"": NAMES, "east": NUMBERS, "north": COORDS["north"]}
    species = bench.table(cells({"": NAMES} | RESPONSES))
    env = bench.table(cells({"": NAMES, "east": NUMBERS} | ENV))
    fits = [
        bench.fit("--coords", bench.table(cells(coords, order)), species=species, env=env)
        for order in (slice(None), SHUFFLED)
    ]
    assert_same(*fits)


def test_rows_are_never_paired_against_it(bench):
    species = bench.table(cells({"SiteNo": NUMBERS // 4} | RESPONSES))
    env = bench.table(cells({"SiteNo": NUMBERS // 4} | ENV, SHUFFLED))
    assert "twice, so it cannot be joined" in bench.refusal(species=species, env=env)
    species = bench.table(cells({"SiteNo": NUMBERS} | RESPONSES))
    env = bench.table(cells({"SiteNo": NUMBERS + 1000} | ENV))
    assert "no site in common" in bench.refusal(species=species, env=env)


# ---- Formulas


def columns_at(x, year):
    """The columns of FORMULA, with what the training sites settle. R's poly is a QR factorisation."""
    triangle = np.linalg.qr(np.vander(ENV["x"], 4, increasing=True))[1]
    poly = np.vander(x, 4, increasing=True) @ np.linalg.inv(triangle) * np.sign(np.diag(triangle))
    logs = np.log10(ENV["x"])
    levels = [np.where(np.isin(year, ENV["year"]), year == level, 1 / 3) for level in (9, 10)]
    scaled = (np.log10(x) - logs.mean()) / logs.std(ddof=1)
    return np.column_stack([poly[:, 1:], scaled, *levels, np.log2(x) * year])


FORMULA = "poly(x, 3) + offset(log(year)) + scale(log10(x)) + factor(year) + log2(x):year"


def assert_predicts(bench, path):
    x, year = np.array([0.5, 2.0, 4.0]), np.array([10, 9, 3])
    new = bench.table(cells({"x": x, "year": year}))
    out = bench.run("predict", path, "--env", new, "--scale", "link")
    model = np.load(path)
    scaled = (columns_at(x, year) - model["env_centres"].T) * model["env_scales"].T
    expected = scaled @ model["env_weights"].T + model["intercepts"].T + np.log(year)[:, None]
    np.testing.assert_allclose(read_table(out / "predictions.csv").values, expected, rtol=1e-4, atol=1e-4)
    assert "new-level" in summary(out)["warning_codes"]


def test_what_formulas_learn_is_saved(bench):
    path, plain = bench.fit("--formula", FORMULA, "--shrinkage", 1) / "model.npz", bench.fit("--shrinkage", 1)
    assert (np.load(path)["format"], np.load(plain / "model.npz")["format"]) == (2, 1)
    assert list(np.load(path)["env_design_columns"][4:6]) == ["factor(year)[9]", "factor(year)[10]"]
    assert_predicts(bench, path)


def test_a_stored_model_of_format_2(bench):
    assert_predicts(bench, FIXTURES / "model_v2.npz")


def test_an_offset_in_the_formula_is_the_option(bench):
    assert_same(bench.fit("--formula", "~ offset(log(year)) + ."), bench.fit("--offset", "log(year)"))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("poly(year, 3)", "3 different values"),
        ("x:offset(year)", "a term of its own"),
        ("x + offset(scale(year))", "takes no scale"),
        ("x + offset(log(year) * 2)", "arithmetic"),
    ],
)
def test_bad_terms_are_refused(bench, formula, words):
    assert words in bench.refusal("--formula", formula)
