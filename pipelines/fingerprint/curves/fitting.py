"""The soft K-segments algorithm, for any set of points in the plane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.fingerprint.curves.linking import link
from pipelines.fingerprint.curves.segments import adjust, assign, insert
from pipelines.fingerprint.maps import Map
from pipelines.kernel import kernel
from streamer.errors import BadInput

MOST_POINTS = 100_000
MOST_SEGMENTS = 200
STIFFNESS = 3.0
"""The length, in noise widths, that a turn of one radian costs as much as."""
IMPROVED = 0
"""In place of a `k_max`: the algorithm that stops by itself."""
NO_SEGMENTS = np.zeros((0, 2), np.float32)

_WIDEST = 1e6
"""In noise widths. Single precision resolves no more."""
_PATIENCE = 3
"""Steps without a better score before its minimum counts as passed. One is often a stumble."""
_CONVERGED = 0.01
"""The relative fall in mean squared distance below which a step has achieved nothing."""


class PrincipalCurve(NamedTuple):
    vertices: NDArray[np.float64]
    """The path's x and y. Rows 0 and 1 are a fitted segment, 1 and 2 a link, and so on."""
    score: float
    """n log(length) + sum(d^2) / (2 noise^2). Lower is better."""


def principal_curve(
    points: ArrayLike,
    noise: float,
    k_max: int | None = None,
    stiffness: float = STIFFNESS,
    rescue: bool = True,
) -> PrincipalCurve:
    """The polyline through the middle of (n, 2) points, scattered about it by `noise`.

    With `k_max` this is the original algorithm, which runs to that many segments. Without, it is
    the improved one, which stops by itself and keeps the path with the best score. `rescue` adds a
    step to it that was not published, which frees segments stuck across empty space.
    """
    table = _checked(points)
    if not 0 < noise < math.inf or not 0 <= stiffness <= _WIDEST:
        raise BadInput(f"noise must be a positive number, and stiffness from 0 to {_WIDEST:g}")
    if k_max is not None and k_max not in range(1, MOST_SEGMENTS + 1):
        raise BadInput(f"k_max must be a whole number from 1 to {MOST_SEGMENTS}")
    if not 1 / _WIDEST <= np.ptp(table, axis=0).max() / noise <= _WIDEST:
        raise BadInput(f"the points must span from {1 / _WIDEST:g} to {_WIDEST:g} times the noise")
    centre = table.mean(axis=0)
    scaled = np.ascontiguousarray((table - centre).T / noise, np.float32)
    path, score = fit_path(scaled, NO_SEGMENTS, int(k_max or IMPROVED), float(stiffness))
    while rescue and not k_max and len(path) > 2:
        other, lower = fit_path(scaled, _without_emptiest(scaled, path), IMPROVED, float(stiffness))
        if lower > score - 1:
            break
        path, score = other, lower
    return PrincipalCurve(path.astype(float) * noise + centre, score + len(table) * math.log(noise))


def _checked(points: ArrayLike) -> NDArray[np.float64]:
    try:
        table = np.asarray(points, np.float64)
    except (TypeError, ValueError):
        raise BadInput("points must be a table of numbers, with an x and a y in each row") from None
    if table.ndim != 2 or table.shape[1] != 2 or not np.isfinite(table).all():
        raise BadInput("points must be finite, with an x and a y in each row")
    if not 2 <= len(table) <= MOST_POINTS:
        raise BadInput(f"a curve takes 2 to {MOST_POINTS:,} points, not {len(table):,}")
    return table


def _without_emptiest(points: Map, ends: Map) -> Map:
    """A segment that holds two distant clumps stays across the gap however many are added."""
    owner, squared = np.zeros(points.shape[1], np.int32), np.empty_like(points[0])
    assign(points, ends, 2, owner, squared)
    lengths = np.linalg.norm(ends[::2] - ends[1::2], axis=1)
    emptiest = np.argmax(lengths / (np.bincount(owner, minlength=len(lengths)) + 1))
    return np.delete(ends, [2 * emptiest, 2 * emptiest + 1], axis=0)


@kernel
def fit_path(points: Map, start: Map, k_max: int, stiffness: float) -> tuple[Map, float]:
    """A path grown from `start`, and its score, in noise widths."""
    count = points.shape[1]
    ends = np.empty((2 * (k_max or MOST_SEGMENTS), 2), np.float32)
    owner, squared = np.zeros(count, np.int32), np.empty(count, np.float32)
    best, lowest, best_k, before = ends[:0], math.inf, 0, math.inf
    for end in range(len(start)):
        ends[end, 0], ends[end, 1] = start[end, 0], start[end, 1]
    assign(points, start, np.int64(2), owner, squared)
    first = max(len(start) // 2, 1)
    for k in range(first, len(ends) // 2 + 1):
        if k > first and not insert(points, k - 1, owner, squared):
            break
        adjust(points, ends[: 2 * k], owner, squared)
        path = link(ends[: 2 * k], stiffness)
        score = _score(points, path)
        if k_max or score < lowest:
            best, lowest, best_k = path, score, k
        total = _total(squared)
        if not k_max and (k - best_k >= _PATIENCE or abs(before - total) < _CONVERGED * before):
            break
        before = total
    return best, lowest


@kernel
def _score(points: Map, path: Map) -> float:
    count = points.shape[1]
    squared = np.empty(count, np.float32)
    assign(points, path, np.int64(1), np.empty(count, np.int32), squared)
    length = 0.0
    for k in range(1, len(path)):
        length += math.hypot(path[k, 0] - path[k - 1, 0], path[k, 1] - path[k - 1, 1])
    return len(squared) * math.log(length) + _total(squared) / 2


@kernel
def _total(values: Map) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total
