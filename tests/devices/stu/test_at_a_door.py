import time
from dataclasses import replace

from devices.stu.driver import StuDriver, StuSettings
from devices.stu.emulator import StuEmulator
from streamer.clock import ManualClock
from tests.devices.stu.test_driver import picture
from tests.rig import rig, settings_for, until


async def test_a_claim_is_cancelled_or_signed_on_the_screen(mosquitto):
    # The pad has a clock of its own, so that a busy host cannot blur the signature.
    clock = ManualClock()
    pad = StuEmulator("430", clock=clock)
    drivers = {"pad": lambda lent: StuDriver(StuSettings(), replace(lent, clock=clock), pad)}

    async def shows(text):
        await until(lambda: (pad.screen == picture(pad.pad, text)).all() and pad.inking)
        clock.advance_to(time.monotonic())

    async with rig(settings_for(mosquitto), drivers) as site, site.terminal() as terminal:
        await site.enroll("writer", "signature", 1)
        answer = await terminal.claim("writer", "pad", "first", text="Pay €1")
        await shows("Pay €1")
        await pad.tap("cancel")
        assert (await answer).reason == "claim_cancelled"

        rows = site.sample("signature", 1, 10).points.copy()
        rows[:, 1:3] = 100 + 80 * (rows[:, 1:3] - rows[:, 1:3].min(axis=0))
        rows[:, 3] *= 1000 / rows[:, 3].max()
        answer = await terminal.claim("writer", "pad", "second", text="Pay €2")
        await shows("Pay €2")
        await pad.write(rows)
        await pad.tap("ok")
        assert (await answer).result == "granted"
        await until(lambda: not pad.has_ink)
