"""The `gt511` driver."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from devices.driver import DriverContext, FoundDevice
from devices.gt511.codec import POWER_UP_BAUD
from devices.gt511.conversation import GtConversation
from devices.gt511.module import GtModule
from devices.modules.driver import ModuleDriver, ModuleSettings
from devices.modules.module import Module
from devices.serial_link import discover_ports, open_link

FASTEST_BAUD = 115200


class GtSettings(ModuleSettings, frozen=True, kw_only=True):
    baud: Literal[9600, 19200, 38400, 57600, 115200] | None = None
    """Unset: the fastest, except through a bridge, which could not follow the change."""


class GtDriver(ModuleDriver):
    Settings = GtSettings
    presses = 3

    def __init__(self, settings: GtSettings, context: DriverContext) -> None:
        super().__init__(settings, context)
        self.settings = settings

    @classmethod
    def discover(cls) -> list[FoundDevice]:
        return discover_ports("a GT-511C3 or GT-521F fingerprint module")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Module]:
        settings = self.settings
        baud = settings.baud or (FASTEST_BAUD if settings.port.startswith("/") else POWER_UP_BAUD)
        async with open_link(settings.port, POWER_UP_BAUD) as link:
            link.tap = self.context.record
            yield await GtModule.greet(GtConversation(link, settings.reply_seconds), baud)
