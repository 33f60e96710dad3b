"""The administration verbs, and what the page must know before it calls them."""

from typing import Any, get_args

from aiohttp import web

from inkridge.console.routes.pad import pads_of
from inkridge.console.state import CONSOLE, answer, read_json, refusal
from inkridge.contract.reasons import Reason
from inkridge.store.audit import Kind
from pipelines.registry import MODALITIES

# By their first word. Keys and the password are left to a shell on the box.
OPEN_VERBS = ("status", "people", "groups", "schedules", "lockdown", "enrolment", "audit", "site")

routes = web.RouteTableDef()


@routes.post("/api/call/{verb}")
async def call(request: web.Request) -> web.Response:
    verb = request.match_info["verb"]
    if verb.partition(".")[0] not in OPEN_VERBS:
        return refusal(403, f"the console may not call {verb[:64]!r}")
    data = await read_json(request, dict[str, Any])
    return answer(await request.app[CONSOLE].call(request, verb, data))


@routes.get("/api/about")
async def about(request: web.Request) -> web.Response:
    console = request.app[CONSOLE]
    settings = console.gateway.core.settings
    return answer(
        {
            "gateway": settings.gateway,
            "tables": [name for name in settings.__struct_fields__ if getattr(settings, name)],
            "doors": list(settings.doors),
            "pads": [pad.describe() for pad in pads_of(console.gateway).values()],
            "modalities": await console.work(MODALITIES.names),
            "reasons": {reason.value: reason.in_words for reason in Reason},
            "kinds": get_args(Kind),
        }
    )
