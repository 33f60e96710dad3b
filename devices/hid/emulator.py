"""An emulated HID tablet, for the demo and for tests."""

import struct

from numpy.typing import ArrayLike

from devices.hid.emulated_device import EmulatedHidDevice
from devices.pen.events import Transfer
from devices.pen.strokes import emulated_reports
from streamer.clock import Clock

MAX_POSITION = 65_535
MAX_PRESSURE = 8191
PEN_REPORT_ID = 2
DESCRIPTOR = bytes.fromhex(
    "05 0D 09 02 A1 01 85 02 09 20 A1 00"  # a pen, report 2, a stylus
    "09 42 09 44 09 45 09 3C 09 32"  # tip, barrel, eraser, invert, in range
    "15 00 25 01 75 01 95 05 81 02 95 03 81 03"  # a bit each, then padding
    "A4 05 01 09 30 09 31 27 FF FF 00 00"  # x and y to 65535
    "65 11 55 0D 35 00 46 FF 7F 75 10 95 02 81 02 B4"  # over 327.67 mm
    "09 30 26 FF 1F 75 10 95 01 81 02 C0 C0"  # pressure to 8191
)
_REPORT = struct.Struct("<BBHHH")


def pen_reports(points: ArrayLike) -> list[Transfer]:
    """Rows of t, x, y, pressure and tip as reports of `DESCRIPTOR`, ending with the pen leaving."""
    reports = emulated_reports(points, (MAX_POSITION, MAX_POSITION, MAX_PRESSURE))
    return [
        (t, _REPORT.pack(PEN_REPORT_ID, tip | in_range << 4, x, y, pressure))
        for t, x, y, pressure, tip, in_range in reports
    ]


class HidPenEmulator(EmulatedHidDevice):
    """With another tablet's descriptor, `play` sends that tablet's raw reports."""

    def __init__(
        self,
        descriptor: bytes = DESCRIPTOR,
        usb_id: str = "1209:0001",
        serial: str = "",
        clock: Clock | None = None,
    ) -> None:
        super().__init__(descriptor, usb_id, serial, clock)

    async def write(self, points: ArrayLike) -> None:
        """Move the pen through rows of t, x, y, pressure and tip, and then take it away."""
        await self.play(pen_reports(points))
