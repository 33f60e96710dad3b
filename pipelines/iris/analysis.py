"""From an eye image to an unwrapped iris, refusing at the first step that finds too little."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.iris.boundaries import SMALLEST_IRIS, Boundary, locate
from pipelines.iris.occlusion import visible_iris
from pipelines.iris.pupils import black_and_middle, log_brightness
from pipelines.iris.unwrapping import ONCE_ROUND, Strip, unwrap
from pipelines.iris.view import Mask, View, standard_view
from streamer.errors import Refused

_LEAST_RANGE = 12
_FAINTEST_EDGE = 0.2
_FAINTEST_EDGES_TOGETHER = 0.68
_PALEST_PUPIL = 0.43
_LARGEST_PUPIL = 0.78
_PUPIL_OVER_TEXTURE = 2.5
_LEAST_VISIBLE, _WELL_VISIBLE = 0.15, 0.8
_LEAST_CONTRAST = 0.008
_NO_IRIS = (
    "no iris with a radius of 45 to 130 pixels was found: look straight into the near-infrared "
    "camera with the eye wide open"
)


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
    _check_picture(pixels)
    black, middle = black_and_middle(pixels)
    found = locate(log_brightness(pixels, black, middle))
    if not found or not _are_clear([boundary.clarity for boundary in found]):
        raise Refused("no_iris", _NO_IRIS)
    pupil, iris = found
    view = standard_view(pixels, black, pupil, iris)
    if not _looks_like_an_eye(view):
        raise Refused("no_iris", _NO_IRIS)
    visible = visible_iris(view)
    strip = unwrap(view, visible)
    share = float(strip.visible[ONCE_ROUND].mean())
    if share < _LEAST_VISIBLE:
        advice = "lids, lashes or reflections hide the iris: open the eye wide, without glasses"
        raise Refused("iris_hidden", advice)
    if strip.contrast < _LEAST_CONTRAST:
        raise Refused("blurred", "the iris shows no texture: hold still, where it is in focus")
    quality = np.interp(share, [_LEAST_VISIBLE, _WELL_VISIBLE], [0, 1])
    quality *= np.interp(pupil.clarity, [_FAINTEST_EDGE, 0.6], [0.3, 1])
    return Eye(pupil, iris, view, visible, strip, float(quality))


def _check_picture(pixels: NDArray[np.uint8]) -> None:
    height, width = pixels.shape
    if min(height, width) < 2 * SMALLEST_IRIS:
        raise Refused("too_small", f"an image of {width} by {height} pixels cannot hold an iris")
    if np.ptp(pixels) < _LEAST_RANGE:
        raise Refused("blank", "the image is blank: look into the camera, and check its light")


def _are_clear(clarities: list[float]) -> bool:
    return min(clarities) > _FAINTEST_EDGE and sum(clarities) > _FAINTEST_EDGES_TOGETHER


def _looks_like_an_eye(view: View) -> bool:
    """Texture and lettering hold chance circles, but not a dark disc within an even ring."""
    depth = -float(np.median(view.brightness[view.from_pupil < -2]))
    unevenness = float(np.median(np.abs(view.brightness[view.core])))
    plausible = view.pupil.radius < _LARGEST_PUPIL * view.iris.radius
    return plausible and depth > max(_PALEST_PUPIL, _PUPIL_OVER_TEXTURE * unevenness)
