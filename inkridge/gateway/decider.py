"""The one thread on which doors decide, so that captures, claims and expiries keep their order."""

import asyncio
import math
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn, TypeVar

from inkridge.deciding.attendant import Attendant
from streamer.clock import Clock
from streamer.tasks import wait_or_set

T = TypeVar("T")


class Decider:
    def __init__(self, attendants: Collection[Attendant], clock: Clock) -> None:
        self._attendants = attendants
        self._clock = clock
        self._thread = ThreadPoolExecutor(1, "decider")
        self._deadlines_changed = asyncio.Event()

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run a method of an attendant, in its turn."""
        try:
            return await asyncio.wrap_future(self._thread.submit(work, *arguments))
        finally:
            self._deadlines_changed.set()

    async def catch_up(self) -> None:
        """Wait for all that came before."""
        await self.run(lambda: None)

    def take_turn(self, work: Callable[[], T]) -> T:
        """From another thread. Unlike the core's lock this is fair: a waiting door goes first."""
        return self._thread.submit(work).result()

    async def expire_when_due(self) -> NoReturn:
        while True:
            now = self._clock.monotonic()
            for attendant in self._attendants:
                if attendant.deadline <= now:
                    await self.run(attendant.expire, now)
            self._deadlines_changed.clear()
            soonest = min((each.deadline for each in self._attendants), default=math.inf)
            wait = None if soonest == math.inf else soonest - self._clock.monotonic()
            await wait_or_set(self._deadlines_changed, wait)

    def close(self) -> None:
        self._thread.shutdown()
