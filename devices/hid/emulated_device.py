"""Stands in for hidapi and one device behind it, with the habits of both."""

import asyncio
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from devices.hid.link import KERNEL_QUEUE_REPORTS
from devices.pen.events import Transfer
from streamer.clock import Clock, ManualClock, SystemClock

POLL_SECONDS = 0.02


class EmulatedHidDevice:
    """Give this to a driver in place of the hidapi module.

    Reports come at their own times, and overflow the queue if nobody reads them. With a
    `ManualClock` they come at once instead, and each moves that clock to its time.
    """

    def __init__(
        self, descriptor: bytes, usb_id: str, serial: str = "", clock: Clock | None = None
    ) -> None:
        self.descriptor = descriptor
        self.usb_id = usb_id
        self.serial = serial
        self.permitted = True
        self.features_sent: deque[bytes] = deque(maxlen=16)
        self.open_handles = 0
        self._clock = clock or SystemClock()
        self._changed = threading.Condition()
        self._scheduled: deque[Transfer] = deque()
        self._queued: deque[bytes] = deque()
        self._plugged_in = True
        self._connection = 0

    def unplug(self) -> None:
        with self._changed:
            self._plugged_in = False
            self._connection += 1
            self._scheduled.clear()
            self._queued.clear()
            self._changed.notify_all()

    def plug_in(self) -> None:
        """Come back under another device node, as real devices may."""
        self._plugged_in = True

    def send(self, reports: Iterable[Transfer]) -> None:
        """Schedule raw reports. Their times count from now, or from the last one still to come."""
        with self._changed:
            start = self._scheduled[-1][0] if self._scheduled else self._clock.monotonic()
            self._scheduled.extend((start + time, report) for time, report in reports)
            self._changed.notify_all()

    async def play(self, reports: Iterable[Transfer]) -> None:
        """Send raw reports, and wait until they have been read."""
        self.send(reports)
        while self._scheduled or self._queued:  # noqa: ASYNC110 (another thread empties them)
            await asyncio.sleep(POLL_SECONDS)

    def get_feature(self, report_id: int) -> bytes | None:
        """The answer to a request for a feature report, or None to refuse it."""
        return None

    def set_feature(self, report: bytes) -> bool:
        """Take a feature report, or refuse it."""
        self.features_sent.append(report)
        return True

    def enumerate(self) -> list[dict[str, Any]]:
        vendor, product = (int(part, 16) for part in self.usb_id.split(":"))
        entry = {
            "path": self._path,
            "vendor_id": vendor,
            "product_id": product,
            "serial_number": self.serial,
            "manufacturer_string": "Inkridge",
            "product_string": "emulator",
            "interface_number": 0,
        }
        return [entry] if self._plugged_in else []

    def device(self) -> "_Handle":
        return _Handle(self)

    @property
    def _path(self) -> bytes:
        return b"/dev/emulated-hidraw%d" % self._connection

    def _next_report(self, connection: int, wait: float) -> bytes:
        with self._changed:
            if not self._queue_due_reports() and wait and connection == self._connection:
                self._await_report(wait)
                self._queue_due_reports()
            if connection != self._connection:
                raise OSError("read error")
            return self._queued.popleft() if self._queued else b""

    def _await_report(self, wait: float) -> None:
        if not self._scheduled:
            self._changed.wait(wait)
        elif not isinstance(self._clock, ManualClock):
            self._changed.wait(min(wait, self._scheduled[0][0] - self._clock.monotonic()))
        if self._scheduled and isinstance(self._clock, ManualClock):
            self._clock.advance_to(self._scheduled[0][0])

    def _queue_due_reports(self) -> bool:
        now = self._clock.monotonic()
        while self._scheduled and self._scheduled[0][0] <= now:
            if len(self._queued) < KERNEL_QUEUE_REPORTS:
                self._queued.append(self._scheduled[0][1])
            self._scheduled.popleft()
        return bool(self._queued)


class _Handle:
    def __init__(self, device: EmulatedHidDevice) -> None:
        self._device = device
        self._connection: int | None = None
        self._blocking = True

    def open_path(self, path: bytes) -> None:
        device = self._device
        if not (device._plugged_in and device.permitted and path == device._path):
            raise OSError("open failed")
        self._connection = device._connection
        device.open_handles += 1

    def close(self) -> None:
        if self._connection is not None:
            self._connection = None
            self._device.open_handles -= 1

    def set_nonblocking(self, enabled: int) -> int:
        self._blocking = not enabled
        return 0

    def read(self, max_length: int, timeout_ms: int = 0) -> list[int]:
        if timeout_ms <= 0 and self._blocking:
            raise RuntimeError("this read would block for ever on a real device")
        return list(self._device._next_report(self._opened(), timeout_ms / 1000)[:max_length])

    def get_report_descriptor(self) -> list[int]:
        self._opened()
        return list(self._device.descriptor)

    def get_feature_report(self, report_id: int, max_length: int) -> list[int]:
        present = self._opened() == self._device._connection
        if not present or (report := self._device.get_feature(report_id)) is None:
            raise OSError("read error")
        return list(report[:max_length])

    def send_feature_report(self, report: Sequence[int]) -> int:
        present = self._opened() == self._device._connection
        return len(report) if present and self._device.set_feature(bytes(report)) else -1

    def _opened(self) -> int:
        if self._connection is None:
            raise ValueError("not open")
        return self._connection
