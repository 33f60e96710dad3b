"""The driver for an ISDv4 digitizer."""

from devices.driver import DeviceFault, DriverContext, FoundDevice
from devices.isdv4.codec import QUERY, QUERY_REPLY, START, STOP, Isdv4Codec
from devices.pen.serial_driver import SerialPenDriver, SerialPenSettings, ask
from devices.serial_link import discover_ports, open_link

STOP_SECONDS = 0.25


class Isdv4Driver(SerialPenDriver):
    def __init__(self, settings: SerialPenSettings, context: DriverContext) -> None:
        super().__init__(settings, context)
        self._speeds = [38_400, 19_200]

    @classmethod
    def codec(cls, description: bytes) -> Isdv4Codec:
        return Isdv4Codec(description)

    @classmethod
    def discover(cls) -> list[FoundDevice]:
        return discover_ports("a Wacom ISDv4 digitizer")

    async def run(self) -> None:
        async with open_link(self.settings.port, self._speeds[0]) as link:
            for _ in range(len(self._speeds)):
                await link.set_baud(self._speeds[0])
                link.write(STOP)
                await link.drain(STOP_SECONDS)
                if reply := await ask(link, QUERY, QUERY_REPLY):
                    await self.stream(link, reply, START)
                # The speed that works stays in front, for the next time.
                self._speeds.reverse()
        raise DeviceFault(f"no ISDv4 digitizer answers on {self.settings.port}")
