"""The iris code: the phase of four Gabor filters over the strip, and a mask of bits to trust."""

from dataclasses import replace

import numpy as np

from pipelines.codes.filters import blur, gabor, responses
from pipelines.codes.records import Mask, Words
from pipelines.iris.unwrapping import ANGLES, ONCE_ROUND, Strip

COLUMNS = ANGLES // 2
WORDS = 2
"""For each column: 16 rings of 8 bits."""
TURNS = 10
"""The probe is tried this many columns each way: 28 degrees."""

_WAVES = (
    gabor(8, 0, (2.8, 2)),
    gabor(18, 0, (6, 2)),
    gabor(9, 1, (2.5, 2.8)),
    gabor(9, -1, (2.5, 2.8)),
)
_FAINTEST_TEXTURE = 0.02
_BANK = [part for wave in _WAVES for part in (wave.real, wave.imag)]


def phases(strip: Strip) -> tuple[Mask, Mask]:
    """A plane of bits for each filter, and where they rest on visible texture."""
    bits = responses(strip.texture, _BANK)[ONCE_ROUND][:, ::2, ::2] > 0
    # A burnt-out or painted area gives the same bits in anyone's eye.
    textured = blur(np.abs(strip.texture), 2, 1) > _FAINTEST_TEXTURE
    trusted = textured & (blur(strip.visible, 2, 1) > 0.5)
    return bits, trusted[ONCE_ROUND][::2, ::2]


def pack(bits: Mask, trusted: Mask) -> tuple[Words, Words]:
    """A row of bits and a row of mask, column by column; and the same with the ends repeated."""
    planes = np.array([np.packbits(bits, axis=0)[0], np.uint8(255) * trusted])
    code = planes.transpose(0, 2, 1).reshape(2, -1).view(np.uint64)
    ends = TURNS * WORDS
    return code, np.concatenate([code[:, -ends:], code, code[:, :ends]], axis=1)


def turns(code: Words) -> Words:
    """The code at enough angles that the matcher's tilts cover the circle. The first is upright."""
    steps = range(0, COLUMNS, 2 * TURNS - 1)
    return np.array([np.roll(code, step * WORDS, axis=1) for step in steps])


def mirrored(strip: Strip) -> Words:
    """The code of the eye's mirror image."""
    backwards = replace(strip, texture=strip.texture[:, ::-1], visible=strip.visible[:, ::-1])
    return pack(*phases(backwards))[0]
