"""Serves the console for as long as the gateway runs."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, cast

from aiohttp import web

from inkridge.console.guard import add_headers, guard
from inkridge.console.listening import accept_connections, open_listener
from inkridge.console.password import PasswordChanged
from inkridge.console.routes import (
    calls,
    exports,
    live,
    login,
    operating_point,
    pad,
    pages,
    uploads,
)
from inkridge.console.settings import ConsoleSettings
from inkridge.console.state import CONSOLE, Console
from streamer.tasks import in_background

if TYPE_CHECKING:
    from inkridge.gateway.gateway import Gateway

LARGEST_REQUEST = 4 << 20
FAREWELL_SECONDS = 0.5

logger = logging.getLogger(__name__)


def application(console: Console) -> web.Application:
    app = web.Application(middlewares=[guard], client_max_size=LARGEST_REQUEST)
    app[CONSOLE] = console
    app.on_response_prepare.append(add_headers)
    for module in (pages, login, calls, live, pad, uploads, exports, operating_point):
        app.add_routes(module.routes)
    return app


@asynccontextmanager
async def serving(gateway: "Gateway", settings: ConsoleSettings) -> AsyncIterator[Console]:
    console = Console(gateway, settings)
    runner = web.AppRunner(application(console), access_log=None, shutdown_timeout=FAREWELL_SECONDS)
    await runner.setup()
    try:
        with open_listener(settings) as listener:
            console.port = listener.getsockname()[1]
            logger.info("console: %s", console.address)
            protocol = cast(web.Server, runner.server)
            accepting = accept_connections(listener, protocol, settings.tls_context())
            async with in_background(accepting, _log_out_on_new_password(console)):
                yield console
    finally:
        console.logins.end_all()
        await runner.cleanup()


async def _log_out_on_new_password(console: Console) -> None:
    with console.gateway.bus.subscribe(PasswordChanged) as changes:
        async for _ in changes:
            console.logins.end_all()
