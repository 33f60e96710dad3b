"""Tells every module when its roster changes, and tells people what the modules hold."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from devices.driver import DeviceFault
from devices.modules.driver import ModuleDriver
from inkridge.core import Core
from inkridge.events import RecordsChanged
from inkridge.gateway.guide import Guide
from inkridge.gateway.station import Station
from inkridge.sensors.guide import ModuleGuide
from inkridge.sensors.roster import MODALITY, StoredRoster, TemplateCopies
from inkridge.store.records import Enrolment, Person
from streamer.bus import Bus, Subscription
from streamer.errors import BadInput
from streamer.frames import DeviceState

EXPIRY_CHECK_SECONDS = 3600.0
LOADING_SECONDS = 3.0
"""How long an enrolment's result waits to hear from the sensors."""

_SHORTFALLS = {
    "full": "is full: remove someone from that door, or use a larger sensor or host mode",
    "unsuitable": "cannot take this finger: enroll it at a sensor of that model",
}


class SensorKeeper:
    def __init__(self, core: Core, bus: Bus, stations: Mapping[str, Station]) -> None:
        self._core = core
        self._bus = bus
        self._stations = stations
        self._loop = asyncio.get_running_loop()
        self._copies = TemplateCopies(core)
        self._alarms: dict[str, str] = {}
        self.drivers: dict[str, ModuleDriver] = {}
        """Those in module mode, by device."""
        for name, station in stations.items():
            if isinstance(driver := station.driver, ModuleDriver):
                driver.roster = StoredRoster(core, self._copies, name)
                if driver.matches_itself:
                    self.drivers[name] = driver

    async def run(self) -> None:
        with (
            self._bus.subscribe(RecordsChanged) as changes,
            self._bus.subscribe(DeviceState) as states,
        ):
            async with asyncio.TaskGroup() as group:
                group.create_task(self._pass_on(changes))
                group.create_task(self._check_expiries())
                async for state in states:
                    if state.source in self.drivers:
                        await self._raise_alarm_if_new(state.source)

    def guide_class(self, device: str) -> type[Guide]:
        return ModuleGuide if device in self.drivers else Guide

    def describe(self) -> list[dict[str, Any]]:
        return [self._describe(name) for name in self.drivers]

    async def pair(self, device: str) -> dict[str, Any]:
        if device not in self.drivers:
            known = ", ".join(self.drivers) or "there is none"
            raise BadInput(f"{device!r} is not a fingerprint module in module mode: {known}")
        try:
            await self.drivers[device].pair()
        except DeviceFault as fault:
            raise BadInput(str(fault)) from fault
        await self._wait_for_slots()
        return self._describe(device)

    def shortfalls(self, enrolment: Enrolment) -> list[str]:
        """Warnings that name each door that cannot take a new enrolment. Call it from a thread."""
        if enrolment.modality != MODALITY or not self.drivers:
            return []
        return asyncio.run_coroutine_threadsafe(self.check(enrolment.id), self._loop).result()

    async def check(self, enrolment: str) -> list[str]:
        """The same, on the loop."""
        self._notify()
        await self._wait_for_slots()
        warnings = []
        for name, driver in self.drivers.items():
            sensor = f"door {self._stations[name].door}: the sensor {name}"
            if (report := driver.report) is None:
                warnings.append(f"{sensor} is not connected and paired, so it has yet to take it")
            elif enrolment in report.left_out:
                warnings.append(f"{sensor} {_SHORTFALLS[report.left_out[enrolment]]}")
            elif enrolment in report.waiting:
                warnings.append(f"{sensor} is still loading it: see `inkridge sensors`")
        return warnings

    async def _wait_for_slots(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LOADING_SECONDS):
                for driver in self.drivers.values():
                    await driver.wait_until_settled()

    def _notify(self) -> None:
        for driver in self.drivers.values():
            driver.roster_changed()

    async def _pass_on(self, changes: Subscription) -> None:
        async for change in changes:
            self._notify()
            if self.drivers and isinstance(change, RecordsChanged):
                await asyncio.to_thread(self._copies.forget, change.ids)

    async def _check_expiries(self) -> NoReturn:
        while True:
            await asyncio.sleep(EXPIRY_CHECK_SECONDS)
            self._notify()

    async def _raise_alarm_if_new(self, name: str) -> None:
        driver = self.drivers[name]
        if not driver.connected:
            return
        if driver.report is None:
            alarm, detail = "sensor_not_paired", "an unknown sensor is connected"
        else:
            is_full = "full" in driver.report.left_out.values()
            alarm, detail = "sensor_full" if is_full else "", driver.report.warning
        is_new, self._alarms[name] = alarm != self._alarms.get(name), alarm
        if alarm and is_new:
            door = self._stations[name].door
            await asyncio.to_thread(self._core.raise_alarm, alarm, f"{name}: {detail}", door)

    def _describe(self, name: str) -> dict[str, Any]:
        driver = self.drivers[name]
        report = driver.report
        return self._stations[name].describe() | {
            "paired": report is not None if driver.connected else None,
            "model": report and report.model,
            "capacity": report and report.capacity,
            "held": report and len(report.held),
            "loading": report and len(report.waiting),
            "left_out": [
                {"enrolment": enrolment, "person": self._name_of(enrolment), "reason": reason}
                for enrolment, reason in (report.left_out.items() if report else ())
            ],
        }

    def _name_of(self, enrolment_id: str) -> str | None:
        enrolment = self._core.directory.get(Enrolment, enrolment_id)
        person = self._core.directory.get(Person, enrolment.person) if enrolment else None
        return person.name if person else None
