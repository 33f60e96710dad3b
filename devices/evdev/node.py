"""An open event node."""

import errno
import os
import struct
import time

from devices.driver import DeviceFault
from devices.evdev import kernel
from devices.evdev.codec import (
    AXES,
    EV_ABS,
    EV_KEY,
    EV_SYN,
    EVENT,
    KEYS,
    SYN_DROPPED,
    SYN_REPORT,
    AxisRange,
    Capabilities,
)
from devices.evdev.kernel import InputKernel, bits_set
from devices.pen.events import Transfer

READ_EVENTS = 2048


class OpenNode:
    def __init__(self, system: InputKernel, descriptor: int) -> None:
        self.descriptor = descriptor
        self._system = system
        monotonic = bytearray(struct.pack("i", time.CLOCK_MONOTONIC))
        system.ioctl(descriptor, kernel.EVIOCSCLOCKID, monotonic)
        # Otherwise a desktop would see every signature too, and take it for clicks.
        system.ioctl(descriptor, kernel.EVIOCGRAB, 1)
        axes = {axis: self._axis(axis) for axis in self._bits(kernel.EVIOCGBIT + EV_ABS, AXES)}
        self.capabilities = Capabilities(
            {axis: AxisRange(info[1], info[2], info[5]) for axis, info in axes.items()},
            self._bits(kernel.EVIOCGBIT + EV_KEY, KEYS),
        )

    def state(self) -> bytes:
        """The events that bring a codec up to date."""
        held = self._bits(kernel.EVIOCGKEY, KEYS)
        events = [(EV_ABS, axis, self._axis(axis)[0]) for axis in self.capabilities.axes]
        events += [(EV_KEY, key, key in held) for key in self.capabilities.keys]
        return b"".join(EVENT.pack(*event) for event in events)

    def read(self) -> list[Transfer]:
        """The events that are waiting, a transfer for each report."""
        transfers: list[Transfer] = []
        packet, at = b"", 0.0
        for seconds, microseconds, *event in kernel.TIMED_EVENT.iter_unpack(self._read_bytes()):
            packet += EVENT.pack(*event)
            at = seconds + microseconds / 1e6
            if event[:2] == [EV_SYN, SYN_DROPPED]:
                # All that is still queued is older than the state about to be read.
                while self._read_bytes():
                    pass
                packet += EVENT.pack(EV_SYN, SYN_REPORT, 0) + self.state()
                break
            if event[:2] == [EV_SYN, SYN_REPORT]:
                transfers.append((at, packet))
                packet = b""
        return [*transfers, (at, packet)] if packet else transfers

    def _read_bytes(self) -> bytes:
        try:
            if data := os.read(self.descriptor, READ_EVENTS * kernel.TIMED_EVENT.size):
                return data
        except BlockingIOError:
            return b""
        except OSError as error:
            if error.errno != errno.ENODEV:
                raise
        raise DeviceFault("the tablet was unplugged")

    def _axis(self, axis: int) -> tuple[int, ...]:
        info = bytearray(kernel.AXIS_INFO.size)
        self._system.ioctl(self.descriptor, kernel.EVIOCGABS + axis, info)
        return kernel.AXIS_INFO.unpack(info)

    def _bits(self, request: int, among: tuple[int, ...]) -> list[int]:
        bitmap = bytearray(kernel.KEY_BYTES)
        self._system.ioctl(self.descriptor, request, bitmap)
        return bits_set(int.from_bytes(bitmap, "little"), among)
