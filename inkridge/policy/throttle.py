"""Slows a door down after repeated failures, but never for long."""

from typing import NamedTuple

from inkridge.store.database import Database
from streamer.clock import Clock

REMEMBERED_SECONDS = 600.0
FIRST_DELAY_SECONDS = 2.0
LONGEST_DELAY_SECONDS = 30.0
FORGIVEN_SECONDS = 60.0
MOST_FAILURES = 128


class Failure(NamedTuple):
    time: float
    person: str | None
    """Whom the attempt claimed to be, if anyone."""


class Throttle:
    """Attempts refused during a delay are not failures, so they do not prolong it."""

    def __init__(self, door: str, allowed: int, database: Database, clock: Clock) -> None:
        self._key = f"failures at {door}"
        self._allowed = allowed
        self._database = database
        self._clock = clock
        # Stored on the wall clock, which alone outlasts a restart; counted on one that never jumps.
        wall, now = clock.wall(), clock.monotonic()
        self._failures = [
            Failure(now - max(0.0, wall - stored.time), stored.person)
            for stored in database.get(self._key, list[Failure], [])
        ]

    def is_delaying(self, now: float) -> bool:
        recent = self._recent(now)
        if not 0 < self._allowed <= len(recent):
            return False
        doublings = min(len(recent) - self._allowed, 8)
        delay = min(FIRST_DELAY_SECONDS * 2**doublings, LONGEST_DELAY_SECONDS)
        return bool(now < recent[-1].time + delay)

    def note_failure(self, now: float, person: str | None) -> None:
        self._save([*self._recent(now), Failure(now, person)])

    def note_success(self, now: float, person: str) -> None:
        """Forgive this person's own fumbles, but not attempts on someone else."""
        kept = [
            failure
            for failure in self._recent(now)
            if failure.person not in (person, None) or failure.time < now - FORGIVEN_SECONDS
        ]
        if kept != self._failures:
            self._save(kept)

    def _recent(self, now: float) -> list[Failure]:
        return [failure for failure in self._failures if failure.time > now - REMEMBERED_SECONDS]

    def _save(self, failures: list[Failure]) -> None:
        self._failures = failures[-MOST_FAILURES:]
        offset = self._clock.wall() - self._clock.monotonic()
        self._database.set(self._key, [(time + offset, who) for time, who in self._failures])
