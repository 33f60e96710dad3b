"""The first stage of every chain: a device's stream of frames becomes whole captures."""

import asyncio
from collections.abc import AsyncIterator

from streamer.bus import Subscription
from streamer.clock import Clock
from streamer.frames import Frame, Tick


class Segmenter:
    """Reads time from frames alone. This one suits devices whose frames are whole already."""

    @property
    def deadline(self) -> float | None:
        """When it needs a `Tick`, should nothing else arrive."""
        return None

    def feed(self, frame: Frame) -> list[Frame]:
        return [frame]


async def segment(
    source: str, frames: Subscription, segmenter: Segmenter, clock: Clock
) -> AsyncIterator[Frame]:
    """Run a segmenter on live frames, ticking it when its device falls silent."""
    while True:
        deadline = segmenter.deadline
        # Queued frames come first: they may predate the deadline.
        patience = None if deadline is None or len(frames) else deadline - clock.monotonic()
        try:
            async with asyncio.timeout(patience):
                frame = await anext(frames)
        except TimeoutError:
            frame = await anext(frames) if len(frames) else Tick(source, clock.monotonic())
        for whole in segmenter.feed(frame):
            yield whole
