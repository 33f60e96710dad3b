"""Nearest-neighbour accuracy, by which features are judged."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Indices = NDArray[np.intp]


def squared_distances(first: Rows, second: Rows) -> Rows:
    lengths = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * first @ second.T, 0))


def with_feature(distances: Rows, values: Rows) -> Rows:
    widened = values[:, None] - values
    widened *= widened
    widened += distances
    return widened


def no_distances(count: int) -> Rows:
    """Squared distances over no features, with each sample out of its own reach."""
    return np.diag(np.full(count, np.inf, np.float32))


def hits(distances: Rows, classes: Indices) -> int:
    """How many samples are strictly nearest to another of their own class."""
    is_nearest = distances == distances.min(axis=1, keepdims=True)
    sample, neighbour = np.divmod(np.flatnonzero(is_nearest), len(classes))
    is_missed = np.zeros(len(classes), bool)
    is_missed[sample[classes[sample] != classes[neighbour]]] = True
    return int(np.sum(~is_missed))


def hits_along(rows: Rows, classes: Indices, features: Indices) -> Iterator[int]:
    """The hits with the first of the features, the first two, and so on."""
    distances = no_distances(len(rows))
    for feature in features:
        distances = with_feature(distances, rows[:, feature])
        yield hits(distances, classes)
