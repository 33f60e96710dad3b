"""The same signature as another tablet would have reported it."""

from collections.abc import Callable

import numpy as np

from streamer.samples import PenTrace

Change = Callable[[PenTrace], PenTrace]

_LIFT_SECONDS = 0.04


def at_rate(trace: PenTrace, rate: float, phase: float = 0.0) -> PenTrace:
    """Reported `rate` times a second, starting `phase` of an interval late, hovering included."""
    t, x, y, pressure, _ = without_hovering(trace).points.T
    t = np.maximum.accumulate(t) + np.arange(len(t)) * 1e-9
    lifted = (np.diff(np.flatnonzero(trace.points[:, 4])) > 1) | (np.diff(t) > _LIFT_SECONDS)
    now = np.arange(t[0] + phase / rate, t[-1], 1 / rate)
    before = np.searchsorted(t, now, side="right") - 1
    # The pen touched down, on average, half a report before the first one that says so.
    near_ink = np.minimum(now - t[before], t[before + 1] - now) < np.median(np.diff(t)) / 2
    tip = ~lifted[before] | near_ink
    x, y, pressure = (np.interp(now, t, column) for column in (x, y, pressure))
    return PenTrace(np.column_stack((now, x, y, pressure * tip, tip)))


def jittered(trace: PenTrace, random: np.random.Generator, seconds: float = 0.008) -> PenTrace:
    """Stamped by a host that takes up to `seconds` to notice each report."""
    points = trace.points.copy()
    points[:, 0] = np.maximum.accumulate(points[:, 0] + random.uniform(0, seconds, len(points)))
    return PenTrace(points)


def in_other_units(trace: PenTrace) -> PenTrace:
    offsets = np.array([1.7e9, 4000, -250, 0, 0])
    return PenTrace(trace.points * np.array([1, 37.5, 37.5, 8, 1]) + offsets)


def without_pressure(trace: PenTrace) -> PenTrace:
    return PenTrace(trace.points * np.array([1, 1, 1, 0, 1]))


def without_hovering(trace: PenTrace) -> PenTrace:
    return PenTrace(trace.points[trace.points[:, 4] > 0])


def turned(trace: PenTrace, degrees: float) -> PenTrace:
    points = trace.points.copy()
    ink = (points[:, 1] + 1j * points[:, 2]) * np.exp(1j * np.radians(degrees))
    points[:, 1], points[:, 2] = ink.real, ink.imag
    return PenTrace(points)


_random = np.random.default_rng(0)
CHANGES: dict[str, Change] = {
    "the same tablet": lambda trace: trace,
    "60 Hz": lambda trace: at_rate(trace, 60, _random.random()),
    "133 Hz": lambda trace: at_rate(trace, 133, _random.random()),
    "200 Hz": lambda trace: at_rate(trace, 200, _random.random()),
    "times up to 8 ms late": lambda trace: jittered(trace, _random),
    "other units and pressure range": in_other_units,
    "no pressure": without_pressure,
    "no hovering points": without_hovering,
    "turned by 20°": lambda trace: turned(trace, _random.choice([-20, 20])),
}
