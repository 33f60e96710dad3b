"""From two records to one number: place the probe, weigh the evidence, keep the best placement."""

import math
from typing import NamedTuple

import numpy as np

from pipelines.fingerprint.cells import Cells
from pipelines.fingerprint.maps import Integers, Map
from pipelines.fingerprint.minutia_clues import BACKING, MINUTIA_CLUES, weigh_minutiae
from pipelines.fingerprint.pairing import Distances, Pairs, agreement, candidates, hamming, support
from pipelines.fingerprint.record import Record, Words, codes, grid, is_imported, points
from pipelines.fingerprint.ridge_clues import FLOW_CLUES, RIDGE_CLUES, cell_places, weigh_ridges
from pipelines.fingerprint.warp import Warp, fit_warp, pair_up
from pipelines.kernel import kernel

CLUES = MINUTIA_CLUES + FLOW_CLUES + RIDGE_CLUES
NO_MATCH = -15.0
"""The score when nothing can be placed, and the lowest that there is."""
_MOST_PER_PAIR = 1.5
"""The scorers are linear, and would trust a sliver of overlap that happens to agree."""
_PLACEMENTS = 4
_GROWTH_ROUNDS = 3
_FIT_TO_SEED, _MEAN_FIT = 0.1, 0.35
"""What a pair needs to follow a seed: with the seed itself, and with those that follow it."""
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
        if fits[seed, k] > _FIT_TO_SEED:
            total = 0.0
            for other in range(count):
                total += fits[k, chosen[other]]
            if total > _MEAN_FIT * count:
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
    for _ in range(_GROWTH_ROUNDS):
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
        followers = _followers(seed, alike, fits, totals)
        warp, pairs = _grow(probe.points, reference, followers, distances)
        clues = np.zeros(CLUES, np.float32)
        clues[BACKING] = np.sqrt(backing)
        both = (probe.points, reference)
        weigh_minutiae(warp, pairs, distances, both, (probe.cells, cells), clues)
        score = _judge(clues, quick)
        if score > _HOPELESS:
            weigh_ridges(warp, probe.places, probe.cells, cells, clues[MINUTIA_CLUES:])
            score = _judge(clues, full)
        score = min(score, 0.5 + _MOST_PER_PAIR * len(pairs))
        if score > best or not len(best_pairs):
            best, best_clues, best_pairs = max(score, NO_MATCH), clues, pairs
    return best, best_clues, best_pairs


@kernel
def match_each(
    record: Record, words: Words, starts: Integers, slots: Integers, scorers: Map
) -> Map:
    """One record's scores against the chosen ones of those that lie end to end in `words`."""
    probe = unpack(record)
    scores = np.empty(len(slots), np.float32)
    for k in range(len(slots)):
        scores[k] = match(probe, words[starts[slots[k]] :], scorers)[0]
    return scores


@kernel
def pool_touches(scores: Map, owners: Integers, fingers: int) -> Map:
    """Each finger's score from those of its touches, or minus infinity if it has none."""
    best, second = np.full(fingers, NO_MATCH, np.float32), np.zeros(fingers, np.float32)
    counts = np.zeros(fingers, np.int32)
    for k in range(len(scores)):
        finger = owners[k]
        second[finger] = max(second[finger], min(best[finger], scores[k]))
        best[finger] = max(best[finger], scores[k])
        counts[finger] += 1
    for finger in range(fingers):
        if not counts[finger]:
            best[finger] = -np.inf
        elif best[finger] > NO_MATCH:
            # Every further touch is another chance for an impostor, unless a second bears it out.
            doubt = max(math.log(counts[finger]) - 0.5 * second[finger], 0.0)
            best[finger] = max(best[finger] - doubt, NO_MATCH)
    return best
