"""Runs a scanner's driver under its supervisor, and keeps what it emits."""

from contextlib import asynccontextmanager

import cv2
import numpy as np

from devices.driver import DriverContext
from devices.supervisor import supervise
from streamer.clock import SystemClock
from streamer.frames import DeviceState
from streamer.samples import GreyImage
from streamer.tasks import in_background
from tests.rig import until


def texture(seed, shape=(300, 280), blur=2.0):
    """A picture that is unlike those from other seeds."""
    noise = np.random.default_rng(seed).normal(size=shape)
    smooth = cv2.GaussianBlur(noise, (0, 0), blur)
    return GreyImage((128 + 60 * smooth / smooth.std()).clip(0, 255).astype(np.uint8))


class Running:
    def __init__(self, driver_class, read_sample=None, **settings):
        self.states, self.frames = [], []
        context = DriverContext("front", SystemClock(), self._keep, read_sample=read_sample)
        self.driver = driver_class(driver_class.Settings(**settings), context)

    def _keep(self, frame):
        (self.states if isinstance(frame, DeviceState) else self.frames).append(frame)

    @property
    def online(self):
        return bool(self.states) and self.states[-1].online

    async def next_frame(self):
        await until(lambda: self.frames)
        return self.frames.pop(0)

    async def offline_because(self, words):
        await until(lambda: any(words in s.detail and not s.online for s in self.states))

    @asynccontextmanager
    async def supervised(self):
        async with in_background(supervise(self.driver)):
            yield self
        assert not [state for state in self.states if "driver error" in state.detail]
