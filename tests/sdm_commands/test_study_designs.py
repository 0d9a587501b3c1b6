"""Real surveys with revisits, traits, cover and classes. The mixed models' values are glmmTMB's."""

import subprocess
import sys

import numpy as np
import pytest
from hierarchies import long_values
from scipy import stats
from survey_tables import read_cells, read_table, summary, write_cells

KELP = "PERCENT_ROCKY + KELP_FRONDS + (1 | SITE/TRANSECT) + (1 | YEAR)"


def tables_of(real, name):
    folder = real / "data" / "sdm" / name
    return "--species", folder / "species.csv", "--env", folder / "env.csv"


def test_one_alga_of_the_kelp_forest(real, explained):
    tables = (*tables_of(real, "kelp_forest"), "--species-columns", "DIOR")
    fit, told = explained(tables, "--presence", "--formula", KELP, "--link", "logit")
    estimates, errors = read_table(told / "estimates.csv", labels=2), np.array([0.00614, 0.0266])
    print(estimates.values, long_values(fit / "variances.csv"), summary(fit)["log_likelihood"])
    assert np.all(np.abs(estimates["estimate"][1:] - [0.01636, 0.0676]) < errors / 3)
    np.testing.assert_allclose(estimates["std_error"][1:], errors, rtol=0.15)
    deviations = {term: value for (_, term), value in long_values(fit / "variances.csv").items()}
    assert deviations == pytest.approx({"SITE": 1.80, "SITE:TRANSECT": 1.33, "YEAR": 0.90}, rel=0.15)
    assert summary(fit)["log_likelihood"] == pytest.approx(-412.23, abs=1)


def test_leaf_area_and_snow_in_aravo(real, sdm):
    tables = tables_of(real, "aravo")
    traits = ("--traits", tables[1].parent / "traits.csv", "--trait-formula", "scale(log(SLA))")
    fit = sdm(
        "fit", *tables, *traits, "--presence", "--formula", "scale(Snow)", "--link", "logit", "--factors", 0
    )
    effects = read_table(fit / "trait_effects.csv", labels=2)
    assert effects["estimate"][2:] == pytest.approx([-0.931, 0.863], abs=0.143 / 3)
    assert effects["std_error"][3] == pytest.approx(0.143, rel=0.15)
    covariance = np.load(fit / "model.npz")["prior_covariance"]
    print(effects.values, np.sqrt(np.diag(covariance)), covariance)
    assert np.sqrt(np.diag(covariance)) == pytest.approx([1.65, 1.11], rel=0.15)
    assert covariance[0, 1] / np.sqrt(np.diag(covariance).prod()) == pytest.approx(0.66, abs=0.1)


def test_soil_that_does_nothing_is_seldom_significant(real, explained, tmp_path):
    subprocess.run([sys.executable, real / "cases" / "make.py", tmp_path / "cases"], check=True)
    tables = [
        word for name in ("species", "env") for word in (f"--{name}", tmp_path / f"cases/revisits_{name}.csv")
    ]
    _, told = explained(tables, "--formula", "soil + (1 | plot)")
    significant = read_table(told / "estimates.csv", labels=2)["p"][1::2] < 0.05
    print(f"{significant.sum()} of {len(significant)} are significant")
    assert significant.mean() <= 0.1


@pytest.mark.parametrize(("name", "formula"), [("aravo", "."), ("beech_fungi", ". - REGION - RESERVE")])
def test_traits_do_the_rarest_species_no_harm(real, sdm, name, formula):
    tables = tables_of(real, name)
    prevalence = (read_table(tables[1]).values > 0).mean(0)
    rarest = np.argsort(prevalence, kind="stable")[: len(prevalence) // 3]

    def loss(*options):
        out = sdm("cv", *tables, *options, "--presence", "--formula", formula, "--factors", 0, "--no-plots")
        return read_table(out / "species_scores.csv")["log_loss"][rarest].mean()

    ratio = loss("--traits", tables[1].parent / "traits.csv") / loss()
    print(f"with traits, {ratio:.3f} of the log-loss")
    assert ratio <= 1.005


@pytest.mark.parametrize(
    ("name", "family", "formula"),
    [("kelp_forest", "hurdle-beta", KELP), ("seashore", "ordinal", "Elevation + Year + (1 | transectID)")],
)
def test_what_a_fit_simulates_has_uniform_residuals(real, sdm, explained, name, family, formula):
    tables, options = tables_of(real, name), ("--family", family, "--formula", formula, "--factors", 2)
    fit = sdm("fit", *tables, *options, "--no-plots")
    assert summary(fit)["converged"]
    drawn = sdm("simulate", "--model", fit / "model.npz", *tables[2:]) / "species.csv"
    header, *rows = read_cells(drawn)
    write_cells(drawn, [[read_cells(tables[3])[0][0], *header[1:]], *rows])
    _, told = explained(("--species", drawn, *tables[2:]), *options)
    residuals = read_table(told / "quantile_residuals.csv").values
    assert stats.kstest(stats.norm.cdf(residuals.ravel()), "uniform").statistic < 0.02
    assert "unsuited-family" not in summary(told)["warning_codes"]
