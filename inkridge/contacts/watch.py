"""Raises `forced_open` and `held_open`, from pins on this box or from controllers' reports."""

import asyncio
import math
from contextlib import AsyncExitStack
from functools import partial

from inkridge.contacts.leaf import Leaf
from inkridge.contacts.pins import watching_pins
from inkridge.contacts.reports import Reports
from inkridge.contract.messages import ContactReport, Topics
from inkridge.core import Core
from inkridge.events import Contact, ContactState, Decided
from inkridge.gateway.courier import Courier
from streamer.bus import Bus
from streamer.frames import Frame
from streamer.mqtt import MqttLink


class DoorWatch:
    def __init__(self, core: Core, bus: Bus, link: MqttLink, courier: Courier) -> None:
        self._core = core
        self._bus = bus
        self._courier = courier
        self._reports = Reports(core)
        self._leaves = {name: Leaf(door.contact) for name, door in core.settings.doors.items()}
        link.subscribe(Topics(core.settings.gateway).door("+", "contact"), self._take_report)

    def is_open(self, door: str) -> bool:
        return self._leaves[door].is_open

    def attach_pins(self, stack: AsyncExitStack) -> None:
        """A door that is found open may be held, but nobody saw it forced."""
        for name, door in self._core.settings.doors.items():
            pin, exit_pin = door.contact.pin, door.contact.exit_pin
            pins = watching_pins(f"doors.{name}.contact", pin, exit_pin, partial(self._note, name))
            is_open = stack.enter_context(pins)
            if self._reports.heard[name].is_open if pin is None else is_open:
                self._leaves[name].open(self._core.clock.monotonic())

    async def run(self) -> None:
        with self._bus.subscribe(Contact, Decided) as events:
            while True:
                soonest = min((leaf.deadline for leaf in self._leaves.values()), default=math.inf)
                if event := await events.next_within(self._patience(soonest)):
                    await self._follow(event)
                for door, leaf in self._leaves.items():
                    if not events and leaf.is_newly_held(self._core.clock.monotonic()):
                        await self._raise("held_open", "the door has not been closed", door)

    def _patience(self, deadline: float) -> float | None:
        return None if deadline == math.inf else deadline - self._core.clock.monotonic()

    async def _follow(self, event: Frame) -> None:
        leaf = self._leaves[event.source]
        match event:
            case Decided() if event.decision.result == "granted":
                leaf.permit(event.time)
            case Contact(state="exit"):
                leaf.permit(event.time)
            case Contact(state="closed"):
                leaf.close()
            case Contact(state="open"):
                leaf.open(self._core.clock.monotonic())
                if leaf.is_forced(event.time):
                    detail = "the door opened with no grant and no request to exit"
                    await self._raise("forced_open", detail, event.source)

    async def _raise(self, alarm: str, detail: str, door: str) -> None:
        await asyncio.to_thread(self._core.raise_alarm, alarm, detail, door)

    def _note(self, door: str, state: ContactState) -> None:
        self._bus.publish(Contact(door, self._core.clock.monotonic(), state))

    async def _take_report(self, topic: str, payload: bytes) -> None:
        report = self._courier.authentic_report(topic, payload, ContactReport)
        if report and (event := await self._reports.take(report)):
            self._bus.publish(event)
