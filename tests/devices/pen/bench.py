"""Runs a pen driver under its supervisor, and collects what it emits."""

import asyncio
from contextlib import asynccontextmanager
from itertools import groupby

import numpy as np

from devices.driver import DriverContext
from devices.supervisor import supervise
from streamer.clock import SystemClock
from streamer.frames import DeviceState, PenFrame
from streamer.tasks import in_background


def scribble(count=40, rate=200):
    """Two strokes with a hover between them, as rows of t, x, y, pressure and tip."""
    step = np.arange(count)
    tip = (step < count // 2 - 2) | (step >= count // 2 + 2)
    y = np.rint(700 + 100 * np.sin(step / 5))
    return np.column_stack([step / rate, 500 + 9 * step, y, (60 + step % 150) * tip, tip])


def points_of(frames):
    return [point for frame in frames if isinstance(frame, PenFrame) for point in frame.points]


def strokes_of(frames):
    return [list(run) for tip, run in groupby(points_of(frames), lambda point: point.tip) if tip]


def ink_of(frames):
    return [[point.x, point.y, point.pressure] for point in points_of(frames) if point.tip]


def ink_in(rows):
    return rows[rows[:, 4] > 0, 1:4].tolist()


class Bench:
    def __init__(self, clock=None, tap=None):
        self.frames = []
        self._changed = asyncio.Event()
        self.context = DriverContext("pad", clock or SystemClock(), self._collect, tap=tap)

    def _collect(self, frame):
        self.frames.append(frame)
        self._changed.set()

    def of(self, kind):
        return [frame for frame in self.frames if isinstance(frame, kind)]

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                self._changed.clear()
                await self._changed.wait()

    async def state(self, online):
        await self.until(lambda: [s.online for s in self.of(DeviceState)[-1:]] == [online])
        return self.of(DeviceState)[-1]

    async def lifted(self, strokes):
        """Wait until this many strokes have ended."""
        frames = self.frames
        await self.until(
            lambda: len(strokes_of(frames)) >= strokes and not points_of(frames)[-1].tip
        )

    @asynccontextmanager
    async def running(self, driver):
        async with in_background(supervise(driver)):
            yield driver
