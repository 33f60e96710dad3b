"""The reports of an STU pad: pen data in, feature reports out."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from devices.pen.events import Axis, Lost, PenEvent, PenProfile, Transfer
from streamer.errors import BadInput

USB_IDS = frozenset(f"056a:00a{digit}" for digit in "123458")

PEN_DATA, PEN_DATA_OPTION, PEN_DATA_COUNTED = 0x01, 0x30, 0x34
ENCRYPTED = (0x10, 0x31, 0x33)
PEN_REPORTS = (PEN_DATA, PEN_DATA_OPTION, PEN_DATA_COUNTED, *ENCRYPTED)
STATUS, CAPABILITY, CLEAR_SCREEN, INKING, INKING_AREA = 0x03, 0x09, 0x20, 0x21, 0x2A
START_IMAGE, IMAGE_BLOCK, END_IMAGE, PEN_DATA_MODE = 0x25, 0x26, 0x27, 0x32
READY, RECEIVING_IMAGE = 0, 1
MONOCHROME, SHOW, ABANDON, WITH_TIME_AND_SEQUENCE = 0, 0, 1, 3
STATUS_BYTES, CAPABILITY_BYTES, BLOCK_BYTES = 5, 17, 253

NEAR, TIP, PRESSURE = 0x8000, 0x1000, 0x0FFF
PEN = struct.Struct(">BHHH")
COUNTERS = struct.Struct(">HH")
LIMITS = struct.Struct(">B5H")
AREA = struct.Struct("<B4H")
SCREEN_PIXELS = range(64, 4097)


@dataclass(frozen=True, slots=True)
class Capability:
    max_x: int
    max_y: int
    max_pressure: int
    width: int
    height: int

    @property
    def profile(self) -> PenProfile:
        return PenProfile(Axis(0, self.max_x), Axis(0, self.max_y), self.max_pressure)

    @classmethod
    def parse(cls, report: bytes) -> Self:
        if len(report) >= LIMITS.size and report[0] == CAPABILITY:
            pad = cls(*LIMITS.unpack_from(report)[1:])
            has_screen = pad.width in SCREEN_PIXELS and pad.height in SCREEN_PIXELS
            if pad.max_x and pad.max_y and has_screen:
                return pad
        shown = report[:CAPABILITY_BYTES].hex(" ")
        raise BadInput(f"the pad's capability report makes no sense: {shown}")


def image_reports(bitmap: bytes) -> Iterator[bytes]:
    """The feature reports that show a bitmap of whole-byte rows, top bit leftmost, 0 for ink."""
    yield bytes([START_IMAGE, MONOCHROME])
    for start in range(0, len(bitmap), BLOCK_BYTES):
        block = bitmap[start : start + BLOCK_BYTES]
        yield struct.pack(f"<BH{BLOCK_BYTES}s", IMAGE_BLOCK, len(block), block)
    yield bytes([END_IMAGE, SHOW])


class StuCodec:
    """The pad's own time count is not used, as its unit is undocumented."""

    def __init__(self, pad: Capability) -> None:
        self._unsent: list[PenEvent] = [pad.profile]
        self._sequence: int | None = None
        self._near = 0

    def decode(self, transfers: Iterable[Transfer]) -> list[PenEvent]:
        events, self._unsent = self._unsent, []
        for time, report in transfers:
            if report and report[0] not in PEN_REPORTS:
                continue
            counted = bool(report) and report[0] == PEN_DATA_COUNTED
            if len(report) < PEN.size + counted * COUNTERS.size or report[0] in ENCRYPTED:
                events.append(Lost(time))
                continue
            _, state, x, y = PEN.unpack_from(report)
            if counted:
                _, sequence = COUNTERS.unpack_from(report, PEN.size)
                # Whether the count runs on while the pen is away is undocumented.
                if self._sequence is not None and (self._near or state & TIP):
                    missing = (sequence - self._sequence - 1) & 0xFFFF
                    events += [Lost(time, missing)] if missing else []
                self._sequence = sequence
            self._near = state & NEAR
            events.append((time, x, y, state & PRESSURE, state & TIP, state & NEAR, 0))
        return events
