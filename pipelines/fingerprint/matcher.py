"""From two records to one number: place the probe, weigh the evidence, keep the best placement."""

import math
from typing import NamedTuple

import numpy as np

from pipelines.fingerprint.evidence import CLUES, cell_places, weigh_minutiae, weigh_ridges
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.pairing import Pairs, agreement, candidates, hamming, support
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
from pipelines.fingerprint.warp import fit_warp, pair_up
from pipelines.kernel import kernel

NO_MATCH = -15.0
"""The score when nothing can be placed, and the lowest that there is."""
_PLACEMENTS = 3
_RIVAL = 0.6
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
def judge(clues: Map, scorer: Map) -> float:
    """One hidden layer. A row of `scorer` is a unit's weights, its bias and its say."""
    score = 0.0
    for unit in range(len(scorer)):
        total = scorer[unit, CLUES]
        for k in range(CLUES):
            total += scorer[unit, k] * clues[k]
        score += max(total, 0.0) * scorer[unit, CLUES + 1]
    return score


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
def match(probe: Probe, record: Record, scorers: Map) -> tuple[float, Map, Pairs]:
    """The best placement's score, its clues and its pairs of minutiae."""
    best, best_clues, best_pairs = NO_MATCH, np.zeros(CLUES, np.float32), np.empty((0, 2), np.int64)
    reference, cells = points(record), grid(record)
    if not probe.points.shape[1] or not reference.shape[1]:
        return best, best_clues, best_pairs
    scorer = scorers[int(probe.imported or is_imported(record))]
    distances = hamming(probe.codes, codes(record))
    alike = candidates(distances)
    fits = agreement(probe.points, reference, alike)
    totals = support(fits, alike, distances)
    needed = 0.0
    for _ in range(_PLACEMENTS):
        seed = int(np.argmax(totals))
        backing = totals[seed]
        if backing <= needed:
            break
        needed = max(needed, _RIVAL * backing)
        pairs = _followers(seed, alike, fits, totals)
        warp = fit_warp(probe.points, reference, pairs)
        for _ in range(3):
            grown = pair_up(warp, probe.points, reference, distances)
            if not len(grown):
                break
            settled = len(grown) <= len(pairs)
            pairs, warp = grown, fit_warp(probe.points, reference, grown)
            if settled:
                break
        clues = np.empty(CLUES, np.float32)
        clues[0] = np.sqrt(backing)
        both = (probe.points, reference)
        weigh_minutiae(warp, pairs, distances, both, (probe.cells, cells), clues)
        weigh_ridges(warp, probe.places, probe.cells, cells, clues)
        score = judge(clues, scorer)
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
        start, count = start + record_length(records[start:]), count + 1
    # Every further touch is another chance for an impostor.
    return max(best - math.log(count), NO_MATCH)
