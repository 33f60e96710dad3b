"""The public face of fusion."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pipelines.evaluation.metrics import Floats
from pipelines.evaluation.scores import refuse_extremes
from pipelines.fusion.likelihood import LikelihoodRatio
from pipelines.fusion.normalisation import SCALES, NormalisedSum
from streamer.errors import BadInput

METHODS = ("likelihood", *SCALES)
MOST_MATCHERS = 64


class Fusion:
    """Learns to combine scores: a row per comparison, a column per matcher, NaN where missing.

    Columns may be similarities or distances, on any scale. `quality`, on any scale too, has the
    shape of the scores, with NaN where it is unknown. The default method's result is a natural
    log-likelihood ratio.
    """

    model_: LikelihoodRatio | NormalisedSum

    def __init__(self, method: str = "likelihood") -> None:
        self.method = method

    def fit(
        self, scores: ArrayLike, is_genuine: ArrayLike, quality: ArrayLike | None = None
    ) -> Self:
        if self.method not in METHODS:
            raise BadInput(f"unknown method {self.method!r}: choose from {', '.join(METHODS)}")
        table, qualities = _checked(scores, quality)
        refuse_extremes(table)
        labels = np.asarray(is_genuine)
        if labels.shape != (len(table),) or not np.isin(labels, (0, 1)).all():
            raise BadInput("is_genuine must hold true or false for each row of scores")
        genuine = labels.astype(bool)
        for name, side in (("genuine", genuine), ("impostor", ~genuine)):
            for column in np.flatnonzero(np.isnan(table[side]).all(axis=0)):
                raise BadInput(f"matcher {column + 1} has no {name} scores to learn from")
        if self.method == "likelihood":
            self.model_ = LikelihoodRatio.fit(table, genuine, qualities)
        else:
            self.model_ = NormalisedSum.fit(self.method, table[genuine], table[~genuine])
        return self

    def decision_function(self, scores: ArrayLike, quality: ArrayLike | None = None) -> Floats:
        """One finite score a row: higher is more alike."""
        if not hasattr(self, "model_"):
            raise BadInput("this Fusion is not fitted yet: call fit first")
        table, qualities = _checked(scores, quality)
        if table.shape[1] != len(self.model_):
            raise BadInput(f"fitted on {len(self.model_)} matchers, but given {table.shape[1]}")
        return self.model_(table, qualities)


def _checked(scores: ArrayLike, quality: ArrayLike | None) -> tuple[Floats, Floats]:
    table = np.asarray(scores, np.float64)
    if table.ndim != 2 or not 0 < table.shape[1] <= MOST_MATCHERS:
        raise BadInput(f"scores need a row per comparison and 1 to {MOST_MATCHERS} columns")
    qualities = np.full(table.shape, np.nan) if quality is None else np.asarray(quality, np.float64)
    if qualities.shape != table.shape:
        raise BadInput(f"quality has the shape {qualities.shape}, and the scores {table.shape}")
    if np.isinf(table).any() or np.isinf(qualities).any():
        raise BadInput("scores and qualities must be finite, or NaN where missing")
    return table, qualities
