"""Parses a HID report descriptor into the fields of its reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from streamer.errors import BadInput

# Linux's own limits.
MAX_DESCRIPTOR_BYTES = 4096
MAX_REPORT_BYTES = 16384
MAX_FIELD_BITS = 32
# No pen has more distinct usages in one item, while keypads declare tens of thousands.
MAX_USAGES_PER_ITEM = 64
MAX_FIELDS = 2048

INPUT, OUTPUT, FEATURE, COLLECTION, END_COLLECTION = 0x80, 0x90, 0xB0, 0xA0, 0xC0
USAGE, USAGE_MINIMUM, USAGE_MAXIMUM = 0x08, 0x18, 0x28
PUSH, POP, LONG_ITEM = 0xA4, 0xB4, 0xFE
USAGE_PAGE, UNIT_EXPONENT, UNIT = 0x04, 0x54, 0x64
REPORT_SIZE, REPORT_ID, REPORT_COUNT = 0x74, 0x84, 0x94
MAIN_ITEM, GLOBAL_ITEM, LOCAL_ITEM = range(3)
LOGICAL_MINIMUM, LOGICAL_MAXIMUM, PHYSICAL_MINIMUM, PHYSICAL_MAXIMUM = 0x14, 0x24, 0x34, 0x44
CONSTANT, VARIABLE, RELATIVE = 1, 2, 4
MILLIMETRES_PER_UNIT = {0x11: 10.0, 0x13: 25.4}


@dataclass(frozen=True, slots=True)
class Field:
    """One variable of a report. Usages carry their page in the upper half."""

    usage: int
    bit_offset: int
    """From the start of the report, its ID byte included."""
    bit_size: int
    logical: tuple[int, int]
    physical: tuple[int, int]
    unit: int
    unit_exponent: int
    relative: bool
    collections: tuple[int, ...]

    @property
    def millimetres(self) -> float | None:
        if self.unit not in MILLIMETRES_PER_UNIT:
            return None
        low, high = self.physical if any(self.physical) else self.logical
        return (high - low) * 10.0**self.unit_exponent * MILLIMETRES_PER_UNIT[self.unit]


@dataclass(slots=True)
class Report:
    kind: int
    """`INPUT`, `OUTPUT` or `FEATURE`."""
    report_id: int
    """0 where reports are not numbered."""
    bits: int
    fields: list[Field] = field(default_factory=list)

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8


def parse_descriptor(descriptor: bytes) -> list[Report]:
    """Every report, in the order declared. Raises `BadInput` if the bytes are no descriptor."""
    if len(descriptor) > MAX_DESCRIPTOR_BYTES:
        raise BadInput(f"a report descriptor has at most {MAX_DESCRIPTOR_BYTES} bytes")
    parser = _Parser()
    for tag, data in _items(descriptor):
        parser.take(tag, data)
    return list(parser.reports.values())


def _items(descriptor: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(descriptor):
        prefix = descriptor[position]
        if prefix == LONG_ITEM:
            end = position + 3 + int.from_bytes(descriptor[position + 1 : position + 2])
        else:
            end = position + 1 + (0, 1, 2, 4)[prefix & 3]
        if end > len(descriptor):
            raise BadInput(f"the report descriptor is cut short in the item at byte {position}")
        if prefix != LONG_ITEM:
            yield prefix & 0xFC, descriptor[position + 1 : end]
        position = end


class _Parser:
    def __init__(self) -> None:
        self.reports: dict[tuple[int, int], Report] = {}
        self._globals: dict[int, bytes] = {}
        self._pushed: list[dict[int, bytes]] = []
        self._usages: list[range] = []
        self._usage_minimum = 0
        self._field_count = 0
        self._collections: tuple[int, ...] = ()

    def take(self, tag: int, data: bytes) -> None:
        item_type = tag >> 2 & 3
        if item_type == MAIN_ITEM:
            self._take_main(tag, int.from_bytes(data, "little"))
        elif item_type == GLOBAL_ITEM:
            self._take_global(tag, data)
        elif item_type == LOCAL_ITEM:
            self._take_local(tag, data)

    def _take_global(self, tag: int, data: bytes) -> None:
        if tag == PUSH:
            self._pushed.append(dict(self._globals))
        elif tag != POP:
            self._globals[tag] = data
        elif self._pushed:
            self._globals = self._pushed.pop()
        else:
            raise BadInput("the report descriptor has a Pop without a Push")

    def _take_local(self, tag: int, data: bytes) -> None:
        usage = int.from_bytes(data, "little")
        if len(data) < 4:
            usage |= self._value(USAGE_PAGE) << 16
        if tag == USAGE:
            self._usages.append(range(usage, usage + 1))
        elif tag == USAGE_MINIMUM:
            self._usage_minimum = usage
        elif tag == USAGE_MAXIMUM:
            self._usages.append(range(self._usage_minimum, usage + 1))

    def _take_main(self, tag: int, flags: int) -> None:
        usages = list(islice(chain.from_iterable(self._usages), MAX_USAGES_PER_ITEM))
        self._usages = []
        if tag == COLLECTION:
            self._collections += (usages[0] if usages else 0,)
        elif tag == END_COLLECTION:
            self._collections = self._collections[:-1]
        elif tag in (INPUT, OUTPUT, FEATURE):
            self._add_fields(tag, flags, usages)

    def _add_fields(self, kind: int, flags: int, usages: list[int]) -> None:
        report_id, size, count = map(self._value, (REPORT_ID, REPORT_SIZE, REPORT_COUNT))
        if report_id > 0xFF:
            raise BadInput(f"the report descriptor has a report ID of {report_id}")
        empty = Report(kind, report_id, bits=8 if report_id else 0)
        report = self.reports.setdefault((kind, report_id), empty)
        start = report.bits
        report.bits += size * count
        if report.size > MAX_REPORT_BYTES:
            raise BadInput(f"the report descriptor has a report of over {MAX_REPORT_BYTES} bytes")
        if flags & CONSTANT or not flags & VARIABLE or not 0 < size <= MAX_FIELD_BITS:
            return
        self._field_count += min(len(usages), count)
        if self._field_count > MAX_FIELDS:
            raise BadInput(f"the report descriptor has over {MAX_FIELDS} fields")
        first = Field(
            usage=0,
            bit_offset=start,
            bit_size=size,
            logical=self._limits(LOGICAL_MINIMUM, LOGICAL_MAXIMUM),
            physical=self._limits(PHYSICAL_MINIMUM, PHYSICAL_MAXIMUM),
            unit=self._value(UNIT),
            # A signed nibble, though some write it as a signed byte.
            unit_exponent=(self._value(UNIT_EXPONENT) & 0xF ^ 8) - 8,
            relative=bool(flags & RELATIVE),
            collections=self._collections,
        )
        # Fields past the last usage repeat it, and of repeated fields only the first is read.
        for index, usage in enumerate(usages[:count]):
            report.fields.append(replace(first, usage=usage, bit_offset=start + index * size))

    def _value(self, tag: int, signed: bool = False) -> int:
        return int.from_bytes(self._globals.get(tag, b""), "little", signed=signed)

    def _limits(self, minimum_tag: int, maximum_tag: int) -> tuple[int, int]:
        minimum = self._value(minimum_tag, signed=True)
        return minimum, self._value(maximum_tag, signed=minimum < 0)
