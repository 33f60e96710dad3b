"""Every conversation, with both protocols, over every kind of link."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest

from devices.driver import DeviceFault
from devices.ef01.emulator import R503
from devices.modules.pictures import Window
from devices.serial_emulator import WIRES, Wire
from streamer.frames import Capture
from tests.devices.modules.rig import PROTOCOLS, Rig
from tests.devices.scanning import texture
from tests.parts import rounds
from tests.rig import until

every_protocol = pytest.mark.parametrize("kind", PROTOCOLS)
every_wire = pytest.mark.parametrize("wire", WIRES)


class Person:
    """Presses when an enrolment asks, and lifts in between."""

    def __init__(self, rig, finger):
        self.rig, self.finger = rig, finger
        self.steps = asyncio.Queue()

    async def vet(self, image):
        pass

    def advance(self, taken, refusal):
        self.steps.put_nowait(taken)

    async def enrol(self):
        async def follow():
            while True:
                taken = await self.steps.get()
                await self.rig.sensor.lift()
                self.rig.sensor.press(self.finger, texture(taken))

        following = asyncio.create_task(follow())
        try:
            return await self.rig.driver.enrol(self)
        finally:
            following.cancel()


@every_protocol
@every_wire
async def test_filling_matching_and_revoking(tmp_path, kind, wire):
    async with Rig(tmp_path, kind, ["ada", "bo"], WIRES[wire]).running() as rig:
        assert rig.holds() == rig.templates("ada", "bo")
        assert (await rig.touch("bo")).enrolment == "bo"
        assert (await rig.touch("stranger")).enrolment is None
        rig.allow("ada")
        await rig.settle()
        assert rig.holds() == rig.templates("ada")
        assert (await rig.touch("bo")).enrolment is None


@every_protocol
@every_wire
async def test_host_mode_uploads_the_picture(tmp_path, kind, wire):
    async with Rig(tmp_path, kind, wire=WIRES[wire], mode="host").running() as rig:
        frame = await rig.touch("ada", texture(1))
    window = rig.sensor.model.window
    assert isinstance(frame, Capture)
    assert frame.sample.dpi == window.dpi
    error = np.abs(frame.sample.pixels.astype(int) - window.fit(texture(1))).max()
    assert error <= (8 if kind == "R503" else 0)


@every_protocol
@every_wire
async def test_enrolment_gives_a_template_and_pictures(tmp_path, kind, wire):
    async with Rig(tmp_path, kind, wire=WIRES[wire]).running() as rig:
        made = None
        while made is None:
            try:
                made = await Person(rig, "ada").enrol()
            except DeviceFault:
                assert wire != "clean"
                await rig.settle()
    assert made.template == rig.sensor.template_of("ada")
    assert len(made.images) == (2 if kind == "R503" else 3)


@every_protocol
@every_wire
async def test_pairing_erases_and_fills(tmp_path, kind, wire):
    rig = Rig(tmp_path, kind, ["ada"], WIRES[wire])
    rig.sensor.slots[7] = rig.sensor.template_of("intruder")
    async with rig.running(ready=False):
        await rig.offline_because("not paired")
        while not rig.roster.identity:
            await until(lambda: rig.driver.connected)
            await asyncio.gather(rig.driver.pair(), return_exceptions=True)
        await rig.settle()
        assert rig.holds() == rig.templates("ada")


@every_wire
async def test_a_template_is_made_from_pictures(tmp_path, wire):
    small = replace(R503, window=Window(96, 96, 508))
    rig = Rig(tmp_path, "R503", wire=WIRES[wire], model=small)
    rig.roster.copies["ada"] = None
    rig.roster.pictures["ada"] = [texture(1), texture(2)]
    for picture in rig.roster.pictures["ada"]:
        rig.sensor.introduce("ada", picture)
    async with rig.running():
        assert (await rig.touch("ada")).enrolment == "ada"
    assert set(rig.roster.saved.values()) == rig.templates("ada")


@pytest.mark.soak
@every_protocol
async def test_a_ruined_link_never_names_the_wrong_person(tmp_path, kind):
    wire = Wire(loss=0.05, corruption=0.08, lateness=0.08, longest_delay=0.05, seed=3)
    people = ["ada", "bo", "cy"]
    async with Rig(tmp_path, kind, people, wire, reply_seconds=0.015).running() as rig:
        for press in range(rounds(6, 60)):
            finger = "stranger" if press % 2 else people[press // 2 % 3]
            named = (await rig.touch(finger)).enrolment
            assert named in (None, finger)
            assert named != "stranger"
