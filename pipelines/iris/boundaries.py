"""The pupil's and the iris's edges, as nearly round curves."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.codes.filters import sample
from pipelines.codes.records import Floats, Plane
from pipelines.iris.curves import best_curve
from pipelines.iris.pupils import Disc, candidates
from pipelines.kernel import kernel

SMALLEST_IRIS = 36.0
LARGEST_IRIS = 160.0

_CANDIDATES = 6
_BRIGHT_PUPIL_COST = 0.3
_LEAST_IRIS_OVER_PUPIL, _MOST_IRIS_OVER_PUPIL = 1.3, 5.5
_RAYS = 64
# Clockwise on the screen from the right, so the first half looks down.
_ANGLES = 2 * np.pi * np.arange(_RAYS) / _RAYS
_DIRECTIONS = np.exp(1j * _ANGLES)
_HARMONICS = np.stack(
    [np.ones(_RAYS), *(wave(n * _ANGLES) for n in (1, 2) for wave in (np.cos, np.sin))], axis=1
)
_DOWNWARD = np.sin(_ANGLES)
_THREE_PER_RAY = np.exp(2j * np.pi * (np.arange(3 * _RAYS)[:, None] - 1) / (3 * _RAYS))
_INNER_AND_OUTER = np.array([[0.55], [1.45]]) * _DIRECTIONS[: _RAYS // 2]
_FAINTEST_PUPIL = 0.5
_BRIGHTEST = 1.1
# Sampled beyond the range of radii, for the largest offset of the centre and the blur.
_SPARE_RINGS = 18


@dataclass(frozen=True, slots=True, eq=False)
class Boundary:
    """An ellipse-like curve. `clarity` is the share of it, from 0 to 1, that shows as an edge."""

    centre: complex
    radius: float
    stretch: complex
    clarity: float

    def points(self, directions: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """Positions as x + iy, for unit directions from the centre."""
        radii = self.radius * (1 + (self.stretch.conjugate() * directions**2).real)
        return np.asarray(self.centre + radii * directions)


@dataclass(frozen=True, slots=True, eq=False)
class _Edge:
    """How to look for one boundary. Lengths are in log radius, so all sizes are treated alike.

    `offsets` are the centres tried, `weights` say how far each ray is trusted, and `stiffness`
    resists each harmonic: the radius, the centre's two coordinates and the two of the stretch.
    """

    step: float
    blur: float
    full_contrast: float
    offsets: Floats
    offset_costs: tuple[float, float]
    weights: Floats
    stiffness: Floats


def _offsets(across: int, down: int, stride: int) -> Floats:
    x, y = np.mgrid[-across : across + 1 : stride, -down : down + 1 : stride]
    return np.stack([x.ravel(), y.ravel()], axis=1).astype(float)


_PUPIL = _Edge(
    step=0.025,
    blur=2.0,
    full_contrast=0.1,
    offsets=_offsets(8, 8, 2),
    offset_costs=(0, 0),
    weights=np.interp(_DOWNWARD, [-0.8, -0.3], [0.1, 1]),
    stiffness=np.array([0, 0.01, 0.01, 4, 4]),
)
# Lids hide the top of most irises and the bottom of many.
_LIMBUS = _Edge(
    step=0.015,
    blur=3.0,
    full_contrast=0.022,
    offsets=_offsets(10, 6, 2),
    offset_costs=(0.0055, 0.015),
    weights=np.interp(_DOWNWARD, [-0.6, -0.2, 0.7, 0.9], [0, 1, 1, 0]),
    stiffness=np.array([0, 0.05, 1.0, 12, 12]),
)


def locate(brightness: Plane) -> tuple[Boundary, Boundary] | None:
    """The pupil and iris that fit best, however poorly, if any have a plausible size."""
    best, eye = -np.inf, None
    discs = candidates(brightness, _CANDIDATES)
    # Lashes that touch the pupil make it look larger and higher than it is.
    discs += [Disc(x, y + 0.2 * radius, 0.8 * radius) for x, y, radius in discs[:2]]
    for disc in discs:
        pupil, inside = _pupil(brightness, disc)
        nearest = max(_LEAST_IRIS_OVER_PUPIL * pupil.radius, SMALLEST_IRIS)
        farthest = min(_MOST_IRIS_OVER_PUPIL * pupil.radius, LARGEST_IRIS)
        if farthest < 1.05 * nearest:
            continue
        iris = _trace(brightness, pupil.centre, nearest, farthest, _LIMBUS)
        merit = pupil.clarity + iris.clarity - _BRIGHT_PUPIL_COST * inside
        if merit > best:
            best, eye = merit, (pupil, iris)
    return eye


def _pupil(brightness: Plane, disc: Disc) -> tuple[Boundary, float]:
    """The edge near a disc, and the brightness inside it."""
    centre, reach = complex(disc.x, disc.y), round(2.4 * disc.radius)
    around = cv2.getRectSubPix(brightness, (2 * reach + 1,) * 2, (round(disc.x), round(disc.y)))
    corner = complex(round(disc.x) - reach, round(disc.y) - reach)
    glint = np.ones((2 * round(0.3 * disc.radius) + 1,) * 2, np.uint8)
    plain: Plane = np.expm1(cv2.morphologyEx(cv2.blur(around, (3, 3)), cv2.MORPH_OPEN, glint))
    rings = sample(plain, centre - corner + disc.radius * _INNER_AND_OUTER)
    dark, light = np.sort(rings, axis=1)[:, _RAYS // 4].tolist()
    # Nothing may look brighter than the iris, or a lid's edge would outshine the pupil's.
    plain = np.minimum((plain - dark) / max(light - dark, _FAINTEST_PUPIL), _BRIGHTEST)
    rough = _trace(plain, centre - corner, 0.75 * disc.radius, 1.3 * disc.radius, _PUPIL)
    fine = _trace(plain, rough.centre, 0.9 * rough.radius, 1.1 * rough.radius, _PUPIL)
    return replace(fine, centre=fine.centre + corner), math.log1p(dark)


def _trace(
    brightness: Plane, centre: complex, nearest: float, farthest: float, edge: _Edge
) -> Boundary:
    """The best dark-to-light circle with a radius in the range, then bent to fit."""
    count = int(np.log(farthest / nearest) / edge.step) + 1
    radii = nearest * np.exp(edge.step * np.arange(-_SPARE_RINGS, count + _SPARE_RINGS))
    strength = _edge_strength(brightness, centre, radii, edge)
    shifts = np.rint(edge.offsets @ _HARMONICS[:, 1:3].T).astype(np.int64)
    costs = edge.offsets**2 @ edge.offset_costs
    offset, ring = best_curve(strength * edge.weights[:, None], shifts + _SPARE_RINGS, count, costs)
    shape = np.array([ring + _SPARE_RINGS, *edge.offsets[offset], 0, 0])
    peaks, heights = np.empty(_RAYS), np.empty(_RAYS)
    for tolerance in (3.0, 2.0, 1.5):
        curve = _HARMONICS @ shape
        _nearest_peaks(strength, curve, peaks, heights)
        support = edge.weights * heights * np.exp(-0.5 * ((peaks - curve) / tolerance) ** 2)
        weighted = _HARMONICS.T * support
        # The small pull towards the last shape keeps the system solvable on a blank picture.
        normal = weighted @ _HARMONICS + np.diag(edge.stiffness + 0.01)
        shape = np.linalg.solve(normal, weighted @ peaks + 0.01 * shape)
    outline = centre + radii[0] * np.exp(edge.step * (_HARMONICS @ shape)) * _DIRECTIONS
    middle = centre + 2 * (outline.mean() - centre)
    stretch = edge.step * complex(shape[3], shape[4])
    clarity = float(support.sum() / edge.weights.sum())
    return Boundary(complex(middle), float(np.abs(outline - middle).mean()), stretch, clarity)


def _edge_strength(brightness: Plane, centre: complex, radii: Floats, edge: _Edge) -> Plane:
    """A row per ray: the outward rise in brightness, levelling off at 1 for a clear edge."""
    rays = sample(brightness, centre + _THREE_PER_RAY * radii).reshape(_RAYS, 3, -1).mean(axis=1)
    smooth = cv2.GaussianBlur(rays, (0, 1), edge.blur, borderType=cv2.BORDER_REPLICATE)
    rise = cv2.Sobel(smooth, -1, 1, 0, ksize=1, scale=0.5 / edge.full_contrast)
    return np.asarray(rise / np.sqrt(1 + rise * rise), np.float32)


@kernel
def _nearest_peaks(
    strength: Plane,
    curve: Floats,
    peaks: Floats,
    heights: Floats,
) -> None:
    """Climb along each ray from the curve to the top of the edge, placed between samples."""
    last = strength.shape[1] - 2
    for ray in range(len(strength)):
        along = strength[ray]
        at = min(max(int(curve[ray] + 0.5), 1), last)
        while at < last and along[at + 1] > along[at]:
            at += 1
        while at > 1 and along[at - 1] > along[at]:
            at -= 1
        bend = 2 * along[at] - along[at - 1] - along[at + 1]
        between = (along[at + 1] - along[at - 1]) / (2 * max(bend, 1e-6))
        peaks[ray] = at + min(max(between, -0.5), 0.5)
        heights[ray] = max(along[at], 0.0)
