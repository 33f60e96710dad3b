"""Penalised logistic regression whose coefficients can be kept from going negative."""

import numpy as np

from pipelines.evaluation.metrics import Floats

_MOST_STEPS = 60


def fit_likelihood_ratio(
    features: Floats,
    genuine: Floats,
    impostor: Floats,
    penalty: Floats,
    expected: Floats,
    lowest: Floats,
) -> Floats:
    """Coefficients that make `features @ coefficients` a log-likelihood ratio.

    `genuine` and `impostor` count the comparisons that each row stands for. The coefficients stay
    at or above `lowest`, and pay half the square of `penalty @ (coefficients - expected)`.
    """
    prior = np.log(genuine.sum() / impostor.sum())
    total = genuine + impostor
    stiffness = penalty.T @ penalty + 1e-6 * np.eye(len(expected))

    def cost(coefficients: Floats) -> float:
        odds, away = features @ coefficients + prior, coefficients - expected
        return float(total @ np.logaddexp(0, odds) - genuine @ odds + away @ stiffness @ away / 2)

    best, least = expected, cost(expected)
    for _ in range(_MOST_STEPS):
        chance = (1 + np.tanh((features @ best + prior) / 2)) / 2
        slope = features.T @ (total * chance - genuine) + stiffness @ (best - expected)
        curvature = (features.T * (total * chance * (1 - chance))) @ features + stiffness
        step = _newton_step(slope, curvature, lowest - best)
        while (reached := cost(best + step)) > least and np.abs(step).max() > 1e-9:
            step /= 2
        best, gain, least = best + step, least - reached, reached
        if gain < 1e-4:
            break
    return best


def _newton_step(slope: Floats, curvature: Floats, least: Floats) -> Floats:
    """Where the free step crosses a bound, this is a bounded least-squares problem."""
    if ((step := -np.linalg.solve(curvature, slope)) >= least).all():
        return np.asarray(step, np.float64)
    from scipy.optimize import lsq_linear

    root = np.linalg.cholesky(curvature)
    return np.asarray(lsq_linear(root.T, -np.linalg.solve(root, slope), (least, np.inf), "bvls").x)
