"""Time, injected so that a replay or a test decides the same at any speed."""

import time
from typing import Protocol


class Clock(Protocol):
    def monotonic(self) -> float:
        """Seconds that never jump: for frames, windows and timeouts."""

    def wall(self) -> float:
        """Unix time, which may jump: for schedules and for what other machines read."""


class SystemClock:
    def monotonic(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()


class ManualClock:
    """A clock that moves only when told to. `epoch` is the Unix time at monotonic zero."""

    def __init__(self, epoch: float = 0.0, now: float = 0.0) -> None:
        self.epoch = epoch
        self.now = now

    def monotonic(self) -> float:
        return self.now

    def wall(self) -> float:
        return self.epoch + self.now

    def advance_to(self, now: float) -> None:
        self.now = max(self.now, now)
