"""Recognises a recording of an earlier signature, however it was moved, stretched or resampled.

No hand draws the same curve twice, so a copy is a probe whose ink passes through the points of an
earlier one, once the best affine map has been taken out.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipelines.kernel import kernel
from pipelines.signature.complexity import reversals
from pipelines.signature.dtw import align
from pipelines.signature.motion import DOWN, Motion

# The mean distance, in signature radii, under which two curves are the same one, by the number of
# reversals: a hand can retrace a simple curve more closely.
_REVERSALS, _COPY_GAPS = (7, 16), (0.003, 0.0075)
_SOFT_GAP = 0.005  # Points further off than this count for less in the fit.
_POINTS = 64
_STEPS_BETWEEN = 8
_SLIDE = 10  # Steps along the probe that a point may move to find its place.
_CANDIDATES = 3
_ROUNDS = 6
_TERMS = 7
_STORED = np.dtype("<f2")

Points = NDArray[np.float64]


def imprint(motion: Motion) -> bytes:
    """Points evenly spaced along the pen's path, each with whether the pen was down: 384 bytes."""
    return _evenly(motion, _POINTS)[:, :3].astype(_STORED).tobytes()


def is_copy(motion: Motion, imprints: Sequence[bytes]) -> bool:
    if not imprints:
        return False
    earlier = np.frombuffer(b"".join(imprints), _STORED).reshape(-1, _POINTS, 3).astype(np.float64)
    curve = _evenly(motion, (_POINTS - 1) * _STEPS_BETWEEN + 1)
    basis = np.linalg.qr(_affine(curve[::_STEPS_BETWEEN]))[0]
    places = earlier[:, :, :2]
    unexplained = ((places - basis @ (basis.T @ places)) ** 2).sum(axis=(1, 2))
    limit = np.interp(reversals(motion), _REVERSALS, _COPY_GAPS)
    return any(_gap(earlier[n], curve) < limit for n in np.argsort(unexplained)[:_CANDIDATES])


def _evenly(motion: Motion, count: int) -> Points:
    """Columns: x, y, down, and the acceleration."""
    steps = np.hypot(*np.diff(motion[:, :2], axis=0, prepend=motion[:1, :2]).T)
    arc = np.cumsum(steps, dtype=np.float64)
    places = np.linspace(0, arc[-1], count)
    acceleration = np.diff(motion[:, :2], 2, axis=0, prepend=motion[:1, :2], append=motion[-1:, :2])
    columns = (*motion[:, :2].T, motion[:, DOWN], *acceleration.T)
    return np.column_stack([np.interp(places, arc, column) for column in columns])


def _affine(points: Points) -> Points:
    return np.column_stack((points[:, :2], np.ones(len(points))))


def _gap(points: Points, curve: Points) -> float:
    steps = _matching_steps(points, curve)
    inked = points[:, 2] >= np.quantile(points[:, 2], 0.8) - 0.1
    gaps = _gaps_after_fitting(_affine(points[inked]), curve, steps[inked])
    return float(np.sort(gaps)[: len(gaps) * 4 // 5 + 1].mean())


@kernel
def _gaps_after_fitting(source: Points, curve: Points, steps: NDArray[np.int64]) -> Points:
    """Alternately fit the map, by weighted least squares, and slide the points along the curve."""
    count = len(steps)
    target, moved = np.empty((count, curve.shape[1])), np.empty((count, 2))
    gaps, weights = np.empty(count), np.ones(count)
    # A row per point and axis: the affine map's six terms, the rounding's one, and what is wanted.
    rows = np.zeros((count, 2, _TERMS + 1))
    for n in range(count):
        for c in range(curve.shape[1]):
            target[n, c] = curve[steps[n], c]
        for c in range(3):
            rows[n, 0, c] = rows[n, 1, 3 + c] = source[n, c]
    for _ in range(_ROUNDS):
        for n in range(count):
            for axis in range(2):
                # Resampling rounds the corners, which moves each point along its acceleration.
                rows[n, axis, _TERMS - 1] = target[n, 3 + axis]
                rows[n, axis, _TERMS] = target[n, axis]
        _fit(rows, weights, moved)
        target = _nearest(moved, curve, steps)
        for n in range(count):
            gaps[n] = np.hypot(moved[n, 0] - target[n, 0], moved[n, 1] - target[n, 1])
            weights[n] = 1 / (gaps[n] + _SOFT_GAP)
    return gaps


@kernel
def _fit(rows: Points, weights: Points, fitted: Points) -> None:
    """Solves the normal equations here, since Numba's own solver would load SciPy."""
    system = np.zeros((_TERMS, _TERMS + 1))
    for i in range(_TERMS):
        system[i, i] = 1e-9
        for n in range(len(rows)):
            for j in range(_TERMS + 1):
                both_axes = rows[n, 0, i] * rows[n, 0, j] + rows[n, 1, i] * rows[n, 1, j]
                system[i, j] += weights[n] * both_axes
    for pivot in range(_TERMS):
        for i in range(_TERMS):
            share = 0.0 if i == pivot else system[i, pivot] / system[pivot, pivot]
            for j in range(_TERMS + 1):
                system[i, j] -= share * system[pivot, j]
    for n in range(len(rows)):
        for axis in range(2):
            fitted[n, axis] = 0.0
            for i in range(_TERMS):
                fitted[n, axis] += rows[n, axis, i] * system[i, _TERMS] / system[i, i]


def _matching_steps(points: Points, curve: Points) -> NDArray[np.int64]:
    coarse = _affine(points) @ np.linalg.lstsq(_affine(points), curve[::_STEPS_BETWEEN, :2])[0]
    _, (own, steps) = align(coarse.astype(np.float32), curve[::2, :2].astype(np.float32))
    here = np.arange(_POINTS)
    first, last = np.searchsorted(own, here), np.searchsorted(own, here, "right") - 1
    return np.asarray(steps[first] + steps[last])  # Their middle, since every other step was kept.


@kernel
def _nearest(points: Points, curve: Points, steps: NDArray[np.int64]) -> Points:
    """The place on the curve that is nearest to each point, within `_SLIDE` of its step."""
    nearest = np.empty((len(points), curve.shape[1]))
    for n in range(len(points)):
        least = np.inf
        for k in range(max(steps[n] - _SLIDE, 0), min(steps[n] + _SLIDE, len(curve) - 1)):
            dx, dy = curve[k + 1, 0] - curve[k, 0], curve[k + 1, 1] - curve[k, 1]
            px, py = points[n, 0] - curve[k, 0], points[n, 1] - curve[k, 1]
            along = min(max((px * dx + py * dy) / (dx * dx + dy * dy + 1e-18), 0.0), 1.0)
            gap = (px - along * dx) ** 2 + (py - along * dy) ** 2
            if gap < least:
                least = gap
                for c in range(curve.shape[1]):
                    nearest[n, c] = curve[k, c] + along * (curve[k + 1, c] - curve[k, c])
    return nearest
