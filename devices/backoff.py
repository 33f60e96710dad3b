"""Keeps rain and sunlight on a scanner from flooding the gateway with poor captures."""

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 1.0
CALM_SECONDS = 10.0


class PoorStreak:
    """A run of poor captures, ended by a good one or by calm. It slows, but never locks out."""

    def __init__(self) -> None:
        self._length = 0
        self._last = 0.0

    @property
    def resume_at(self) -> float:
        """When to capture again."""
        if not self._length:
            return 0.0
        pause = FIRST_PAUSE_SECONDS * 2.0 ** min(self._length - 1, 8)
        return self._last + min(pause, LONGEST_PAUSE_SECONDS)

    def add(self, now: float) -> bool:
        """Count a poor capture, and say whether to report it: the 1st, 2nd, 4th, 8th..."""
        self._length = 1 if now - self._last > CALM_SECONDS else self._length + 1
        self._last = now
        return self._length.bit_count() == 1

    def end(self) -> None:
        self._length = 0
