"""From two records to one number: place the probe, weigh the evidence, keep the best placement."""

import math
from typing import NamedTuple

import numpy as np

from pipelines.fingerprint.evidence import CLUES, cell_places, weigh_minutiae, weigh_ridges
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.pairing import Distances, Pairs, agreement, candidates, hamming, support
from pipelines.fingerprint.record import (
    Cells,
    Record,
    Words,
    codes,
    grid,
    is_imported,
    points,
    record_length,
)
from pipelines.fingerprint.warp import Warp, fit_warp, pair_up
from pipelines.kernel import kernel

NO_MATCH = -15.0
"""The score when nothing can be placed, and the lowest that there is."""
_MOST_PER_PAIR = 1.5
_PLACEMENTS = 4
_HOPELESS = -4.0
"""At this score from the minutiae alone, the ridges are not looked at."""
_CERTAIN = 15.0
"""Past this score no other placement is tried."""
_RIVAL = 0.5
"""A placement is tried if it has this share of the first one's support."""


class Probe(NamedTuple):
    """A record, unpacked once for many comparisons."""

    points: Map
    codes: Words
    cells: Cells
    places: Map
    imported: bool


@kernel
def unpack(record: Record) -> Probe:
    """Make a record ready to be compared with others."""
    cells = grid(record)
    return Probe(points(record), codes(record), cells, cell_places(cells), is_imported(record))


@kernel
def _judge(clues: Map, scorer: Map) -> float:
    """A scorer is a weight for each clue, then a constant."""
    score = scorer[CLUES]
    for k in range(CLUES):
        score += scorer[k] * clues[k]
    return float(score)


@kernel
def _followers(seed: int, pairs: Pairs, fits: Map, totals: Map) -> Pairs:
    """The seed and the pairs that agree with it and with each other. None of them seeds again."""
    chosen = np.empty(len(pairs), np.int64)
    chosen[0], count = seed, 1
    for k in range(len(pairs)):
        if fits[seed, k] > 0.1:
            total = 0.0
            for other in range(count):
                total += fits[k, chosen[other]]
            if total > 0.35 * count:
                chosen[count] = k
                count += 1
    followers = np.empty((count, 2), np.int64)
    for k in range(count):
        followers[k, 0], followers[k, 1] = pairs[chosen[k], 0], pairs[chosen[k], 1]
        totals[chosen[k]] = 0
    return followers


@kernel
def _grow(probe: Map, reference: Map, pairs: Pairs, distances: Distances) -> tuple[Warp, Pairs]:
    """Warp by the pairs, pair up what then meets, and repeat while that gains any."""
    warp = fit_warp(probe, reference, pairs)
    for _ in range(3):
        grown = pair_up(warp, probe, reference, distances)
        if not len(grown):
            break
        settled = len(grown) <= len(pairs) + 1
        pairs, warp = grown, fit_warp(probe, reference, grown)
        if settled:
            break
    return warp, pairs


@kernel
def _place_of_highest(values: Map) -> int:
    """A kernel that calls `np.argmax` imports SciPy when it is loaded."""
    place = 0
    for k in range(1, len(values)):
        if values[k] > values[place]:
            place = k
    return place


@kernel
def match(probe: Probe, record: Record, scorers: Map) -> tuple[float, Map, Pairs]:
    """The best placement's score, its clues and its pairs of minutiae."""
    best, best_clues, best_pairs = NO_MATCH, np.zeros(CLUES, np.float32), np.empty((0, 2), np.int64)
    reference, cells = points(record), grid(record)
    if not probe.points.shape[1] or not reference.shape[1]:
        return best, best_clues, best_pairs
    quick, full = scorers[int(probe.imported or is_imported(record))]
    distances = hamming(probe.codes, codes(record))
    alike = candidates(distances)
    fits = agreement(probe.points, reference, alike)
    totals = support(fits, alike, distances)
    needed = 0.0
    for _ in range(_PLACEMENTS):
        seed = _place_of_highest(totals)
        backing = totals[seed]
        if backing <= needed or best > _CERTAIN:
            break
        needed = max(needed, _RIVAL * backing)
        warp, pairs = _grow(
            probe.points, reference, _followers(seed, alike, fits, totals), distances
        )
        clues = np.zeros(CLUES, np.float32)
        clues[0] = np.sqrt(backing)
        both = (probe.points, reference)
        weigh_minutiae(warp, pairs, distances, both, (probe.cells, cells), clues)
        score = _judge(clues, quick)
        if score > _HOPELESS:
            weigh_ridges(warp, probe.places, probe.cells, cells, clues)
            score = _judge(clues, full)
        # The scorers are linear, and would trust a sliver of overlap that happens to agree.
        score = min(score, 0.5 + _MOST_PER_PAIR * len(pairs))
        if score > best or not len(best_pairs):
            best, best_clues, best_pairs = max(score, NO_MATCH), clues, pairs
    return best, best_clues, best_pairs


@kernel
def match_touches(probe: Probe, records: Words, scorers: Map) -> float:
    """The score against one finger's records, which follow one another."""
    best = second = NO_MATCH
    start = count = 0
    while start < len(records):
        score = match(probe, records[start:], scorers)[0]
        best, second = max(best, score), max(second, min(best, score))
        start, count = start + record_length(records[start]), count + 1
    # Every further touch is another chance for an impostor, unless a second one bears it out.
    return max(best - max(math.log(count) - 0.5 * max(second, 0.0), 0.0), NO_MATCH)
