"""Linking segments into one path that runs through each of them once."""

import math

import numpy as np

from pipelines.fingerprint.curves.segments import Indices, Whole
from pipelines.fingerprint.maps import Map
from pipelines.kernel import kernel

_LEAST_SAVING = 1e-5
"""A share of the cost. Rounding must not pass for an improvement."""


@kernel
def link_shape(ends: Map, first: Whole, second: Whole) -> tuple[float, float]:
    """The length of a link between two ends, and the sum of the angles by which it turns."""
    dx, dy = ends[second, 0] - ends[first, 0], ends[second, 1] - ends[first, 1]
    turning = 0.0
    for end, sign in ((first, 1), (second, -1)):
        u, v = sign * (ends[end, 0] - ends[end ^ 1, 0]), sign * (ends[end, 1] - ends[end ^ 1, 1])
        turning += math.atan2(abs(u * dy - v * dx), u * dx + v * dy)
    return math.sqrt(dx * dx + dy * dy), turning


@kernel
def link(ends: Map, stiffness: float) -> Map:
    """The ends in the order of a cheap path. A link costs length + stiffness * turning."""
    costs = np.zeros((len(ends), len(ends)), np.float32)
    for first in range(len(ends)):
        for second in range(first & ~1):
            length, turning = link_shape(ends, first, second)
            costs[first, second] = costs[second, first] = length + stiffness * turning
    order = _greedy(costs)
    _two_opt(costs, order)
    path = np.empty_like(ends)
    for k in range(len(order)):
        path[k, 0], path[k, 1] = ends[order[k], 0], ends[order[k], 1]
    return path


@kernel
def _greedy(costs: Map) -> Indices:
    """Join the two paths with the cheapest link between them, until one is left."""
    count = len(costs)
    mate, far = np.full(count, -1, np.int32), np.empty(count, np.int32)
    for end in range(count):
        far[end] = end ^ 1
    at = 0
    for _ in range(count // 2 - 1):
        a = b = -1
        for i in range(count):
            for j in range(i if mate[i] < 0 else 0):
                if mate[j] < 0 and far[i] != j and (a < 0 or costs[i, j] < costs[a, b]):
                    a, b = i, j
        mate[a], mate[b] = b, a
        at, other = far[a], far[b]
        far[at], far[other] = other, at
    order = np.empty(count, np.int32)
    for k in range(0, count, 2):
        order[k], order[k + 1] = at, at ^ 1
        at = mate[at ^ 1]
    return order


@kernel
def _two_opt(costs: Map, order: Indices) -> None:
    """Reverse stretches of whole segments while that makes the path cheaper."""
    improved = True
    while improved:
        improved = False
        for i in range(0, len(order), 2):
            for j in range(i + 1, len(order), 2):
                old = new = 0.0
                if i > 0:
                    old, new = costs[order[i - 1], order[i]], costs[order[i - 1], order[j]]
                if j < len(order) - 1:
                    old += costs[order[j], order[j + 1]]
                    new += costs[order[i], order[j + 1]]
                if new < old * (1 - _LEAST_SAVING):
                    improved = True
                    for k in range((j + 1 - i) // 2):
                        order[i + k], order[j - k] = order[j - k], order[i + k]
