"""Fitting line segments to points, one more at a time.

Points are two rows, x and y, so that loops over them vectorise. Segments are a table of ends, an
x and a y in each row: rows 2s and 2s + 1 are segment s, so that `end ^ 1` is an end's opposite.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.maps import Map
from pipelines.kernel import kernel

Indices = NDArray[np.int32]
Whole = int | np.int64
"""A kernel passes a constant as np.int64, or its callee would be compiled anew for that value."""

_HALF_LENGTH = 1.5
"""In standard deviations along the segment."""
_FEWEST_POINTS = 3
"""That a new segment must win."""
_MOST_CANDIDATES = 2000
"""Places tried for a new segment. Trying every point of a larger set would take quadratic time."""
_MOST_ROUNDS = 50
"""Segments of a set length need not lower the distance, so their regions can cycle for ever."""


@kernel
def assign(points: Map, ends: Map, stride: Whole, owner: Indices, squared: Map) -> None:
    """Each point's nearest line and squared distance. A stride of 1 reads `ends` as a polyline."""
    zero, one = np.float32(0), np.float32(1)
    for i in range(len(squared)):
        squared[i] = np.inf
    for line in range((len(ends) - 2) // stride + 1):
        x, y = ends[line * stride, 0], ends[line * stride, 1]
        dx, dy = ends[line * stride + 1, 0] - x, ends[line * stride + 1, 1] - y
        scale = one / (dx * dx + dy * dy + np.float32(1e-12))
        for i in range(len(squared)):
            u, v = points[0, i] - x, points[1, i] - y
            along = min(max((u * dx + v * dy) * scale, zero), one)
            u, v = u - along * dx, v - along * dy
            distance = u * u + v * v
            owner[i] = np.int32(line) if distance < squared[i] else owner[i]
            squared[i] = min(distance, squared[i])


@kernel
def insert(points: Map, segment: int, owner: Indices, squared: Map) -> bool:
    """Give a new segment the region of the point that most lowers the total squared distance."""
    best, most = -1, np.float32(0)
    for candidate in range(0, len(squared), (len(squared) - 1) // _MOST_CANDIDATES + 1):
        x, y = points[0, candidate], points[1, candidate]
        gain = won = np.float32(0)
        for i in range(len(squared)):
            u, v = points[0, i] - x, points[1, i] - y
            saving = squared[i] - u * u - v * v
            gain += max(saving, np.float32(0))
            won += np.float32(1) if saving > 0 else np.float32(0)
        if gain > most and won >= _FEWEST_POINTS:
            best, most = candidate, gain
    if best < 0:
        return False
    for i in range(len(squared)):
        u, v = points[0, i] - points[0, best], points[1, i] - points[1, best]
        if u * u + v * v < squared[i]:
            owner[i] = segment
    return True


@kernel
def adjust(points: Map, ends: Map, owner: Indices, squared: Map) -> None:
    """Refit each segment to its region and reassign the points, until the regions stay the same."""
    moments = np.zeros((len(ends) // 2, 6))
    counted = np.full(len(owner), -1, np.int32)
    for _ in range(_MOST_ROUNDS):
        changed = False
        for i in range(len(owner)):
            if counted[i] != owner[i]:
                if counted[i] >= 0:
                    _count(moments, counted[i], points[0, i], points[1, i], -1.0)
                _count(moments, owner[i], points[0, i], points[1, i], 1.0)
                counted[i], changed = owner[i], True
        if not changed:
            return
        _refit(moments, ends)
        assign(points, ends, np.int64(2), owner, squared)


@kernel
def _count(moments: NDArray[np.float64], segment: int, x: float, y: float, sign: float) -> None:
    for k, term in enumerate((sign, sign * x, sign * y, sign * x * x, sign * x * y, sign * y * y)):
        moments[segment, k] += term


@kernel
def _refit(moments: NDArray[np.float64], ends: Map) -> None:
    """Lay each segment along its region's first principal component."""
    for s in range(len(moments)):
        count = moments[s, 0]
        if count > 0:
            x, y = moments[s, 1] / count, moments[s, 2] / count
            xx, xy = moments[s, 3] / count - x * x, moments[s, 4] / count - x * y
            yy = moments[s, 5] / count - y * y
            variance = (xx + yy + math.sqrt((xx - yy) ** 2 + 4 * xy * xy)) / 2
            reach, angle = _HALF_LENGTH * math.sqrt(abs(variance)), math.atan2(2 * xy, xx - yy) / 2
            dx, dy = reach * math.cos(angle), reach * math.sin(angle)
            ends[2 * s, 0], ends[2 * s, 1] = x - dx, y - dy
            ends[2 * s + 1, 0], ends[2 * s + 1, 1] = x + dx, y + dy
