"""Verbs about the gateway itself."""

from typing import Any

from inkridge.admin.verbs import Arguments, Call, verb
from inkridge.policy.access import is_locked_down
from inkridge.store.records import Person


@verb("status")
def status(call: Call, arguments: Arguments) -> dict[str, Any]:
    core, gateway = call.core, call.running
    skews = gateway.courier.clock_skews if gateway else {}
    return {
        "gateway": core.settings.gateway,
        "running": gateway is not None,
        "broker_problem": gateway.link.problem if gateway else None,
        "clock_behind_seconds": core.site_clock.seconds_behind,
        "site": core.site and core.site.describe(),
        "people": len(core.directory.all(Person)),
        "doors": [
            {
                "name": name,
                "rule": door.rule,
                "lockdown": is_locked_down(core.directory, name),
                "reported_open": gateway is not None and gateway.watch.is_open(name),
                "controller_skew_seconds": skews.get(name),
            }
            for name, door in core.settings.doors.items()
        ],
        "devices": [station.describe() for station in gateway.stations.values()] if gateway else [],
    }


@verb("clock.trust")
def trust_clock(call: Call, arguments: Arguments) -> dict[str, Any]:
    core = call.core
    with core.lock, core.store.database.transaction():
        core.audit("change", "clock.trust", actor=call.actor)
        core.site_clock.trust()
    return {"time": core.site_clock.localise(core.clock.wall())}
