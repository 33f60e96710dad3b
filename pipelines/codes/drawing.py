"""Panels for the pictures of each step."""

import math
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_DRAWN = 1000
"""In pixels, for each of which Matplotlib takes some 60 bytes."""


def show(axes: "Axes", picture: NDArray[Any], title: str, colours: str = "gray") -> None:
    height, width = picture.shape
    step = math.ceil(max(height, width) / _LONGEST_DRAWN)
    whole = (-0.5, width - 0.5, height - 0.5, -0.5)
    axes.imshow(picture[::step, ::step], cmap=colours, interpolation="nearest", extent=whole)
    axes.set(title=title, xticks=[], yticks=[])
