"""Corrections for what tablets misstate. Models share USB IDs, so none of these looks at one."""

from devices.pen.events import PenProfile

# Sizes that are too large keep their proportions. Those smaller than any tablet do not.
LEAST_PLAUSIBLE_MILLIMETRES = 50.0
# Declared sizes are rounded, so resolutions this close are the same resolution.
RESOLUTION_TOLERANCE = 0.03
SETTLING_VOTES = 32


def y_scale(profile: PenProfile, size_mm: tuple[float, float] | None) -> float:
    """The factor that puts y into the unit of x."""
    width, height = size_mm or (profile.x.millimetres, profile.y.millimetres)
    if not width or not height or min(width, height, profile.x.span, profile.y.span) <= 0:
        return 1.0
    if size_mm is None and max(width, height) < LEAST_PLAUSIBLE_MILLIMETRES:
        return 1.0
    scale = (height / profile.y.span) / (width / profile.x.span)
    return 1.0 if abs(scale - 1) <= RESOLUTION_TOLERANCE else scale


class PressureOrder:
    """Learns whether a pen sends its two pressure bytes the wrong way round.

    Exceeding the declared maximum proves nothing, as some pens simply understate it. But only a
    swapped pen keeps within the maximum once its bytes are exchanged.
    """

    def __init__(self, profile: PenProfile) -> None:
        self._maximum = profile.max_pressure
        self._votes = 0 if profile.may_swap_pressure else -SETTLING_VOTES

    @property
    def is_as_declared(self) -> bool:
        """Whether `correct` will never change a value again."""
        return self._votes <= -SETTLING_VOTES

    def correct(self, pressure: int) -> int:
        exchanged = pressure >> 8 | (pressure & 0xFF) << 8
        if abs(self._votes) < SETTLING_VOTES:
            if exchanged > self._maximum:
                self._votes -= 1
            elif pressure > self._maximum:
                self._votes += 1
        return exchanged if self._votes > 0 else pressure
