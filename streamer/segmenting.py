"""The first stage of every chain: a device's stream of frames becomes whole captures."""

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
        frame = await frames.next_within(None if deadline is None else deadline - clock.monotonic())
        for whole in segmenter.feed(frame or Tick(source, clock.monotonic())):
            yield whole
