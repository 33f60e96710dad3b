"""A relay on a GPIO pin."""

from inkridge.events import Decided
from inkridge.gpio import gpio
from inkridge.outputs.output import Output
from inkridge.settings import RelaySettings


class Relay(Output):
    name = "relay"

    def __init__(self, door: str, settings: RelaySettings) -> None:
        self._seconds = settings.seconds
        with gpio(f"doors.{door}.relay") as gpiozero:
            self._device = gpiozero.DigitalOutputDevice(
                settings.pin, active_high=settings.active_high, initial_value=False
            )

    async def deliver(self, grant: Decided) -> bool:
        self._device.on()
        # The library's own thread ends the pulse, even if the event loop hangs.
        self._device.blink(on_time=self._seconds, off_time=0, n=1)
        return True

    def close(self) -> None:
        self._device.off()
        self._device.close()
