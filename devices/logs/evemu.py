"""The text that evemu-record writes: `B:` capabilities, `A:` an axis, `E:` an event."""

import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec

from devices.evdev.codec import (
    AXES,
    EV_KEY,
    EV_SYN,
    EVENT,
    KEYS,
    SYN_REPORT,
    AxisRange,
    Capabilities,
)
from devices.evdev.kernel import KEY_BYTES, bits_set
from devices.logs.entries import MISPLACED_EVENT, Entry, Opened, check_damaged_line

MAX_REPORT_BYTES = 1024 * EVENT.size


def read_evemu(lines: Iterable[str]) -> Iterator[Entry]:
    axes: dict[int, AxisRange] = {}
    key_bitmap = packet = b""
    start, pack, end_of_report = None, EVENT.pack, (EV_SYN, SYN_REPORT)
    for number, line in enumerate(lines, 1):
        words = line.split(None, 5)
        try:
            if words and words[0] == "E:":
                if start is None:
                    start = float(words[1])
                    keys = bits_set(int.from_bytes(key_bitmap, "little"), KEYS)
                    yield Opened("evdev", msgspec.json.encode(Capabilities(axes, keys)))
                event = _hexadecimal_pair(words[2], words[3])
                packet += pack(event[0], event[1], int(words[4]))
                if event == end_of_report or len(packet) == MAX_REPORT_BYTES:
                    yield float(words[1]) - start, packet
                    packet = b""
                continue
            match line.partition("#")[0].split():
                case ["B:", kind, *digits] if int(kind, 16) == EV_KEY:
                    key_bitmap = (key_bitmap + bytes.fromhex(" ".join(digits)))[:KEY_BYTES]
                case ["A:", code, minimum, maximum, _, _, *resolution] if int(code, 16) in AXES:
                    # Early versions wrote no resolution.
                    units_per_mm = int(resolution[0]) if resolution else 0
                    axes[int(code, 16)] = AxisRange(int(minimum), int(maximum), units_per_mm)
                case _ if MISPLACED_EVENT.match(line):
                    raise ValueError("an event must start its line")
        except (ValueError, IndexError, struct.error):
            check_damaged_line(number, line)


@lru_cache(maxsize=256)
def _hexadecimal_pair(kind: str, code: str) -> tuple[int, int]:
    return int(kind, 16), int(code, 16)
