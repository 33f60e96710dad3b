"""What every pen emulator is given to write."""

import numpy as np
from numpy.typing import ArrayLike

LEAVING_SECONDS = 0.005

EmulatedReport = tuple[float, int, int, int, bool, bool]
"""Time from the first report, x, y, pressure, tip and in range."""


def emulated_reports(points: ArrayLike, limits: tuple[int, int, int]) -> list[EmulatedReport]:
    """Rows of t, x, y, pressure and tip, in device units, followed by the pen leaving."""
    rows = np.asarray(points, dtype=float)
    values = np.rint(rows[:, 1:4])
    if not ((values >= 0) & (values <= limits)).all():
        raise ValueError(f"x, y and pressure must lie between 0 and {limits}")
    times = (rows[:, 0] - rows[0, 0]).tolist()
    columns = zip(times, values.astype(int).tolist(), rows[:, 4].tolist(), strict=True)
    reports = [(t, x, y, pressure, bool(tip), True) for t, (x, y, pressure), tip in columns]
    t, x, y, *_ = reports[-1]
    return [*reports, (t + LEAVING_SECONDS, x, y, 0, False, False)]
