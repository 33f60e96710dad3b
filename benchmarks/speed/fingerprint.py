"""Fingerprint extraction and comparison beside nbis-py."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.accuracy.fingerprint import FLAT, SETS, pictures
from benchmarks.markdown import print_table
from benchmarks.timing import best_seconds
from pipelines.fingerprint import Gallery, extract
from pipelines.fingerprint.classes.classifier import read_picture

PICTURES, EVERY = 80, 4
"""Of each set, the first 80 make the gallery, and every fourth of those is timed."""


def mean_seconds(work: Callable[[Any], object], inputs: Iterable[Any], tries: int = 3) -> float:
    return float(np.mean([best_seconds(partial(work, item), tries) for item in inputs]))


def time_ours(name: str) -> list[float]:
    inputs = [read_picture(path) for path in pictures(name)[:PICTURES]]
    templates = [extract(*each) for each in inputs]
    return [
        mean_seconds(lambda each: extract(*each), inputs[::EVERY]),
        mean_seconds(Gallery(templates).scores, templates[::EVERY]) / len(templates),
    ]


def time_nbis(name: str) -> list[float]:
    find = peers.nbis_extractor().extract_minutiae
    files = [path.read_bytes() for path in pictures(name)[:PICTURES:EVERY]]
    pairs = combinations(map(find, files), 2)
    return [mean_seconds(find, files, 2), mean_seconds(lambda p: p[1].compare(p[0]), pairs, 1)]


def main() -> None:
    has_peer = find_spec("nbis")
    times = {
        name: np.array([*time_ours(name), *(time_nbis(name) if has_peer else [np.nan] * 2)])
        for name in SETS
    }
    times["mean but for sd4"] = np.mean([times[name] for name in FLAT], axis=0)
    units = np.array([1e3, 1e6, 1e3, 1e6])
    header = ["extraction, ms", "comparison, µs", "nbis-py, ms", "nbis-py, µs"]
    print_table(
        ["set", *header, "extraction, times as fast", "comparison, times as fast"],
        ([name, *(t * units).round(1), *(t[2:] / t[:2]).round(1)] for name, t in times.items()),
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main()
