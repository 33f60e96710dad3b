"""An emulated serial Topaz pad."""

from pathlib import Path

from devices.pen.serial_emulator import SerialPenEmulator
from devices.serial_emulator import CLEAN, Wire
from devices.topaz.codec import DOWN, MAX_POSITION, MAX_PRESSURE, NEAR, PRESSURE_TYPE
from devices.topaz.driver import USUAL_BAUD


class TopazEmulator(SerialPenEmulator):
    limits = (MAX_POSITION, MAX_POSITION, MAX_PRESSURE)
    streaming = True

    def __init__(
        self, path: Path, has_pressure: bool = True, *, wire: Wire = CLEAN, speed: float = 1.0
    ) -> None:
        super().__init__(path, USUAL_BAUD, wire=wire, speed=speed)
        self._has_pressure = has_pressure

    def receive(self, data: bytes) -> None:
        """The pad takes no commands."""

    def packet(self, x: int, y: int, pressure: int, tip: bool, near: bool) -> bytes:
        flags = 0x80 | near * NEAR | tip * DOWN
        force = bytes([flags | PRESSURE_TYPE << 2, 0, 0, pressure & 0x7F, pressure >> 7])
        return force * self._has_pressure + bytes([flags, x & 0x7F, x >> 7, y & 0x7F, y >> 7])
