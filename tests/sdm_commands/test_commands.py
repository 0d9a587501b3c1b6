"""The species commands on simulated communities, checked with NumPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, xlogy
from survey_tables import is_picture, read_cells, read_table, summary, write_cells

PROBIT_SCALE = 1.70169
QUICK = ("--epochs", 5, "--factors", 2, "--no-plots")
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def community(gridfold, tmp_path_factory):
    out = tmp_path_factory.mktemp("community")
    shape = (
        "--sites",
        600,
        "--species",
        8,
        "--factors",
        2,
        "--loading-variance",
        0.6,
        "--space-variance",
        0.2,
    )
    gridfold("sdm", "simulate", *shape, "--out", out)
    return out


@pytest.fixture(scope="module")
def sites(community):
    return ("--env", community / "env.csv", "--coords", community / "coords.csv")


@pytest.fixture(scope="module")
def tables(community, sites):
    return ("--species", community / "species.csv", *sites)


@pytest.fixture(scope="module")
def fit(gridfold, tables, tmp_path_factory):
    out = tmp_path_factory.mktemp("fit")
    gridfold("sdm", "fit", *tables, "--factors", 2, "--space-degree", 1, "--out", out)
    return out


def link_of(fit, community):
    coords = read_table(community / "coords.csv").values
    design = np.column_stack(
        [np.ones(len(coords)), read_table(community / "env.csv").values, coords - coords.mean(0)]
    )
    return design @ read_table(fit / "coefficients.csv").values.T


def quadrature(fit, community):
    """P(present) for each site, node and species on a grid over the two factors, and the nodes' weights."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(31)
    latent = (
        np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2) @ read_table(fit / "loadings.csv").values.T
    )
    return expit(PROBIT_SCALE * (link_of(fit, community)[:, None] + latent)), np.outer(
        weights, weights
    ).ravel() / (2 * np.pi)


def test_fit_recovers_the_truth_and_reports_its_likelihood(fit, community):
    coefficients = read_table(fit / "coefficients.csv")
    truth = read_table(community / "true_coefficients.csv")
    assert (coefficients.rows, coefficients.columns) == (truth.rows, truth.columns)
    assert np.corrcoef(coefficients.values.ravel(), truth.values.ravel())[0, 1] > 0.95

    loadings = read_table(fit / "loadings.csv").values
    covariance = loadings @ loadings.T + np.eye(8)
    expected = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    np.testing.assert_allclose(read_table(fit / "correlations.csv").values, expected, atol=1e-6)

    p, weights = quadrature(fit, community)
    y = read_table(community / "species.csv").values[:, None]
    report = summary(fit)
    assert report["log_likelihood"] == pytest.approx(
        np.log(np.where(y, p, 1 - p).prod(2) @ weights).sum(), abs=3
    )
    assert (report["sites"], report["species"], report["converged"]) == (600, 8, True)
    assert len(read_table(fit / "history.csv").rows) == report["epochs"]
    assert all(is_picture(fit / name) for name in ("loss.png", "coefficients.png", "associations.png"))
    with np.load(fit / "model.npz", allow_pickle=False) as model:
        arrays = dict(model)
    assert arrays["format"] == 2 and list(arrays["species"]) == truth.rows
    np.testing.assert_allclose(arrays["loadings"], loadings, rtol=1e-6)


@pytest.mark.parametrize("shrinkage", ["auto", 1])
def test_a_reloaded_model_predicts_what_was_fitted(sdm, tables, community, sites, shrinkage):
    fit = sdm("fit", *tables, "--factors", 2, "--space-degree", 1, "--shrinkage", shrinkage, "--no-plots")
    link = read_table(sdm("predict", fit / "model.npz", *sites, "--scale", "link") / "predictions.csv")
    np.testing.assert_allclose(link.values, link_of(fit, community), atol=1e-5)
    out = sdm("predict", fit / "model.npz", *sites, "--observed", community / "species.csv")
    p, weights = quadrature(fit, community)
    observed, predicted = read_table(community / "species.csv"), read_table(out / "predictions.csv")
    assert (predicted.rows, predicted.columns) == (observed.rows, observed.columns)
    if shrinkage != "auto":  # which averages over the coefficients too: see test_learned_prior.py
        np.testing.assert_allclose(predicted.values, weights @ p, atol=1e-3)
    np.testing.assert_allclose(
        read_table(out / "residuals.csv").values, observed.values - predicted.values, atol=1e-6
    )
    assert summary(out)["log_likelihood"] == pytest.approx(summary(fit)["log_likelihood"], abs=1e-3)


