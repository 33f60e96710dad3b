"""Scores with their truth: the input of every error rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from pipelines.evaluation.metrics import Curve, Floats
from streamer.errors import BadInput

_LARGEST_SCORE = 1e100


class Kind(IntEnum):
    GENUINE = 0
    IMPOSTOR = 1
    """Someone else presenting their own trait: a random forgery."""
    FORGERY = 2
    """A skilled imitation."""

    @staticmethod
    def of(is_genuine: NDArray[np.bool_]) -> NDArray[np.int8]:
        return np.where(is_genuine, Kind.GENUINE, Kind.IMPOSTOR).astype(np.int8)


@dataclass(frozen=True, slots=True, eq=False)
class ScoreSet:
    """One entry a comparison. Higher is more alike, and NaN is a failure to acquire.

    Where they are known, `claimed` and `actual` are the positions in `people` of the template's
    owner and the probe's, and `probe` tells the comparisons of one sample from the others.
    """

    scores: Floats
    kinds: NDArray[np.int8]
    people: Sequence[str] = ()
    claimed: NDArray[np.intp] | None = None
    actual: NDArray[np.intp] | None = None
    probe: NDArray[np.intp] | None = None

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats) -> "ScoreSet":
        scores = np.concatenate([genuine, impostor])
        return cls(scores, Kind.of(np.arange(len(scores)) < len(genuine)))

    @property
    def is_genuine(self) -> NDArray[np.bool_]:
        return np.equal(self.kinds, Kind.GENUINE)

    @property
    def genuine(self) -> Floats:
        return self.scores[self.is_genuine]

    @property
    def impostor(self) -> Floats:
        """The scores that should be rejected, forgeries included."""
        return self.scores[~self.is_genuine]

    @property
    def attacks(self) -> list[Kind]:
        """The kinds other than genuine that are present, the hardest first."""
        return [kind for kind in (Kind.FORGERY, Kind.IMPOSTOR) if np.any(self.kinds == kind)]

    def curve(self) -> Curve:
        return Curve.of(self.genuine, self.impostor)

    def against(self, attack: Kind) -> "ScoreSet":
        return self.where(self.is_genuine | (self.kinds == attack))

    def failing_at(self, marker: float | None) -> "ScoreSet":
        """With the score by which a matcher marks its failures, such as -1, turned into NaN."""
        return replace(self, scores=np.where(self.scores == marker, np.nan, self.scores))

    def where(self, keep: NDArray[np.bool_]) -> "ScoreSet":
        if keep.all():
            return self
        columns = {
            name: column[keep]
            for name in ("scores", "kinds", "claimed", "actual", "probe")
            if (column := getattr(self, name)) is not None
        }
        return replace(self, **columns)


def refuse_extremes(scores: Floats) -> None:
    """Some matchers mark a failure with the largest float, on which any arithmetic overflows."""
    for score in scores[np.abs(scores) > _LARGEST_SCORE]:
        raise BadInput(f"the score {score} is too large: if it marks a failure, say so (--failed)")
