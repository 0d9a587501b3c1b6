"""What `sdm cv` scores, what it compares that with, and what it chooses."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit
from survey_tables import read_table, summary, write_matrix

FIRST_RELEASE = Path(__file__).parent / "fixtures" / "first_release"
VERDICT = "no-better-than-prevalence"


def scores(folder):
    with open(folder / "scores.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([row[name].replace("NA", "nan") for row in rows]) for name in rows[0]}


def survey(folder, y, **env):
    tables = ["--species", write_matrix(folder / "y.csv", y), "--no-plots"]
    return tables + (
        ["--env", write_matrix(folder / "x.csv", np.column_stack([*env.values()]), env)] if env else []
    )


def test_unrelated_species_have_an_auc_of_a_half_and_a_warning(sdm, tmp_path):
    y = np.random.default_rng(0).random((240, 30)) < 0.03
    out = sdm("cv", *survey(tmp_path, y * 1), "--factors", 0)
    report = summary(out)["out_of_fold"]
    assert (report["auc"], report["tss"]) == (0.5, 0) and report["tjur_r2"] == pytest.approx(0, abs=1e-9)
    assert VERDICT in summary(out)["warning_codes"]


def test_the_log_loss_is_of_the_held_out_predictions(gridfold, tmp_path):
    random = np.random.default_rng(1)
    x = random.normal(size=150)
    y = 1.0 * (x[:, None] + random.normal(size=(150, 1)) + random.normal(size=(150, 6)) > 0)
    y[random.random(y.shape) < 0.1] = np.nan
    out = tmp_path / "out"
    printed = gridfold("sdm", "cv", *survey(tmp_path, y, x=x), "--factors", 1, "--folds", 3, "--out", out)
    p, fold = read_table(out / "out_of_fold.csv").values, read_table(out / "folds.csv")["fold"]
    losses = -(y * np.log(p) + (1 - y) * np.log1p(-p))
    expected = [np.nanmean(losses[fold == k]) for k in range(3)]
    np.testing.assert_allclose(scores(out)["log_loss"].astype(float), expected, rtol=1e-5)
    per_species, report = read_table(out / "species_scores.csv"), summary(out)["out_of_fold"]
    np.testing.assert_allclose(per_species["log_loss"], np.nanmean(losses, 0), rtol=1e-5)
    np.testing.assert_allclose(per_species["rmse"], np.sqrt(np.nanmean((y - p) ** 2, 0)), rtol=1e-5)
    assert report["log_loss"] == pytest.approx(per_species["log_loss"].mean())
    assert VERDICT not in summary(out)["warning_codes"]
    assert f"{report['log_loss']:.4f} (intercepts alone {report['null_log_loss']:.4f})" in printed.stdout
    assert f"log-loss {np.mean(expected):.4f} (intercepts alone" in printed.stdout


def null_distribution(family, y, offset, usual):
    """Intercepts alone, by a general optimizer: a function from offsets to a distribution."""
    if family == "gaussian":
        return lambda new: stats.norm(np.mean(y - offset) + new, np.std(y - offset))
    if family == "poisson":
        return lambda new: stats.poisson((y.sum() + 0.5) / np.exp(offset).sum() * np.exp(new))
    if family == "binomial":

        def chance(intercept, new):
            return expit(intercept + 1.70169 * (new - usual))

        root = optimize.brentq(lambda b: y.sum() + 0.5 - chance(b, offset).sum() - chance(b, usual), -30, 30)
        return lambda new: stats.bernoulli(chance(root, new))

    def nbinom(log_size, new):
        size, padded = np.exp(log_size), y + 0.5 / len(y)
        root = optimize.brentq(
            lambda b: np.sum((padded - np.exp(b + offset)) / (size + np.exp(b + offset))), -30, 30
        )
        return stats.nbinom(size, size / (size + np.exp(root + new))), root

    log_size = 0.0
    for _ in range(8):
        mean = np.exp(nbinom(log_size, offset)[1] + offset)
        log_size = optimize.minimize_scalar(
            lambda s, m=mean: s * s / 8 - stats.nbinom.logpmf(y, np.exp(s), expit(s - np.log(m))).sum(),
            bounds=(-9, 9),
            method="bounded",
        ).x
    return lambda new: nbinom(log_size, new)[0]


@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize("family", ["binomial", "poisson", "nbinom", "gaussian"])
def test_the_null_is_intercepts_alone_on_the_same_folds(sdm, tmp_path, family, spread):
    random = np.random.default_rng(2)
    offset = spread * (2 + random.normal(size=60))
    y = random.poisson(np.exp(offset[:, None] + [-2, 0, 9, -30] + random.normal(size=(60, 4)))) * 1.0
    y[7, 3] = 1  # which one fold never sees in training
    y = {"binomial": np.minimum(y, 1), "gaussian": np.log1p(y) + random.normal(size=y.shape)}.get(family, y)
    y[:5, 1] = np.nan
    tables = (
        [*survey(tmp_path, y, effort=offset, x=random.normal(size=60)), "--offset", "effort"]
        if spread
        else survey(tmp_path, y)
    )
    out = sdm("cv", *tables, "--family", family, "--factors", 0, "--folds", 3, "--epochs", 2)
    fold, losses = read_table(out / "folds.csv")["fold"], np.full(y.shape, np.nan)
    for k, j in np.ndindex(3, 4):
        train, test = (~np.isnan(y[:, j]) & role for role in (fold != k, fold == k))
        null = null_distribution(family, y[train, j], offset[train], offset[fold != k].mean())(offset[test])
        losses[test, j] = -(null.logpdf if family == "gaussian" else null.logpmf)(y[test, j])
    expected = np.nanmean(losses, 0)
    np.testing.assert_allclose(read_table(out / "species_scores.csv")["null_log_loss"], expected, rtol=1e-5)
    assert summary(out)["out_of_fold"]["null_log_loss"] == pytest.approx(expected.mean(), rel=1e-5)


def plant(folder, tests, losses):
    """Replaces the journal's scores, which are settings x folds, and forgets any later folds."""
    (path,) = (folder / "journal").glob("*.jsonl")
    header, *records = (json.loads(line) for line in path.read_text().splitlines())
    records = [record for record in records if record["fold"] < len(losses[0])]
    for record in records:
        record["test"] = float(tests[record["setting"]][record["fold"]])
        record["metrics"][5] = float(losses[record["setting"]][record["fold"]])
    path.write_text("".join(json.dumps(line) + "\n" for line in [header, *records]))


