"""Finishing each curve's ends: at its ridge's tip, or on a vertex of the curve that it forks from.

`laid` holds, by pixel, the x, y and serial number of a vertex of the curves placed so far.
"""

import math

import numpy as np

from pipelines.fingerprint.curves.relief import SPACING, height, to_crest
from pipelines.fingerprint.curves.segments import Whole
from pipelines.fingerprint.maps import Map
from pipelines.kernel import kernel

_TOUCHING = 2.0
"""Curves nearer than this are on the same ridge."""
_MOST_STEPS = 12
_OWN = 4
"""Vertices this near in serial number are a curve's own neighbours, not a curve that it meets."""
_FEWEST_VERTICES = 3


def finish_ends(curves: list[Map], relief: Map) -> list[Map]:
    """Longer curves have right of way where two share a ridge."""
    laid = np.zeros((*relief.shape, 3), np.float32)
    runs, serial = [], 0
    for curve in sorted(curves, key=len, reverse=True):
        for run in _free_runs(curve, laid):
            # Leaves numbers for the vertices that each end may gain.
            serial += 2 * (_MOST_STEPS + _OWN)
            _lay(laid, run, serial, 1)
            runs.append((run, serial))
            serial += len(run)
    finished = []
    for run, serial in runs:
        head = _extend(laid, relief, run[2::-1].copy(), serial, -1)
        tail = _extend(laid, relief, run[-3:], serial + len(run) - 1, 1)
        finished.append(np.concatenate([head[::-1], run, tail]))
    return finished


def _free_runs(curve: Map, laid: Map) -> list[Map]:
    edges = _free_edges(curve, laid)
    runs = (curve[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [run for run in runs if len(run) >= _FEWEST_VERTICES]


@kernel
def _free_edges(curve: Map, laid: Map) -> list[int]:
    """Where each stretch that touches no other curve starts and stops."""
    edges = []
    was_free = False
    for k in range(len(curve) + 1):
        is_free = k < len(curve)
        if is_free:
            x, y = np.float64(curve[k, 0]), np.float64(curve[k, 1])
            is_free = _touched(laid, x, y, np.int64(-_OWN))[0] < 0
        if is_free != was_free:
            edges.append(k)
        was_free = is_free
    return edges


@kernel
def _lay(laid: Map, vertices: Map, serial: int, sense: int) -> None:
    for k in range(len(vertices)):
        row = min(max(int(vertices[k, 1]), 0), laid.shape[0] - 1)
        column = min(max(int(vertices[k, 0]), 0), laid.shape[1] - 1)
        laid[row, column, 0], laid[row, column, 1] = vertices[k, 0], vertices[k, 1]
        laid[row, column, 2] = serial + sense * k


@kernel
def _touched(laid: Map, x: float, y: float, serial: Whole) -> tuple[int, int]:
    """The row and column of the nearest vertex that touches this one, or -1."""
    found, nearest = (-1, -1), _TOUCHING**2
    for row in range(max(int(y) - 2, 0), min(int(y) + 3, laid.shape[0])):
        for column in range(max(int(x) - 2, 0), min(int(x) + 3, laid.shape[1])):
            if laid[row, column, 2] and abs(laid[row, column, 2] - serial) > _OWN:
                squared = (laid[row, column, 0] - x) ** 2 + (laid[row, column, 1] - y) ** 2
                if squared < nearest:
                    found, nearest = (row, column), squared
    return found


@kernel
def _extend(laid: Map, relief: Map, last: Map, serial: int, sense: int) -> Map:
    """The vertices that carry on from a curve's last three, along the crest."""
    added = np.empty((_MOST_STEPS, 2), np.float32)
    x, y = np.float64(last[2, 0]), np.float64(last[2, 1])
    dx, dy = x - last[0, 0], y - last[0, 1]
    count = 0
    while count < _MOST_STEPS:
        row, column = _touched(laid, x, y, serial + sense * count)
        if row >= 0:
            added[count, 0], added[count, 1] = laid[row, column, 0], laid[row, column, 1]
            count += 1
            break
        scale = SPACING / (math.sqrt(dx * dx + dy * dy) + 1e-9)
        dx, dy = dx * scale, dy * scale
        if height(relief, x + dx, y + dy) <= 0:
            break
        u, v = to_crest(relief, x + dx, y + dy, dx, dy)
        x, y, dx, dy = np.float64(u), np.float64(v), dx + u - x, dy + v - y
        added[count, 0], added[count, 1] = x, y
        count += 1
    _lay(laid, added[:count], serial + sense, sense)
    return added[:count]