def test_conditional_predictions_match_quadrature(sdm, fit, community, sites, tmp_path):
    header, *body = read_cells(community / "species.csv")
    given = write_cells(tmp_path / "given.csv", [row[:1] + row[:3:-1] for row in [header, *body[::-1]]])
    predicted = read_table(
        sdm("predict", fit / "model.npz", *sites, "--given", given) / "predictions.csv"
    ).values
    p, weights = quadrature(fit, community)
    y = read_table(community / "species.csv").values
    posterior = np.where(y[:, None], p, 1 - p)[..., 3:].prod(2) * weights
    expected = np.einsum("in,inj->ij", posterior / posterior.sum(1, keepdims=True), p)
    assert (
        np.abs(predicted - expected)[:, :3].mean() < 0.01 < np.abs(weights @ p - expected)[:, :3].mean() / 3
    )
    np.testing.assert_array_equal(predicted[:, 3:], y[:, 3:])


def test_long_tables_stream_and_simulations_keep_the_associations(sdm, fit, community, tmp_path):
    count, block = 40000, 16384
    env, coords = (read_cells(community / name) for name in ("env.csv", "coords.csv"))
    long = ("--env", write_cells(tmp_path / "env.csv", [env[0][1:]] + [env[1][1:]] * count))
    long += ("--coords", write_cells(tmp_path / "coords.csv", [coords[0][1:]] + [coords[1][1:]] * count))
    predicted = read_table(sdm("predict", fit / "model.npz", *long) / "predictions.csv")
    assert predicted.rows[-1] == str(count) and (predicted.values == predicted.values[0]).all()
    drawn = read_table(sdm("simulate", "--model", fit / "model.npz", *long) / "species.csv").values
    p, weights = quadrature(fit, community)
    together = (p[0].T * weights) @ p[0]
    np.fill_diagonal(together, weights @ p[0])
    np.testing.assert_allclose(drawn.T @ drawn / count, together, atol=0.012)
    assert (drawn[:block] != drawn[block : 2 * block]).any()


def test_explain(sdm, fit, community, tables):
    out = sdm("explain", fit / "model.npz", *tables, "--bootstrap", 10)
    estimates = read_table(out / "estimates.csv", labels=2)
    np.testing.assert_allclose(
        estimates["estimate"], read_table(fit / "coefficients.csv").values.ravel(), rtol=1e-6
    )
    truth = read_table(community / "true_coefficients.csv").values.ravel()
    assert np.mean((estimates["low"] < truth) & (truth < estimates["high"])) > 0.85

    y = read_table(community / "species.csv").values
    null = (xlogy(y, y.mean(0)) + xlogy(1 - y, 1 - y.mean(0))).sum()
    report, anova = summary(out), read_table(out / "anova.csv")
    assert report["null_log_likelihood"] == pytest.approx(null, abs=0.5)
    assert report["r2_mcfadden"] == pytest.approx(1 - summary(fit)["log_likelihood"] / null, abs=1e-3)
    assert anova["r2_mcfadden"].sum() == pytest.approx(report["r2_mcfadden"])
    assert report["log_likelihood_error"] == pytest.approx(summary(fit)["log_likelihood_error"])
    assert anova["log_likelihood_error"][0] == 0 < anova["log_likelihood_error"][-1]
    assert any("too few" in warning for warning in report["warnings"])
    for name, count in (("anova_species.csv", 8), ("anova_sites.csv", 600)):
        items = read_table(out / name)
        assert len(items.rows) == count
        np.testing.assert_allclose(
            [items[part].sum() for part in anova.rows[1:]], anova["gain"][1:], atol=0.05
        )

    slopes = read_table(fit / "coefficients.csv").values[:, 1:4]
    importance = read_table(out / "importance.csv")
    assert importance.columns == ["env1", "env2", "env3", "(space)", "(associations)"]
    np.testing.assert_allclose(
        importance.values[:, :3], slopes * (slopes @ np.cov(read_table(community / "env.csv").values.T))
    )
    pairs = read_table(out / "associations.csv", labels=2)
    assert len(pairs.rows) == 28 and (pairs["low"] < pairs["high"]).all()
    assert all(
        is_picture(out / f"{name}.png")
        for name in ("coefficients", "importance", "anova", "ternary", "associations")
    )


