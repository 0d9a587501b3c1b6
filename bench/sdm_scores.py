"""Held-out scores of a probit fit, from its mu and L alone, so that both programs are judged by one rule."""

from dataclasses import dataclass

import numpy as np

PROBIT_SCALE = 1.70169
SAMPLES = 1000


@dataclass(frozen=True)
class Scores:
    auc: float
    log_loss: float
    log_likelihood: float  # joint, per site


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def species_auc(present: np.ndarray, p: np.ndarray) -> float:
    return float(np.mean(np.sign(p[present, None] - p[~present]) + 1) / 2)


def site_log_likelihood(y: np.ndarray, mu: np.ndarray, slopes: np.ndarray, noise: np.ndarray) -> float:
    """Importance sampling from the Laplace approximation; mu and the slopes are on the logit scale."""
    mode = np.zeros(slopes.shape[1])
    for _ in range(20):
        p = sigmoid(mu + slopes @ mode)
        precision = np.identity(len(mode)) + slopes.T @ (slopes * (p - p * p)[:, None])
        step = np.linalg.solve(precision, slopes.T @ (y - p) - mode)
        mode += step / max(1.0, float(np.linalg.norm(step)))
    root = np.linalg.cholesky(np.linalg.inv(precision))
    z = mode + noise @ root.T
    fits = -np.logaddexp(0, (1 - 2 * y) * (mu + z @ slopes.T)).sum(1)
    log_weights = fits + ((noise**2).sum(1) - (z**2).sum(1)) / 2 + np.log(root.diagonal()).sum()
    return float(np.logaddexp.reduce(log_weights) - np.log(len(noise)))


def score(y: np.ndarray, mu: np.ndarray, loadings: np.ndarray) -> Scores:
    mu, slopes = PROBIT_SCALE * mu, PROBIT_SCALE * loadings
    nodes = np.linspace(-6, 6, 121)
    density = np.exp(-(nodes**2) / 2)
    p = sigmoid(mu[..., None] + np.outer(np.linalg.norm(slopes, axis=1), nodes)) @ density / density.sum()
    varied = [j for j in range(y.shape[1]) if 0 < y[:, j].sum() < len(y)]
    random = np.random.default_rng(0)
    joint = [
        site_log_likelihood(row, means, slopes, random.normal(size=(SAMPLES, slopes.shape[1])))
        for row, means in zip(y, mu, strict=True)
    ]
    return Scores(
        auc=float(np.mean([species_auc(y[:, j] > 0, p[:, j]) for j in varied])),
        log_loss=float(-np.log(np.where(y > 0, p, 1 - p).clip(1e-6)).mean()),
        log_likelihood=float(np.mean(joint)),
    )
