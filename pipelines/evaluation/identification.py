"""Errors of naming a person among everyone, and of each person against all the others."""

from typing import NamedTuple

import msgspec
import numpy as np

from pipelines.evaluation.scores import Kind, ScoreSet

_MOST_RANKS = 100


class Identification(msgspec.Struct, frozen=True):
    people: int
    searches: int
    cmc: list[float]
    """The share of searches whose mate is within rank 1, 2, ... A tie counts against the mate."""
    fnir: float
    """Searches whose mate is not both first and at the threshold."""
    fpir: float
    """Searches that would name someone else if the mate were not enrolled."""


class PersonErrors(NamedTuple):
    person: str
    rate: float


class OneAgainstRest(msgspec.Struct, frozen=True):
    """Each person's own error rates, with everyone else as impostors."""

    mean_far: float
    mean_frr: float
    worst_far: PersonErrors
    worst_frr: PersonErrors


def identification(scores: ScoreSet, threshold: float) -> Identification | None:
    """None unless every probe was compared with every enrolled person."""
    if scores.claimed is None or scores.probe is None or Kind.FORGERY in scores.attacks:
        return None
    _, row = np.unique(scores.probe, return_inverse=True)
    _, column = np.unique(scores.claimed, return_inverse=True)
    shape = (row.max() + 1, column.max() + 1)
    if shape[0] * shape[1] > len(row):
        return None
    best = np.full(shape, np.nan)
    np.fmax.at(best, (row, column), np.nan_to_num(scores.scores, nan=-np.inf))
    if np.isnan(best).any():
        return None
    is_mate = np.zeros(shape, bool)
    is_mate[row[scores.is_genuine], column[scores.is_genuine]] = True
    others = np.where(is_mate, -np.inf, best)
    mated = is_mate.any(axis=1)
    mate = np.where(is_mate, best, -np.inf).max(axis=1)[mated]
    ranks = np.where(mate > -np.inf, 1 + (others[mated] >= mate[:, None]).sum(axis=1), np.inf)
    return Identification(
        people=int(shape[1]),
        searches=int(shape[0]),
        cmc=[float(np.mean(ranks <= rank + 1)) for rank in range(min(shape[1], _MOST_RANKS))],
        fnir=float(np.mean((ranks > 1) | (mate < threshold))),
        fpir=float(np.mean(others.max(axis=1) >= threshold)),
    )


def one_against_rest(scores: ScoreSet, threshold: float) -> OneAgainstRest | None:
    """None unless it is known whose template each score is from."""
    if scores.claimed is None:
        return None
    wrong = (scores.scores >= threshold) != scores.is_genuine
    means, worst = [], []
    for side in (~scores.is_genuine, scores.is_genuine):
        people, person = np.unique(scores.claimed[side], return_inverse=True)
        rates = np.bincount(person, wrong[side]) / np.bincount(person)
        means.append(float(rates.mean()))
        worst.append(PersonErrors(scores.people[people[rates.argmax()]], float(rates.max())))
    return OneAgainstRest(means[0], means[1], worst[0], worst[1])
