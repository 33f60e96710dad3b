"""Long runs of hostile input and of unplugging."""

import asyncio
import gc
import math
import os
import random
import sys
import threading
from contextlib import suppress

import msgspec
import numpy as np
import pytest

from devices.driver import DeviceFault, Feedback
from devices.evdev import codec as evdev
from devices.evdev.driver import EvdevPenDriver
from devices.evdev.emulator import EvdevPenEmulator
from devices.hid.driver import HidPenDriver
from devices.hid.emulator import DESCRIPTOR, HidPenEmulator, pen_reports
from devices.isdv4.driver import Isdv4Driver
from devices.pen.events import PenProfile
from devices.pen.settings import PenSettings
from devices.pen.strokes import emulated_reports
from devices.pen.tracker import PenTracker
from devices.serial_emulator import SerialEmulator
from devices.stu import codec as stu
from devices.stu.driver import StuDriver
from devices.stu.emulator import StuEmulator
from pipelines.signature.modality import Signature
from streamer.clock import ManualClock
from streamer.errors import BadInput, Refused
from streamer.frames import DeviceState, PenFrame
from streamer.samples import PenTrace
from tests.devices.pen.bench import Bench, ink_of, points_of, scribble
from tests.devices.pen.test_serial_pens import ISDV4, UD
from tests.devices.pen.test_serial_pens import KINDS as SERIAL_KINDS
from tests.parts import rounds
from tests.rig import until

pytestmark = pytest.mark.soak

KINDS = ["hid", "stu", "evdev", *SERIAL_KINDS]
SIDE_BY_SIDE = 25


def healthy_input(kind, rows):
    """A driver, a description, and a transfer for each row."""
    reports = emulated_reports(rows, (4095, 4095, 255))
    if kind == "hid":
        return HidPenDriver, DESCRIPTOR, [data for _, data in pen_reports(rows)]
    if kind == "stu":
        pad = StuEmulator()
        pad.set_feature(bytes([stu.PEN_DATA_MODE, stu.WITH_TIME_AND_SEQUENCE]))
        transfers = [data for _, data in pad.pen_reports(rows)]
        return StuDriver, pad.get_feature(stu.CAPABILITY), transfers
    if kind == "evdev":
        axes = dict.fromkeys(evdev.AXES, evdev.AxisRange(0, 4095, 40))
        codes = [(evdev.EV_ABS, axis) for axis in axes]
        codes += [(evdev.EV_KEY, evdev.BTN_TOUCH), (evdev.EV_KEY, evdev.BTN_TOOL_PEN), (0, 0)]
        transfers = [
            b"".join(
                evdev.EVENT.pack(*c, value) for c, value in zip(codes, [*r[1:], 0], strict=True)
            )
            for r in reports
        ]
        return EvdevPenDriver, msgspec.json.encode(evdev.Capabilities(axes, evdev.KEYS)), transfers
    driver, emulator = SERIAL_KINDS[kind]
    description = ISDV4 if driver is Isdv4Driver else UD
    return driver, description, [emulator(None).packet(*report[1:]) for report in reports]


def mutated(data, rng):
    at, noise = rng.randrange(len(data)), rng.getrandbits(16)
    match noise & 3:
        case 0:
            return data[:at] + bytes([data[at] ^ 1 << (noise >> 13)]) + data[at + 1 :]
        case 1:
            return data[:at] + data[at + 1 + (noise >> 14) :]
        case 2:
            return data[:at] + rng.randbytes(1 + (noise >> 13)) + data[at:]
    return data[:at] + rng.randbytes(len(data) - at)


def held(*objects):
    return sum(sys.getsizeof(value) for thing in objects for value in vars(thing).values())


@pytest.mark.parametrize("kind", KINDS)
def test_mutated_reports_bring_no_crash_no_growth_and_no_nonsense(kind):
    (driver, description, transfers), rng = healthy_input(kind, scribble()), random.Random(1)
    codec, now, points = driver.codec(description), 0.0, 0
    tracker = driver.tracker(description, "pad", PenSettings())
    room = held(codec, tracker) + 200
    for _ in range(rounds(5, 1000)):
        if getattr(tracker, "pressed", None):
            codec, tracker = (
                driver.codec(description),
                driver.tracker(description, "pad", PenSettings()),
            )
        batch = [(now + 0.005 * i, mutated(rng.choice(transfers), rng)) for i in range(1000)]
        frames = tracker.frames(codec.decode(batch), batch[-1][0])
        assert all(now <= frame.time <= batch[-1][0] for frame in frames)
        for point in (p for frame in frames if isinstance(frame, PenFrame) for p in frame.points):
            assert abs(point.x) + abs(point.y) < 200_000
            points += 1
        assert held(codec, tracker) < room
        now += 5
    assert points > 100


