"""Reads pen reports as a descriptor lays them out."""

from collections.abc import Callable, Iterable

from devices.hid.descriptor import Field
from devices.hid.layout import PenLayout, pen_layouts
from devices.pen.events import Lost, PenEvent, PenReport, Transfer

Reader = Callable[[float, bytes], PenReport]


class HidPenCodec:
    """Ignores other report IDs, accepts surplus bytes, and counts a short pen report as lost."""

    def __init__(self, descriptor: bytes) -> None:
        self._by_first_byte: dict[int, tuple[PenLayout, Reader]] = {}
        for layout in pen_layouts(descriptor):
            first_bytes = [layout.report_id] if layout.report_id else range(256)
            self._by_first_byte |= dict.fromkeys(first_bytes, (layout, _reader(layout)))
        self._current: PenLayout | None = None

    def is_pen_report(self, report: bytes) -> bool:
        return report[0] in self._by_first_byte

    def decode(self, transfers: Iterable[Transfer]) -> list[PenEvent]:
        events: list[PenEvent] = []
        by_first_byte = self._by_first_byte
        for time, report in transfers:
            if not report:
                events.append(Lost(time))
            elif report[0] in by_first_byte:
                layout, read = by_first_byte[report[0]]
                if len(report) < layout.size:
                    events.append(Lost(time))
                    continue
                if layout is not self._current:
                    self._current = layout
                    events.append(layout.profile)
                events.append(read(time, report))
        return events


def _reader(layout: PenLayout) -> Reader:
    fields = layout.fields
    x_shift, x_mask, x_sign = _extraction(fields["x"])
    y_shift, y_mask, y_sign = _extraction(fields["y"])
    p_shift, p_mask, p_sign = _extraction(fields.get("pressure"))
    tip = _bits(fields.get("tip") or fields.get("button") or fields["pressure"])
    in_range = _bits(fields.get("in_range"))
    always_in_range = int(not in_range)
    eraser = _bits(fields.get("invert"))
    # A true eraser leaves the tip open, and Eraser beside a closed tip is a side button.
    if "tip" not in fields:
        eraser |= _bits(fields.get("eraser"))
    from_bytes = int.from_bytes

    def read(time: float, report: bytes) -> PenReport:
        bits = from_bytes(report, "little")
        return (
            time,
            (bits >> x_shift & x_mask ^ x_sign) - x_sign,
            (bits >> y_shift & y_mask ^ y_sign) - y_sign,
            (bits >> p_shift & p_mask ^ p_sign) - p_sign,
            bits & tip,
            always_in_range or bits & in_range,
            bits & eraser,
        )

    return read


def _extraction(field: Field | None) -> tuple[int, int, int]:
    """A field's shift, its mask, and its sign bit if it has one."""
    if field is None:
        return 0, 0, 0
    sign = 1 << field.bit_size - 1 if field.logical[0] < 0 else 0
    return field.bit_offset, (1 << field.bit_size) - 1, sign


def _bits(field: Field | None) -> int:
    shift, mask, _ = _extraction(field)
    return mask << shift
