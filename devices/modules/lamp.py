"""Decides what a module's light shows."""

import asyncio

from devices.modules.module import Module

RESULT_SECONDS = 2.0


class Lamp:
    """A result shows for a moment, and then gives way to the last `idle` or `prompt`."""

    def __init__(self) -> None:
        self._resting = "idle"
        self._next: str | None = None
        self._result_ends: float | None = None

    def show(self, state: str) -> None:
        self._next = state
        if state in ("idle", "prompt"):
            self._resting = state

    def reconnected(self) -> None:
        """A result that could not be shown in time would mislead the next person."""
        self._next = self._resting

    async def update(self, module: Module) -> None:
        now = asyncio.get_running_loop().time()
        if self._next is None and self._result_ends is not None and now > self._result_ends:
            self._next = self._resting
        if self._next is not None:
            state, self._next = self._next, None
            self._result_ends = None if state == self._resting else now + RESULT_SECONDS
            await module.light(state)
