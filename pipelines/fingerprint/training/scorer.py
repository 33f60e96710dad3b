"""Fitting the small network that turns clues into a log-likelihood ratio."""

import math

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.evidence import CLUES, FLOW_CLUES, MINUTIA_CLUES
from pipelines.fingerprint.maps import Map

UNITS = 2
_BACKING, _CLOSENESS, _SHARE_PAIRED = 0, 3, 9


def plain_scorers() -> Map:
    """Unfitted: it adds three clues from the minutiae. Clear matches pass `PLAIN_MATCH`."""
    scorers = np.zeros((2, 1, CLUES + 2), np.float32)
    scorers[:, 0, [_BACKING, _CLOSENESS, _SHARE_PAIRED, CLUES + 1]] = 1, 1, 4, 1
    return scorers


PLAIN_MATCH = 6.0


def fit_scorer(clues: Map, genuine: NDArray[np.bool_], imported: bool) -> Map:
    """A row for each unit, as `judge` takes them."""
    from sklearn.linear_model import LogisticRegression

    used = MINUTIA_CLUES + FLOW_CLUES if imported else CLUES
    mean, spread = clues[:, :used].mean(axis=0), clues[:, :used].std(axis=0) + 1e-6
    fitted = LogisticRegression(solver="newton-cholesky").fit(
        (clues[:, :used] - mean) / spread, genuine
    )
    weights = fitted.coef_[0] / spread
    scorer = np.zeros((UNITS, CLUES + 2), np.float32)
    scorer[0, :used] = weights
    scorer[0, CLUES] = (
        fitted.intercept_[0] - weights @ mean - math.log(genuine.sum() / (~genuine).sum())
    )
    scorer[0, -1] = 1
    scorer[1] = -scorer[0]
    return scorer
