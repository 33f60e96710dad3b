"""The enhanced picture as a landscape, above zero on ridges, and curves centred on its crests."""

import math

import numpy as np

from pipelines.fingerprint.maps import Map
from pipelines.kernel import kernel

SPACING = 1.5
"""Between a finished curve's vertices, in working pixels."""

_PROBES, _PROBE_STEP = 4, 0.7
"""On each side of a curve: as far as the valley."""
_ROUNDS = 3


@kernel
def height(relief: Map, x: float, y: float) -> float:
    """Between pixels too. Outside the picture is valley."""
    if not (0 <= x < relief.shape[1] - 1 and 0 <= y < relief.shape[0] - 1):
        return -1.0
    column, row = int(x), int(y)
    u, v = x - column, y - row
    upper = relief[row, column] * (1 - u) + relief[row, column + 1] * u
    lower = relief[row + 1, column] * (1 - u) + relief[row + 1, column + 1] * u
    return float(upper * (1 - v) + lower * v)


@kernel
def to_crest(relief: Map, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """The ridge's centre of mass on the line through x, y that crosses the direction dx, dy."""
    scale = _PROBE_STEP / (math.sqrt(dx * dx + dy * dy) + 1e-9)
    u, v = -dy * scale, dx * scale
    mass, moment = max(height(relief, x, y), 0) + 1e-6, 0.0
    for side in (-1, 1):
        for k in range(1, _PROBES + 1):
            weight = height(relief, x + side * k * u, y + side * k * v)
            if weight <= 0:
                break
            mass, moment = mass + weight, moment + side * k * weight
    return x + u * moment / mass, y + v * moment / mass


def evenly(polyline: Map, spacing: float) -> Map:
    """The same line with its vertices at equal distances, of at most `spacing`."""
    places = polyline[:, 0] + 1j * polyline[:, 1]
    along = np.zeros(len(places))
    np.abs(places[1:] - places[:-1]).cumsum(out=along[1:])
    steps = int(along[-1] / spacing) + 1
    even = np.interp(np.arange(steps + 1) * (along[-1] / steps), along, places)
    return np.asarray(even, np.complex64).view(np.float32).reshape(-1, 2)


def centred(polyline: Map, relief: Map) -> Map:
    """A smooth curve, each point of which is the mean of the ridge across it."""
    curve = evenly(polyline, SPACING)
    _settle(curve, relief)
    return curve


@kernel
def _settle(curve: Map, relief: Map) -> None:
    last = len(curve) - 1
    moved = np.empty_like(curve)
    for _ in range(_ROUNDS):
        for k in range(last + 1):
            back, on = max(k - 2, 0), min(k + 2, last)
            dx, dy = curve[on, 0] - curve[back, 0], curve[on, 1] - curve[back, 1]
            x, y = np.float64(curve[k, 0]), np.float64(curve[k, 1])
            moved[k, 0], moved[k, 1] = to_crest(relief, x, y, np.float64(dx), np.float64(dy))
        for k in range(last + 1):
            reach = 1 if 0 < k < last else 0
            for axis in range(2):
                around = moved[k - reach, axis] + moved[k + reach, axis]
                curve[k, axis] = (around + 2 * moved[k, axis]) / 4
