"""Confidence intervals by resampling people, since one person's scores rise and fall together."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.evaluation.metrics import Curve, Floats, acquired
from pipelines.evaluation.scores import ScoreSet

CONFIDENCE = 0.95
_GRID_RANKS = 1500
_MOST_ROUNDS, _FEWEST_ROUNDS = 1000, 200
_WORK = 100_000_000
"""Scores times rounds: large sets get fewer rounds."""


class Interval(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, resampled: Sequence[float] | Floats) -> "Interval":
        tail = (1 - CONFIDENCE) / 2
        return cls(*np.quantile(resampled, [tail, 1 - tail]).tolist())

    def allowing_for(self, trials: int) -> "Interval":
        """Resampling cannot show an error that never happened, but so few trials could hide one."""
        return self._replace(high=max(self.high, 1 - (1 - CONFIDENCE) ** (1 / trials)))


def resampled_curves(scores: ScoreSet, also_at: Sequence[float] = ()) -> Iterator[Curve]:
    """Curves of the same size of population, drawn with replacement; always the same draws.

    A comparison counts as often as its two people were drawn together. Where people are unknown,
    single scores are drawn. The curves are exact at `also_at` and near the errors' tails.
    """
    thresholds = _grid(scores, also_at)
    reached = np.searchsorted(thresholds, scores.scores, side="right")
    reached[np.isnan(scores.scores)] = 0
    sides = [
        _resampler(scores.where(side), reached[side], len(thresholds) + 1)
        for side in (scores.is_genuine, ~scores.is_genuine)
    ]
    random = np.random.default_rng(0)
    people = len(scores.people)
    for _ in range(np.clip(_WORK // len(reached), _FEWEST_ROUNDS, _MOST_ROUNDS)):
        drawn = np.bincount(random.integers(people or 1, size=people), minlength=people)
        # The extra person, always drawn once, partners the comparisons that have only one.
        genuine, impostor = (side(np.append(drawn, 1.0), random).cumsum() for side in sides)
        if genuine[-1] and impostor[-1]:
            far = (impostor[-1] - impostor[:-1]) / impostor[-1]
            yield Curve(thresholds, far, genuine[:-1] / genuine[-1])


def _resampler(
    side: ScoreSet, bins: NDArray[np.intp], size: int
) -> Callable[[Floats, np.random.Generator], NDArray[np.number]]:
    """Gives the histogram of one side's scores, for one draw of people."""
    if side.claimed is None:
        shares = np.bincount(bins, minlength=size) / len(bins)
        return lambda _, random: random.multinomial(len(bins), shares)
    first = side.claimed
    actual = first if side.actual is None else side.actual
    second = np.where(actual == first, len(side.people), actual)
    return lambda drawn, _: np.bincount(bins, drawn[first] * drawn[second], size)


def _grid(scores: ScoreSet, also_at: Sequence[float]) -> Floats:
    """Every score at first and then ever fewer, counting from the worst of each side."""
    chosen = [np.array([*also_at, np.inf])]
    for ranked in (np.sort(acquired(scores.genuine)), np.sort(acquired(scores.impostor))[::-1]):
        if len(ranked):
            values = ranked[np.geomspace(1, len(ranked), _GRID_RANKS).round().astype(int) - 1]
            chosen += [values, np.nextafter(values, np.inf)]
    return np.unique(np.concatenate(chosen))