@pytest.mark.parametrize("kind", ["hid", "stu", "evdev", "wacom-iv", "isdv4"])
def test_a_mutated_description_is_used_or_refused(kind):
    (driver, description, transfers), rng = healthy_input(kind, scribble()), random.Random(2)
    used = 0
    for _ in range(rounds(300, 20_000)):
        changed = mutated(description, rng)
        with suppress(BadInput):
            events = driver.codec(changed).decode([(0.0, data) for data in transfers[:3]])
            driver.tracker(changed, "pad", PenSettings()).frames(events, math.inf)
            used += any(isinstance(event, PenProfile) for event in events)
    assert used


def in_device_units(trace):
    rows = trace.points.copy()
    rows[:, 1:3] = 100 + 25 * (rows[:, 1:3] - rows[:, 1:3].min(axis=0))
    rows[:, 3] *= 250 / rows[:, 3].max()
    return rows


@pytest.mark.parametrize("kind", KINDS)
def test_corruption_never_turns_a_stranger_into_the_owner(kind):
    signature, rng = Signature(), random.Random(3)

    def presented(person, attempt, damage=0.0):
        rows = in_device_units(signature.synthesise(person, attempt))
        driver, description, transfers = healthy_input(kind, rows)
        timed = [
            (t, mutated(data, rng) if rng.random() < damage else data)
            for t, data in zip(rows[:, 0], transfers, strict=False)
        ]
        events = driver.codec(description).decode(timed)
        # Losses are ignored here, so that the matcher alone must refuse what they would.
        points = points_of(PenTracker("pad", PenSettings()).frames(events, math.inf))
        return signature.extract(PenTrace(np.array(points, float).reshape(-1, 5)))

    template = signature.enroll([presented(1, attempt) for attempt in range(5)])
    assert signature.compare(template, presented(1, 10)) >= signature.threshold()
    scores = []
    for stranger in range(2, rounds(12, 300)):
        with suppress(Refused):
            probe = presented(stranger, 0, damage=rng.choice([0.01, 0.1, 0.5]))
            scores.append(signature.compare(template, probe))
    assert max(scores) < signature.threshold()


def make_rig(kind, folder):
    """A bench, an emulator that is unplugged, and a driver for it."""
    bench = Bench()
    if kind in SERIAL_KINDS:
        driver, emulator = SERIAL_KINDS[kind]
        device = emulator(folder, speed=10)
        return bench, device, driver(driver.Settings(port=str(folder)), bench.context)
    if kind == "evdev":
        driver, device = EvdevPenDriver, EvdevPenEmulator(folder)
    else:
        bench = Bench(clock := ManualClock())
        driver = HidPenDriver if kind == "hid" else StuDriver
        device = HidPenEmulator(clock=clock) if kind == "hid" else StuEmulator("430", clock=clock)
    device.unplug()
    return bench, device, driver(driver.Settings(), bench.context, device)


def plug(device):
    device.plug() if isinstance(device, SerialEmulator) else device.plug_in()


async def cycle(bench, device, driver):
    """Plug in, see that the pen writes, and unplug in mid-stroke."""
    plug(device)
    driver.show(Feedback("prompt", "Sign"))
    running = asyncio.create_task(driver.run())
    await until(lambda: bench.of(DeviceState) or running.done())
    while not (ink_of(bench.frames) or running.done()):
        await device.write(scribble(8)[:2])
        await asyncio.sleep(0.02)
    inked = bool(ink_of(bench.frames))
    device.unplug()
    with pytest.raises(DeviceFault):
        await running
    bench.frames.clear()
    return inked


def device_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("device")]


@pytest.mark.parametrize("kind", KINDS)
async def test_unplugging_leaks_no_descriptor_thread_or_memory(kind, tmp_path):
    rigs = [make_rig(kind, tmp_path / str(number)) for number in range(rounds(3, SIDE_BY_SIDE))]

    async def usage_after(turns):
        inked = [await asyncio.gather(*(cycle(*rig) for rig in rigs)) for _ in range(turns)]
        # On a very busy host a greeting may time out, which the next cycle must survive.
        assert sum(map(sum, inked)) >= turns * len(rigs) // 2
        assert not any(getattr(device, "open_handles", 0) for _, device, _ in rigs)
        await until(lambda: not device_threads())
        await asyncio.sleep(0)
        gc.collect()
        return len(os.listdir("/proc/self/fd")), len(asyncio.all_tasks()), sys.getallocatedblocks()  # noqa: PTH208

    before = await usage_after(rounds(1, 4))
    after = await usage_after(rounds(2, 1000 // SIDE_BY_SIDE))
    print(kind, before, after)
    assert after[0] <= before[0]
    assert after[1] <= before[1]
    assert after[2] - before[2] < 1000
