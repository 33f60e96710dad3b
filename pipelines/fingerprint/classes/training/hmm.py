"""Viterbi re-estimation of the fiducial-line models."""

from collections.abc import Sequence

import numpy as np

from pipelines.fingerprint.classes.crossings import FEATURES, Crossings
from pipelines.fingerprint.classes.hmm import COMPONENTS, ROWS, STATES, Hmm, terms
from pipelines.fingerprint.classes.labels import CLASSES
from pipelines.fingerprint.maps import Integers, Map

_ROUNDS = 6
_PRIOR_CROSSINGS = 5
"""Every state also sees this many average crossings, so that none is empty or too narrow."""


def fit_hmm(prints: Sequence[Crossings], labels: Integers) -> Hmm:
    """One model for each class, from that class's prints alone."""
    groups = (np.flatnonzero(labels == label) for label in range(len(CLASSES)))
    models = [_fit_class([prints[k] for k in group.tolist()]) for group in groups]
    return Hmm(*(np.concatenate(part, axis=-1) for part in zip(*models, strict=True)))


def _fit_class(prints: Sequence[Crossings]) -> Hmm:
    values = terms(np.concatenate([crossings.features for crossings in prints]))
    model = _estimate(values, np.concatenate([_even_path(crossings) for crossings in prints]))
    for _ in range(_ROUNDS):
        model = _estimate(values, np.concatenate([model.align(crossings) for crossings in prints]))
    return model


def _even_path(crossings: Crossings) -> Integers:
    """Lines shared evenly among rows and crossings among states, with components by angle."""
    lengths = np.diff(crossings.starts)
    line = np.repeat(np.arange(len(lengths)), lengths)
    state = (np.arange(len(line)) - crossings.starts[line]) * STATES // lengths[line]
    component = (np.abs(crossings.features[:, 2]) * 8).astype(np.int64).clip(0, COMPONENTS - 1)
    return np.column_stack([component, state, line * ROWS // max(len(lengths), 1)])


def _estimate(values: Map, path: Integers) -> Hmm:
    shape = (COMPONENTS, STATES, ROWS)
    cell = np.ravel_multi_index(tuple(path.T), shape)
    sums = np.array([np.bincount(cell, term, int(np.prod(shape))) for term in values.T])
    sums += _PRIOR_CROSSINGS * sums.sum(axis=1, keepdims=True) / len(cell)
    sums = sums.reshape(-1, *shape)
    count, mean, square = sums[0], *np.split(sums[1:] / sums[0], [FEATURES])
    variance = square - mean**2 + 1e-4
    visits = count.sum(axis=0)
    misfit = (mean**2 / variance + np.log(2 * np.pi * variance)).sum(axis=0) / 2
    constant = np.log(count / visits) - misfit
    emissions = np.concatenate([constant[None], mean / variance, -0.5 / variance])

    place = cell % (STATES * ROWS)
    departures = np.bincount(place[:-1][place[1:] != place[:-1]], minlength=STATES * ROWS)
    leaving = (departures.reshape(STATES, ROWS) + 1) / visits
    return Hmm(emissions.astype(np.float32), np.log([1 - leaving, leaving]).astype(np.float32))
