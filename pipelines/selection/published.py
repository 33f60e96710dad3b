"""Selection by subsets and discrimination (Wang, Li and Yao), and the two rankings it fuses."""

import numpy as np
from numpy.random import RandomState

from pipelines.selection.neighbours import (
    Indices,
    Rows,
    hits,
    no_distances,
    squared_distances,
    with_feature,
)

_SUBSPACES = 200
_SHARE_PER_SUBSPACE = 0.1


def fisher_scores(rows: Rows, classes: Indices) -> Rows:
    """Each feature's scatter between classes over its scatter within them."""
    centres = class_centres(rows, classes)
    between = ((centres - rows.mean(axis=0)) ** 2).sum(axis=0)
    within = ((rows - centres) ** 2).sum(axis=0)
    return np.asarray(between / np.maximum(within, 1e-6 * between + 1e-30))


def class_centres(rows: Rows, classes: Indices) -> Rows:
    """The mean of each row's class."""
    _, number, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), rows.shape[1]), np.float32)
    np.add.at(totals, number, rows)
    return np.asarray(totals / sizes[:, None], np.float32)[number]


def subspace_weights(rows: Rows, classes: Indices, random: RandomState) -> Rows:
    """Of the random subsets of at least average accuracy, the share that hold each feature."""
    count = rows.shape[1]
    held = np.zeros((_SUBSPACES, count), bool)
    apart, accuracy = no_distances(len(rows)), np.zeros(_SUBSPACES)
    for draw, subset in enumerate(held):
        subset[random.permutation(count)[: max(1, round(_SHARE_PER_SUBSPACE * count))]] = True
        accuracy[draw] = hits(apart + squared_distances(rows[:, subset]), classes)
    return np.asarray(held[accuracy >= accuracy.mean()].mean(axis=0), np.float32)


def by_fisher(rows: Rows, classes: Indices, most: int, _: RandomState) -> Indices:
    return _best_first(fisher_scores(rows, classes))[:most]


def by_subspaces(rows: Rows, classes: Indices, most: int, random: RandomState) -> Indices:
    return _best_first(subspace_weights(rows, classes, random))[:most]


def as_published(rows: Rows, classes: Indices, most: int, random: RandomState) -> Indices:
    """Down the fused ranking, keeping each feature that raises leave-one-out accuracy."""
    rankings = fisher_scores(rows, classes), subspace_weights(rows, classes, random)
    fused = np.sum([(each - each.min()) / (np.ptp(each) or 1) for each in rankings], axis=0)
    distances, best = no_distances(len(rows)), -1
    kept: list[int] = []
    for feature in _best_first(fused).tolist():
        tried = with_feature(distances, rows[:, feature])
        if (reached := hits(tried, classes)) > best:
            distances, best = tried, reached
            kept.append(feature)
            if len(kept) == most or best == len(rows):
                break
    return np.array(kept)


def _best_first(values: Rows) -> Indices:
    return np.argsort(-values, kind="stable")