@pytest.fixture
def search(gridfold, tmp_path):
    """Runs one search of three settings, again and again in one folder."""
    tables = survey(tmp_path, np.random.default_rng(0).integers(0, 2, (40, 3)))

    def run(*more):
        out = tmp_path / "out"
        gridfold(
            "sdm", "cv", *tables, "--factors", "0,1,2", "--epochs", 2, *more, "--overwrite", "--out", out
        )
        return out

    return run


def test_each_rule_takes_its_own_setting(search):
    # The second is 0.01 behind the first, with a paired error of 0.0115. The third is 0.02 behind, with the
    # same error, though the folds differ by far more.
    losses = np.array([0.3, 0.5, 0.7]) + np.array([[0, 0, 0], [-0.01, 0.01, 0.03], [0, 0.02, 0.04]])
    plant(search("--folds", 3), np.outer([3, 2, 1], np.ones(3)), losses)
    for rule, best in (([], 1), (["--select", "joint"], 2), (["--select", "marginal"], 0)):
        report = summary(search("--folds", 3, *rule))
        assert (report["best"], report["tasks"]["reused"]) == ({"factors": best}, 9)


@pytest.mark.parametrize(("rule", "kept"), [("auto", 0), ("marginal", 0), ("joint", 2)])
def test_pruning_keeps_what_the_rule_would_choose(search, rule, kept):
    ranks = np.outer([1, 2, 3], np.ones(3))
    plant(search("--folds", 4, "--prune"), 4 - ranks, ranks)
    states = scores(search("--folds", 4, "--prune", "--select", rule))["state"][3::4]
    assert list(np.flatnonzero(states != "dropped")) == [kept]


@pytest.fixture
def old(gridfold, tmp_path):
    """Runs again the search that the first release finished."""
    out = shutil.copytree(FIRST_RELEASE / "cv", tmp_path / "cv")
    tables = ("--species", FIRST_RELEASE / "species.csv", "--env", FIRST_RELEASE / "env.csv", "--no-plots")

    def run(*more):
        gridfold("sdm", "cv", *tables, "--factors", "0,1", "--env-l2", "0,0.3", *more, "--out", out)
        return out

    return run


@pytest.mark.parametrize("kept", [8, 3])
def test_the_first_releases_journal_gives_what_it_gave(old, tmp_path, kept):
    (path,) = (tmp_path / "cv" / "journal").glob("*.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[: 1 + kept]))
    before = summary(FIRST_RELEASE / "cv")
    for reused in (kept, 8):
        out = old("--folds", 2)
        report = summary(out)
        assert (report["tasks"]["reused"], report["options"]["select"]) == (reused, "joint")
        assert report["best"] == before["best"] and "no-effect" not in report["warning_codes"]
    for name in ("train", "test", "auc", "rmse", "test_error"):
        ours, theirs = (scores(folder)[name].astype(float) for folder in (out, FIRST_RELEASE / "cv"))
        np.testing.assert_allclose(ours, theirs, rtol=0 if kept == 8 else 1e-3)
    assert np.isnan(scores(out)["log_loss"].astype(float)).sum() == kept
    for name in ("log_likelihood", "log_loss", "rmse"):
        assert report["out_of_fold"][name] == pytest.approx(before["out_of_fold"][name], rel=1e-3)
    assert report["log_likelihood"] == pytest.approx(before["log_likelihood"], rel=1e-3)


def test_another_search_over_that_journal_gets_todays_default(old):
    assert summary(old("--folds", 3, "--overwrite"))["options"]["select"] == "auto"


def test_that_journal_cannot_be_judged_by_log_loss(old):
    report = summary(old("--folds", 2, "--select", "marginal", "--overwrite"))
    assert "no-effect" in report["warning_codes"] and report["best"] == summary(FIRST_RELEASE / "cv")["best"]
