"""`dtw_distances` beside dtaidistance's C code, on one thread, packing included."""

from collections.abc import Callable
from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import NDArray

from pipelines.signature import dtw_distances

REFERENCES = 5


def peer(probe: NDArray[np.float64], references: list[NDArray[np.float64]]) -> list[float]:
    return [dtw_ndim.distance_fast(probe, other, use_pruning=False) ** 2 for other in references]


def seconds(work: Callable[[], object], number: int) -> float:
    return min(repeat(work, timer=process_time, number=number, repeat=7)) / number


def main() -> None:
    random = np.random.default_rng(0)
    print("| features | points | ns a cell | dtaidistance | times as fast | relative error |")
    print("|---|---|---|---|---|---|")
    for features in (2, 12):
        for points in (200, 400, 600):
            probe, *references = random.normal(size=(REFERENCES + 1, points, features)).cumsum(1)
            error = np.abs(dtw_distances(probe, references) / peer(probe, references) - 1).max()
            ours, theirs = (
                seconds(partial(work, probe, references), number) * 1e9 / REFERENCES / points**2
                for work, number in ((dtw_distances, 20), (peer, 2))
            )
            print(
                f"| {features} | {points} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.1f} "
                f"| {error:.0e} |"
            )


if __name__ == "__main__":
    main()