def held_out(folder):
    header, *body = read_cells(folder / "scores.csv")
    return np.array([float(row[header.index("test")]) for row in body])


def test_cv_tunes_and_its_folds_can_be_given_back(sdm, community, tables):
    out = sdm("cv", *tables, "--factors", "0,2", "--folds", 3, "--epochs", 30)
    report, scores = summary(out), held_out(out)
    assert report["best"] == {"factors": 2} and is_picture(out / "cv.png")
    assert read_table(out / "loadings.csv").values.shape == (8, 2)
    y, p = read_table(community / "species.csv").values, read_table(out / "out_of_fold.csv").values
    folds = [read_table(out / "folds.csv")["fold"] == fold for fold in range(3)]
    auc = [
        np.mean([(p[fold & (y[:, j] == 1), j, None] > p[fold & (y[:, j] == 0), j]).mean() for fold in folds])
        for j in range(8)
    ]
    per_species = read_table(out / "species_scores.csv")
    np.testing.assert_allclose(per_species["auc"], auc, atol=1e-3)
    assert per_species["log_likelihood"].sum() == pytest.approx(-200 * scores[3:].sum(), abs=0.05)
    again = sdm(
        "cv",
        *tables,
        "--factors",
        "0,2",
        "--split",
        f"file:{out / 'folds.csv'}",
        "--epochs",
        30,
        "--no-plots",
    )
    np.testing.assert_array_equal(held_out(again), scores)
    assert (again / "out_of_fold.csv").read_bytes() == (out / "out_of_fold.csv").read_bytes()


def test_cv_by_blocks_and_by_named_folds(sdm, community, tables, tmp_path):
    out = sdm(
        "cv",
        *tables,
        "--split",
        "blocks",
        "--block-size",
        0.5,
        "--buffer",
        0.05,
        "--space-basis",
        "none",
        *QUICK,
    )
    coords, fold = read_table(community / "coords.csv").values, read_table(out / "folds.csv")["fold"]
    distance = np.linalg.norm(coords[:, None] - coords, axis=2) + 9 * np.eye(600)
    assert np.mean(fold[distance.argmin(1)] == fold) > 0.85 and len(set(fold)) == 5
    assert "x" not in read_table(out / "coefficients.csv").columns

    named = [["site", "region"]] + [
        [f"site{i + 1}", ("west", "east", "NA")[i % 3]] for i in reversed(range(600))
    ]
    out = sdm("cv", *tables, "--split", f"file:{write_cells(tmp_path / 'regions.csv', named)}", *QUICK)
    np.testing.assert_array_equal(read_table(out / "folds.csv")["fold"], [1, 0, np.nan] * 200)
    np.testing.assert_array_equal(
        np.isnan(read_table(out / "out_of_fold.csv")["sp1"]), [False, False, True] * 200
    )


def test_offsets_are_fitted_and_predicted(sdm, tmp_path):
    random = np.random.default_rng(0)
    x, area = random.normal(size=300), random.uniform(1, 20, 300)
    counts = random.poisson(area[:, None] * np.exp(0.3 + np.outer(x, [0.5, -0.5])))
    env = write_cells(tmp_path / "env.csv", [["x", "area"], *zip(x, area, strict=True)])
    data = (
        "--species",
        write_cells(tmp_path / "counts.csv", [["a", "b"], *counts]),
        "--env",
        env,
        "--family",
        "poisson",
    )
    out = sdm("fit", *data, "--offset", "log(area)", "--factors", 0, "--no-plots")
    np.testing.assert_allclose(
        read_table(out / "coefficients.csv").values, [[0.3, 0.5], [0.3, -0.5]], atol=0.05
    )
    predicted = read_table(sdm("predict", out / "model.npz", "--env", env) / "predictions.csv").values
    np.testing.assert_allclose(predicted, area[:, None] * np.exp(0.3 + np.outer(x, [0.5, -0.5])), rtol=0.15)


