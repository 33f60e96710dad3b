"""Reads a hidapi device on a thread of its own, since hidapi has no descriptor to wait on."""

import asyncio
import math
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from devices.driver import DeviceFault
from devices.hid.hidapi import HidHandle
from devices.pen.events import Transfer
from devices.pen.timing import BATCH_SECONDS, SILENCE_CHECK_SECONDS, patience, spread
from devices.threads import run_until_stopped
from streamer.clock import Clock
from streamer.tasks import in_background

T = TypeVar("T")

READ_BYTES = 4096
# Without a timeout the read would block inside C, where nothing can interrupt it.
READ_TIMEOUT_MS = round(1000 * SILENCE_CHECK_SECONDS)
# Linux holds this many reports for a reader, and drops later ones without a word.
KERNEL_QUEUE_REPORTS = 63
MAX_WAITING_REPORTS = 65_536


async def finish_in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but cancellation waits, so no handle is closed while in use."""
    results: list[T] = []
    await run_until_stopped(lambda: results.append(work()), stop=lambda: None)
    return results[0]


class ReportReader:
    def __init__(self, handle: HidHandle, clock: Clock) -> None:
        self._handle = handle
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._ready = asyncio.Event()
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._waiting: list[Transfer] = []
        self._until = clock.monotonic()
        self._announced = False
        self._failure: OSError | None = None

    async def pump(self, receive: Callable[[Sequence[Transfer], float], None]) -> NoReturn:
        """Pass on reports until the device fails. The thread has ended when this raises."""
        async with in_background(run_until_stopped(self._read_until_stopped, self._stop.set)):
            while True:
                await self._ready.wait()
                self._ready.clear()
                with self._lock:
                    transfers, self._waiting, self._announced = self._waiting, [], False
                    until, failure = self._until, self._failure
                receive(transfers, until)
                if failure:
                    raise DeviceFault(f"the device was unplugged or failed: {failure}")
                await asyncio.sleep(BATCH_SECONDS)

    def _read_until_stopped(self) -> None:
        last_report = -math.inf
        try:
            self._handle.set_nonblocking(1)
            while not self._stop.is_set():
                if transfers := self._read_all():
                    last_report = transfers[-1][0]
                    self._hand_over(transfers, last_report)
                elif patience(last_report, self._until):
                    self._hand_over([], self._clock.monotonic())
        except OSError as failure:
            self._failure = failure
            self._hand_over([], self._until)

    def _read_all(self) -> list[Transfer]:
        reports = []
        now = self._until
        report = self._handle.read(READ_BYTES, READ_TIMEOUT_MS)
        while report:
            now = self._clock.monotonic()
            reports.append(bytes(report))
            if len(reports) == KERNEL_QUEUE_REPORTS:
                return [*spread(reports, self._until, now), (now, b"")]
            report = self._handle.read(READ_BYTES)
        if len(reports) > 1:
            return spread(reports, self._until, now)
        return [(now, reports[0])] if reports else []

    def _hand_over(self, transfers: list[Transfer], until: float) -> None:
        with self._lock:
            if len(self._waiting) < MAX_WAITING_REPORTS:
                self._waiting += transfers
            elif transfers and self._waiting[-1][1]:
                self._waiting.append((until, b""))
            self._until = until
            announced, self._announced = self._announced, True
        if not announced:
            self._loop.call_soon_threadsafe(self._ready.set)
