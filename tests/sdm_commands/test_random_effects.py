"""Random effects, against closed forms and a known truth."""

from pathlib import Path

import numpy as np
import pytest
from hierarchies import PROBIT_SCALE, assert_covering, community, covers, draw, long_values
from scipy import stats
from scipy.special import expit
from survey_tables import read_cells, read_table, summary, write_cells

FIXTURES = Path(__file__).parent / "fixtures"
MIXED = ("--formula", "soil + rain + (1 | plot)")


def indicators(labels):
    names = sorted(set(labels))
    return names, np.array(labels)[:, None] == np.array(names)


def test_a_gaussian_model_is_generalised_least_squares(explained, tmp_path):
    """Nested and crossed, with gaps. Given the deviations, everything has a closed form."""
    rng, truth = np.random.default_rng(1), community(1, sites=240, species=3, plots=24, deviation=0.8)
    plot, year = np.arange(240) % 24, rng.integers(2001, 2011, 240)
    truth.env |= {"site": [f"r{p // 4}" for p in plot], "plot": plot % 4, "year": year}
    truth.env = {name.replace("site", "region"): values for name, values in truth.env.items()}
    y = draw(
        "gaussian", rng, truth.mu + rng.normal(size=(6, 3))[plot // 4] + rng.normal(size=(10, 3))[year - 2001]
    )
    y[::7, 1] = np.nan
    formula = "soil + rain + (1 | region/plot) + (1 | year)"
    fit, told = explained(
        truth.write(tmp_path, y),
        "--formula",
        formula,
        "--family",
        "gaussian",
        "--factors",
        0,
        "--shrinkage",
        0,
    )
    groups = {
        "region": indicators(truth.env["region"]),
        "region:plot": indicators([f"r{p // 4}:{p % 4}" for p in plot]),
        "year": indicators(year.astype(str)),
    }
    deviations, effects = long_values(fit / "variances.csv"), long_values(fit / "random_effects.csv")
    estimates, total = read_table(told / "estimates.csv", labels=2), 0
    for j, sigma in enumerate(read_table(fit / "dispersions.csv").values.ravel()):
        name, seen, rows = f"sp{j + 1}", ~np.isnan(y[:, j]), slice(3 * j, 3 * j + 3)
        x = np.c_[np.ones(240), truth.env["soil"], truth.env["rain"]][seen]
        covariance = sigma**2 * np.eye(len(x))
        for term, (_, z) in groups.items():
            covariance += deviations[name, term] ** 2 * (z[seen] @ z[seen].T)
        weighted = np.linalg.solve(covariance, x)
        errors = np.linalg.inv(x.T @ weighted)
        b = errors @ weighted.T @ y[seen, j]
        np.testing.assert_allclose(estimates["estimate"][rows], b, atol=2e-3)
        np.testing.assert_allclose(estimates["std_error"][rows], np.sqrt(np.diag(errors)), rtol=0.02)
        scores = np.linalg.solve(covariance, y[seen, j] - x @ b)
        for term, (names, z) in groups.items():
            found = [effects[name, term, group] for group in names]
            np.testing.assert_allclose(found, deviations[name, term] ** 2 * scores @ z[seen], atol=0.01)
        total += stats.multivariate_normal.logpdf(y[seen, j], x @ b, covariance)
    assert summary(fit)["log_likelihood"] == pytest.approx(total, abs=0.2)


@pytest.mark.parametrize(
    ("family", "factors"), [("binomial", 0), ("binomial", 2), ("nbinom", 0), ("poisson", 2)]
)
def test_intervals_cover_and_deviations_are_recovered(explained, tmp_path, family, factors):
    covered, ratios = [], []
    for seed in range(700, 706):
        truth = community(seed, deviation=0.6, factors=factors)
        tables = truth.write(tmp_path, draw(family, np.random.default_rng([seed, 1]), truth.mu, truth.latent))
        fit, told = explained(tables, *MIXED, "--family", family, "--factors", factors)
        assert summary(fit)["converged"] and "repeated-sites" not in summary(fit)["warning_codes"]
        covered.append(covers(told / "estimates.csv", truth.coefficients))
        ratios.append(read_table(fit / "variances.csv", labels=2)["sd"].mean() / truth.deviations.mean())
    assert_covering(covered)
    print(f"the deviations are {np.mean(ratios):.2f} of the truth")
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


@pytest.fixture
def revisited(tmp_path):
    truth = community(2, sites=200, species=8, plots=20, deviation=1)
    return truth, truth.write(tmp_path, draw("binomial", np.random.default_rng(2), truth.mu))


def assert_predicts_by_group(sdm, path, folder):
    """A known plot has its effect and what is unknown of it, and a new one the whole variance."""
    rows = [["plot", "soil", "rain"], *([plot, 1, -5] for plot in ("p3", "elsewhere", "NA"))]
    new, tables = write_cells(folder / "new.csv", rows), sdm("export", path, "--no-plots")
    link, mean = (
        read_table(sdm("predict", path, "--env", new, "--scale", scale) / "predictions.csv").values
        for scale in ("link", "response")
    )
    mu = read_table(tables / "coefficients.csv").values @ [1, 1, -5]
    effects = [value for key, value in long_values(tables / "random_effects.csv").items() if key[2] == "p3"]
    np.testing.assert_allclose(link, [mu + effects, mu, mu], atol=1e-4)
    spread = read_table(tables / "variances.csv", labels=2)["sd"]
    nodes = stats.norm.ppf(np.arange(0.0005, 1, 0.001))[:, None]
    np.testing.assert_allclose(mean[1], expit(PROBIT_SCALE * (mu + nodes * spread)).mean(0), atol=0.015)


def test_known_groups_predict_with_their_effects_and_new_ones_without(sdm, revisited, tmp_path):
    path = sdm("fit", *revisited[1], *MIXED, "--factors", 0, "--no-plots") / "model.npz"
    assert np.load(path)["format"] == 3
    assert_predicts_by_group(sdm, path, tmp_path)


def test_a_stored_model_of_format_3(sdm, tmp_path):
    assert_predicts_by_group(sdm, FIXTURES / "model_v3.npz", tmp_path)


def test_held_out_plots_get_no_effect_and_held_out_visits_do(sdm, revisited):
    def loss(*options):
        out = sdm("cv", *revisited[1], "--factors", 0, "--no-plots", *options)
        return summary(out)["out_of_fold"]["log_loss"]

    whole = ("--split", "groups:plot")
    assert loss(*MIXED) < 0.9 * loss("--formula", "soil + rain")
    assert 1.1 * loss(*MIXED) < loss(*MIXED, *whole) < loss("--formula", "soil + rain", *whole)


def test_the_variance_is_partitioned_among_the_groups_too(explained, revisited):
    fit, told = explained(revisited[1], *MIXED, "--factors", 0)
    deviations = read_table(fit / "variances.csv", labels=2)["sd"]
    np.testing.assert_allclose(read_table(told / "importance.csv")["(1 | plot)"], deviations**2, rtol=1e-3)


def test_a_dot_leaves_the_groups_out(sdm, revisited):
    fit = sdm("fit", *revisited[1], "--formula", ". + (1|plot)", "--factors", 0, "--no-plots")
    assert read_cells(fit / "coefficients.csv")[0][1:] == ["(Intercept)", "soil", "rain"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--formula", "(soil | plot)"), "slopes"),
        (("--formula", "soil + (1 | plots)"), '"plots"'),
        (("--formula", "soil + (1 | rain)"), "each site"),
        (("--formula", "0 + soil + (1 | plot)"), "intercept"),
        ((*MIXED, "--hidden", "4"), "linear"),
    ],
)
def test_what_cannot_be_fitted_is_refused(refusal, revisited, options, words):
    assert words in refusal("fit", *revisited[1], *options)


