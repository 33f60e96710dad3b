"""Exact dynamic time warping.

The cells of one anti-diagonal do not depend on each other, so the table is swept diagonal by
diagonal in loops that the compiler vectorises on any processor.
"""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.kernel import kernel
from streamer.errors import BadInput

Series = NDArray[np.float32]
"""One row per instant, one column per feature."""
Path = NDArray[np.int64]
"""Two rows: the positions in the first series, and those that they match in the second."""

_LANES = 16  # Diagonals are overrun to a multiple of this, which spares a scalar remainder loop.
_GROUP = 5  # Features summed in one pass over a diagonal, after the two that the last pass takes.
_SINGLE_PRECISION_FLOOR = 2e-3  # Of the data's range: closer series need double precision.


def dtw_distances(
    probe: ArrayLike,
    references: Iterable[ArrayLike],
    cost: Literal["squared", "euclidean"] = "squared",
) -> NDArray[np.float64]:
    """The summed cost of the best path between an (n, d) probe and each (m, d) reference.

    Memory is linear in the lengths. A flat array is a series of one feature.
    """
    if cost not in ("squared", "euclidean"):
        raise BadInput(f"unknown cost {cost!r}: choose squared or euclidean")
    first = _checked(probe)
    distances = []
    for second in map(_checked, references):
        if second.shape[1] != first.shape[1]:
            raise BadInput(f"a reference has {second.shape[1]} features, not {first.shape[1]}")
        distances.append(_scaled_distance(first, second, cost == "euclidean"))
    return np.array(distances, dtype=np.float64)


def distance(first: Series, second: Series) -> float:
    """The summed Euclidean cost of the best path, for series already of moderate range."""
    return _sweep(first, second, np.empty((3, len(first) + _LANES + 2), np.float32), True)


def align(first: Series, second: Series) -> tuple[float, Path]:
    """`distance`, and the path itself. Memory is quadratic."""
    table = np.empty((len(first) + len(second) + 1, len(first) + _LANES + 2), np.float32)
    return _sweep(first, second, table, True), _trace_back(table, len(first), len(second))


def _checked(series: ArrayLike) -> NDArray[np.float64]:
    array = np.ascontiguousarray(series, dtype=np.float64)
    if array.ndim > 2 or array.size == 0:
        raise BadInput(f"a series must have the shape (points, features), not {array.shape}")
    return array.reshape(len(array), -1)


def _scaled_distance(first: NDArray[Any], second: NDArray[Any], euclidean: bool) -> float:
    """Centring and scaling first keeps single precision accurate whatever the units."""
    scale = _reach(first, first[0]) + _reach(second, first[0])
    if not np.isfinite(scale):
        raise BadInput("a series holds NaN or infinity")
    if scale == 0:
        return 0.0
    power = 1 if euclidean else 2
    for precision in (np.float32, np.float64):
        a, b = np.empty(first.shape, precision), np.empty(second.shape, precision)
        _rescale(first, first[0], scale, a)
        _rescale(second, first[0], scale, b)
        total = _sweep(a, b, np.empty((3, len(a) + _LANES + 2), precision), euclidean)
        if total >= max(len(a), len(b)) * _SINGLE_PRECISION_FLOOR**power:
            break
    return float(total * scale**power)


@kernel
def _reach(series: NDArray[np.float64], origin: NDArray[np.float64]) -> float:
    """The root mean square distance from the origin."""
    total = 0.0
    for i in range(series.shape[0]):
        for f in range(series.shape[1]):
            total += (series[i, f] - origin[f]) ** 2
    return float(np.sqrt(total / series.shape[0]))


@kernel
def _rescale(series: NDArray[Any], origin: NDArray[Any], scale: float, out: NDArray[Any]) -> None:
    for i in range(series.shape[0]):
        for f in range(series.shape[1]):
            out[i, f] = (series[i, f] - origin[f]) / scale


@kernel
def _sweep(
    first: NDArray[Any], second: NDArray[Any], table: NDArray[Any], euclidean: bool
) -> float:
    """Cell (i, j) goes to `table[(i + j + 2) % len(table), i + 1]`. Returns the last cell."""
    (n, features), m = first.shape, len(second)
    groups = (max(features - 2, 0) + _GROUP - 1) // _GROUP
    a = np.zeros((2 + groups * _GROUP, n + _LANES), table.dtype)
    b = np.zeros((2 + groups * _GROUP, m + _LANES), table.dtype)
    for f in range(features):
        for i in range(n):
            a[f, i] = first[i, f]
        for j in range(m):
            b[f, j] = second[m - 1 - j, f]
    partial = np.zeros(n + _LANES, table.dtype)
    for i in range(table.shape[1]):
        table[0, i] = table[1, i] = table[2, i] = np.inf
    table[0, 0] = 0
    # Unsigned indices spare the test for negative ones, which would stop vectorisation.
    one, older, old, new = np.uint64(1), np.uint64(0), np.uint64(1), np.uint64(2)
    for diagonal in range(n + m - 1):
        low, high = max(0, diagonal - m + 1), min(n - 1, diagonal)
        count = np.uint64((high - low + _LANES) // _LANES * _LANES)
        p, q = np.uint64(low), np.uint64(m - 1 - diagonal + low)
        for group in range(groups):
            g = np.uint64(2 + group * _GROUP)
            for k in range(count):
                total = partial[k] if group else table.dtype.type(0)
                for f in range(_GROUP):
                    step = a[g + np.uint64(f), p + k] - b[g + np.uint64(f), q + k]
                    total += step * step
                partial[k] = total
        for k in range(count):
            dx, dy = a[0, p + k] - b[0, q + k], a[1, p + k] - b[1, q + k]
            cost = partial[k] + dx * dx + dy * dy
            left, up, best = table[old, p + k + one], table[old, p + k], table[older, p + k]
            best = left if left < best else best
            best = up if up < best else best
            table[new, p + k + one] = best + (np.sqrt(cost) if euclidean else cost)
        table[new, low] = table[new, high + 2] = np.inf
        older, old, new = old, new, new + one if new + one < len(table) else np.uint64(0)
    return float(table[old, n])


@kernel
def _trace_back(table: NDArray[np.float32], n: int, m: int) -> Path:
    path = np.empty((2, n + m), np.int64)
    i, j, k = n - 1, m - 1, n + m - 1
    path[0, k], path[1, k] = i, j
    while i + j > 0:
        both, up, left = table[i + j, i], table[i + j + 1, i], table[i + j + 1, i + 1]
        if i > 0 and j > 0 and both <= min(up, left):
            i, j = i - 1, j - 1
        elif j == 0 or (i > 0 and up <= left):
            i -= 1
        else:
            j -= 1
        k -= 1
        path[0, k], path[1, k] = i, j
    return path[:, k:]
