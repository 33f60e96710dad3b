"""The search that finds circles and lids alike: slide each of some curves over a table of gains."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.codes.records import Plane
from pipelines.kernel import kernel


def best_curve(
    gains: ArrayLike, curves: NDArray[np.int64], positions: int, costs: ArrayLike = 0
) -> tuple[int, int]:
    """The curve and position that gather the most, less the curve's cost.

    A curve names a column in each row of `gains`, and a position is added to all of them.
    """
    totals = np.zeros((len(curves), positions), np.float32)
    _gather(np.ascontiguousarray(gains, np.float32), curves, totals)
    return divmod(int((totals - np.reshape(costs, (-1, 1))).argmax()), positions)


@kernel
def _gather(gains: Plane, curves: NDArray[np.int64], totals: Plane) -> None:
    for curve in range(len(curves)):
        total = totals[curve]
        for row in range(len(gains)):
            along = gains[row, curves[curve, row] :]
            for position in range(len(total)):
                total[position] += along[position]
