"""Surveys that revisit their plots: folds of whole groups, and the warning when a model ignores them."""

import re

import numpy as np
import pytest
from survey_tables import read_cells, read_table, summary, write_cells, write_matrix

PLOTS, VISITS, SPECIES = 20, 12, 60
PLOT = np.arange(PLOTS * VISITS) // VISITS
NAMES = [f"p{plot}" for plot in PLOT]
SOIL = np.random.default_rng(3).normal(size=PLOTS)[PLOT]
QUICK = ("--factors", "0", "--no-plots")


def write_columns(path, **columns):
    rows = [[f"s{site}", *row] for site, row in enumerate(zip(*columns.values(), strict=True))]
    return write_cells(path, [["site", *columns], *rows])


@pytest.fixture
def survey(tmp_path):
    """No covariate matters, and each species has an effect of this deviation in each plot."""

    def write(deviation, **columns):
        random = np.random.default_rng(4)
        eta = deviation * random.normal(size=(PLOTS, SPECIES))[PLOT]
        species = write_matrix(tmp_path / "y.csv", (eta + random.normal(size=eta.shape) > 0).astype(int))
        return "--species", species, "--env", write_columns(tmp_path / "x.csv", **columns)

    return write


def repeats(folder):
    return " ".join(text for text in summary(folder)["warnings"] if "repeated visits" in text)


@pytest.mark.parametrize("deviation", [0.5, 1.5])
def test_the_warning_says_how_wrong_the_standard_errors_are(sdm, survey, deviation):
    tables = survey(deviation, soil=SOIL, plot=NAMES)
    fit = sdm("fit", *tables, "--formula", "soil", "--shrinkage", "1", *QUICK)
    explained = sdm("explain", fit / "model.npz", *tables, "--no-anova", "--no-plots")
    assert "repeated-sites" in summary(fit)["warning_codes"] and repeats(fit) == repeats(explained)
    assert 'same "plot"' in repeats(fit) and '--split to "groups:plot"' in repeats(fit)
    # Honest standard errors would give null slopes a z of deviation 1. That of 60 is itself known to 9%.
    z = read_table(explained / "estimates.csv", labels=2)["z"][1::2]
    claimed = float(re.search(r'"soil" are about (\S+) times', repeats(fit))[1])
    assert claimed == pytest.approx(np.sqrt(np.mean(z**2)), rel=0.25)


def test_repeats_are_found_without_a_column_that_names_them(sdm, survey, tmp_path):
    assert 'same "soil"' in repeats(sdm("fit", *survey(1, soil=SOIL), "--no-plots"))
    measured = SOIL + np.random.default_rng(5).normal(0, 0.2, len(SOIL))
    places = ("--coords", write_columns(tmp_path / "c.csv", x=PLOT // 4, y=PLOT % 4), "--space-basis", "none")
    assert '--split to "blocks"' in repeats(sdm("fit", *survey(1, soil=measured), *places, *QUICK))


def test_harmless_repeats_get_no_warning(sdm, survey):
    weather = np.random.default_rng(5).normal(size=len(SOIL))
    assert not repeats(sdm("fit", *survey(0, soil=SOIL, plot=NAMES), "--formula", "soil", *QUICK))
    assert not repeats(sdm("fit", *survey(1, rain=weather, plot=NAMES), "--formula", "rain", *QUICK))
    woodland = np.where(PLOT == 0, 0, 3 + weather / 10)
    assert not repeats(
        sdm("fit", *survey(1, wood=woodland, rain=weather + 5 * (PLOT == 0)), "--formula", "rain", *QUICK)
    )


def test_whole_plots_do_not_flatter_a_covariate_that_does_nothing(sdm, survey):
    tables = (*survey(1.5, soil=SOIL, plot=NAMES), "--formula", "soil", *QUICK)
    mixed, whole = (sdm("cv", *tables, "--split", split) for split in ("random", "groups:plot"))
    assert summary(mixed)["out_of_fold"]["auc"] > 0.53 > summary(whole)["out_of_fold"]["auc"]
    assert "no-better-than-prevalence" in summary(whole)["warning_codes"]
    folds = read_table(whole / "folds.csv")["fold"].reshape(PLOTS, VISITS)
    assert (folds == folds[:, :1]).all() and list(np.bincount(folds[:, 0].astype(int))) == [4] * 5


def test_names_numbers_and_repeated_site_names_give_the_same_search(sdm, survey, tmp_path):
    def scores(tables, column):
        out = sdm("cv", *tables, "--split", f"groups:{column}", "--folds", "2", *QUICK)
        assert read_cells(out / "coefficients.csv")[0][1:] == ["(Intercept)", "soil"]
        return summary(out)["out_of_fold"]

    named = scores(survey(1, soil=SOIL, plot=NAMES), "plot")
    assert scores(survey(1, soil=SOIL, **{"plot no": 1000 - PLOT}), "plot no") == named
    tables = survey(1, soil=SOIL)
    for path in tables[1::2]:
        header, *rows = read_cells(path)
        write_cells(path, [header, *([name, *row[1:]] for name, row in zip(NAMES, rows, strict=True))])
    assert scores(tables, "site") == named
    # As R saves them: one table only numbers its rows, and the other starts with the plot.
    tables = survey(1, soil=SOIL)
    header, *rows = read_cells(tables[1])
    write_cells(tables[1], [["", *header[1:]], *([i + 1, *row[1:]] for i, row in enumerate(rows))])
    write_cells(tables[3], [["plot", "soil"], *zip(NAMES, SOIL, strict=True)])
    assert scores(tables, "plot") == named


def test_groups_that_cannot_be_dealt_are_refused(refusal, survey):
    tables = survey(1, soil=SOIL, plot=[*NAMES[:7], "NA", *NAMES[8:]], half=PLOT // 10)
    assert 'x.csv has no "plot" for site s7' in refusal("cv", *tables, "--split", "groups:plot")
    assert 'no column "plots"' in refusal("cv", *tables, "--split", "groups:plots")
    assert "at least 5 groups, and there are 2" in refusal("cv", *tables, "--split", "groups:half")
    assert "groups:COLUMN" in refusal("cv", *tables, "--split", "groups:")
