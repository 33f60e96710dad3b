"""The sign of each crease filter, packed so that one pair of words describes one patch."""

import numpy as np

from pipelines.codes import redundancy
from pipelines.codes.records import Words
from pipelines.kernel import kernel
from pipelines.palm.creases import DIRECTIONS, SIDE, Creases

PATCH = 8
PATCHES = SIDE // PATCH
"""Each way. A patch is sampled at every other point: 4 by 4 bytes, a bit for each direction."""
SHIFTS = 16
"""Each way, centred on no shift."""
WORDS = 2

_BORDER = SHIFTS // 2
_PADDED = SIDE + SHIFTS
_ROWS = _PADDED - PATCH
# Where there is no palm, template and probe get unrelated bits, which agree only by chance.
# RandomState's stream is frozen across NumPy releases, as stored templates need.
_FILLERS = np.random.RandomState(0).randint(0, 2**DIRECTIONS, (2, _PADDED, _PADDED), np.uint8)


def encode(creases: Creases) -> tuple[Words, Words]:
    """The patches of the grid, by column, word and row; and the patches at every shift of it."""
    signs = np.packbits(creases.lines > 0, axis=0)[0]
    padded = _FILLERS.copy()
    np.copyto(padded[:, _BORDER:-_BORDER, _BORDER:-_BORDER], signs, where=creases.visible)
    template, probe = (_patches(plane.astype(np.uint64)) for plane in padded)
    code = template[:, _BORDER::PATCH, _BORDER::PATCH][:, :PATCHES, :PATCHES].transpose(2, 0, 1)
    # In a strip of this width, all the shifts of one patch lie together in memory.
    strips = np.array([probe[:, :, x : x + SHIFTS] for x in range(0, SIDE, PATCH)])
    return code.copy(), strips.reshape(PATCHES, WORDS, _ROWS * SHIFTS)


def weight(creases: Creases) -> float:
    return redundancy.weight(creases.lines[:, ::2, ::2] > 0, creases.visible[::2, ::2], columns=2)


@kernel
def _patches(signs: Words) -> Words:
    """The words of the patch that starts at each point."""
    words = np.zeros((WORDS, _ROWS, _ROWS), np.uint64)
    for point in range(16):
        row, column, place = 2 * (point // 4), 2 * (point % 4), np.uint64(8 * (point % 8))
        for y in range(_ROWS):
            source, target = signs[y + row, column:], words[point // 8, y]
            for x in range(_ROWS):
                target[x] |= source[x] << place
    return words
