"""The settings that every pen takes."""

from typing import Annotated

import msgspec

from devices.driver import DriverSettings

Millimetres = Annotated[float, msgspec.Meta(ge=1, le=10_000)]


class PenSettings(DriverSettings, frozen=True, kw_only=True):
    pressure_threshold: Annotated[int, msgspec.Meta(ge=0)] = 0
    """The least pressure that is ink, in device units, for a worn pen that draws in the air."""
    size_mm: tuple[Millimetres, Millimetres] | None = None
    """The true width and height of the active area, for a tablet that misstates them."""
