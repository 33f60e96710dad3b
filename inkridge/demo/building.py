"""The demo's building: a real gateway, terminal and controllers around emulated devices."""

import asyncio
import secrets
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from devices.ef01.emulator import Ef01Emulator
from devices.hid.driver import HidPenDriver
from devices.hid.emulator import HidPenEmulator
from inkridge.admin.verbs import Standing
from inkridge.compiling import compile_matchers
from inkridge.controller import Controller
from inkridge.demo.ports import free_port
from inkridge.gateway.gateway import Gateway, running
from inkridge.home import Home
from inkridge.initialise import initialise
from inkridge.settings_file import load_settings
from inkridge.terminal import Terminal
from streamer.tasks import in_background

PATIENCE_SECONDS = 60.0
SCANNER_SPEED = 20
"""A real module takes seven seconds to send a picture."""

_SETTINGS = """\
gateway = "demo"

[mqtt]
embedded = true
protocol = "3.1.1"
port = {port}
username = "demo"
password = "{password}"

[doors.front]
rule = "any"

[doors.vault]
rule = "all"

[devices.front-pad]
driver = "hid"
door = "front"

[devices.front-scanner]
driver = "ef01"
door = "front"
mode = "host"
port = "{folder}/front-scanner"

[devices.vault-pad]
driver = "hid"
door = "vault"

[devices.vault-scanner]
driver = "ef01"
door = "vault"
mode = "host"
port = "{folder}/vault-scanner"

[terminals.desk]
doors = ["front", "vault"]
"""


@dataclass(frozen=True)
class Building:
    gateway: Gateway
    terminal: Terminal
    pads: dict[str, HidPenEmulator]
    scanners: dict[str, Ef01Emulator]
    decisions: asyncio.Queue[dict[str, Any]]
    """What the doors' controllers checked and took."""

    async def call(self, verb: str, /, **data: Any) -> Any:
        return await self.gateway.call(verb, data, "demo", Standing.OWNER)


async def wait_for(condition: Callable[[], bool]) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@asynccontextmanager
async def open_building() -> AsyncIterator[Building]:
    """It lives in a temporary folder, and never touches the user's own state."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="inkridge-demo-")))
        home = Home(folder / "state")
        password = secrets.token_urlsafe(24)
        initialise(home, _SETTINGS.format(port=free_port(), password=password, folder=folder))
        settings = load_settings(home.settings)
        await asyncio.to_thread(compile_matchers, settings, ("fingerprint", "signature"))

        pads = {door: HidPenEmulator() for door in settings.doors}
        scanners = {
            door: Ef01Emulator(folder / f"{door}-scanner", speed=SCANNER_SPEED) for door in pads
        }
        for scanner in scanners.values():
            await stack.enter_async_context(scanner)
        drivers = {
            f"{door}-pad": partial(HidPenDriver, HidPenDriver.Settings(), hidapi=pad)
            for door, pad in pads.items()
        }
        gateway = await stack.enter_async_context(running(settings, home, drivers=drivers))

        keys, broker, name = gateway.core.store.keys, settings.mqtt, settings.gateway
        decisions: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        terminal = Terminal(broker, name, "desk", keys.of("terminal", "desk")[0])
        links = [terminal.link]
        for door in settings.doors:
            door_keys = partial(keys.of, "door", door)
            links.append(
                Controller(broker, name, door, door_keys, folder / door, decisions.put_nowait).link
            )
        await stack.enter_async_context(in_background(*(link.run() for link in links)))
        await wait_for(lambda: all(link.is_connected for link in (*links, gateway.link)))
        await wait_for(lambda: all(station.state.online for station in gateway.stations.values()))
        yield Building(gateway, terminal, pads, scanners, decisions)
