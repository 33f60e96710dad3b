"""The in-process bus. Publishing never waits, so a slow reader loses only its own frames."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from streamer.frames import Frame, FramesLost
from streamer.tasks import wait_or_set

DEFAULT_CAPACITY = 4096


class Subscription:
    """A bounded queue of frames. Where it overflowed, the reader finds a `FramesLost`."""

    def __init__(self, kinds: tuple[type[Frame], ...], capacity: int) -> None:
        self.kinds = kinds
        self._capacity = capacity
        self._frames: deque[Frame] = deque()
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._frames)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Frame:
        while not self._frames:
            self._filled.clear()
            await self._filled.wait()
        return self._frames.popleft()

    async def next_within(self, seconds: float | None) -> Frame | None:
        """None if the time runs out. A frame that is queued comes first, even then."""
        if not self._frames:
            self._filled.clear()
            await wait_or_set(self._filled, seconds)
        return self._frames.popleft() if self._frames else None

    def offer(self, frame: Frame) -> None:
        if len(self._frames) >= self._capacity:
            # The marker is queued at once: the lost frames may be the last for a long time.
            count = 1
            if isinstance(newest := self._frames[-1], FramesLost):
                count += newest.count
                self._frames.pop()
            frame = FramesLost(frame.source, frame.time, count)
        self._frames.append(frame)
        self._filled.set()


class Bus:
    """Use it from the event loop only."""

    def __init__(self) -> None:
        self._by_source: defaultdict[str | None, list[Subscription]] = defaultdict(list)

    def publish(self, frame: Frame) -> None:
        for source in (frame.source, None):
            for subscription in self._by_source.get(source, ()):
                if isinstance(frame, subscription.kinds):
                    subscription.offer(frame)

    @contextmanager
    def subscribe(
        self, *kinds: type[Frame], source: str | None = None, capacity: int = DEFAULT_CAPACITY
    ) -> Iterator[Subscription]:
        """Frames of these kinds (by default all) from one source (by default every one)."""
        subscription = Subscription(kinds or (Frame,), capacity)
        self._by_source[source].append(subscription)
        try:
            yield subscription
        finally:
            self._by_source[source].remove(subscription)
