"""The families for classes, cover, biomass, excess zeros and trials, against SciPy and a known truth."""

import numpy as np
import pytest
from hierarchies import PROBIT_SCALE, TRIALS, assert_covering, community, covers, draw
from scipy import optimize, stats
from scipy.special import expit
from survey_tables import read_table, summary

FAMILIES = ["ordinal", "hurdle-beta", "hurdle-gamma", "zinb", "binomial-trials", "beta-binomial"]


def choose(family):
    """A number of trials makes the binomial a family of successes."""
    trials = ("--binomial-size", TRIALS) * ("binomial" in family)
    return "--formula", "soil + rain", "--family", family.removesuffix("-trials"), *trials


def log_density(family, y, eta, amount_eta, rest):
    """`rest` are the further parameters, each on a scale without bounds."""
    chance = expit(PROBIT_SCALE * eta)
    if family == "ordinal":
        bounds = np.r_[-np.inf, 0, np.exp(rest).cumsum(), np.inf]
        above, below = (expit(PROBIT_SCALE * (eta - bounds[y.astype(int) + step])) for step in (0, 1))
        return np.log(above - below)
    size = np.exp(rest[:1].sum())
    if family == "zinb":
        counts = stats.nbinom.pmf(y, size, size / (size + np.exp(eta)))
        return np.log(expit(rest[1]) * (y == 0) + expit(-rest[1]) * counts)
    if family == "binomial-trials":
        return stats.binom.logpmf(y, TRIALS, chance)
    if family == "beta-binomial":
        return stats.betabinom.logpmf(y, TRIALS, size * chance, size * (1 - chance))
    if family == "hurdle-gamma":
        amounts = stats.gamma.logpdf(y, size, scale=np.exp(amount_eta) / size)
    else:
        beta = stats.beta(size * expit(amount_eta), size * expit(-amount_eta))
        amounts = np.where(y == 1, beta.logsf(0.995), beta.logpdf(y))
    return np.where(y > 0, np.log(chance) + amounts, np.log1p(-chance))


def reported(folder):
    """The coefficients of both parts, and the further parameters."""

    def values(name):
        return read_table(folder / name).values[0] if (folder / name).exists() else np.zeros(0)

    rest = [np.log(np.diff(values("thresholds.csv"))), np.log(values("dispersions.csv"))]
    rest.append(stats.logistic.ppf(values("zero_inflation.csv")))
    return np.concatenate([values("coefficients.csv"), values("amount_coefficients.csv"), *rest])


@pytest.mark.parametrize("family", FAMILIES)
def test_one_species_agrees_with_scipys_maximum_likelihood(explained, tmp_path, family):
    truth = community(5, sites=1000, species=1, plots=1000)
    y = draw(family, np.random.default_rng(5), truth.mu + (family == "zinb"))
    y[y > 0.9] = 1 if family == "hurdle-beta" else y[y > 0.9]
    fit, told = explained(truth.write(tmp_path, y), *choose(family), "--factors", 0, "--shrinkage", 0)
    x, ours, parts = np.c_[np.ones(1000), truth.env["soil"], truth.env["rain"]], reported(fit), 1
    parts += family.startswith("hurdle")

    def loss(at):
        etas = x @ at[: 3 * parts].reshape(parts, 3).T
        return -log_density(family, y[:, 0], etas[:, 0], etas[:, -1], at[3 * parts :]).sum()

    units = np.r_[np.tile([1, 0.5, 0.1], parts), np.ones(len(ours) - 3 * parts)]
    best = optimize.minimize(lambda at: loss(at * units) / 1000, np.zeros(len(ours)))
    found = best.x * units
    steps = 1e-3 * np.eye(len(ours))
    hessian = [
        [sum(a * b * loss(found + a * i + b * k) for a in (1, -1) for b in (1, -1)) for i in steps]
        for k in steps
    ]
    errors = np.sqrt(np.diag(np.linalg.inv(np.array(hessian) / 4e-6)))
    assert np.all(np.abs(ours - found) < errors / 4)
    assert summary(fit)["log_likelihood"] == pytest.approx(-loss(found), abs=0.1)
    stated = [read_table(path, labels=2)["std_error"] for path in sorted(told.glob("*estimates.csv"))[::-1]]
    np.testing.assert_allclose(np.concatenate(stated), errors[: 3 * parts], rtol=0.1)


@pytest.mark.parametrize(("family", "factors"), [*((family, 2) for family in FAMILIES), ("zinb", 0)])
def test_intervals_cover_and_residuals_are_normal(explained, tmp_path, family, factors):
    """With factors zinb's intercepts are known to be low, and it must say so."""
    warned = family == "zinb" and factors > 0
    covered = []
    for seed in range(600, 606):
        truth = community(seed, plots=300, factors=factors)
        tables = truth.write(tmp_path, draw(family, np.random.default_rng([seed, 1]), truth.mu, truth.latent))
        fit, told = explained(tables, *choose(family), "--factors", factors)
        assert summary(fit)["converged"] and "unsuited-family" not in summary(told)["warning_codes"]
        assert ("approximate-intervals" in summary(told)["warning_codes"]) == warned
        covered += [
            covers(path, truth.coefficients)[:, int(warned) :] for path in told.glob("*estimates.csv")
        ]
        residuals = read_table(told / "quantile_residuals.csv").values
        assert stats.kstest(residuals.ravel(), "norm").statistic < 0.02
    assert_covering(covered)


