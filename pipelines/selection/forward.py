"""Plain forward search: always the feature that most raises accuracy, until none does."""

import numpy as np

from pipelines.kernel import kernel
from pipelines.selection.neighbours import Indices, Rows, no_distances, with_feature


def by_forward_search(rows: Rows, classes: Indices, most: int) -> Indices:
    distances, best = no_distances(len(rows)), -1
    kept: list[int] = []
    while len(kept) < most:
        reached = np.zeros(rows.shape[1], np.intp)
        _hits_with_each(distances, rows, classes, reached)
        reached[kept] = -1
        if reached.max() <= best:
            break
        kept.append(int(reached.argmax()))
        distances, best = with_feature(distances, rows[:, kept[-1]]), reached.max()
    return np.array(kept)


def warm_up() -> None:
    by_forward_search(np.eye(2, dtype=np.float32), np.arange(2), 1)


@kernel
def _hits_with_each(distances: Rows, rows: Rows, classes: Indices, reached: Indices) -> None:
    """Features are the inner loop, so that it vectorises."""
    own, other = np.empty_like(rows[0]), np.empty_like(rows[0])
    for sample in range(len(rows)):
        own[:] = np.inf
        other[:] = np.inf
        for neighbour in range(len(rows)):
            nearest = own if classes[sample] == classes[neighbour] else other
            so_far, here, there = distances[sample, neighbour], rows[sample], rows[neighbour]
            for feature in range(len(nearest)):
                step = here[feature] - there[feature]
                distance = so_far + step * step
                nearest[feature] = distance if distance < nearest[feature] else nearest[feature]
        for feature in range(len(own)):
            reached[feature] += own[feature] < other[feature]
