"""Exact dynamic time warping."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.kernel import kernel
from pipelines.signature.wavefront import LANES, cross_strip
from streamer.errors import BadInput

Series = NDArray[np.float32]
"""One row per instant, one column per feature."""
Path = NDArray[np.int64]
"""Two rows: the positions in the first series, and those that they match in the second."""

_SINGLE_PRECISION_STEPS = 4000  # Rounding errors add up along longer paths.
_SINGLE_PRECISION_FLOOR = 2e-3  # Of the data's range: closer series need double precision.


def dtw_distances(
    probe: ArrayLike,
    references: Iterable[ArrayLike],
    cost: Literal["squared", "euclidean"] = "squared",
) -> NDArray[np.float64]:
    """The summed cost of the best path between an (n, d) probe and each (m, d) reference.

    Memory is linear in the lengths. A flat array is a series of one feature. Raises `BadInput`.
    """
    if cost not in ("squared", "euclidean"):
        raise BadInput(f"unknown cost {cost!r}: choose squared or euclidean")
    if not isinstance(references, Iterable):
        raise BadInput(f"references must be a list of series, not {type(references).__name__}")
    first, euclidean, distances = _checked(probe, "the probe"), cost == "euclidean", []
    if isinstance(references, np.ndarray) and references.ndim == np.ndim(probe) == 2:
        raise BadInput("references must be a list of series: put a single one in a list")
    for n, reference in enumerate(references):
        name = f"reference {n}"
        second = _checked(reference, name)
        if second.shape[1] != first.shape[1]:
            raise BadInput(f"{name} has {second.shape[1]} features, not {first.shape[1]}")
        total = _in_single_precision(first, second, euclidean)
        if not total > 0:
            _check_finite(first, "the probe")
            _check_finite(second, name)
            total = _sweep(first, second, np.empty((1, 1, LANES)), euclidean)
            if total == np.inf:
                raise BadInput(f"{name} is too far from the probe for double precision: scale them")
        distances.append(total)
    return np.array(distances, dtype=np.float64)


@kernel
def distance(first: Series, second: Series) -> float:
    """The summed Euclidean cost of the best path, for series already of moderate range."""
    # A literal True would have the sweep compiled a second time.
    return _sweep(first, second, np.empty((1, 1, LANES), np.float32), np.True_)


@kernel
def align(first: Series, second: Series) -> tuple[float, Path]:
    """`distance`, and the path itself. Memory is quadratic."""
    table = np.empty((len(first) // LANES + 1, len(second) + LANES, LANES), np.float32)
    return _sweep(first, second, table, np.True_), _trace_back(table, len(first), len(second))


def _checked(series: ArrayLike, name: str) -> NDArray[np.float64]:
    """Always a copy, because the kernels would be compiled again for a read-only array."""
    try:
        array = np.asarray(series).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError):
        raise BadInput(f"{name} must be real numbers, in rows of equal length") from None
    if array.ndim not in (1, 2) or array.size == 0:
        raise BadInput(f"{name} must have the shape (points, features), not {array.shape}")
    return array if array.ndim == 2 else array[:, None]


def _check_finite(series: NDArray[np.float64], name: str) -> None:
    if not np.isfinite(series).all():
        raise BadInput(f"{name} holds NaN or infinity")


@kernel
def _in_single_precision(first: NDArray[Any], second: NDArray[Any], euclidean: bool) -> float:
    """The distance, or 0 where single precision cannot be trusted to give it."""
    a, reach_a = _centred(first, first[0])
    b, reach_b = _centred(second, first[0])
    if not 1e-10 < reach_a + reach_b < 1e10:
        return 0.0
    total = _sweep(a, b, np.empty((1, 1, LANES), np.float32), euclidean)
    floor, steps = _SINGLE_PRECISION_FLOOR * (reach_a + reach_b), max(len(a), len(b))
    trusted = steps <= _SINGLE_PRECISION_STEPS and total >= steps * floor ** (2 - euclidean)
    return total if trusted else 0.0


@kernel
def _centred(series: NDArray[Any], origin: NDArray[Any]) -> tuple[Series, float]:
    """The series measured from an origin, and its root mean square distance from there."""
    centred, total = np.empty(series.shape, np.float32), 0.0
    for i in range(series.shape[0]):
        for f in range(series.shape[1]):
            centred[i, f] = series[i, f] - origin[f]
    flat = centred.reshape(-1)
    for k in range(len(flat)):
        total += np.float64(flat[k]) ** 2
    return centred, np.sqrt(total / len(series))


@kernel
def _sweep(
    first: NDArray[Any], second: NDArray[Any], table: NDArray[Any], euclidean: bool | np.bool_
) -> float:
    """The last cell. `table` is (strips, steps, LANES) to keep every cell, else (1, 1, LANES)."""
    (n, features), m, keep = first.shape, len(second), int(table.shape[1] > 1)
    backwards = np.full((features, m + 2 * LANES), np.inf, table.dtype)
    for f in range(features):
        for j in range(m):
            backwards[f, LANES + j] = second[m - 1 - j, f]
    strip = np.zeros((features, LANES), table.dtype)
    edge = np.full(m + 2 * LANES, np.inf, table.dtype)
    edge[LANES - 1] = 0
    for top in range(0, n, LANES):
        rows = min(LANES, n - top)
        for k in range(rows):
            for f in range(features):
                strip[f, k] = first[top + k, f]
        fronts = table[top // LANES * keep]
        cross_strip(strip, backwards, edge, fronts, (m + rows - 1, keep), euclidean)
    return np.float64(_cell(table, n - 1, m - 1) if keep else table[0, 0, (n - 1) % LANES])


@kernel
def _cell(table: NDArray[Any], i: int, j: int) -> Any:
    return table[i // LANES, j + i % LANES, i % LANES]


@kernel
def _trace_back(table: NDArray[np.float32], n: int, m: int) -> Path:
    path = np.empty((2, n + m), np.int64)
    i, j, k = n - 1, m - 1, n + m - 1
    path[0, k], path[1, k] = i, j
    while i + j > 0:
        if i == 0 or j == 0:
            i, j = max(i - 1, 0), max(j - 1, 0)
        else:
            up, left = _cell(table, i - 1, j), _cell(table, i, j - 1)
            both = _cell(table, i - 1, j - 1) <= min(up, left)
            i, j = i - (both or up <= left), j - (both or not up <= left)
        k -= 1
        path[0, k], path[1, k] = i, j
    return path[:, k:].copy()
