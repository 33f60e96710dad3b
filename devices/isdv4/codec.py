"""ISDv4: pen packets of nine bytes, among touch packets and replies."""

import re

from devices.pen.events import Axis, PenProfile, PenReport
from devices.pen.packets import PacketCodec
from streamer.errors import BadInput

STOP, START, QUERY = b"0", b"1", b"*"
QUERY_REPLY = re.compile(rb"\xc0[\x00-\x7f]{10}")
PACKET_BYTES = 9
REPLY, NEAR, TOUCH, ERASER, TIP = 0x40, 0x20, 0x10, 0x04, 0x01


class Isdv4Codec(PacketCodec):
    def __init__(self, query_reply: bytes) -> None:
        if not QUERY_REPLY.fullmatch(query_reply):
            raise BadInput("the digitizer's description is not a reply to its query")
        max_x, max_y, max_pressure = _values(query_reply)
        super().__init__(PenProfile(Axis(0, max_x), Axis(0, max_y), max_pressure), PACKET_BYTES)
        self._near = self._eraser = 0

    def is_foreign(self, first_byte: int) -> bool:
        return bool(first_byte & (REPLY | TOUCH))

    def parse(self, time: float, packet: bytes) -> PenReport:
        flags = packet[0]
        # One bit serves twice: it is a side button unless it was set as the pen came near.
        self._eraser = (self._eraser if self._near else ERASER) & flags
        self._near = flags & NEAR
        return (time, *_values(packet), flags & TIP, self._near, self._eraser)


def _values(packet: bytes) -> tuple[int, int, int]:
    b1, b2, b3, b4, b5, b6 = packet[1:7]
    return b1 << 9 | b2 << 2 | b6 >> 5 & 3, b3 << 9 | b4 << 2 | b6 >> 3 & 3, (b6 & 7) << 7 | b5
