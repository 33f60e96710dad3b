"""From the end of a capture to a subscriber in another process, through Mosquitto."""

import asyncio
import json
import os
import random
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from devices.hid.driver import HidPenDriver
from devices.hid.emulator import MAX_PRESSURE, HidPenEmulator
from inkridge.events import Decided
from inkridge.home import Home
from inkridge.terminal import Terminal
from streamer.frames import FramesLost
from streamer.samples import PenTrace
from streamer.tasks import in_background
from tests.mosquitto import Mosquitto
from tests.parts import program
from tests.rig import Rig, hands, rig, settings_for, until

ATTEMPTS = 400
PENS = 32
SIGNATURES_A_PEN = 8
PEN_RATE = 200
FIRST_PROBE = 10


def doors(count: int) -> str:
    names = [f"d{n}" for n in range(count)]
    tables = [f"[doors.{name}]\nfailures_before_delay = 0" for name in names]
    pad = '[devices.pad{0}]\ndriver = "hid"\nserial = "{0}"\ndoor = "d{0}"'
    tables += map(pad.format, range(count))
    return "\n".join([*tables, f"[terminals.desk]\ndoors = {json.dumps(names)}"])


@asynccontextmanager
async def stopwatch(site: Rig) -> AsyncIterator[list[float]]:
    """Afterwards the list holds the milliseconds that each decision took to reach mosquitto_sub."""
    port = str(site.gateway.core.settings.mqtt.port)
    topics = ("-t", "inkridge/+/door/+/decision", "-t", "inkridge/+/status")
    options = ("-h", "127.0.0.1", "-p", port, "-q", "1", "--nodelay", "-F", "%U %p", *topics)
    listener = await asyncio.create_subprocess_exec(
        program("mosquitto_sub"), *options, stdout=asyncio.subprocess.PIPE
    )
    await listener.stdout.readline()
    ended, arrived, took = {}, {}, []

    async def note_arrivals() -> None:
        async for line in listener.stdout:
            stamp, _, payload = line.partition(b" ")
            arrived[json.loads(payload)["id"]] = float(stamp)

    async def note_endings() -> None:
        with site.gateway.bus.subscribe(Decided) as decisions:
            async for decided in decisions:
                ended[decided.decision.id] = decided.attempted + time.time() - time.monotonic()

    async with in_background(note_arrivals(), note_endings()):
        yield took
        await until(lambda: len(arrived) == len(ended))
    listener.terminate()
    await listener.wait()
    took += [1000 * (arrived[decision] - ended[decision]) for decision in ended]


async def sign_repeatedly(
    terminal: Terminal, pad: str, traces: list[Any], write: Callable[[Any], Awaitable[None]]
) -> None:
    for trace in traces:
        answer = await terminal.claim(f"writer-{pad}", pad)
        await write(trace)
        if (decision := await answer).result == "granted":
            await terminal.request("acknowledge", decision=decision.id)


async def one_pad(site: Rig, attempts: int = ATTEMPTS, first: int = FIRST_PROBE) -> list[float]:
    """Whole captures at `pad0`, where writer 0 is enrolled. Every fourth is a forgery."""
    signature = site.gateway.core.gallery("signature").modality
    traces = [
        (signature.synthesise if n % 4 else signature.forge)(0, n)
        for n in range(first, first + attempts)
    ]

    async def hand_over(trace: PenTrace) -> None:
        await asyncio.sleep(0.01)
        site.driver("pad0").give(trace)

    async with site.terminal() as terminal, stopwatch(site) as took:
        await sign_repeatedly(terminal, "pad0", traces, hand_over)
    return took


def as_pen_reports(trace: PenTrace) -> np.ndarray:
    t, *columns, tip = trace.points.T
    times = np.arange(t[0], t[-1], 1 / PEN_RATE)
    x, y, pressure = (np.interp(times, t, column) for column in columns)
    is_down = tip[np.searchsorted(t, times, "right") - 1]
    return np.column_stack([times, 200 * x, 200 * y, MAX_PRESSURE * pressure, is_down])


async def write_after_a_moment(tablet: HidPenEmulator, reports: np.ndarray) -> None:
    """Nobody's pen lands in the millisecond that they are asked to sign."""
    await asyncio.sleep(random.uniform(0.2, 1.0))
    await tablet.write(reports)


async def many_pens(broker: Mosquitto, home: Home) -> tuple[list[float], int]:
    tablets = {f"pad{n}": HidPenEmulator() for n in range(PENS)}
    drivers = {
        n: partial(HidPenDriver, HidPenDriver.Settings(), hidapi=t) for n, t in tablets.items()
    }
    async with rig(settings_for(broker, doors(PENS)), drivers, home=home) as site:
        writers = []
        for n, (pad, tablet) in enumerate(tablets.items()):
            await site.enroll(f"writer-{pad}", "signature", n)
            probes = range(FIRST_PROBE, FIRST_PROBE + SIGNATURES_A_PEN)
            reports = [as_pen_reports(site.sample("signature", n, each)) for each in probes]
            writers.append((pad, reports, partial(write_after_a_moment, tablet)))
        with site.gateway.bus.subscribe(FramesLost) as losses:
            async with site.terminal() as terminal, stopwatch(site) as took:
                await asyncio.gather(*(sign_repeatedly(terminal, *each) for each in writers))
        audited = await site.audit(reason="poor_capture")
        return took, len(losses) + len(audited)


def fsync_milliseconds(folder: Path) -> float:
    took = []
    with (folder / "fsync").open("wb", buffering=0) as file:
        for _ in range(200):
            started = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            took.append(1000 * (time.perf_counter() - started))
    return float(np.median(took))


def describe(took: list[float]) -> str:
    median, worst = np.percentile(took, [50, 99])
    return f"median {median:.1f} ms, 99th percentile {worst:.1f} ms ({len(took)} decisions)"


async def main(folder: Path) -> None:
    print(f"one fsync, included below: {fsync_milliseconds(folder):.2f} ms")
    with Mosquitto(folder) as broker:
        settings = settings_for(broker, doors(1))
        async with rig(settings, hands(pad0="signature"), home=Home(folder / "one")) as site:
            await site.enroll("writer-pad0", "signature", 0)
            took = await one_pad(site)
            idle = site.gateway.core.gallery("signature").modality.settings.idle_seconds
        print(f"one pad: {describe(took)}")
        print(f"from the last pen-up: {idle:g} s of rest, and then the same")
        took, losses = await many_pens(broker, Home(folder / "many"))
        print(f"{PENS} pens at {PEN_RATE} Hz: {describe(took)}, {losses} losses")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
