"""Picks, from a stream of pictures, those that show something new and hold still."""

import cv2
import numpy as np
from numpy.typing import NDArray

THUMBNAIL = (64, 48)
DIFFERENT_LEVELS = 12
"""Grey levels by which a thumbnail's pixel must differ to count, well above sensor noise."""
MOVING_SHARE = 0.02
NEW_SHARE = 0.15
SCENERY_SECONDS = 30.0
"""What stays in view this long is the new empty scene, as after a change of lighting."""


class SteadyViews:
    """The first steady picture is taken for the empty scene, which is never a sample."""

    def __init__(self, steady_seconds: float) -> None:
        self._steady_seconds = steady_seconds
        self._empty: NDArray[np.float32] | None = None
        self._offered: NDArray[np.float32] | None = None
        self._anchor: NDArray[np.float32] | None = None
        self.steady_since = 0.0

    def is_sample(self, pixels: NDArray[np.uint8], now: float) -> bool:
        small = np.asarray(cv2.resize(pixels, THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)
        # Automatic exposure shifts all levels together.
        view = small - small.mean()
        # Against the start of the spell, not the last picture, so that slow drift is movement.
        if _share_changed(view, self._anchor) > MOVING_SHARE:
            self._anchor, self.steady_since = view, now
        steady_for = now - self.steady_since
        if steady_for < self._steady_seconds:
            return False
        if (
            self._empty is None
            or steady_for > SCENERY_SECONDS
            or _share_changed(view, self._empty) < NEW_SHARE
        ):
            self._empty, self._offered = view, None
            return False
        if _share_changed(view, self._offered) < NEW_SHARE:
            return False
        self._offered = view
        return True


def _share_changed(view: NDArray[np.float32], other: NDArray[np.float32] | None) -> float:
    return 1.0 if other is None else float(np.mean(np.abs(view - other) > DIFFERENT_LEVELS))
