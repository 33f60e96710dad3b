"""The sign of each crease filter, packed so that one pair of words describes one patch."""

import numpy as np

from pipelines.codes import redundancy
from pipelines.codes.records import Mask, Pixels, Words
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
_TEMPLATE_FILLER, _PROBE_FILLER = np.random.RandomState(0).randint(
    0, 2**DIRECTIONS, (2, _PADDED, _PADDED), np.uint8
)


def encode(creases: Creases) -> tuple[Words, Words]:
    """The patches of the grid, and the patches at every shift of it."""
    signs = creases.lines > 0
    probe = _patches(_padded(signs, creases.visible, _PROBE_FILLER))
    # In a strip of this width, all the shifts of one patch lie together in memory.
    strips = np.array([probe[:, :, x : x + SHIFTS] for x in range(0, SIDE, PATCH)])
    return _grid(signs, creases.visible), strips.reshape(PATCHES, WORDS, _ROWS * SHIFTS)


def reflections(creases: Creases) -> Words:
    """The codes of the picture mirrored left to right, top to bottom, and both ways."""
    signs, visible = creases.lines > 0, creases.visible
    mirrored = signs[-np.arange(DIRECTIONS)]
    flips = ((mirrored, -1), (mirrored, -2), (signs, (-2, -1)))
    return np.array([_grid(np.flip(bits, axes), np.flip(visible, axes)) for bits, axes in flips])


def weight(creases: Creases) -> float:
    return redundancy.weight(creases.lines[:, ::2, ::2] > 0, creases.visible[::2, ::2], columns=2)


def _grid(signs: Mask, visible: Mask) -> Words:
    """By column, word and row."""
    patches = _patches(_padded(signs, visible, _TEMPLATE_FILLER))
    grid = np.s_[_BORDER : _BORDER + SIDE : PATCH]
    return patches[:, grid, grid].transpose(2, 0, 1).copy()


def _padded(signs: Mask, visible: Mask, filler: Pixels) -> Words:
    padded = filler.astype(np.uint64)
    inner = padded[_BORDER:-_BORDER, _BORDER:-_BORDER]
    np.copyto(inner, np.packbits(signs, axis=0)[0], where=visible)
    return padded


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
