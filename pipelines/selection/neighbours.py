"""Nearest-neighbour accuracy, by which features are judged."""

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Indices = NDArray[np.intp]

_ROWS_PER_BLOCK = 64
_ALL = slice(None)


def row_blocks(count: int) -> list[slice]:
    """Parts of a table of all pairs that stay in the processor's cache through several passes."""
    return [slice(start, start + _ROWS_PER_BLOCK) for start in range(0, count, _ROWS_PER_BLOCK)]


def squared_distances(rows: Rows) -> Rows:
    lengths, distances = (rows**2).sum(axis=1), 2 * rows @ rows.T
    for block in row_blocks(len(rows)):
        np.maximum(lengths[block, None] + lengths - distances[block], 0, out=distances[block])
    return distances


def with_feature(distances: Rows, values: Rows, block: slice = _ALL) -> Rows:
    widened = values[block, None] - values
    widened *= widened
    widened += distances
    return widened


def no_distances(count: int) -> Rows:
    """Squared distances over no features, with each sample out of its own reach."""
    return np.diag(np.full(count, np.inf, np.float32))


def hits(distances: Rows, classes: Indices, block: slice = _ALL) -> int:
    """How many of the block's samples are strictly nearest to another of their own class."""
    is_nearest = distances == distances.min(axis=1, keepdims=True)
    sample, neighbour = np.divmod(np.flatnonzero(is_nearest), len(classes))
    is_missed = np.zeros(len(distances), bool)
    is_missed[sample[classes[block][sample] != classes[neighbour]]] = True
    return int(np.sum(~is_missed))


def hits_along(rows: Rows, classes: Indices, features: Indices) -> Indices:
    """The hits with the first of the features, the first two, and so on."""
    apart, columns = no_distances(len(rows)), np.ascontiguousarray(rows[:, features].T)
    reached = np.zeros(len(features), np.intp)
    for block in row_blocks(len(rows)):
        distances = apart[block]
        for position, values in enumerate(columns):
            distances = with_feature(distances, values, block)
            reached[position] += hits(distances, classes, block)
    return reached
