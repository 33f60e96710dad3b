"""Fingerprint extraction and comparison beside nbis-py, and a search of 100,000 fingers."""

import time
import tracemalloc
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from itertools import cycle, islice
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy.fingerprint import FVC, IMPRESSIONS, pictures
from pipelines.fingerprint import Gallery, Template, extract
from pipelines.fingerprint.model import shipped_model, threshold
from pipelines.images import read_image
from streamer.errors import Refused

FLAT_SETS = [*FVC, "crossmatch"]
GALLERY_SIZE = 100_000


def mean_seconds(work: Callable[[Any], object], inputs: Iterable[Any], repeats: int = 3) -> float:
    """CPU time: the mean over the inputs of each one's best run."""
    best = []
    for item in inputs:
        runs = []
        for _ in range(repeats):
            start = time.process_time()
            work(item)
            runs.append(time.process_time() - start)
        best.append(min(runs))
    return float(np.mean(best))


def time_ours(name: str) -> list[float]:
    images = [read_image(path) for path in pictures(name)[:80]]
    templates = [extract(image.pixels, image.dpi or 500) for image in images]
    extraction = mean_seconds(lambda image: extract(image.pixels, image.dpi), images[::4])
    return [extraction, mean_seconds(Gallery(templates).scores, templates[::4]) / len(templates)]


def time_nbis(name: str) -> list[float]:
    import nbis

    settings = nbis.NbisExtractorSettings(
        min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
    )
    find = nbis.new_nbis_extractor(settings).extract_minutiae
    files = [path.read_bytes() for path in pictures(name)[:80:4]]
    templates = [find(file) for file in files]
    pairs = [(a, b) for k, a in enumerate(templates) for b in templates[:k]]
    return [mean_seconds(find, files, 2), mean_seconds(lambda p: p[0].compare(p[1]), pairs, 1)]


def print_pairs() -> None:
    timers = [time_ours, time_nbis] if find_spec("nbis") else [time_ours]
    print("| set | extraction, ms | comparison, µs | nbis-py, ms | nbis-py, µs |")
    rows = {name: np.array([timer(name) for timer in timers]) * (1e3, 1e6) for name in FLAT_SETS}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(f"{value:.1f}" for value in row.flat) + " |")
    if time_nbis in timers:
        print("Times as fast as nbis-py:", np.round(rows["mean"][1] / rows["mean"][0], 1))


def print_search() -> None:
    """Nobody has 100,000 prints to hand: mirrored, rescaled ones stand in, each many times."""
    images = [read_image(path) for name in FLAT_SETS for path in pictures(name)]
    own = [extract(image.pixels, image.dpi or 500) for image in images]
    strangers: list[Template] = []
    for scale in (0.94, 1, 1.06):
        for image in images:
            with suppress(Refused):
                strangers.append(extract(image.pixels[:, ::-1], scale * (image.dpi or 500)))
    mates = own[::IMPRESSIONS]
    tracemalloc.start()
    gallery = Gallery([*mates, *islice(cycle(strangers), GALLERY_SIZE - len(mates))])
    memory = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    # Copies score alike, so a scan of the distinct templates tells what a full one would find.
    distinct = Gallery([*mates, *strangers])
    probes = [(k // IMPRESSIONS, probe) for k, probe in enumerate(own) if k % IMPRESSIONS]
    scanned = [(mate, probe, distinct.scores(probe)) for mate, probe in probes]
    found = [
        (mate, probe, scores[mate]) for mate, probe, scores in scanned if scores.argmax() == mate
    ]
    lost = [score for mate, probe, score in found if gallery.search(probe, 1)[0][0] != mate]
    limit = threshold(shipped_model().calibration, None, GALLERY_SIZE)
    seconds = mean_seconds(gallery.search, [probe for _, probe in probes[::30]])
    change = mean_seconds(
        lambda position: gallery.add(gallery.remove(position)), range(0, 9999, 99)
    )
    print(f"\n{len(gallery):,} fingers, {len(strangers):,} distinct strangers")
    print(f"search: {seconds * 1e3:.0f} ms; memory: {memory / len(gallery):.0f} bytes a finger")
    print(f"removal and addition: {change * 1e6:.0f} µs")
    print(f"a full scan ranks {len(found)} of {len(probes)} mates first; search loses {len(lost)},")
    print(f"of which {sum(score >= limit for score in lost)} reach the gallery's threshold")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        print_pairs()
        print_search()