def test_missing_responses_and_eight_sites_work_in_every_command(sdm, community, tmp_path):
    cells = read_cells(community / "species.csv")[:9]
    cells[1][1] = cells[2][2] = "NA"
    cells[3][1:] = [""] * 8
    species = write_cells(tmp_path / "species.csv", cells)
    data = ("--species", species, "--env", community / "env.csv", "--no-plots")
    model = sdm("fit", *data) / "model.npz"
    assert np.isfinite(
        read_table(sdm("cv", *data, "--folds", 2, "--epochs", 20) / "out_of_fold.csv").values
    ).all()
    out = sdm("explain", model, *data)
    assert summary(out)["sites"] == 8 and 0 < summary(out)["r2_mcfadden"] < 1
    assert np.isnan(read_table(out / "residuals.csv").values).sum() == 10
    observed = ~np.isnan(read_table(out / "residuals.csv").values)
    for name, counts in (("anova_species.csv", observed.sum(0)), ("anova_sites.csv", observed.sum(1))):
        items = read_table(out / name)
        defined = ~np.isnan(items["r2_nagelkerke"])
        full, null = (
            2 * items[key][defined] / counts[defined] for key in ("log_likelihood", "null_log_likelihood")
        )
        assert defined.sum() > 4
        np.testing.assert_allclose(
            items["r2_nagelkerke"][defined], np.expm1(null - full) / np.expm1(null), atol=1e-4
        )
    predicted = sdm("predict", model, "--env", community / "env.csv", "--given", species) / "predictions.csv"
    assert np.isfinite(read_table(predicted).values).all()


def test_tables_without_names_and_networks_are_explained(sdm, community, tmp_path):
    data = []
    for name in ("species", "env", "coords"):
        cells = [row[1:] for row in read_cells(community / f"{name}.csv")[1:201]]
        data += [f"--{name}", write_cells(tmp_path / f"{name}.csv", cells)]
    out = sdm("fit", *data, "--hidden", 4, "--space-hidden", 3, "--space-degree", 1, *QUICK)
    coefficients = read_table(out / "coefficients.csv")
    assert coefficients.columns == ["(Intercept)", "V1", "V2", "V3", "space.V1", "space.V2"]
    assert np.isnan(coefficients.values[:, 1:]).all()
    link = read_table(sdm("predict", out / "model.npz", *data[2:], "--scale", "link") / "predictions.csv")
    importance = read_table(sdm("explain", out / "model.npz", *data, "--no-plots") / "importance.csv")
    assert importance.values[:, :4].sum() == pytest.approx(link.values.var(0).sum(), rel=0.2)


@pytest.mark.parametrize("unit", [0.01, 1])
def test_a_gaussian_r2_is_that_of_least_squares_in_any_unit(sdm, tmp_path, unit):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    y = unit * (np.outer(x, [0.5, 2]) + 0.3 * random.normal(size=(200, 2)))
    data = ("--species", write_cells(tmp_path / "y.csv", [["a", "b"], *y]), "--no-plots")
    data += ("--env", write_cells(tmp_path / "x.csv", [["x"], *x[:, None]]))
    model = sdm("fit", *data, "--family", "gaussian", "--factors", 0) / "model.npz"
    r2 = read_table(sdm("explain", model, *data) / "anova_species.csv")["r2_nagelkerke"]
    np.testing.assert_allclose(r2, np.corrcoef(x, y.T)[0, 1:] ** 2, atol=0.005)


def test_options_without_effect_are_reported(sdm, tables):
    out = sdm("fit", *tables, "--space-vectors", 5, "--dropout", 0.1, "--space-l2", 0.1, *QUICK)
    assert [warning.split()[0] for warning in summary(out)["warnings"]] == ["--dropout", "--space-vectors"]


def test_names_stay_text(sdm, community, tmp_path):
    cells = read_cells(community / "species.csv")
    cells[0][1:4] = ["=cmd()", 'Pica "pica", L.', "Ærø"]
    out = sdm("fit", "--species", write_cells(tmp_path / "species.csv", cells), *QUICK)
    assert read_table(out / "loadings.csv").rows[:3] == ["'=cmd()", 'Pica "pica", L.', "Ærø"]
    assert list(np.load(out / "model.npz")["species"][:3]) == cells[0][1:4]


def test_a_model_of_format_1_still_predicts_the_same(sdm):
    sites = FIXTURES / "new_sites.csv"
    coords = FIXTURES / "new_coords.csv"
    out = sdm("predict", FIXTURES / "model_v1.npz", "--env", sites, "--coords", coords)
    expected = read_table(FIXTURES / "predictions_v1.csv")
    np.testing.assert_allclose(read_table(out / "predictions.csv").values, expected.values, rtol=1e-4)


