"""Fitting the weights that turn clues into a log-likelihood ratio.

They are linear because a hidden layer did worse on sensors that it had not seen.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.matcher import CLUES
from pipelines.fingerprint.minutia_clues import BACKING, CLOSENESS, MINUTIA_CLUES, SHARE_PAIRED
from pipelines.fingerprint.ridge_clues import FLOW_CLUES

PLAIN_MATCH = 6.0
"""The score from `plain_scorers` that few but mates reach."""
_PENALTY = 8


class Evidence(NamedTuple):
    """A row for each comparison."""

    scores: Map
    clues: Map
    genuine: NDArray[np.bool_]

    @classmethod
    def pooled(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def plain_scorers() -> Map:
    """Unfitted: they add up three clues from the minutiae."""
    scorers = np.zeros((2, 2, CLUES + 1), np.float32)
    scorers[..., [BACKING, CLOSENESS, SHARE_PAIRED]] = 1, 1, 4
    return scorers


def thorough(scorers: Map) -> Map:
    """The same scorers, made to look at the ridges of every pair."""
    never_hopeless = scorers.copy()
    never_hopeless[:, 0] = 0
    return never_hopeless


def fit_scorers(pictures: Evidence, imported: Evidence) -> Map:
    """As `Model.scorers`."""
    return np.array(
        [
            [_regress(evidence, MINUTIA_CLUES), _regress(evidence, used)]
            for evidence, used in ((pictures, CLUES), (imported, MINUTIA_CLUES + FLOW_CLUES))
        ]
    )


def _regress(evidence: Evidence, used: int) -> Map:
    from sklearn.linear_model import LogisticRegression

    placed = evidence.clues[:, BACKING] > 0
    clues, genuine = evidence.clues[placed, :used].astype(float), evidence.genuine[placed]
    mean, spread = clues.mean(axis=0), clues.std(axis=0) + 1e-6
    regression = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky")
    regression.fit((clues - mean) / spread, genuine)
    weights = regression.coef_[0] / spread
    prior = math.log(genuine.sum() / (~genuine).sum())
    scorer = np.zeros(CLUES + 1, np.float32)
    scorer[:used], scorer[CLUES] = weights, regression.intercept_[0] - weights @ mean - prior
    return scorer
