"""A glance at a record, some fifty times quicker than a comparison, to shortlist a gallery."""

import numpy as np
from numpy.typing import NDArray

from pipelines.bits import popcount
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.record import TURN, Record, Words, minutia_count, record_length
from pipelines.kernel import kernel

_GLANCED = 48
"""The best minutiae of each record that take part."""
_NEAR = 42
"""Of the first 128 bits, fewer than this differ where descriptors count as alike."""
_BINS = 16


@kernel
def _key(first: np.uint64, second: np.uint64, turn: np.int64) -> np.int64:
    return np.int64(np.int64(popcount(first) + popcount(second)) << 8 | turn & TURN - 1)


@kernel
def screen(probe: Record, words: Words, starts: NDArray[np.int64]) -> Map:
    """For each entry, the most votes that alike minutiae give to any one rotation."""
    own = minutia_count(probe)
    used = min(own, _GLANCED)
    # Whole vectors, so that the innermost loop has no remainder.
    lanes = -(-used // 16) * 16
    first, second = np.zeros(lanes, np.uint64), np.zeros(lanes, np.uint64)
    for i in range(used):
        first[i], second[i] = probe[1 + own + i], probe[1 + 2 * own + i]
    nearest = np.empty(lanes, np.int64)
    votes = np.empty(_BINS + 1, np.int64)
    scores = np.zeros(len(starts) - 1, np.float32)
    for entry in range(len(scores)):
        start = starts[entry]
        while start < starts[entry + 1]:
            count = np.int64(words[start]) & 0xFFFF
            last = start + min(count, _GLANCED)
            for i in range(lanes):
                nearest[i] = _NEAR << 8
            # Three minutiae a pass spare most of the loads and stores.
            for j in range(start + 1, last + 1, 3):
                k, m = min(j + 1, last), min(j + 2, last)
                ja, jb, jt = words[j + count], words[j + 2 * count], np.int64(words[j]) >> 32
                ka, kb, kt = words[k + count], words[k + 2 * count], np.int64(words[k]) >> 32
                ma, mb, mt = words[m + count], words[m + 2 * count], np.int64(words[m]) >> 32
                for i in range(lanes):
                    a, b = first[i], second[i]
                    least = min(_key(a ^ ja, b ^ jb, jt), _key(a ^ ka, b ^ kb, kt))
                    nearest[i] = min(min(nearest[i], least), _key(a ^ ma, b ^ mb, mt))
            for k in range(_BINS):
                votes[k] = 0
            for i in range(used):
                rotation = nearest[i] - (np.int64(probe[1 + i]) >> 32) & TURN - 1
                margin = _NEAR - (nearest[i] >> 8)
                votes[np.uint64(rotation // (TURN // _BINS))] += margin * margin
            votes[_BINS], best = votes[0], 0
            for k in range(_BINS):
                best = max(best, votes[k] + votes[k + 1])
            scores[entry] = max(scores[entry], best / np.sqrt(last - start + 10))
            start += record_length(words[start])
    return scores
