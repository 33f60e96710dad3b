"""Brings a fingerprint picture to a sensor's own size and resolution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamer.samples import GreyImage

USUAL_DPI = 500


@dataclass(frozen=True, slots=True)
class Window:
    """A sensor's picture format."""

    width: int
    height: int
    dpi: int

    def image(self, pixels: bytes) -> GreyImage:
        return GreyImage(np.frombuffer(pixels, np.uint8).reshape(self.height, self.width), self.dpi)

    def fit(self, image: GreyImage) -> NDArray[np.uint8]:
        """What this sensor would have seen, with the finger pressed on its middle."""
        import cv2

        scale = self.dpi / (image.dpi or USUAL_DPI)
        if scale == 1 and image.pixels.shape == (self.height, self.width):
            return image.pixels
        ridges = cv2.moments(cv2.morphologyEx(image.pixels, cv2.MORPH_GRADIENT, np.ones((5, 5))))
        mass = ridges["m00"] or 1
        left = round(self.width / 2 - scale * ridges["m10"] / mass)
        top = round(self.height / 2 - scale * ridges["m01"] / mass)
        placing = np.array([[scale, 0, left], [0, scale, top]])
        size = (self.width, self.height)
        placed = cv2.warpAffine(
            image.pixels, placing, size, flags=cv2.INTER_CUBIC, borderValue=(255,)
        )
        return np.asarray(placed, np.uint8)