@pytest.mark.parametrize("family", FAMILIES)
def test_predictions_are_the_mean_of_what_is_simulated_and_beat_intercepts(sdm, tmp_path, family):
    truth = community(6, species=10, plots=300, factors=1)
    tables = truth.write(tmp_path, draw(family, np.random.default_rng(6), truth.mu, truth.latent))
    best = sdm("cv", *tables, *choose(family), "--factors", 1, "--folds", 2, "--no-plots")
    scores = summary(best)["out_of_fold"]
    assert scores["log_loss"] < scores["null_log_loss"] - 0.03
    (tmp_path / "same.csv").write_text("soil,rain\n" + "2,-1\n" * 5000)
    new = ("--env", tmp_path / "same.csv")
    mean = read_table(sdm("predict", best / "model.npz", *new) / "predictions.csv").values[0]
    drawn = read_table(sdm("simulate", "--model", best / "model.npz", *new) / "species.csv").values
    assert np.all(np.abs(drawn.mean(0) - mean) < 4 * stats.sem(drawn) + 0.01 * mean)


@pytest.mark.parametrize(
    ("made", "scale", "chosen", "remedy"),
    [
        ("hurdle-beta", 1, "binomial", "hurdle-beta"),
        ("hurdle-beta", 1, "beta", "hurdle-beta"),
        ("hurdle-beta", 1, "ordinal", "hurdle-beta"),
        ("hurdle-beta", 100, "hurdle-beta", "percent"),
        ("hurdle-gamma", 1, "nbinom", "hurdle-gamma"),
        ("hurdle-gamma", 1, "gamma", "hurdle-gamma"),
        ("ordinal", 1, "binomial", "ordinal"),
        ("binomial-trials", 1, "binomial", "--binomial-size"),
        ("binomial", 1, "hurdle-gamma", "binomial"),
        ("nbinom", 50, "ordinal", "nbinom"),
    ],
)
def test_data_of_another_kind_gets_its_familys_name(refusal, tmp_path, made, scale, chosen, remedy):
    truth = community(7, sites=40, species=4)
    tables = truth.write(tmp_path, scale * draw(made, np.random.default_rng(7), truth.mu))
    assert remedy in refusal("fit", *tables, "--formula", "soil", "--family", chosen)


def test_a_family_that_takes_the_data_but_does_not_suit_it_warns(explained, tmp_path):
    truth, rng = community(8, species=10), np.random.default_rng(8)
    options = ("--formula", "soil + rain", "--factors", 0, "--family")
    cover, _ = explained(truth.write(tmp_path, draw("hurdle-beta", rng, truth.mu)), *options, "gaussian")
    assert "unsuited-family" in summary(cover)["warning_codes"]
    assert "hurdle-beta" in " ".join(summary(cover)["warnings"])
    _, counts = explained(truth.write(tmp_path, draw("zinb", rng, truth.mu + 2)), *options, "poisson")
    assert "unsuited-family" in summary(counts)["warning_codes"]


def test_a_hurdles_mean_follows_the_effort(sdm, tmp_path):
    truth, rng = community(11, species=10, plots=300), np.random.default_rng(11)
    area, y = rng.uniform(2, 20, 300), draw("hurdle-gamma", rng, truth.mu)
    options = (*choose("hurdle-gamma"), "--factors", 0, "--no-plots")
    truth.env["area"] = area
    plain = sdm("fit", *truth.write(tmp_path, y), *options)
    scaled = sdm("fit", *truth.write(tmp_path, y * area[:, None]), *options, "--offset", "log(area)")
    expected, found = (
        read_table(
            sdm("predict", fit / "model.npz", "--env", tmp_path / "env.csv") / "predictions.csv"
        ).values
        for fit in (plain, scaled)
    )
    np.testing.assert_allclose(found, expected * area[:, None], rtol=0.01)


@pytest.mark.parametrize("family", ["ordinal", "zinb", "hurdle-beta"])
def test_without_associations_one_species_says_nothing_of_another(sdm, tmp_path, family):
    truth = community(12, species=4, deviation=1)
    y = draw(family, np.random.default_rng(12), truth.mu)
    options = ("--formula", "soil + (1 | plot)", "--family", family, "--factors", 0, "--no-plots")
    path = sdm("fit", *truth.write(tmp_path, y), *options) / "model.npz"
    truth.env["plot"][::2] = ["elsewhere"] * 150
    _, given, *env = truth.write(tmp_path, y[:, :1])
    marginal, conditional = (
        read_table(sdm("predict", path, *env, *more) / "predictions.csv").values[:, 1:]
        for more in ((), ("--given", given))
    )
    np.testing.assert_allclose(conditional, marginal, rtol=2e-3, atol=2e-4)
