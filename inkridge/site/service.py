"""Runs the follower beside a gateway, and tells the site what this gateway's sensors hold."""

import time
from contextlib import closing

from devices.threads import run_until_stopped
from inkridge.events import RecordsChanged
from inkridge.sensors.keeper import LOADING_SECONDS, SensorKeeper
from inkridge.sensors.roster import MODALITY
from inkridge.site.errors import SiteError
from inkridge.site.follower import Follower
from inkridge.site.member import Site
from inkridge.site.register import Listed, Report, list_gateways
from inkridge.store.records import Enrolment
from streamer.bus import Bus
from streamer.tasks import in_background

ENROLMENTS_REPORTED = 20
BACKLOG = 10
ANSWERS_SECONDS = LOADING_SECONDS + 2.0
ASKING_EVERY_SECONDS = 0.1


async def keep_in_step(site: Site, bus: Bus, sensors: SensorKeeper) -> None:
    core = site.core
    doors = tuple(filter(None, (core.settings.devices[name].door for name in sensors.drivers)))
    shortfalls: dict[str, list[str]] = {}

    def report() -> Report:
        problem = str(site.problem) if site.problem else None
        return Report(True, problem, site.trail.waiting, doors, shortfalls)

    follower = Follower(site, report)
    with closing(follower), bus.subscribe(RecordsChanged) as changes:
        async with in_background(run_until_stopped(follower.run, follower.stop)):
            async for change in changes:
                ids = dict.fromkeys(change.ids) if isinstance(change, RecordsChanged) else ()
                found = (core.directory.get(Enrolment, each) for each in ids if doors)
                fingers = [each.id for each in found if each and each.modality == MODALITY]
                # Nobody is waiting to hear about a backlog.
                for finger in fingers if len(fingers) + len(changes) < BACKLOG else ():
                    newest = list(shortfalls.items())[1 - ENROLMENTS_REPORTED :]
                    shortfalls = dict([*newest, (finger, await sensors.check(finger))])
                    follower.wake()


def shortfalls_elsewhere(site: Site, enrolment: Enrolment) -> list[str]:
    """Warnings that name each door of another gateway that has not taken a new enrolment."""
    if enrolment.modality != MODALITY:
        return []
    deadline = time.monotonic() + ANSWERS_SECONDS
    try:
        with site.connect() as connection:
            while True:
                others = [
                    each
                    for each in list_gateways(connection, site.key)
                    if each.name != site.membership.gateway and each.state != "withdrawn"
                ]
                is_awaited = any(
                    each.is_in_contact
                    and each.report.sensor_doors
                    and enrolment.id not in each.report.shortfalls
                    for each in others
                )
                if not is_awaited or time.monotonic() > deadline:
                    return [text for each in others for text in _warnings(each, enrolment.id)]
                time.sleep(ASKING_EVERY_SECONDS)
    except SiteError as error:
        return [f"it is not known whether other gateways' sensors took it: {error}"]


def _warnings(gateway: Listed, enrolment: str) -> list[str]:
    unanswered = [
        f"door {door}: its gateway {gateway.name} has not said whether the sensor took it"
        for door in gateway.report.sensor_doors
    ]
    return gateway.report.shortfalls.get(enrolment, unanswered)
