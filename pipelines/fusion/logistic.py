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
    from scipy.optimize import lsq_linear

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
        root = np.linalg.cholesky(
            (features.T * (total * chance * (1 - chance))) @ features + stiffness
        )
        # Newton's step within the bounds is a bounded least-squares problem.
        step = lsq_linear(root.T, -np.linalg.solve(root, slope), (lowest - best, np.inf), "bvls").x
        while (reached := cost(best + step)) > least and np.abs(step).max() > 1e-9:
            step /= 2
        best, gain, least = best + step, least - reached, reached
        if gain < 1e-4:
            break
    return best