def test_labels_that_numbers_would_merge_are_pointed_out(sdm, refusal, revisited, tmp_path):
    truth, tables = revisited
    y, plots = read_table(tables[1]).values, np.arange(200) % 20

    def fit(labels, *options):
        truth.env["plot"] = labels
        out = sdm("fit", *truth.write(tmp_path, y), *MIXED, "--factors", 0, "--no-plots", *options)
        return summary(out)["warning_codes"], len(long_values(out / "random_effects.csv")) // 8

    dotted = [f"{plot // 10}.{plot % 10 + 1}" for plot in plots]
    assert fit(dotted) == (["groups-as-numbers"], 18)
    assert fit(dotted, "--text-columns", "plot") == fit(plots) == ([], 20)
    assert "groups-as-numbers" in fit(10**17 + 4 * plots)[0]
    truth.env["plot"] = np.where(plots == 3, -9999, plots)
    assert "--na" in refusal("fit", *truth.write(tmp_path, y), *MIXED)


def test_other_groups_are_not_the_models_own(sdm, refusal, revisited, tmp_path):
    truth, tables = revisited
    path = sdm("fit", *tables, *MIXED, "--factors", 0, "--no-plots") / "model.npz"
    y, plots = read_table(tables[1]).values, truth.env["plot"]
    assert not summary(sdm("predict", path, *tables[2:], "--observed", tables[1]))["warnings"]
    truth.env["plot"] = np.roll(plots, 1)
    assert "groups or trials" in refusal("explain", path, *truth.write(tmp_path, y))
    truth.env["plot"] = [f"other {plot}" for plot in plots]
    scored = sdm("predict", path, *truth.write(tmp_path, y)[2:], "--observed", tables[1])
    assert summary(scored)["warning_codes"] == ["new-groups"]
