"""Two looks at a record, each much quicker than a comparison, to shortlist a gallery."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.pairing import agreement, candidates, hamming, support
from pipelines.fingerprint.record import (
    TURN,
    Record,
    Words,
    codes,
    minutia_count,
    points,
    record_length,
)
from pipelines.kernel import kernel, popcount

_GLANCED = 48
"""The best minutiae of each record that take part."""
_NEAR = 42
"""Of the first 128 bits, fewer than this differ where descriptors count as alike."""
_BINS = 16


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, address: Any) -> Any:
    """A hint to the processor, in LLVM's portable form: read, keep close, data."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, flag = cgutils.voidptr_t, cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [builder.inttoptr(values[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(address), generate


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
    scores = np.full(len(starts) - 1, -1, np.float32)
    for entry in range(len(scores)):
        start = starts[entry]
        # A large gallery is not in the cache, so fetch the next entry while working on this one.
        for word in range(starts[entry + 1], min(starts[entry + 1] + 4 * _GLANCED, len(words)), 8):
            _prefetch(words.ctypes.data + 8 * word)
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


@kernel
def backing(
    probe: Record, words: Words, starts: NDArray[np.int64], slots: NDArray[np.int64]
) -> Map:
    """For the chosen entries, the support of the likeliest placement: a comparison's first step."""
    own, own_codes = points(probe), codes(probe)
    scores = np.full(len(slots), -1, np.float32)
    for k in range(len(slots)):
        start = starts[slots[k]]
        while start < starts[slots[k] + 1]:
            record = words[start:]
            distances = hamming(own_codes, codes(record))
            alike = candidates(distances)
            for total in support(agreement(own, points(record), alike), alike, distances):
                scores[k] = max(scores[k], total)
            start += record_length(record[0])
    return scores
