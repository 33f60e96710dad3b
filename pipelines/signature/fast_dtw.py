"""FastDTW (Salvador and Chan): solve at half resolution, then refine near that path."""

import numpy as np
from numpy.typing import NDArray

from pipelines.kernel import kernel
from pipelines.signature.dtw import Path, Series


def fast_align(first: Series, second: Series, radius: int) -> tuple[float, Path]:
    """An approximation of exact DTW from above, linear in time and memory."""
    if min(len(first), len(second)) <= radius + 2:
        return _refine(first, second, np.full(len(first), 0), np.full(len(first), len(second)))
    _, coarse = fast_align(halved(first), halved(second), radius)
    rows = np.arange(len(first)) // 2
    lowest = coarse[1, np.searchsorted(coarse[0], np.maximum(rows - radius, 0))]
    highest = coarse[1, np.searchsorted(coarse[0], rows + radius, side="right") - 1]
    starts = np.maximum(2 * (lowest - radius), 0)
    return _refine(first, second, starts, np.minimum(2 * (highest + radius + 1), len(second)))


@kernel
def halved(series: Series) -> Series:
    """The means of neighbouring pairs of rows."""
    means = np.empty(((len(series) + 1) // 2, series.shape[1]), np.float32)
    for n in range(len(means)):
        for f in range(series.shape[1]):
            means[n, f] = (series[2 * n, f] + series[min(2 * n + 1, len(series) - 1), f]) / 2
    return means


@kernel
def _refine(
    first: Series, second: Series, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> tuple[float, Path]:
    """DTW over columns `starts[i]` to `ends[i]` of each row. Cell (i, j) is at `row[i] + j`."""
    row, cells = np.empty(len(first), np.int64), 0
    for i in range(len(first)):
        row[i] = cells - starts[i]
        cells += ends[i] - starts[i]
    total, came_by = np.empty(cells), np.empty(cells, np.int8)
    for i in range(len(first)):
        for j in range(starts[i], ends[i]):
            best, move = (np.inf if i + j else 0.0), 0
            for step in (3, 1, 2):  # Bit 0 is a step in the first series, bit 1 in the second.
                p, q = i - (step & 1), j - (step >> 1)
                if p >= 0 and starts[p] <= q < ends[p] and total[row[p] + q] < best:
                    best, move = total[row[p] + q], step
            cost = 0.0
            for f in range(first.shape[1]):
                cost += (first[i, f] - second[j, f]) ** 2
            total[row[i] + j], came_by[row[i] + j] = best + np.sqrt(cost), move
    path = np.empty((2, len(first) + len(second)), np.int64)
    i, j, k, move = len(first) - 1, len(second) - 1, path.shape[1], 3
    while move:
        k -= 1
        path[0, k], path[1, k], move = i, j, came_by[row[i] + j]
        i, j = i - (move & 1), j - (move >> 1)
    return total[cells - 1], path[:, k:]
