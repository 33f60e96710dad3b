"""From an eye image to an unwrapped iris, refusing at the first step that finds too little."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.iris.boundaries import SMALLEST_IRIS, Boundary, locate
from pipelines.iris.occlusion import visible_iris
from pipelines.iris.pupils import log_brightness
from pipelines.iris.unwrapping import ONCE_ROUND, Strip, unwrap
from pipelines.iris.view import Mask, View, standard_view
from streamer.errors import Refused

_LEAST_RANGE = 12
_FAINTEST_PUPIL_EDGE = 0.25
_FAINTEST_IRIS_EDGE = 0.18
_LEAST_VISIBLE, _WELL_VISIBLE = 0.15, 0.8
_LEAST_CONTRAST = 0.004


@dataclass(frozen=True, slots=True, eq=False)
class Eye:
    """Every step's result. `pupil` and `iris` are in the image's pixels."""

    pupil: Boundary
    iris: Boundary
    view: View
    visible: Mask
    strip: Strip
    quality: float


def analyse(pixels: NDArray[np.uint8]) -> Eye:
    pupil, iris = _boundaries(pixels)
    view = standard_view(pixels, pupil, iris)
    visible = visible_iris(view)
    strip = unwrap(view, visible)
    share = float(strip.visible[ONCE_ROUND].mean())
    if share < _LEAST_VISIBLE:
        advice = "lids, lashes or reflections hide the iris: open the eye wide, without glasses"
        raise Refused("iris_hidden", advice)
    if strip.contrast < _LEAST_CONTRAST:
        raise Refused("blurred", "the iris shows no texture: hold still, where it is in focus")
    quality = np.interp(share, [_LEAST_VISIBLE, _WELL_VISIBLE], [0, 1])
    quality *= np.interp(pupil.clarity, [_FAINTEST_PUPIL_EDGE, 0.6], [0.3, 1])
    return Eye(pupil, iris, view, visible, strip, float(quality))


def _boundaries(pixels: NDArray[np.uint8]) -> tuple[Boundary, Boundary]:
    height, width = pixels.shape
    if min(height, width) < 2 * SMALLEST_IRIS:
        raise Refused("too_small", f"an image of {width} by {height} pixels cannot hold an iris")
    if np.ptp(pixels) < _LEAST_RANGE:
        raise Refused("blank", "the image is blank: look into the camera, and check its light")
    found = locate(log_brightness(pixels))
    if (
        not found
        or found[0].clarity < _FAINTEST_PUPIL_EDGE
        or found[1].clarity < _FAINTEST_IRIS_EDGE
    ):
        raise Refused(
            "no_iris",
            "no iris with a radius of 45 to 130 pixels was found: look straight into the "
            "near-infrared camera with the eye wide open",
        )
    return found
