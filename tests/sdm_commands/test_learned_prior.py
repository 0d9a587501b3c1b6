"""`--shrinkage auto` against its definition, and against communities whose truth is known."""

from pathlib import Path

import numpy as np
import pytest
from held_out import PROBIT_SCALE, Model, null_log_loss, write_survey
from scipy.special import expit
from survey_tables import read_table, summary, write_matrix

FIXTURES = Path(__file__).parent / "fixtures"
FAMILIES = ["binomial", "poisson", "nbinom", "gaussian"]
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(41)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


def community(family, sites, species, factors=0, seed=0):
    """Two correlated covariates: species share much of their response to the first, and ignore the second."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(sites, 2)) @ [[1, 0.6], [0, 0.8]]
    eta = random.normal(-0.5, 0.5, species) + np.outer(x[:, 0], random.normal(0.6, 0.3, species))
    eta += random.normal(size=(sites, factors)) @ random.normal(0, 0.7, (factors, species))
    draw = {
        "binomial": lambda: random.random(eta.shape) < expit(PROBIT_SCALE * eta),
        "poisson": lambda: random.poisson(np.exp(eta)),
        "nbinom": lambda: random.poisson(np.exp(1 + eta) * random.gamma(2, 0.5, eta.shape)),
        "gaussian": lambda: (eta + random.normal(size=eta.shape)) * 10.0 ** (np.arange(species) % 3),
    }
    return x, draw[family]().astype(float)


@pytest.fixture
def fit(sdm, tmp_path):
    return lambda x, y, *words: sdm("fit", *write_survey(tmp_path, x, y), *words, "--no-plots")


@pytest.fixture
def predict(sdm, tmp_path):
    def run(folder, x, *words):
        env = write_matrix(tmp_path / "new.csv", x, [f"x{k + 1}" for k in range(x.shape[1])])
        return read_table(
            sdm("predict", folder / "model.npz", "--env", env, *words) / "predictions.csv"
        ).values

    return run


@pytest.mark.parametrize("family", FAMILIES)
def test_each_posterior_is_the_best_normal_one(fit, family):
    """There the likelihood's mean slope balances the prior, and its mean curvature gives the covariance."""
    x, y = community(family, 60, 150)
    y[::7, ::3] = np.nan
    model = Model.load(fit(x, y, "--family", family, "--factors", 0))
    mu, spread = model.link(x)
    eta, step = mu + NODES[:, None, None] * spread, 1e-3 * model.arrays["units"].T
    below, at, above = (
        np.nan_to_num(np.tensordot(WEIGHTS, model.log_density(y, eta + k * step), 1)) for k in (-1, 0, 1)
    )
    slopes, curvatures = (above - below) / (2 * step), (2 * at - above - below) / step**2

    design = model.whiten(x)
    assert np.allclose(design.T @ design / len(x), np.eye(3), atol=1e-9)
    covered = slice(1 if family == "gaussian" else 0, None)
    precision = np.zeros((3, 3))
    precision[covered, covered] = np.linalg.inv(model.arrays["prior_covariance"][covered, covered])
    coefficients = np.linalg.lstsq(design, mu, rcond=None)[0].T
    for j, unit in enumerate(model.arrays["units"][:, 0]):
        covariance = np.linalg.inv(design.T @ (curvatures[:, [j]] * design) + precision / unit**2)
        gradient = (
            slopes[:, j] @ design
            - precision @ (coefficients[j] / unit - model.arrays["prior_mean"][:, 0]) / unit
        )
        assert gradient @ covariance @ gradient < 0.05**2
        np.testing.assert_allclose(np.diag(model.covariances[j]), np.diag(covariance), rtol=0.03)


def test_the_community_s_prior_is_recovered(fit):
    x, y = community("binomial", 50, 2000)
    model = Model.load(fit(x, y, "--factors", 0))
    to_slopes = model.arrays["env_scales"] * model.arrays["whitening"].T
    np.testing.assert_allclose(to_slopes @ model.arrays["prior_mean"][1:, 0], [0.6, 0], atol=0.03)
    deviations = np.sqrt(np.diag(to_slopes @ model.arrays["prior_covariance"][1:, 1:] @ to_slopes.T))
    assert deviations[0] == pytest.approx(0.3, abs=0.04) and deviations[1] < 0.1


@pytest.mark.parametrize("family", FAMILIES)
def test_predictions_are_as_defined(fit, predict, sdm, tmp_path, family):
    x, y = community(family, 40, 12, 1)
    folder, new = fit(x, y, "--family", family), 2 * x[:9]
    model = Model.load(folder)
    mu, spread = model.link(new)
    if family != "binomial":
        spread = np.linalg.norm(model.arrays["loadings"], axis=1)
    eta = mu + NODES[:, None, None] * spread
    means = {"binomial": expit(PROBIT_SCALE * eta), "gaussian": eta}.get(family)
    expected = np.tensordot(WEIGHTS, np.exp(eta) if means is None else means, 1)
    np.testing.assert_allclose(predict(folder, new), expected, rtol=1e-3, atol=1e-4)
    nothing = write_matrix(tmp_path / "nothing.csv", np.full(expected.shape, np.nan))
    conditional = predict(folder, new, "--given", nothing)
    assert np.abs(conditional - expected).mean() < 0.03 * np.abs(expected).mean()


