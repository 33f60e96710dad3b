"""The verbs that any terminal may use."""

import asyncio
from typing import Annotated, Any

from msgspec import Meta

from inkridge.admin.verbs import Arguments, Call, Standing, verb
from inkridge.deciding.attempt import Claim
from inkridge.store.records import Person
from streamer.errors import BadInput


class Claiming(Arguments, frozen=True, kw_only=True):
    person: str
    device: str
    seconds: Annotated[float, Meta(gt=0, le=300)] = 60.0
    text: Annotated[str, Meta(max_length=500)] = ""
    """Shown on a pad that has a screen."""
    refer: bool = False
    document: Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{64}\Z")] | None = None
    """A SHA-256. The signature is then kept, bound to it."""


class Acknowledging(Arguments, frozen=True, kw_only=True):
    decision: str


@verb("claim", Standing.TERMINAL)
async def claim(call: Call, arguments: Claiming) -> dict[str, Any]:
    core, gateway, name = call.core, call.gateway, arguments.device
    station = gateway.stations.get(name)
    terminal = core.settings.terminals.get(call.actor)
    may_claim = call.is_private or (station and terminal and station.door in terminal.doors)
    if station is None or station.door is None or not may_claim:
        raise BadInput(f"there is no device {name!r} at a door where this terminal may claim")
    if gateway.is_stopping:
        raise BadInput("the gateway is stopping or reloading: try again")
    if not station.state.online:
        raise BadInput(f"{name} is offline: {station.state.detail}")
    if gateway.guides.at(name):
        raise BadInput(f"{name} is busy with an enrolment")
    person = core.directory.find(Person, arguments.person)
    if not core.directory.enrolments_of(person.id, station.modality):
        raise BadInput(f"{person.name} has no {station.modality} enrolled")
    now = core.clock.monotonic()
    placed = Claim(
        terminal=call.actor,
        transaction=call.transaction,
        person_id=person.id,
        device=name,
        placed=now,
        expires=now + arguments.seconds,
        text=arguments.text,
        refer=arguments.refer,
        document=arguments.document and arguments.document.lower(),
    )
    await gateway.decider.run(gateway.attendants[station.door].place, placed)
    return {"door": station.door, "expires_at": round(core.clock.wall() + arguments.seconds, 3)}


@verb("cancel", Standing.TERMINAL)
async def cancel(call: Call, arguments: Arguments) -> dict[str, Any]:
    """End the claim that has this request's transaction."""
    gateway = call.gateway
    cancelling = (
        gateway.decider.run(attendant.cancel, call.actor, call.transaction)
        for attendant in gateway.attendants.values()
    )
    if not any(await asyncio.gather(*cancelling)):
        raise BadInput("this terminal has no open claim with that transaction")
    return {}


@verb("acknowledge", Standing.TERMINAL)
async def acknowledge(call: Call, arguments: Acknowledging) -> dict[str, Any]:
    """For a counter, where the terminal itself acts on its grant and there is no controller."""
    call.gateway.courier.take_terminal_acknowledgement(call.actor, arguments.decision)
    return {}
