"""The `ef01` driver."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import msgspec

from devices.driver import DriverContext, FoundDevice
from devices.ef01.codec import DEFAULT_ADDRESS
from devices.ef01.conversation import Ef01Conversation
from devices.ef01.module import Ef01Module
from devices.modules.driver import ModuleDriver, ModuleSettings
from devices.modules.module import Module
from devices.serial_link import discover_ports, open_link

Word = Annotated[int, msgspec.Meta(ge=0, le=0xFFFFFFFF)]


class Ef01Settings(ModuleSettings, frozen=True, kw_only=True):
    """The driver never changes a module's rate, address or password: these say what they are."""

    baud: Annotated[int, msgspec.Meta(ge=9600, le=115200, multiple_of=9600)] = 57600
    address: Word = DEFAULT_ADDRESS
    password: Word = 0


class Ef01Driver(ModuleDriver):
    Settings = Ef01Settings
    presses = 2

    def __init__(self, settings: Ef01Settings, context: DriverContext) -> None:
        super().__init__(settings, context)
        self.settings = settings

    @classmethod
    def discover(cls) -> list[FoundDevice]:
        return discover_ports("an R503, R30x or AS608 fingerprint module")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Module]:
        settings = self.settings
        async with open_link(settings.port, settings.baud) as link:
            link.tap = self.context.record
            conversation = Ef01Conversation(
                link, settings.address, settings.password, settings.reply_seconds
            )
            yield await Ef01Module.greet(conversation, settings.led)
