"""The dark that shows at the edge of a region which reaches past the hand."""

import cv2
import numpy as np

from pipelines.codes.filters import blur
from pipelines.codes.records import Mask, Plane

_DARK = 0.33
"""As a share of the median brightness."""
_STEP = 5
"""The hand is this many times brighter than what lies beside it. A shadow fades in more gently."""


def find_background(grey: Plane) -> Mask:
    """Dark areas that touch the edge and end abruptly, with the blur around them."""
    dark = np.pad(grey < _DARK * np.median(grey), 1, constant_values=True)
    _, areas = cv2.connectedComponents(dark.view(np.uint8))
    outside = (areas == areas[0, 0])[1:-1, 1:-1]
    if not outside.any():
        return np.asarray(outside)
    blurred, beside = _grown(outside, 1), _grown(outside, 2)
    outline = outside & _grown(~outside, 2)
    hand = grey[beside & ~blurred]
    return beside & (hand.size > 0 and hand.mean() > _STEP * np.median(grey[outline]))


def painted_over(grey: Plane, background: Mask) -> Plane:
    """With the brightness of the nearest skin, or the hand's outline would pass for a crease."""
    if not background.any():
        return grey
    skin = np.asarray(~background, np.float32)
    paint = np.full_like(grey, np.median(grey))
    for reach in (8, 1.5):
        paint = (blur(grey * skin, reach) + 0.01 * paint) / (blur(skin, reach) + 0.01)
    return np.where(background, paint, grey)


def _grown(area: Mask, pixels: int) -> Mask:
    return np.asarray(cv2.dilate(area.view(np.uint8), np.ones((2 * pixels + 1,) * 2)), bool)
