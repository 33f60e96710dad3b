"""Filters on planes of floats."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.codes.records import Pixels, Plane


def blur(plane: Plane, across: float, down: float | None = None) -> Plane:
    """A Gaussian blur, by its standard deviations."""
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), across, sigmaY=down or across))


def gabor(
    wavelength: float, direction: float, spread: tuple[float, float]
) -> NDArray[np.complex64]:
    """A wave under a Gaussian window, blind to constant brightness. Both parts have unit norm."""
    reach = round(2.5 * max(spread))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    turned = (x + 1j * y) * np.exp(-1j * direction)
    window = np.exp(-0.5 * ((turned.real / spread[0]) ** 2 + (turned.imag / spread[1]) ** 2))
    wave = window * np.exp(2j * np.pi * turned.real / wavelength)
    wave -= window * wave.sum() / window.sum()
    wave = wave.real / np.linalg.norm(wave.real) + 1j * wave.imag / np.linalg.norm(wave.imag)
    # Rows that are all but zero would only cost time.
    return np.asarray(wave[window.max(axis=1) > 0.02], np.complex64)


def responses(plane: Plane, bank: list[Plane]) -> Plane:
    """A plane for each filter."""
    return np.array([cv2.filter2D(plane, -1, taps) for taps in bank])


def sample(plane: Plane, points: NDArray[np.complexfloating]) -> Plane:
    """The plane at a grid of x + iy positions. Its border repeats outwards."""
    xy = points.astype(np.complex64).view(np.float32).reshape(*points.shape, 2)
    return np.asarray(cv2.remap(plane, xy, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def shrink(plane: Plane, width: int, height: int) -> Plane:
    """Each new pixel is the mean of those it covers."""
    return np.asarray(cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA))


def pyramid(pixels: Pixels, shortest: int) -> list[Pixels]:
    """The picture, then half of it, and so on while both sides keep that length."""
    levels = [pixels]
    while min(levels[-1].shape) >= 2 * shortest:
        levels.append(np.asarray(cv2.pyrDown(levels[-1])))
    return levels


def grain(random: np.random.Generator, shape: tuple[int, int], *size: float) -> Plane:
    """Random texture of unit spread, with blobs of that size, for synthetic samples."""
    texture = blur(random.standard_normal(shape, np.float32), *size)
    return np.asarray(texture / texture.std())
