"""A glance at a record, some fifty times quicker than a comparison, to shortlist a gallery."""

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.pairing import popcount
from pipelines.fingerprint.record import TURN, Record, Words, minutia_count, record_length
from pipelines.kernel import kernel

_GLANCED = 48
"""The probe's best minutiae that take part."""
_NEAR = 46
"""Of the first 128 bits, fewer than this differ where descriptors count as alike."""
_BINS = 16


@kernel
def screen(probe: Record, words: Words, starts: NDArray[np.int64]) -> Map:
    """For each entry, the most votes that alike minutiae give to any one rotation."""
    own = minutia_count(probe)
    used = min(own, _GLANCED)
    # Whole vectors, so that the loop below has no remainder.
    lanes = -(-used // 16) * 16
    first, second = np.zeros(lanes, np.uint64), np.zeros(lanes, np.uint64)
    for i in range(used):
        first[i], second[i] = probe[1 + own + i], probe[1 + 2 * own + i]
    nearest = np.empty(lanes, np.int64)
    votes = np.empty(_BINS, np.float32)
    scores = np.zeros(len(starts) - 1, np.float32)
    for entry in range(len(scores)):
        start = starts[entry]
        while start < starts[entry + 1]:
            count = np.int64(words[start]) & 0xFFFF
            for i in range(lanes):
                nearest[i] = _NEAR << 8
            for j in range(start + 1, start + 1 + count):
                turn = np.int64(words[j]) >> 32 & TURN - 1
                a, b = words[j + count], words[j + 2 * count]
                for i in range(lanes):
                    distance = np.int64(popcount(first[i] ^ a) + popcount(second[i] ^ b))
                    nearest[i] = min(nearest[i], distance << 8 | turn)
            for k in range(_BINS):
                votes[k] = 0
            for i in range(used):
                rotation = nearest[i] - (np.int64(probe[1 + i]) >> 32) & TURN - 1
                votes[rotation * _BINS // TURN] += (_NEAR - (nearest[i] >> 8)) ** 2
            best = np.float32(0)
            for k in range(_BINS):
                best = max(best, votes[k] + votes[(k + 1) % _BINS])
            scores[entry] = max(scores[entry], best / np.sqrt(count + 10))
            start += record_length(words[start:])
    return scores
