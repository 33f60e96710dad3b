"""The time functions of a motion, each scaled to be of order 1."""

import numpy as np

from pipelines.kernel import kernel
from pipelines.signature.dtw import Series
from pipelines.signature.motion import DOWN, PRESSURE, Motion, X, Y

NAMES = (
    "x", "y", "vx", "vy", "speed", "cos", "sin", "ax", "ay", "speeding", "swerving", "turning",
    "log_speed", "down", "pressure", "pressing", "log_pace",
)  # fmt: skip
"""Only `log_pace` keeps how fast the writer is: the other speeds are relative to their mean."""
_COUNT = len(NAMES)


@kernel
def time_functions(motion: Motion) -> Series:
    """One column for each of `NAMES`."""
    n = len(motion)
    change, out = np.empty((n, 3)), np.empty((n, _COUNT), np.float32)
    spread_x = spread_y = pace_x = pace_y = down = 1e-9
    for i in range(n):
        for c in range(3):
            change[i, c] = (motion[min(i + 1, n - 1), c] - motion[max(i - 1, 0), c]) / 2
        weight = motion[i, DOWN]
        down += weight
        spread_x += weight * motion[i, X] ** 2
        spread_y += weight * motion[i, Y] ** 2
        pace_x += weight * change[i, X] ** 2
        pace_y += weight * change[i, Y] ** 2
    # Each axis has its own scale, since writers stretch to fit the box. The floor spares a flat
    # signature from having its noise magnified.
    floor, least_pace = 0.01 * (spread_x + spread_y), 0.01 * (pace_x + pace_y)
    spread_x, spread_y = np.sqrt((spread_x + floor) / down), np.sqrt((spread_y + floor) / down)
    pace_x, pace_y = np.sqrt((pace_x + least_pace) / down), np.sqrt((pace_y + least_pace) / down)
    for i in range(n):
        before, after = max(i - 1, 0), min(i + 1, n - 1)
        vx, vy = change[i, X] / pace_x, change[i, Y] / pace_y
        ax = 1.5 * (change[after, X] - change[before, X]) / pace_x
        ay = 1.5 * (change[after, Y] - change[before, Y]) / pace_y
        speed = np.sqrt(vx * vx + vy * vy)
        cos, sin = vx / (speed + 0.05), vy / (speed + 0.05)
        swerving = cos * ay - sin * ax
        out[i, 0], out[i, 1] = motion[i, X] / spread_x, motion[i, Y] / spread_y
        out[i, 2], out[i, 3], out[i, 4] = _tamed(vx), _tamed(vy), _tamed(1.3 * (speed - 1.1))
        out[i, 5], out[i, 6] = 1.4 * cos, 1.4 * sin
        out[i, 7], out[i, 8] = _tamed(ax), _tamed(ay)
        out[i, 9], out[i, 10] = _tamed(cos * ax + sin * ay), _tamed(swerving)
        out[i, 11] = _tamed(swerving / (speed + 0.2))
        out[i, 12] = 1.3 * np.log(speed + 0.1)
        out[i, 13] = 2 * (motion[i, DOWN] - 1)
        out[i, 14] = _tamed(motion[i, PRESSURE])
        out[i, 15] = _tamed(5 * change[i, PRESSURE])
        out[i, 16] = 1.3 * np.log(16 * np.sqrt(change[i, X] ** 2 + change[i, Y] ** 2) + 0.1)
    return out


@kernel
def _tamed(value: float) -> float:
    """Nearly unchanged up to 2 and never past 4, so that one wild point decides nothing."""
    return float(value / np.sqrt(1 + value * value / 16))
