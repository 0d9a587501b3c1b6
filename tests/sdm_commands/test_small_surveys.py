"""The default fit on real surveys cut down to 30 sites, against intercepts alone and an independent fit."""

import importlib.util

import numpy as np
import pytest
from held_out import Model, null_log_loss, prototype_log_loss, read_survey, training_sets, write_survey
from survey_tables import read_table, summary

SEED = 12


@pytest.fixture(scope="module")
def prototype(real):
    spec = importlib.util.spec_from_file_location("prototype", real / "tools" / "community.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def default_loss(sdm, folder, family, x, y, train):
    fit = sdm("fit", *write_survey(folder, x[train], y[train]), "--family", family, "--no-plots")
    assert summary(fit)["converged"]
    return Model.load(fit).log_loss(x[~train], y[~train])


@pytest.mark.parametrize(
    "name", ["aravo", "bci_trees", "eucalypts", "frogs", "mites", "seashore", "swiss_birds"]
)
def test_presences_at_30_sites(sdm, real, prototype, tmp_path, name):
    x, counts = read_survey(real / "data" / "sdm" / name)
    y = (counts > 0).astype(float)
    ours, null, independent = np.mean(
        [
            (
                default_loss(sdm, tmp_path, "binomial", x, y, train),
                null_log_loss("binomial", y[train], y[~train]),
                prototype_log_loss(prototype, x, y, train),
            )
            for train in training_sets(len(x), 30, SEED)
        ],
        axis=0,
    )
    assert ours <= 1.01 * min(null, independent)


@pytest.mark.parametrize(
    ("name", "family"),
    [("microbes", "binomial"), ("spiders", "nbinom"), ("mites", "nbinom"), ("bci_trees", "poisson")],
)
def test_four_fifths_of_a_small_survey_beat_intercepts(sdm, real, tmp_path, name, family):
    x, y = read_survey(real / "data" / "sdm" / name)
    y = (y > 0).astype(float) if family == "binomial" else y
    (train,) = training_sets(len(x), None, SEED)
    assert default_loss(sdm, tmp_path, family, x, y, train) < null_log_loss(family, y[train], y[~train])


@pytest.mark.parametrize("family", ["poisson", "nbinom"])
def test_counts_predicted_out_of_fold_are_as_large_as_those_seen(sdm, real, tmp_path, family):
    x, y = read_survey(real / "data" / "sdm" / "mites")
    out = sdm("cv", *write_survey(tmp_path, x, y), "--family", family, "--no-plots")
    ratios = read_table(out / "out_of_fold.csv").values.mean(0) / y.mean(0)
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
