"""The framing of serial pens: only a packet's first byte has bit 7 set. There is no checksum."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from devices.pen.events import Lost, PenEvent, PenProfile, PenReport, Transfer

_RUNS = re.compile(rb"[\x80-\xff][\x00-\x7f]*|[\x00-\x7f]+")


def split_at_packets(data: bytes) -> list[bytes]:
    return _RUNS.findall(data)


class PacketCodec(ABC):
    """A packet that is too short, or bytes that belong to none, are the only signs of a loss."""

    def __init__(self, profile: PenProfile, packet_bytes: int) -> None:
        self._unsent: list[PenEvent] = [profile]
        self._size = packet_bytes
        self._partial = b""
        self._skipping = True

    @abstractmethod
    def parse(self, time: float, packet: bytes) -> PenReport | None: ...

    def is_foreign(self, first_byte: int) -> bool:
        """Whether this starts some other kind of packet, whose length does not matter."""
        return False

    def decode(self, transfers: Iterable[Transfer]) -> list[PenEvent]:
        events, self._unsent = self._unsent, []
        size = self._size
        for time, data in transfers:
            for run in _RUNS.findall(data):
                if run[0] & 0x80:
                    if self._partial:
                        events.append(Lost(time))
                    self._partial, self._skipping = b"", self.is_foreign(run[0])
                if self._skipping:
                    continue
                packet = self._partial + run
                if packet[0] & 0x80 and len(packet) < size:
                    self._partial = packet
                    continue
                self._partial = b""
                if packet[0] & 0x80 and (report := self.parse(time, packet)):
                    events.append(report)
                if len(packet) > size or not packet[0] & 0x80:
                    events.append(Lost(time))
                    self._skipping = True
        return events
