"""The species model with scikit-learn's conventions, which need not be installed."""

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._commands import EstimatorKeywords
from ._errors import InputError
from ._results import Interval, Model, _matrix, run
from ._sites import is_frame

_Self = TypeVar("_Self", bound="JSDM")
_BY_POSITION = {"site_column": "none", "plots": False}
_OF_THE_DEVICE = ("device", "kernels", "memory_limit", "quiet")


class NotFittedError(InputError, AttributeError):
    pass


def _width(table: Any) -> int:
    shape = table.shape if hasattr(table, "shape") else np.shape(table)
    if len(shape) != 2:
        raise InputError(f"X has the shape {shape}, and needs a row for each site", "input")
    return int(shape[1])


class JSDM(EstimatorKeywords):
    """A joint species distribution model, with the keywords of `gridfold.sdm.fit`.

    X has a row of covariates for each site, and Y a column for each species. Rows are paired by position,
    and every column of X is a covariate unless the formula says otherwise, so put the sites' names in the
    index. ``traits`` and ``phylogeny`` are matched with the names of Y's columns.
    After `fit`, ``model_`` is the `Model`, and ``coef_`` and ``intercept_`` have a row for each species.
    """

    model_: Model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: _Self, **keywords: Any) -> _Self:
        if unknown := keywords.keys() - self.get_params().keys():
            raise InputError(f"JSDM has no keyword {min(unknown)!r}", "argument")
        vars(self).update(keywords)
        return self

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not None)
        return f"JSDM({', '.join(given)})"

    @property
    def _estimator_type(self) -> str:
        has_presences = self.family in (None, "binomial") and self.binomial_size is None
        return "classifier" if has_presences else "regressor"

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        classifies = self._estimator_type == "classifier"
        return utils.Tags(
            estimator_type=self._estimator_type,
            target_tags=utils.TargetTags(required=True, multi_output=True, single_output=False),
            classifier_tags=utils.ClassifierTags(multi_class=False, multi_label=True) if classifies else None,
            regressor_tags=None if classifies else utils.RegressorTags(),
        )

    def fit(self: _Self, X: Any, Y: Any) -> _Self:
        width = _width(X)
        model = run("sdm fit", self.get_params() | {"species": Y, "env": X, "site_column": "none"})
        assert isinstance(model, Model)
        self.model_, self.n_features_in_ = model, width
        vars(self).pop("feature_names_in_", None)
        if is_frame(X):
            self.feature_names_in_ = np.array([str(name) for name in X.columns], object)
        coefficients = np.asarray(model.coefficients)
        self.intercept_, self.coef_ = coefficients[:, 0], coefficients[:, 1:]
        if self._estimator_type == "classifier":
            self.classes_ = np.tile([0, 1], (len(coefficients), 1))
        return self

    def _apply(self, X: Any, **keywords: Any) -> Any:
        if not hasattr(self, "model_"):
            raise NotFittedError("this JSDM is not fitted yet; call fit first", "argument")
        if _width(X) != self.n_features_in_:
            raise InputError(f"X has {_width(X)} columns, and had {self.n_features_in_} in fit", "input")
        # Where only one side has names, the columns are paired by position.
        if is_frame(X) and not hasattr(self, "feature_names_in_"):
            X = X.set_axis([f"V{number + 1}" for number in range(X.shape[1])], axis=1)
        elif isinstance(X, np.ndarray | list) and hasattr(self, "feature_names_in_"):
            columns = np.asarray(X, object if isinstance(X, list) else None).T
            X = dict(zip(self.feature_names_in_, columns, strict=True))
        keywords |= {name: getattr(self, name) for name in _OF_THE_DEVICE}
        return run("sdm predict", {"model": self.model_, "env": X} | _BY_POSITION | keywords)

    def _mean(self, X: Any) -> NDArray[Any]:
        results = self._apply(X)
        return _matrix(results._columns("predictions.csv"))

    def predict_proba(self, X: Any) -> NDArray[Any]:
        """The probability of each species at each site."""
        if self._estimator_type != "classifier":
            raise InputError("only a model of presences has probabilities; call predict", "argument")
        return self._mean(X)

    def predict_interval(self, X: Any, level: float = 0.9) -> Interval:
        """The mean response, which for presences is the probability, and the ends of an interval for it."""
        if not 0 < level < 1:
            raise InputError("level must lie between 0 and 1, as 0.9 does", "argument")
        return Interval(*self._apply(X, interval=level)._per_site("predictions.csv", as_array=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """For presences, 1 where a species is more likely there than not. For other families, the mean."""
        mean = self._mean(X)
        if self._estimator_type != "classifier":
            return mean
        return (
            np.where(np.isnan(mean), mean, mean > 0.5) if np.isnan(mean).any() else (mean > 0.5).astype(int)
        )

    def score(self, X: Any, Y: Any) -> float:
        """The joint log-likelihood of Y for each site, which is higher for a better model."""
        results = self._apply(X, observed=Y)
        scored = np.isfinite(_matrix(results._columns("residuals.csv"))).any(axis=1).sum()
        return float(results.summary["log_likelihood"] / scored)
