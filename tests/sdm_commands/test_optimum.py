"""A fit reaches the optimum however its problem is posed, or says that it did not."""

import numpy as np
import pytest
from held_out import write_survey
from scipy import stats
from scipy.special import expit
from survey_tables import read_table, summary

SITES = 240


@pytest.fixture
def fit(sdm, tmp_path):
    """Gives the summary, with the coefficients."""

    def run(x, y, *words):
        out = sdm(
            "fit", *write_survey(tmp_path, x.reshape(len(y), -1), y.astype(float)), *words, "--no-plots"
        )
        return summary(out) | {"coefficients": read_table(out / "coefficients.csv").values}

    return run


def warned(result, code):
    return code in result["warning_codes"]


@pytest.fixture(scope="module")
def hump():
    random = np.random.default_rng(3)
    x = random.uniform(-1, 1, SITES)
    return x, random.random((SITES, 5)) < expit(1.5 - 5 * (x[:, None] - random.uniform(-0.3, 0.3, 5)) ** 2)


@pytest.mark.parametrize("formula", ["x1 + I(x1^2)", "x1 + I(x1^2) + I(x1^3)"])
def test_a_year_fits_as_its_centred_self(fit, hump, formula):
    x, y = hump
    centred, year = (fit(values, y, "--formula", formula) for values in (x, 2010 + 10 * x))
    assert year["converged"] and not year["warnings"]
    assert year["log_likelihood"] == pytest.approx(centred["log_likelihood"], abs=0.05)
    assert centred["coefficients"][:, 2].mean() == pytest.approx(-5 / 1.70169, rel=0.2)


@pytest.mark.parametrize("family", ["binomial", "poisson", "nbinom", "gaussian"])
def test_correlated_covariates_fit_as_their_parts(fit, family):
    random = np.random.default_rng(4)
    x = random.normal(size=(SITES, 3))
    eta = x @ random.normal(0, 0.5, (3, 8)) + random.normal(size=(SITES, 1)) * random.normal(0, 0.6, 8)
    y = random.poisson(np.exp(eta))
    y = y > 0 if family == "binomial" else y
    mixing = np.array([[1, 1, 1e6], [0, 1e-4, 0], [0, 0, 1e3]])
    plain, mixed = (fit(values, y, "--family", family) for values in (x, x @ mixing + [0, 5, 3e8]))
    assert mixed["converged"] and mixed["log_likelihood"] == pytest.approx(plain["log_likelihood"], abs=2)
    np.testing.assert_allclose(
        mixed["coefficients"][:, 1:] @ mixing.T, plain["coefficients"][:, 1:], atol=0.02
    )


@pytest.mark.parametrize("words", [("--shrinkage", 0), ("--shrinkage", 1), ("--env-l2", 1e-6)])
def test_a_fit_that_cannot_whiten_says_so(fit, hump, words):
    x, y = hump
    assert warned(fit(2010 + 10 * x, y, "--formula", "x1 + I(x1^2)", *words), "nearly-collinear")
    assert not warned(fit(x, y, "--formula", "x1 + I(x1^2)", *words), "nearly-collinear")


@pytest.fixture(scope="module")
def large_counts():
    random = np.random.default_rng(5)
    x = random.uniform(-1, 1, SITES)
    return x, random.poisson(np.exp([7, 9, 11, 13] + 2 * x[:, None] + random.normal(0, 0.5, (SITES, 4))))


def test_counts_in_the_millions(fit, large_counts):
    """Such counts show their log means almost exactly, so the optimum is that of a normal regression."""
    x, y = large_counts
    line = np.polynomial.polynomial.polyfit(x, np.log(y), 1)
    residuals = np.log(y) - line[0] - np.outer(x, line[1])
    best = (
        stats.multivariate_normal.logpdf(residuals, cov=np.cov(residuals.T, ddof=0)).sum() - np.log(y).sum()
    )
    result = fit(x, y, "--family", "poisson", "--factors", 4)
    assert y.max() > 5e6 and result["converged"] and result["log_likelihood"] == pytest.approx(best, abs=3)
    np.testing.assert_allclose(result["coefficients"][:, 1], line[1], atol=0.06)

    fixed = fit(x, y, "--family", "poisson", "--factors", 4, "--shrinkage", 1)
    assert not fixed["converged"] and warned(fixed, "not-converged")
    assert 50 < fixed["gain_left"] < best - fixed["log_likelihood"] + 100


@pytest.fixture(scope="module")
def normal():
    random = np.random.default_rng(6)
    x = random.normal(size=(SITES, 2))
    latent = random.normal(size=(SITES, 2)) @ random.normal(0, 0.6, (2, 12))
    return x, x @ random.normal(0, 0.5, (2, 12)) + latent + random.normal(0, 0.5, (SITES, 12))


@pytest.mark.parametrize("shrinkage", ["auto", 1])
def test_tiny_gaussian_responses(fit, refusal, normal, tmp_path, shrinkage):
    x, y = normal
    usual, tiny = (fit(x, y * unit, "--family", "gaussian", "--shrinkage", shrinkage) for unit in (1, 1e-14))
    assert tiny["converged"]
    assert tiny["log_likelihood"] + y.size * np.log(1e-14) == pytest.approx(usual["log_likelihood"], abs=0.5)
    np.testing.assert_allclose(tiny["coefficients"] / 1e-14, usual["coefficients"], atol=0.01)
    for unit in 1e-17, 1e-30:
        assert "smaller units" in refusal("fit", *write_survey(tmp_path, x, y * unit), "--family", "gaussian")


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
@pytest.mark.parametrize("rate", [1e-7, 1e-3, 1, 30])
@pytest.mark.parametrize("shrinkage", ["auto", 1])
def test_any_learning_rate(fit, normal, family, rate, shrinkage):
    x, y = normal
    words = (x, y > 0 if family == "binomial" else y, "--family", family, "--shrinkage", shrinkage)
    usual, result = fit(*words), fit(*words, "--learning-rate", rate)
    assert usual["converged"] and result["converged"] != warned(result, "not-converged")
    if result["converged"] or (shrinkage == "auto" and rate <= 1):
        assert result["converged"] and result["log_likelihood"] > 1.01 * usual["log_likelihood"]
