"""Held-out log-losses of a default fit, worked out from model.npz by docs/reference/model-format.md."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats
from survey_tables import read_cells, read_table, write_matrix

PROBIT_SCALE = 1.70169
SUBSAMPLES, DRAWS = (30, 60, 120), 5


def read_survey(folder):
    """The environment, with a column for each level of a factor but its first, and the responses."""
    cells = np.array([row[1:] for row in read_cells(folder / "env.csv")[1:]])
    complete = ~np.isin(cells, ["NA", ""]).any(1)
    columns = []
    for column in cells[complete].T:
        try:
            columns.append(column.astype(float))
        except ValueError:
            columns += [column == level for level in np.unique(column)[1:]]
    return np.column_stack(columns).astype(float), read_table(folder / "species.csv").values[complete]


def training_sets(sites, size, seed):
    """Masks: all but every fifth site for a size of None, or else random subsamples."""
    if size is None:
        return [np.arange(sites) % 5 != (4 + seed) % 5]
    draws = range(DRAWS if size <= sites - 10 else 0)
    return [np.random.default_rng([seed, draw]).permutation(sites) < size for draw in draws]


def write_survey(folder, x, y):
    names = [f"x{k + 1}" for k in range(x.shape[1])]
    return "--species", write_matrix(folder / "y.csv", y), "--env", write_matrix(folder / "x.csv", x, names)


@dataclass
class Model:
    """A linear model with a shared prior."""

    arrays: dict

    @classmethod
    def load(cls, folder):
        return cls(dict(np.load(folder / "model.npz")))

    @property
    def family(self):
        return dict(self.arrays["options"])["family"]

    def standardise(self, x):
        """The model has dropped any column that was constant."""
        x = x[:, [int(name[1:]) - 1 for name in self.arrays["env_design_columns"]]]
        return (x - self.arrays["env_centres"].T) * self.arrays["env_scales"].T

    def whiten(self, x):
        return np.column_stack([np.ones(len(x)), self.standardise(x) @ self.arrays["whitening"].T])

    @property
    def covariances(self):
        """Species x coefficients x coefficients, in the responses' units."""
        order = len(self.arrays["prior_mean"])
        whole = np.zeros((len(self.arrays["units"]), order, order))
        rows, columns = np.tril_indices(order)
        whole[:, rows, columns] = whole[:, columns, rows] = self.arrays["covariances"]
        return whole * self.arrays["units"][..., None] ** 2

    def link(self, x):
        """The mean and the deviation of eta, sites x species."""
        mu = self.arrays["intercepts"].T + self.standardise(x) @ self.arrays["env_weights"].T
        whitened = self.whiten(x)
        unknown = np.column_stack([((whitened @ c) * whitened).sum(1) for c in self.covariances])
        return mu, np.sqrt(unknown.clip(0) + (self.arrays["loadings"] ** 2).sum(1))

    def log_density(self, y, eta):
        return log_density(self.family, y, eta, self.arrays["dispersions"].T)

    def log_loss(self, x, y):
        mu, spread = self.link(x)
        # A large count has a narrow likelihood, which needs close nodes.
        nodes = np.linspace(-7, 7, 71 if self.family == "binomial" else 701)
        total = np.full(y.shape, -np.inf)
        for node, log_weight in zip(nodes, special.log_softmax(-(nodes**2) / 2), strict=True):
            total = np.logaddexp(total, log_weight + self.log_density(np.nan_to_num(y), mu + node * spread))
        return -total[~np.isnan(y)].mean()


def log_density(family, y, eta, dispersion=None):
    if family == "binomial":
        return -np.logaddexp(0, (1 - 2 * y) * PROBIT_SCALE * eta)
    if family == "gaussian":
        return stats.norm.logpdf(y, eta, dispersion)
    if family == "poisson":
        return y * eta - np.exp(eta.clip(max=50)) - special.gammaln(y + 1)
    log_total = np.logaddexp(eta, np.log(dispersion))
    ways = special.gammaln(y + dispersion) - special.gammaln(dispersion) - special.gammaln(y + 1)
    return ways + y * (eta - log_total) + dispersion * (np.log(dispersion) - log_total)


def null_log_loss(family, train, test):
    """Of intercepts alone, with half an observation added, and for nbinom each species' most likely size."""
    total, count = np.nansum(train, 0), (~np.isnan(train)).sum(0)
    if family == "binomial":
        return -np.nanmean(
            log_density(family, test, np.log((total + 0.5) / (count - total + 0.5)) / PROBIT_SCALE)
        )
    eta = np.log((total + 0.5) / (count + 0.5))

    def best_size(j):
        def loss(log_size):
            return log_size**2 / 8 - np.nansum(log_density(family, train[:, j], eta[j], np.exp(log_size)))

        return np.exp(optimize.minimize_scalar(loss, bounds=(-9, 9), method="bounded").x)

    sizes = np.array([best_size(j) for j in range(len(eta))]) if family == "nbinom" else None
    return -np.nanmean(log_density(family, test, eta, sizes))


def prototype_log_loss(prototype, x, y, train):
    """`prototype` is a module whose fit and predict are independent species under a learned prior."""
    varying = x[:, x[train].std(0) > 0]
    design = np.column_stack([np.ones(len(x)), (varying - varying[train].mean(0)) / varying[train].std(0)])
    coefficients, covariances, *_ = prototype.fit(y[train], design[train])
    p = prototype.predict(design[~train], coefficients, covariances)
    return -np.log(np.where(y[~train] > 0, p, 1 - p).clip(1e-12)).mean()
