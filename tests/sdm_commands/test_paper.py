"""The ordination, response curves and intervals on predictions, against a known truth."""

import numpy as np
import pytest
from hierarchies import PROBIT_SCALE, assert_covering, community, draw
from scipy.special import expit
from survey_tables import is_picture, read_cells, read_table, write_cells


@pytest.mark.parametrize(("family", "deviation"), [("binomial", 0), ("binomial", 0.6), ("nbinom", 0.6)])
def test_intervals_on_predictions_cover(sdm, tmp_path, family, deviation):
    covered = []
    for seed in range(500, 504):
        truth = community(seed, deviation=deviation)
        tables = truth.write(tmp_path, draw(family, np.random.default_rng([seed, 1]), truth.mu))
        formula = "soil + rain" + " + (1 | plot)" * (deviation > 0)
        fit = sdm("fit", *tables, "--formula", formula, "--family", family, "--no-plots")
        out = sdm("predict", fit / "model.npz", "--env", tables[3], "--interval", 0.95)
        mean = expit(PROBIT_SCALE * truth.mu) if family == "binomial" else np.exp(truth.mu)
        covered.append(
            (read_table(out / "low.csv").values < mean) & (mean < read_table(out / "high.csv").values)
        )
    assert_covering(covered)


def test_the_ordination_finds_the_latent_term_and_curves_are_predictions(sdm, tmp_path):
    truth = community(9, sites=200, species=60, factors=2)
    truth.env["bank"] = np.tile(["north", "south", "south", "west"], 50)
    tables = truth.write(tmp_path, draw("poisson", np.random.default_rng(9), truth.mu + 1, truth.latent))
    fit = sdm(
        "fit", *tables, "--formula", "poly(soil, 2) + rain + bank", "--family", "poisson", "--factors", 2
    )
    told = sdm("explain", fit / "model.npz", *tables, "--no-anova")
    assert all(
        is_picture(told / f"{name}.png") for name in ("ordination", "response_curves", "quantile_residuals")
    )

    scores, loadings = (
        read_table(told / f"{name}.csv").values for name in ("ordination", "ordination_species")
    )
    assert np.corrcoef((scores @ loadings.T).ravel(), truth.latent.ravel())[0, 1] > 0.93
    spread = loadings.T @ loadings
    assert spread[0, 0] > spread[1, 1] > 20 * abs(spread[0, 1])

    curves = [row for row in read_cells(told / "response_curves.csv")[1:] if row[0] == "sp2"]
    usual = {name: np.sort(truth.env[name])[100] for name in ("soil", "rain")} | {"bank": "south"}
    assert {row[1] for row in curves} == set(usual)
    sites = [(usual | {row[1]: row[2] if row[1] == "bank" else row[3]}).values() for row in curves]
    new = write_cells(tmp_path / "new.csv", [usual, *sites])
    out = sdm("predict", fit / "model.npz", "--env", new, "--interval", 0.95)
    expected = np.column_stack(
        [read_table(out / f"{name}.csv")["sp2"] for name in ("predictions", "low", "high")]
    )
    np.testing.assert_allclose(np.array([row[4:] for row in curves], float), expected, rtol=1e-3)
