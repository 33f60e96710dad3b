"""Compares iris codes over head tilts, letting each quarter slip to absorb a misplaced centre."""

import numpy as np

from pipelines.codes.records import Floats, Words
from pipelines.iris.code import COLUMNS, TURNS, WORDS
from pipelines.kernel import kernel, popcount

_QUARTERS = 4
_QUARTER = COLUMNS * WORDS // _QUARTERS
_TILTS = 2 * TURNS + 1
_BITS = COLUMNS * WORDS * 64
# Keeps a sliver of overlap from looking significant.
_DOUBT_BITS = 400


@kernel
def match(codes: Words, searchable: Words) -> Floats:
    """Each code's similarity, which is 1 for equal and wholly visible irises.

    Agreement is divided by the root of the bits compared, so that chance reaches the same level
    however much the lids hide.
    """
    counts = np.empty((2, _TILTS, _QUARTERS), np.int64)
    gains, compared = counts[0], counts[1]
    similarities = np.empty(len(codes))
    for reference in range(len(codes)):
        for quarter in range(_QUARTERS):
            start = quarter * _QUARTER
            bits, mask = codes[reference, 0, start:], codes[reference, 1, start:]
            for tilt in range(_TILTS):
                turned = start + tilt * WORDS
                other_bits, other_mask = searchable[0, turned:], searchable[1, turned:]
                # Two counts share one word, which halves the work of summing across lanes.
                both = np.uint64(0)
                for word in range(_QUARTER):
                    shared = mask[word] & other_mask[word]
                    differing = popcount(shared & (bits[word] ^ other_bits[word]))
                    both += differing + (popcount(shared) << np.uint64(32))
                compared[tilt, quarter] = np.int64(both) >> 32
                gains[tilt, quarter] = compared[tilt, quarter] - 2 * (np.int64(both) & 0xFFFFFFFF)
        best = -np.inf
        for tilt in range(1, _TILTS - 1):
            gain, overlap = 0, _DOUBT_BITS
            for quarter in range(_QUARTERS):
                gain += max(
                    gains[tilt - 1, quarter], gains[tilt, quarter], gains[tilt + 1, quarter]
                )
                overlap += compared[tilt, quarter]
            best = max(best, gain / np.sqrt(overlap * _BITS))
        similarities[reference] = best
    return similarities
