"""Compares palms over shifts, turns and changes of scale, and lets the skin stretch a little.

Each of 4 by 4 blocks is compared once at every shift. A turn or a change of scale only shifts each
block differently, so trying one costs sixteen additions of those tables and no more bit counting.
"""

import numpy as np
from numpy.typing import NDArray

from pipelines.codes.records import Floats, Words
from pipelines.kernel import kernel, popcount
from pipelines.palm.code import PATCH, PATCHES, SHIFTS, WORDS

Gains = NDArray[np.int16]

_BLOCKS = 16
_TABLE = SHIFTS * SHIFTS
_BITS = PATCHES * PATCHES * WORDS * 64
# Tables are flat. A shift that runs off one lands on zeros or on another row: both mean chance.
_SLACK = 8 * SHIFTS
_NO_SHIFT = _SLACK + (SHIFTS + 1) * (SHIFTS // 2)
_UNMOVED_SHARES = ((0, 0.6), (-1, 0.75), (1, 0.75), (-SHIFTS, 0.75), (SHIFTS, 0.75))


def _poses() -> NDArray[np.int64]:
    """Where each block's table starts, for turns of up to 10 degrees and scales of up to 17%."""
    steps = np.arange(-4, 5)
    warps = (steps + 1j * steps[:, None]).ravel()
    places = np.array([-1, -1 / 3, 1 / 3, 1])
    moves = np.round(warps[np.abs(warps) < 4.5, None] * (places + 1j * places[:, None]).ravel())
    return np.asarray(_SLACK + moves.real + SHIFTS * moves.imag, np.int64)


_POSES = _poses()


@kernel
def match(codes: Words, searchable: Words) -> Floats:
    """Each code's similarity: bits that agree less bits that differ, as a share."""
    gains = np.zeros((_BLOCKS, _TABLE + 2 * _SLACK), np.int16)
    totals = np.empty(_TABLE, np.int16)
    similarities = np.empty(len(codes))
    for reference in range(len(codes)):
        _compare_blocks(codes[reference], searchable, gains)
        _discount_unmoved(gains)
        rigid, pose = -_BITS, 0
        for tried in range(len(_POSES)):
            peak = _add_blocks(gains, tried, totals)
            if peak > rigid:
                rigid, pose = peak, tried
        _add_blocks(gains, pose, totals)
        shift = 0
        while totals[shift] != rigid:
            shift += 1
        similarities[reference] = (rigid + _stretched(gains, pose, shift)) / (2 * _BITS)
    return similarities


@kernel
def _compare_blocks(code: Words, searchable: Words, gains: Gains) -> None:
    down = PATCH * SHIFTS
    for block in range(_BLOCKS):
        row, column = 2 * (block // 4), 2 * (block % 4)
        table = gains[block, _SLACK:]
        for shift in range(_TABLE):
            table[shift] = _BITS // _BLOCKS
        for x in range(column, column + 2):
            a, b, c, d = code[x, 0, row], code[x, 1, row], code[x, 0, row + 1], code[x, 1, row + 1]
            first, second = searchable[x, 0, row * down :], searchable[x, 1, row * down :]
            for shift in range(_TABLE):
                upper = popcount(a ^ first[shift]) + popcount(b ^ second[shift])
                lower = popcount(c ^ first[shift + down]) + popcount(d ^ second[shift + down])
                table[shift] -= 2 * np.int16(upper + lower)


@kernel
def _discount_unmoved(gains: Gains) -> None:
    """Smears on the glass agree at no shift, whoever's palm lies behind them, so that counts less.

    A palm that lies just as it did before agrees well enough to bear it.
    """
    for block in range(_BLOCKS):
        for offset, share in _UNMOVED_SHARES:
            gain = gains[block, _NO_SHIFT + offset]
            gains[block, _NO_SHIFT + offset] = min(gain, np.int16(share * gain))


@kernel
def _add_blocks(gains: Gains, pose: int, totals: Gains) -> int:
    """Fill in a pose's total at every shift, and return the highest."""
    for shift in range(_TABLE):
        totals[shift] = 0
    for block in range(0, _BLOCKS, 4):
        a, b = gains[block, _POSES[pose, block] :], gains[block + 1, _POSES[pose, block + 1] :]
        c = gains[block + 2, _POSES[pose, block + 2] :]
        d = gains[block + 3, _POSES[pose, block + 3] :]
        for shift in range(_TABLE):
            totals[shift] += a[shift] + b[shift] + c[shift] + d[shift]
    peak = totals[0]
    for shift in range(_TABLE):
        peak = max(peak, totals[shift])
    return int(peak)


@kernel
def _stretched(gains: Gains, pose: int, shift: int) -> int:
    """The total when each block may move one step from where the pose puts it."""
    total = 0
    for block in range(_BLOCKS):
        place = _POSES[pose, block] + shift
        best = gains[block, place]
        for row in range(place - SHIFTS, place + SHIFTS + 1, SHIFTS):
            best = max(best, gains[block, row - 1], gains[block, row], gains[block, row + 1])
        total += best
    return total
