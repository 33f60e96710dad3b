"""`dtw_distances` beside dtaidistance's C code, on one thread, packing included."""

from itertools import product, starmap

import numpy as np

from benchmarks import peers
from benchmarks.markdown import print_table
from benchmarks.timing import best_seconds
from pipelines.signature import dtw_distances

REFERENCES = 5


def row(features: int, points: int) -> list[object]:
    random = np.random.default_rng(0)
    probe, *references = random.normal(size=(REFERENCES + 1, points, features)).cumsum(1)
    ratios = dtw_distances(probe, references) / peers.dtw_distances(probe, references)
    ours = best_seconds(lambda: dtw_distances(probe, references), tries=7, calls=20)
    theirs = best_seconds(lambda: peers.dtw_distances(probe, references), tries=7, calls=2)
    per_cell = (f"{seconds * 1e9 / REFERENCES / points**2:.2f}" for seconds in (ours, theirs))
    return [features, points, *per_cell, f"{theirs / ours:.1f}", f"{np.abs(ratios - 1).max():.0e}"]


def main() -> None:
    header = ["features", "points", "ns a cell", "dtaidistance", "times as fast", "relative error"]
    print_table(header, starmap(row, product((2, 12), (200, 400, 600))))


if __name__ == "__main__":
    main()
