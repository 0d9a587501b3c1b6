"""The species commands on real surveys, with what is awkward in each."""

import csv

import numpy as np
import pytest
from survey_tables import read_cells, read_table, summary, write_cells

# What each survey needs beyond its tables, and the sites that are left of it.
SURVEYS = {
    "butterflies": ((), 2609),
    "eucalypts": ((), 458),
    "frogs": ((), 104),
    "swiss_birds": (("--presence",), 266),
    "mites": (("--family", "nbinom"), 70),
    "bci_trees": (("--family", "poisson"), 50),
    "spiders": (("--family", "poisson"), 28),
    "microbes": (("--family", "poisson"), 56),
    "beech_fungi": ((), 1666),
}
QUICK = ("--family", "nbinom", "--epochs", 3, "--factors", 2, "--no-plots")


@pytest.fixture(scope="module")
def surveys(real):
    return real / "data" / "sdm"


def tables_of(folder, names=("species", "env", "coords")):
    paths = {name: folder / f"{name}.csv" for name in names}
    return [word for name, path in paths.items() if path.exists() for word in (f"--{name}", path)]


@pytest.fixture(scope="module")
def fitted(gridfold, surveys, tmp_path_factory):
    """Gives the folder of a survey's default fit."""
    root = tmp_path_factory.mktemp("fits")

    def fit(name):
        if not (root / name).exists():
            gridfold(
                "sdm",
                "fit",
                *tables_of(surveys / name),
                *SURVEYS[name][0],
                "--no-plots",
                "--out",
                root / name,
            )
        return root / name

    return fit


@pytest.fixture
def predicted(gridfold, surveys, fitted, tmp_path):
    """Gives a default fit's predictions at its own sites."""

    def predict(name):
        sites = tables_of(surveys / name, ("env", "coords"))
        gridfold("sdm", "predict", fitted(name) / "model.npz", *sites, "--out", tmp_path / name)
        return read_table(tmp_path / name / "predictions.csv")

    return predict


@pytest.mark.parametrize("name", SURVEYS)
def test_every_survey_fits_and_explains(gridfold, surveys, fitted, tmp_path, name):
    fit = summary(fitted(name))
    assert fit["converged"] and fit["sites"] == SURVEYS[name][1]
    gridfold(
        "sdm",
        "explain",
        fitted(name) / "model.npz",
        *tables_of(surveys / name),
        "--no-plots",
        "--out",
        tmp_path,
    )
    report = summary(tmp_path)
    assert (
        report["log_likelihood"] == pytest.approx(fit["log_likelihood"]) and 0.1 < report["r2_mcfadden"] < 1
    )
    errors = read_table(tmp_path / "estimates.csv", labels=2)["std_error"]
    nested = name in ("microbes", "beech_fungi")
    assert nested == any("no standard errors" in warning for warning in report["warnings"])
    assert (errors > 0).mean() > (0.03 if nested else 0.999)
    assert np.isfinite(read_table(tmp_path / "importance.csv").values).all()
    if name == "swiss_birds":
        assert np.isnan(read_table(tmp_path / "anova_species.csv")["r2_mcfadden"]).sum() == 13


@pytest.mark.parametrize("name", ["microbes", "mites", "bci_trees"])
def test_predicted_counts_stay_near_the_observed(surveys, predicted, name):
    observed = read_table(surveys / name / "species.csv").values.mean(0)
    ratio = predicted(name).values.mean(0) / observed
    assert np.median(ratio) == pytest.approx(1, abs=0.15)
    assert ratio.min() > 1 / 3 and ratio.max() < 3


def test_what_is_left_out_is_reported(fitted, predicted):
    assert any("72 of 100 sites" in warning for warning in summary(fitted("spiders"))["warnings"])
    assert np.isnan(predicted("spiders").values).all(1).sum() == 72
    assert sum("is constant" in warning for warning in summary(fitted("bci_trees"))["warnings"]) == 3


def test_species_never_seen_are_predicted_absent(surveys, predicted):
    observed, p = read_table(surveys / "swiss_birds" / "species.csv"), predicted("swiss_birds")
    unseen = np.nansum(observed.values, 0) == 0
    assert p.columns == observed.columns and " " in p.columns[0]
    assert unseen.sum() == 13 and p.values[:, unseen].mean() < 0.005


def test_counts_given_to_binomial_name_the_cell(gridfold, surveys, tmp_path):
    done = gridfold("sdm", "fit", *tables_of(surveys / "mites"), "--out", tmp_path, status=2)
    assert 'line 2, column "Brachy": 17' in done.stderr and "--presence" in done.stderr


