"""An emulated ISDv4 digitizer."""

from pathlib import Path

from devices.isdv4.codec import NEAR, QUERY, REPLY, START, STOP, TIP
from devices.pen.serial_emulator import SerialPenEmulator
from devices.serial_emulator import CLEAN, Wire

VERSION = bytes([1, 20])


class Isdv4Emulator(SerialPenEmulator):
    limits = (26_312, 16_520, 255)

    def __init__(
        self, path: Path, baud: int = 38_400, *, wire: Wire = CLEAN, speed: float = 1.0
    ) -> None:
        super().__init__(path, baud, wire=wire, speed=speed)

    def power_up(self) -> None:
        self.streaming = False

    def receive(self, data: bytes) -> None:
        for command in (bytes([byte]) for byte in data):
            if command == QUERY:
                self.send(_pack(REPLY, *self.limits) + VERSION)
            elif command in (START, STOP):
                self.streaming = command == START

    def packet(self, x: int, y: int, pressure: int, tip: bool, near: bool) -> bytes:
        return _pack(near * NEAR | tip * TIP, x, y, pressure)


def _pack(flags: int, x: int, y: int, pressure: int) -> bytes:
    position = x >> 9, x >> 2 & 0x7F, y >> 9, y >> 2 & 0x7F
    leftover_bits = (x & 3) << 5 | (y & 3) << 3 | pressure >> 7
    return bytes([0x80 | flags, *position, pressure & 0x7F, leftover_bits, 0, 0])
