"""The far end of a real pseudo-terminal, on which every serial device's emulator is built."""

import asyncio
import fcntl
import os
import random
import struct
import tty
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from devices.serial_link import BITS_PER_BYTE

BURST_SECONDS = 0.004
"""Bytes reach the host in bursts this long, as they do through a USB adapter."""

# Linux's `struct termios2`, which alone can report any speed. It ends with the output speed.
_TCGETS2 = 0x802C542A
_TERMIOS2 = struct.Struct("40xI")


@dataclass(frozen=True, slots=True)
class Wire:
    """What the cable does to each message. Chances are per message, and seeded."""

    byte_at_a_time: bool = False
    loss: float = 0.0
    """The chance, in each direction, of losing a message or one of its bytes."""
    corruption: float = 0.0
    """The chance, in each direction, of one flipped bit."""
    lateness: float = 0.0
    """The chance that a message to the host, and all behind it, waits up to `longest_delay`."""
    longest_delay: float = 0.0
    seed: int = 0


CLEAN = Wire()
WIRES = {
    "clean": CLEAN,
    "byte-at-a-time": Wire(byte_at_a_time=True),
    "lossy": Wire(loss=0.2),
    "delayed": Wire(lateness=0.3, longest_delay=0.08),
}


class SerialEmulator(ABC):
    """A device at the stable `path`, plugged in for the length of an `async with`.

    It keeps the wire's real timing, or runs `speed` times faster. While the host's port is at
    another rate than `baud`, neither side hears the other. A pseudo-terminal has no parity.
    """

    def __init__(self, path: Path, baud: int, *, wire: Wire = CLEAN, speed: float = 1.0) -> None:
        self.path = path
        self.baud = baud
        self.wire = wire
        self.speed = speed
        self._random = random.Random(wire.seed)
        self._descriptors: tuple[int, int] | None = None
        self._outbox: asyncio.Queue[tuple[bytes, float, int]] = asyncio.Queue()
        self._sender: asyncio.Task[None] | None = None

    @abstractmethod
    def receive(self, data: bytes) -> None:
        """Take bytes from the host, cut anywhere."""

    def power_up(self) -> None:  # noqa: B027
        """Forget what the real device forgets without power. Called on each `plug`."""

    @property
    def plugged(self) -> bool:
        return self._descriptors is not None

    def send(self, message: bytes, after: float = 0.0) -> None:
        """Queue a message, to start `after` seconds of device time behind the one before it."""
        if self.plugged:
            self._outbox.put_nowait((message, after, self.baud))

    async def sent(self) -> None:
        """Wait until all that is queued has left, or has been lost by unplugging."""
        await self._outbox.join()

    def plug(self) -> None:
        # Holding the host's end open keeps reads from failing while no driver has the port.
        device_end, host_end = self._descriptors = os.openpty()
        tty.setraw(host_end)
        os.set_blocking(device_end, False)
        self.path.unlink(missing_ok=True)
        self.path.symlink_to(os.ttyname(host_end))
        asyncio.get_running_loop().add_reader(device_end, self._read, device_end)
        self._sender = asyncio.create_task(self._send_queued(device_end))
        self.power_up()

    def unplug(self) -> None:
        """Pull the cable, even in the middle of a message."""
        if self._descriptors is None or self._sender is None:
            return
        self._sender.cancel()
        while not self._outbox.empty():
            self._outbox.get_nowait()
            self._outbox.task_done()
        self.path.unlink(missing_ok=True)
        asyncio.get_running_loop().remove_reader(self._descriptors[0])
        for descriptor in self._descriptors:
            os.close(descriptor)
        self._descriptors = None

    async def __aenter__(self) -> Self:
        self.plug()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.unplug()

    def _read(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            data = self._damage(os.read(descriptor, 1 << 16))
            if data and _host_baud(descriptor) == self.baud:
                size = 1 if self.wire.byte_at_a_time else len(data)
                for start in range(0, len(data), size):
                    self.receive(data[start : start + size])

    async def _send_queued(self, descriptor: int) -> None:
        loop = asyncio.get_running_loop()
        due = 0.0
        while True:
            idle = self._outbox.empty()
            message, after, baud = await self._outbox.get()
            # Deadlines add up, so that a late wake-up does not slow all that follows.
            due = (loop.time() if idle else due) + after / self.speed
            if self._random.random() < self.wire.lateness:
                due += self._random.uniform(0, self.wire.longest_delay)
            try:
                due = await self._transmit(descriptor, self._damage(message), baud, due)
            finally:
                self._outbox.task_done()

    async def _transmit(self, descriptor: int, message: bytes, baud: int, due: float) -> float:
        loop = asyncio.get_running_loop()
        rate = baud / BITS_PER_BYTE * self.speed
        size = 1 if self.wire.byte_at_a_time else max(1, int(rate * BURST_SECONDS))
        for start in range(0, len(message), size):
            burst = message[start : start + size]
            due += len(burst) / rate
            await asyncio.sleep(due - loop.time())
            while burst and _host_baud(descriptor) == baud:
                try:
                    burst = burst[os.write(descriptor, burst) :]
                except BlockingIOError:
                    await asyncio.sleep(BURST_SECONDS)
        return due

    def _damage(self, message: bytes) -> bytes:
        chance = self._random.random
        if message and chance() < self.wire.loss:
            lost = self._random.randrange(len(message))
            message = b"" if chance() < 0.5 else message[:lost] + message[lost + 1 :]
        if message and chance() < self.wire.corruption:
            flipped = bytearray(message)
            flipped[self._random.randrange(len(message))] ^= 1 << self._random.randrange(8)
            message = bytes(flipped)
        return message


def _host_baud(descriptor: int) -> int:
    return int(_TERMIOS2.unpack(fcntl.ioctl(descriptor, _TCGETS2, bytes(_TERMIOS2.size)))[0])