def test_one_row_and_a_new_level(gridfold, surveys, fitted, tmp_path):
    env, coords = (read_cells(surveys / "mites" / name) for name in ("env.csv", "coords.csv"))

    def link_at(topography):
        one_env = write_cells(tmp_path / "env.csv", [env[0], [*env[1][:-1], topography]])
        sites = ("--env", one_env, "--coords", write_cells(tmp_path / "coords.csv", coords[:2]))
        out = tmp_path / topography
        gridfold("sdm", "predict", fitted("mites") / "model.npz", *sites, "--scale", "link", "--out", out)
        return read_table(out / "predictions.csv").values[0]

    sites = tables_of(surveys / "mites", ("env", "coords"))
    gridfold(
        "sdm", "predict", fitted("mites") / "model.npz", *sites, "--scale", "link", "--out", tmp_path / "all"
    )
    np.testing.assert_array_equal(
        link_at("Hummock"), read_table(tmp_path / "all" / "predictions.csv").values[0]
    )
    np.testing.assert_allclose(link_at("Ridge"), (link_at("Hummock") + link_at("Blanket")) / 2, atol=1e-4)
    assert '"Ridge"' in summary(tmp_path / "Ridge")["warnings"][0]


def test_depth_offsets_improve_the_fit_of_read_counts(gridfold, surveys, tmp_path):
    def likelihood(out, *options):
        common = ("--family", "poisson", "--formula", "pH", "--factors", 0, "--no-plots")
        gridfold("sdm", "fit", *tables_of(surveys / "microbes"), *common, *options, "--out", out)
        return summary(out)["log_likelihood"]

    assert likelihood(tmp_path / "with", "--depth-offset") > likelihood(tmp_path / "without") + 1000


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("butterflies", ("--space-basis", "none", "--epochs", 10)),
        (
            "eucalypts",
            ("--space-basis", "moran", "--split", "blocks", "--hidden", "none,10-10-10", "--epochs", 40),
        ),
    ],
)
def test_cv(gridfold, surveys, tmp_path, name, options):
    gridfold("sdm", "cv", *tables_of(surveys / name), *options, "--folds", 3, "--no-plots", "--out", tmp_path)
    assert summary(tmp_path)["out_of_fold"]["auc"] > (0.85 if name == "butterflies" else 0.6)


def with_decimal_commas(cells):
    return [cells[0], *([cell.replace(".", ",") for cell in row] for row in cells[1:])]


# How each table is changed, how it is written, and the options that it then needs.
FORMS = {
    "semicolons": (with_decimal_commas, {"delimiter": ";"}),
    "tabs": (list, {"delimiter": "\t", "lineterminator": "\n"}),
    "quotes_and_mark": (list, {"quoting": csv.QUOTE_ALL, "encoding": "utf-8-sig"}),
    "title_and_blanks": (
        lambda cells: [["Oribatid mites"], [], *cells[:5], [""] * len(cells[0]), *cells[5:], []],
        {},
    ),
    "unnamed_sites": (lambda cells: [["", *cells[0][1:]], *cells[1:]], {}),
    "row_names": (lambda cells: [cells[0][1:], *cells[1:]], {}),
    "no_sites": (lambda cells: [row[1:] for row in cells], {}),
    "no_header": (lambda cells: [row[1:] for row in cells[1:]], {}),
    "reordered": (lambda cells: cells if len(cells[0]) > 9 else [cells[0], *cells[:0:-1]], {}),
    "utf16": (list, {"encoding": "utf-16"}, "--encoding", "UTF-16"),
    "species_in_rows": (
        lambda cells: zip(*cells, strict=True) if len(cells[0]) > 9 else cells,
        {},
        "--species-in-rows",
    ),
}


@pytest.fixture(scope="module")
def clean(gridfold, surveys, tmp_path_factory):
    out = tmp_path_factory.mktemp("clean")
    gridfold("sdm", "fit", *tables_of(surveys / "mites"), *QUICK, "--out", out)
    return out


@pytest.mark.parametrize("form", FORMS)
def test_every_table_form_gives_the_clean_result(gridfold, surveys, clean, tmp_path, form):
    change, dialect, *options = FORMS[form]
    for name in ("species.csv", "env.csv", "coords.csv"):
        write_cells(tmp_path / name, change(read_cells(surveys / "mites" / name)), **dialect)
    gridfold("sdm", "fit", *tables_of(tmp_path), *QUICK, *options, "--out", tmp_path / "fit")
    for name in ("coefficients.csv", "loadings.csv"):
        np.testing.assert_array_equal(
            read_table(tmp_path / "fit" / name).values, read_table(clean / name).values
        )