def test_the_format_is_as_documented():
    model = np.load(FIXTURES / "model_v1.npz")
    coords = read_table(FIXTURES / "new_coords.csv").values
    _, depth, soil, area = np.array(read_cells(FIXTURES / "new_sites.csv")[1:]).T
    assert list(model["env_design_columns"]) == ["depth", "depth^2", "soil[peat]", "soil[sand]"]
    env = np.column_stack([depth.astype(float), depth.astype(float) ** 2, soil == "peat", soil == "sand"])
    distances = np.linalg.norm(coords[:, None] - model["space_design_knots"], axis=2)
    projection = model["space_design_projection"]
    space = np.exp(-distances / model["space_design_range"]) @ projection[:-1] + projection[-1]
    env = (env - model["env_centres"].T) * model["env_scales"].T
    space = (space - model["space_centres"].T) * model["space_scales"].T
    hidden = np.tanh(env @ model["env_weights_1"].T + model["env_biases_1"].T)
    mu = model["intercepts"].T + hidden @ model["env_weights"].T + space @ model["space_weights"].T
    mu += np.log(area.astype(float))[:, None]
    expected = np.exp(mu + (model["loadings"] ** 2).sum(1) / 2)
    np.testing.assert_allclose(read_table(FIXTURES / "predictions_v1.csv").values, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": np.array(99)}, "use a later release"),
        ({"species": np.array(["only"])}, "is damaged"),
        ({"digest": np.zeros((8, 4))}, "is damaged"),
        ({"loadings": np.zeros((3, 1))}, "is damaged"),
        ({"env_design_formula": np.array(["1 + nothing"])}, "is damaged"),
        ({"env_design_level_counts": np.array([0, 99, 0])}, "is damaged"),
    ],
)
def test_spoilt_models_are_refused(refusal, fit, sites, tmp_path, change, words):
    np.savez(tmp_path / "model.npz", **dict(np.load(fit / "model.npz")) | change)
    assert words in refusal("predict", tmp_path / "model.npz", *sites)


def test_mistakes_name_their_remedy(refusal, fit, community, tables):
    env = community / "env.csv"
    assert "--species" in refusal("fit", "--env", env)
    assert "--coords" in refusal("predict", fit / "model.npz", "--env", env)
    assert "env1, env2, env3" in refusal("fit", *tables, "--formula", "depth")
    assert "--split blocks needs" in refusal("cv", *tables[:4], "--split", "blocks")
    assert "as in 1,2,3" in refusal("cv", *tables, "--factors", "1:3")
    assert "add --split blocks" in refusal("cv", *tables, "--buffer", 1)
    assert "--family binomial" in refusal("fit", *tables, "--presence", "--family", "poisson")
    assert "with --model" in refusal("simulate", "--model", fit / "model.npz", "--sites", 5)


def test_anova_can_be_left_out(sdm, fit, community, sites):
    out = sdm("explain", fit / "model.npz", "--species", community / "species.csv", *sites, "--no-anova")
    assert summary(out)["options"]["anova"] is False
    assert (out / "estimates.csv").exists() and not list(out.glob("anova*"))


def test_a_fit_that_gives_up_says_so(sdm, community):
    data = ("fit", "--species", community / "species.csv", "--no-plots")
    assert summary(sdm(*data, "--max-epochs", 2))["warnings"] == [
        "the fit stopped before converging; raise --max-epochs"
    ]
    assert not summary(sdm(*data, "--epochs", 2))["warnings"]
    assert "can stall" in summary(sdm(*data, "--epochs", 2, "--learning-rate", 3))["warnings"][0]


def test_idle_options_are_named(sdm, community):
    data = ("--species", community / "species.csv", "--no-plots", "--epochs", 2, "--assoc-l1", 0.1)
    warnings = " ".join(summary(sdm("fit", *data, "--factors", 0, "--max-epochs", 9))["warnings"])
    assert "--assoc-l1 has no effect" in warnings and "--max-epochs has no effect" in warnings
    tuned = summary(sdm("cv", *data, "--factors", "0,1", "--folds", 2))
    assert "no effect" not in " ".join(tuned["warnings"])