@pytest.mark.parametrize("family", ["binomial", "nbinom", "gaussian"])
def test_factors_leave_each_species_own_predictions(fit, predict, family):
    x, y = community(family, 80, 30, 2)
    joint, alone = (fit(x, y, "--family", family, "--factors", factors) for factors in (10, 0))
    assert summary(joint)["log_likelihood"] > summary(alone)["log_likelihood"] + 100
    np.testing.assert_allclose(
        predict(joint, x), predict(alone, x), atol=0.03 if family == "binomial" else 1e-3, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("sites", "species", "factors"), [(40, 60, 0), (40, 60, 2), (200, 15, 0), (200, 15, 2)]
)
def test_spare_factors_do_no_harm(sdm, tmp_path, sites, species, factors):
    x, y = community("binomial", sites, species, factors)
    out = sdm("cv", *write_survey(tmp_path, x, y), "--factors", f"{factors},10", "--folds", 4, "--no-plots")
    scores = np.genfromtxt(out / "scores.csv", delimiter=",", names=True)
    enough, spare = (scores["test"][scores["factors"] == count].mean() for count in (factors, 10))
    assert spare < 1.01 * enough


@pytest.mark.parametrize("words", [("--hidden", "10"), ("--hidden", "5-5", "--activation", "tanh")])
def test_other_models_learn_a_strength(fit, predict, words):
    x, y = community("binomial", 440, 40)
    noise = np.random.default_rng(1).normal(size=(440, 12))

    def strength_and_loss(covariates, *more):
        folder = fit(covariates[:40], y[:40], *words, "--factors", 0, *more)
        p = predict(folder, covariates[40:]).clip(1e-9, 1 - 1e-9)
        return summary(folder)["prior_strength"], -np.log(np.where(y[40:], p, 1 - p)).mean()

    on_noise, loss = strength_and_loss(noise)
    assert on_noise > strength_and_loss(x)[0]
    assert (
        loss
        < 1.01 * null_log_loss("binomial", y[:40], y[40:])
        < strength_and_loss(noise, "--shrinkage", 1)[1]
    )


def test_a_penalty_takes_the_place_of_learning(fit):
    x, y = community("binomial", 40, 10)
    assert [summary(fit(x, y, "--env-l2", l2))["prior_strength"] for l2 in (0, 0.01)] == [None, 1]


def test_a_lone_exception_is_named(fit):
    random = np.random.default_rng(2)
    x = random.normal(size=(100, 1))
    y = 1.0 * (random.normal(size=(100, 51)) < random.normal(0, 0.5, 51))
    assert not summary(fit(x, y))["warnings"]
    y[:, 7] = random.normal(size=100) < 1.5 * x[:, 0]
    report = summary(fit(x, y))
    assert report["warning_codes"] == ["atypical-species"] and '"sp8"' in report["warnings"][0]


def test_a_species_that_never_varies_is_not_tested(fit, sdm, tmp_path):
    x, y = community("binomial", 80, 20)
    y[:, :2] = [0, 1]
    out = sdm("explain", fit(x, y) / "model.npz", *write_survey(tmp_path, x, y), "--no-anova", "--no-plots")
    untested = np.isnan(read_table(out / "estimates.csv", labels=2)["p"])
    assert untested[:6].all() and not untested[6:].any()


def test_far_covariates_are_named(fit, sdm, tmp_path):
    x, y = community("nbinom", 60, 5)
    folder, wild = fit(x, y, "--family", "nbinom"), x.copy()
    wild[11, 1] = 500

    def predicted(values):
        return sdm(
            "predict", folder / "model.npz", "--env", write_matrix(tmp_path / "new.csv", values, ["x1", "x2"])
        )

    assert not summary(folder)["warnings"] and not summary(predicted(x))["warnings"]
    for out, code in (
        (fit(wild, y, "--family", "nbinom"), "outlying-covariate"),
        (predicted(wild), "far-from-training"),
    ):
        assert code in summary(out)["warning_codes"] and 'site s11, "x2"' in summary(out)["warnings"][0]


def test_a_number_gives_what_the_first_release_gave(sdm):
    old = FIXTURES / "first_release"
    saved = np.load(old / "cv" / "model.npz")
    options = dict(saved["options"])
    words = [word for name in ("factors", "env-l2") for word in (f"--{name}", options[name])]
    new = sdm(
        "fit",
        "--species",
        old / "species.csv",
        "--env",
        old / "env.csv",
        *words,
        "--shrinkage",
        1,
        "--no-plots",
    )
    model = np.load(new / "model.npz")
    assert model["format"] == 1 and list(model["arrays"]) == list(saved["arrays"])
    for name in "intercepts", "env_weights":
        np.testing.assert_allclose(model[name], saved[name], atol=1e-3)


def test_a_saved_model_with_a_shared_prior_still_predicts_the_same(predict, tmp_path):
    (tmp_path / "model.npz").write_bytes((FIXTURES / "model_v2_shared.npz").read_bytes())
    x = community("binomial", 9, 1, seed=5)[0]
    mu, spread = Model.load(tmp_path).link(x)
    expected = np.tensordot(WEIGHTS, expit(PROBIT_SCALE * (mu + NODES[:, None, None] * spread)), 1)
    np.testing.assert_allclose(predict(tmp_path, x), expected, rtol=1e-3)


@pytest.mark.parametrize("change", [{"whitening": np.zeros((2, 2))}, {"covariances": np.zeros((1, 6))}])
def test_spoilt_arrays_are_refused(refusal, tmp_path, change):
    np.savez(tmp_path / "model.npz", **dict(np.load(FIXTURES / "model_v2_shared.npz")) | change)
    env = write_matrix(tmp_path / "x.csv", np.zeros((2, 2)), ["x1", "x2"])
    assert next(iter(change)) in refusal("predict", tmp_path / "model.npz", "--env", env)
