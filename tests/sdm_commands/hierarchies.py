"""Communities with a known truth: groups of sites, traits and a tree. Nothing here uses gridfold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from survey_tables import read_cells, read_table, write_cells, write_matrix

PROBIT_SCALE = 1.70169


def random_tree(rng, species):
    """A tree of pure births, as Newick text, with its species' correlations."""
    clades = [(f"sp{j + 1}", [j], 0.0) for j in range(species)]
    parted, height = np.zeros((species, species)), 0.0
    while len(clades) > 1:
        height += rng.exponential(1 / len(clades))
        pair = [clades.pop(rng.integers(len(clades))) for _ in range(2)]
        parted[np.ix_(pair[0][1], pair[1][1])] = height
        text = ",".join(f"{name}:{height - below:.9f}" for name, _, below in pair)
        clades.append((f"({text})", pair[0][1] + pair[1][1], height))
    return clades[0][0] + ";", 1 - (parted + parted.T) / (height or 1)


def draw_presences(rng, eta):
    return (rng.random(eta.shape) < expit(PROBIT_SCALE * eta)).astype(float)


@dataclass
class Community:
    env: dict
    traits: np.ndarray
    tree: str
    effects: np.ndarray  # 1 + traits x 1 + covariates
    coefficients: np.ndarray
    deviations: np.ndarray
    mu: np.ndarray
    latent: np.ndarray

    def write(self, folder, responses, rows=slice(None)):
        """Returns the options that name the two tables of sites."""
        columns = [np.asarray(values)[rows] for values in self.env.values()]
        body = [[f"s{i}", *row] for i, row in enumerate(zip(*columns, strict=True))]
        env = write_cells(folder / "env.csv", [["site", *self.env], *body])
        traits = [[f"sp{j + 1}", *row] for j, row in enumerate(self.traits)]
        write_cells(folder / "traits.csv", [["species", "size", "mass"], *traits])
        (folder / "tree.nwk").write_text(self.tree)
        return "--species", write_matrix(folder / "species.csv", responses[rows]), "--env", env


def community(seed, sites=300, species=40, plots=30, deviation=0.0, factors=0, trait_effect=0.0, signal=0.0):
    """`soil` is the same at every visit to a plot, and `rain` is not. Neither is centred or scaled."""
    rng = np.random.default_rng(seed)
    plot = np.arange(sites) % plots
    x = np.c_[np.ones(sites), rng.normal(size=plots)[plot], rng.normal(size=sites)]
    tree, correlations = random_tree(rng, species)
    root = np.linalg.cholesky(signal * correlations + (1 - signal) * np.eye(species))
    traits = rng.normal(size=(species, 2))
    effects = np.r_[[[-0.4, 0.2, -0.1]], trait_effect * rng.normal(size=(2, 3))]
    b = np.c_[np.ones(species), traits] @ effects + 0.5 * root @ rng.normal(size=(species, 3))
    deviations = deviation * np.exp(0.3 * rng.normal(size=species))
    mu = x @ b.T + (deviations * rng.normal(size=(plots, species)))[plot]
    loadings = 0.7 / np.sqrt(max(factors, 1)) * rng.normal(0.3, 1, size=(factors, species))
    env = {"plot": [f"p{p}" for p in plot], "soil": 1 + 2 * x[:, 1], "rain": 10 * x[:, 2] - 5}
    to_user = np.array([[1, 0, 0], [-0.5, 0.5, 0], [0.5, 0, 0.1]])
    latent = rng.normal(size=(sites, factors)) @ loadings
    return Community(env, traits, tree, effects @ to_user, b @ to_user, deviations, mu, latent)


def covers(path, truth):
    """Whether each interval of estimates.csv or trait_effects.csv holds the truth, which is in its order."""
    table = read_table(path, labels=2)
    return ((table["low"] <= truth.ravel()) & (truth.ravel() <= table["high"])).reshape(truth.shape)


def assert_covering(covered):
    """As 95% intervals should. `pytest -rP` shows the share."""
    print(f"{np.mean(covered):.1%} of {np.size(covered)} intervals cover")
    assert 0.92 <= np.mean(covered) <= 0.98


def long_values(path):
    """The last column of a table, by the others."""
    return {tuple(row[:-1]): float(row[-1]) for row in read_cells(path)[1:]}


TRIALS = 8
GAPS = np.array([0.6, 0.4, 0.7])


def draw(family, rng, mu, latent=0.0):
    """Each species has a dispersion or shape of its own. A hurdle's latent term acts on presence alone."""
    eta = mu + latent
    own = np.exp(0.25 * rng.normal(size=eta.shape[1]))
    chance = expit(PROBIT_SCALE * eta)
    if family == "binomial":
        return draw_presences(rng, eta)
    if family == "gaussian":
        return eta + own * rng.normal(size=eta.shape)
    if family == "poisson":
        return rng.poisson(np.exp(eta)).astype(float)
    if family in ("nbinom", "zinb"):
        counts = rng.poisson(np.exp(eta) * rng.gamma(3 * own, 1 / (3 * own), eta.shape))
        return counts * (rng.random(eta.shape) > (0.25 * own if family == "zinb" else 0.0)) * 1.0
    if family == "ordinal":
        latent = eta + rng.logistic(size=eta.shape) / PROBIT_SCALE
        return sum(latent > threshold * own for threshold in np.r_[0, GAPS.cumsum()]).astype(float)
    if family == "binomial-trials":
        return rng.binomial(TRIALS, chance).astype(float)
    if family == "beta-binomial":
        return rng.binomial(TRIALS, rng.beta(6 * own * chance, 6 * own * (1 - chance))).astype(float)
    if family == "beta":
        return np.clip(rng.beta(10 * own * expit(eta), 10 * own * expit(-eta)), 1e-30, 1)
    if family == "gamma":
        return np.exp(eta) * rng.gamma(2 * own, 1 / (2 * own), eta.shape)
    return draw_presences(rng, eta) * draw(family.removeprefix("hurdle-"), rng, mu)
