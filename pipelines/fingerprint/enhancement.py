"""Gabor filtering along the ridges.

The result is a wave: two channels, the real and imaginary part. The real part is the enhanced
picture, positive on ridges. The phase grows a quarter turn on from the ridges' angle.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.fingerprint.frequency import HIGHEST, LOWEST
from pipelines.fingerprint.maps import BLOCK, Map, Mask, to_pixels
from pipelines.kernel import kernel

SIDE = 16
_ANGLES = 32
_FREQUENCIES = 12


def enhance(
    ridges: Map, angle: Map, frequency: Map, mask: Mask, along: float, across: float
) -> Map:
    """The wave. `angle` is by pixel; `along` and `across` are the filter's sigmas in pixels."""
    turn = np.minimum((angle * np.float32(_ANGLES / np.pi)).astype(np.int32), _ANGLES - 1)
    octave = np.log(np.clip(frequency, LOWEST, HIGHEST) / LOWEST) / np.log(HIGHEST / LOWEST)
    pitch = (to_pixels(octave.astype(np.float32)) * (_FREQUENCIES - 1) + 0.5).astype(np.int32)
    padded = np.pad(ridges, SIDE // 2)
    return _filter(padded, turn * _FREQUENCIES + pitch, mask, _bank(along, across))


def gabor(
    angle: ArrayLike, frequency: ArrayLike, along: float, across: float, centre: float
) -> tuple[Map, Map]:
    """Even and odd filters, with their taps along the last axis. Wider ridges get wider ones."""
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1) - centre
    u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    window = np.exp(-0.5 * ((u / along) ** 2 + (v * np.sqrt(frequency) / across) ** 2))
    window *= x * x + y * y < (SIDE // 2) ** 2
    window *= 2 / window.sum(axis=-1, keepdims=True)
    even, odd = np.cos(frequency * v), -np.sin(frequency * v)
    even -= (even * window).sum(axis=-1, keepdims=True) / 2
    return (even * window).astype(np.float32), (odd * window).astype(np.float32)


@cache
def _bank(along: float, across: float) -> Map:
    angle = ((np.arange(_ANGLES) + 0.5) * np.pi / _ANGLES)[:, None, None]
    frequency = np.geomspace(LOWEST, HIGHEST, _FREQUENCIES)[:, None]
    filters = gabor(angle, frequency, along, across, centre=SIDE // 2)
    return np.stack(filters, axis=2).reshape(-1, 2, SIDE * SIDE)


@kernel
def _filter(padded: Map, choice: NDArray[np.int32], mask: Mask, bank: Map) -> Map:
    rows, columns = choice.shape
    waves = np.zeros((rows, columns, 2), np.float32)
    # Copying a column of windows makes each one contiguous, so that its product vectorises.
    strip = np.empty(padded.shape[0] * SIDE, np.float32)
    for x in range(columns):
        for y in range(padded.shape[0]):
            for k in range(SIDE):
                strip[np.uint64(y * SIDE + k)] = padded[y, np.uint64(x + k)]
        for y in range(rows):
            if mask[y // BLOCK, x // BLOCK]:
                chosen = np.uint64(choice[y, x])
                real = imaginary = np.float32(0)
                for k in range(bank.shape[2]):
                    value = strip[np.uint64(y * SIDE + k)]
                    real += value * bank[chosen, 0, k]
                    imaginary += value * bank[chosen, 1, k]
                waves[y, x, 0], waves[y, x, 1] = real, imaginary
    return waves
