import pickle

import gridfold
import numpy as np
import pytest
from gridfold.sdm import JSDM
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SURVEY = gridfold.sdm.simulate(sites=400, species=6, factors=2, loading_variance=1, slope_variance=1, seed=1)
X, Y = SURVEY.env, SURVEY.species


def test_it_is_the_same_fit():
    estimator = pickle.loads(pickle.dumps(clone(JSDM(factors=2, seed=4)).fit(X, Y)))
    model = gridfold.sdm.fit(Y, X, factors=2, seed=4)
    np.testing.assert_array_equal(estimator.predict_proba(X), model.predict(X))
    np.testing.assert_array_equal(estimator.predict_proba(X.to_numpy()), model.predict(X))
    np.testing.assert_array_equal(estimator.predict(X), model.predict(X) > 0.5)
    np.testing.assert_array_equal(estimator.coef_, model.coefficients.iloc[:, 1:])
    assert estimator.score(X, Y) == pytest.approx(model.summary["log_likelihood"] / 400, abs=1e-3)


@pytest.mark.filterwarnings("error::gridfold.GridfoldWarning")
def test_a_pipeline_is_cross_validated():
    pipeline = make_pipeline(StandardScaler(), JSDM(factors=2))
    areas = cross_val_score(pipeline, X, Y, cv=2, scoring="roc_auc", error_score="raise")
    held_out = cross_val_predict(pipeline, X, Y, cv=2, method="predict_proba")
    assert areas[0] == pytest.approx(roc_auc_score(Y[:200], held_out[:200]))
    assert areas.min() > 0.7


def test_a_grid_search_finds_the_associations():
    search = GridSearchCV(JSDM(), {"factors": [0, 2]}, cv=KFold(2, shuffle=True, random_state=0)).fit(X, Y)
    assert search.best_params_ == {"factors": 2}


def test_counts_are_regressed():
    counts = gridfold.sdm.simulate(sites=200, species=3, family="poisson", factors=0)
    scores = cross_val_score(
        JSDM(family="poisson", factors=0), counts.env, counts.species, cv=2, scoring="r2"
    )
    assert scores.min() > 0.1


def test_misuse_is_named():
    with pytest.raises(ValueError, match="not fitted"):
        JSDM().predict(X)
    with pytest.raises(ValueError, match="4 columns, and had 3"):
        JSDM(factors=0).fit(X.to_numpy(), Y).predict(np.ones((2, 4)))
    with pytest.raises(ValueError, match="factor"):
        JSDM().set_params(factor=2)
