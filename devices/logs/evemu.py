"""The text that evemu-record writes: `B:` capabilities, `A:` an axis, `E:` an event."""

import struct
from collections.abc import Iterable, Iterator

import msgspec

from devices.evdev.codec import EV_KEY, EV_SYN, EVENT, KEYS, SYN_REPORT, AxisRange, Capabilities
from devices.evdev.kernel import KEY_BYTES, bits_set
from devices.logs.entries import Entry, Opened, check_damaged_line

MAX_REPORT_BYTES = 1024 * EVENT.size
_SYN_REPORT = EVENT.pack(EV_SYN, SYN_REPORT, 0)


def read_evemu(lines: Iterable[str]) -> Iterator[Entry]:
    axes: dict[int, AxisRange] = {}
    key_bitmap = packet = b""
    start = None
    for number, line in enumerate(lines, 1):
        words = line.split(None, 2)
        try:
            if words and words[0] == "E:":
                if start is None:
                    start = float(words[1])
                    keys = bits_set(int.from_bytes(key_bitmap, "little"), KEYS)
                    yield Opened("evdev", msgspec.json.encode(Capabilities(axes, keys)))
                event, ends_report = _event(words[2])
                packet += event
                if ends_report or len(packet) == MAX_REPORT_BYTES:
                    yield float(words[1]) - start, packet
                    packet = b""
                continue
            match line.partition("#")[0].split():
                case ["B:", kind, *digits] if int(kind, 16) == EV_KEY:
                    key_bitmap = (key_bitmap + bytes.fromhex(" ".join(digits)))[:KEY_BYTES]
                case ["A:", code, minimum, maximum, _, _, *resolution]:
                    # Early versions wrote no resolution.
                    units_per_mm = int(resolution[0]) if resolution else 0
                    axes[int(code, 16)] = AxisRange(int(minimum), int(maximum), units_per_mm)
        except (ValueError, IndexError, struct.error):
            check_damaged_line(number, line)


def _event(text: str) -> tuple[bytes, bool]:
    if text.startswith("0000 0000 0"):
        return _SYN_REPORT, True
    kind, code, value = text.partition("#")[0].split()
    event = EVENT.pack(int(kind, 16), int(code, 16), int(value))
    return event, event[:4] == _SYN_REPORT[:4]
