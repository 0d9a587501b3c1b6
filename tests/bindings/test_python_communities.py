"""Random effects, traits and a phylogeny."""

import pickle

import gridfold
import numpy as np
import pytest
from gridfold.sdm import JSDM
from sklearn.base import clone, is_regressor

SURVEY = gridfold.sdm.simulate(sites=120, species=6, groups=20, trait_count=2, tree=True)
X, Y = SURVEY.env, SURVEY.species
KEYWORDS = {"formula": "env1 + (1 | plot)", "factors": 1, "traits": SURVEY.traits, "phylogeny": SURVEY.tree}


def fit(**changes):
    return gridfold.sdm.fit(**{"species": Y, "env": X} | KEYWORDS | changes)


@pytest.fixture(scope="module")
def model():
    return pickle.loads(pickle.dumps(fit()))


def test_traits_and_trees_may_come_in_any_form(model, tmp_path):
    SURVEY.write(tmp_path)
    for changes in (
        {"traits": SURVEY.traits[::-1].rename_axis(None), "phylogeny": tmp_path / "tree.nwk"},
        {"traits": SURVEY.traits.reset_index().sort_values("trait1"), "phylogeny": SURVEY.tree.encode()},
        {"traits": tmp_path / "traits.csv", "phylogeny": str(tmp_path / "tree.nwk")},
        dict.fromkeys(("species", "env", "traits", "phylogeny"), SURVEY),
    ):
        assert fit(**changes).trait_effects.equals(model.trait_effects)
    assert list(fit(species=Y.iloc[:, :5], unsurveyed=True).predict(X)) == list(Y)


def test_bad_traits_and_trees_are_named():
    with pytest.raises(gridfold.InputError, match="traits does not name its rows"):
        fit(traits=SURVEY.traits.reset_index(drop=True))
    with pytest.raises(gridfold.InputError, match=r"phylogeny has no tip .*sp3"):
        fit(phylogeny=SURVEY.tree.replace("sp3", "other"))
    with pytest.raises(gridfold.InputError, match=r"cannot open absent\.nwk"):
        fit(phylogeny="absent.nwk")
    with pytest.raises(TypeError, match="Newick text or a path"):
        fit(phylogeny={"sp1": 1})


def test_a_known_group_predicts_with_its_effect(model):
    shift = model.predict(X, scale="link") - model.predict(X.drop(columns="plot"), scale="link")
    effects = model.random_effects.pivot(index="group", columns="species", values="effect")
    np.testing.assert_allclose(shift, effects.loc[X["plot"]], atol=1e-5)


def test_results_keep_the_sites_labels(model):
    numbered = {"species": Y.set_axis(range(500, 620)), "env": X.set_axis(range(500, 620))}
    mean, low, high = model.predict(numbered["env"], interval=0.9)
    assert mean.equals(model.predict(numbered["env"]))
    assert ((low < mean) & (mean < high)).all(axis=None)
    explained = model.explain(**numbered, anova=False)
    for table in low, explained.ordination, explained.quantile_residuals:
        assert table.index.equals(numbered["env"].index)
    assert list(explained.ordination_species.index) == list(Y)


def test_the_estimator_is_the_same_fit(model):
    estimator = clone(JSDM(**KEYWORDS)).fit(X, Y)
    np.testing.assert_array_equal(estimator.predict_interval(X, 0.8), model.predict(X, interval=0.8))
    assert is_regressor(JSDM(binomial_size=10))
