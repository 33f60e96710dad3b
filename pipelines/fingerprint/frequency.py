"""How close together ridges lie, in radians per working pixel."""

import math

import numpy as np

from pipelines.fingerprint.maps import BLOCK, PIXEL, Map, blur, weighted_blur
from pipelines.kernel import kernel

LOWEST = 2 * math.pi * PIXEL / 16
HIGHEST = 2 * math.pi * PIXEL / 5
USUAL = 2 * math.pi * PIXEL / 9


def measure_frequency(waves: Map, angle: Map) -> tuple[Map, Map]:
    """By block, how fast the phase of enhanced ridges advances, and how strong they are."""
    steps = _phase_steps(waves, angle)
    across = np.arctan2(steps[..., 1], steps[..., 0])
    down = np.arctan2(steps[..., 3], steps[..., 2])
    strength = np.sqrt(steps[..., 0] ** 2 + steps[..., 1] ** 2)
    return np.clip(np.sqrt(across**2 + down**2), LOWEST, HIGHEST), strength


def smooth_frequency(frequency: Map, weight: Map, sigma: float) -> Map:
    """The local mean, which falls back on the print's own mean where nothing was measured."""
    mean = np.float32((np.sum(frequency * weight) + USUAL) / (np.sum(weight) + 1))
    support = blur(weight, sigma)
    return mean + weighted_blur(frequency - mean, weight, sigma) * support / (support + 0.02)


@kernel
def _phase_steps(waves: Map, angle: Map) -> Map:
    """Each block's mean of z(x + 1) z*(x), and the same in y."""
    steps = np.zeros((waves.shape[0] // BLOCK, waves.shape[1] // BLOCK, 4), np.float32)
    share = np.float32(1 / BLOCK**2)
    for y in range(waves.shape[0] - 1):
        for x in range(waves.shape[1] - 1):
            row, column = y // BLOCK, x // BLOCK
            own, middle = angle[y, x], angle[row * BLOCK + 1, column * BLOCK + 1]
            real, imaginary = waves[y, x, 0], facing(waves[y, x, 1], own, middle)
            for axis in range(2):
                v, u = y + axis, x + 1 - axis
                next_real, next_imaginary = waves[v, u, 0], waves[v, u, 1]
                next_imaginary = facing(next_imaginary, angle[v, u], middle)
                same = next_real * real + next_imaginary * imaginary
                turned = next_imaginary * real - next_real * imaginary
                steps[row, column, 2 * axis] += share * same
                steps[row, column, 2 * axis + 1] += share * turned
    return steps


@kernel
def facing(imaginary: float, angle: float, reference: float) -> float:
    """A wave's imaginary part as seen along `reference`: it flips where angles wrap round."""
    return -imaginary if abs(angle - reference) > math.pi / 2 else imaginary
