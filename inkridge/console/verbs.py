"""Verbs that let someone into the console. The console itself may not call them."""

from typing import Any

from inkridge.admin.verbs import Arguments, Call, Standing, verb
from inkridge.console.password import store_password
from streamer.errors import BadInput


class NewPassword(Arguments, frozen=True, kw_only=True):
    password: str


@verb("console.password", Standing.OWNER)
def set_password(call: Call, arguments: NewPassword) -> dict[str, Any]:
    store_password(call.core, arguments.password, call.actor)
    return {"console_is_on": call.core.settings.console is not None}


@verb("console.link", Standing.OWNER)
async def make_link(call: Call, arguments: Arguments) -> dict[str, Any]:
    console = call.gateway.console
    if console is None:
        raise BadInput("the console is off: add a [console] table to the settings")
    return {"link": f"{console.address}/login#{console.logins.new_link()}"}
