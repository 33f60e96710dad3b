"""Panels for the pictures of each step."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def show(axes: "Axes", picture: NDArray[Any], title: str, colours: str = "gray") -> None:
    axes.imshow(picture, cmap=colours, interpolation="nearest")
    axes.set(title=title, xticks=[], yticks=[])
