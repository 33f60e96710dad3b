"""What the emulators of serial pens share."""

from abc import abstractmethod

from numpy.typing import ArrayLike

from devices.pen.strokes import emulated_reports
from devices.serial_emulator import SerialEmulator
from devices.serial_link import BITS_PER_BYTE


class SerialPenEmulator(SerialEmulator):
    limits: tuple[int, int, int]
    """The largest x, y and pressure."""
    streaming = False

    @abstractmethod
    def packet(self, x: int, y: int, pressure: int, tip: bool, near: bool) -> bytes: ...

    async def write(self, points: ArrayLike) -> None:
        """Move the pen through rows of t, x, y, pressure and tip, and then take it away."""
        free_at = 0.0
        for t, x, y, pressure, tip, near in emulated_reports(points, self.limits):
            if self.streaming:
                packet = self.packet(x, y, pressure, tip, near)
                self.send(packet, after=max(0.0, t - free_at))
                free_at = max(t, free_at) + len(packet) * BITS_PER_BYTE / self.baud
        await self.sent()
