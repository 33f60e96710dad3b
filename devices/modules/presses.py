"""Turns polling into presses: one result for each finger put down, however long it stays."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from devices.backoff import PoorStreak
from devices.modules.module import Module
from streamer.errors import Refused

T = TypeVar("T")

# In sunlight a sensor never reports "no finger", so this many pictures of nothing count as one.
POOR_CAPTURES_FOR_LIFT = 3


class Presses:
    """It outlives a connection, so that a finger held through a reconnect counts once."""

    def __init__(self) -> None:
        self._streak = PoorStreak()
        self._until_lifted = 0
        self._last_look: tuple[Module, int] | None = None

    async def poll(
        self, module: Module, examine: Callable[[], Awaitable[T]], best: bool = False
    ) -> T | None:
        """Look once for a new finger, and `examine` its picture.

        Raises `Refused` for a poor capture that is worth reporting.
        """
        loop = asyncio.get_running_loop()
        if self._until_lifted:
            await self._look_for_lift(module)
            return None
        if loop.time() < self._streak.resume_at:
            return None
        stale_replies = module.stale_replies
        try:
            result = await examine() if await self._capture(module, best) else None
        except Refused:
            if module.stale_replies == stale_replies and self._streak.add(loop.time()):
                raise
            return None
        # A module keeps its last picture, so answers out of step could describe the last visitor.
        if result is None or module.stale_replies != stale_replies:
            return None
        self._streak.end()
        self._until_lifted = POOR_CAPTURES_FOR_LIFT
        return result

    async def _capture(self, module: Module, best: bool) -> bool:
        """The first "yes" after any trouble may answer an older command, so it is not believed.

        If the true "no" were then lost, nothing would show that the picture is the last visitor's.
        """
        is_pressed = await module.capture(best)
        earlier, self._last_look = self._last_look, (module, module.recoveries)
        return is_pressed and earlier == self._last_look

    async def _look_for_lift(self, module: Module) -> None:
        try:
            if await module.capture(best=False):
                await module.check_capture()
                self._until_lifted = POOR_CAPTURES_FOR_LIFT
            else:
                self._until_lifted = 0
        except Refused:
            self._until_lifted -= 1
