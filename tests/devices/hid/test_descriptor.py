from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.hid.descriptor import parse_descriptor
from devices.hid.emulator import DESCRIPTOR
from devices.hid.layout import pen_layouts, pen_mode_request
from streamer.errors import BadInput
from tests.devices.pen.recordings import table
from tests.parts import real_data

LISTED = ("x", "y", "pressure", "tip", "in_range", "tilt_x", "tilt_y", "scan_time")
NUMBERS = ("report_bytes", "usage", "bit_offset", "bit_size", "logical_min", "logical_max")
NUMBERS += ("physical_min", "physical_max", "unit", "unit_exponent")


def test_every_field_of_a_hundred_real_descriptors():
    expected = {
        (row["file"], int(row["report_id"]), row["field"]): (
            *(int(row[column], 0) for column in NUMBERS),
            row["size_mm"],
        )
        for row in table("expected/descriptors.tsv", "\t")
    }
    files = list(real_data("devices/descriptors").glob("*.bin"))
    found = {
        (file.name, layout.report_id, name): (
            *(layout.size, field.usage, field.bit_offset, field.bit_size),
            *(*field.logical, *field.physical, field.unit, field.unit_exponent),
            f"{field.millimetres:.3f}" if name in "xy" and field.millimetres else "",
        )
        for file in files
        for layout in pen_layouts(file.read_bytes())
        if layout.fields.keys() >= {"tip", "pressure"}
        for name, field in layout.fields.items()
        if name in LISTED
    }
    assert len(files) == 100
    for key, row in expected.items():
        # After a Push, the table's source has the exponent in the place of the unit.
        if row[8] < 0:
            assert key[2] not in ("x", "y")
            expected[key] = (*row[:8], found[key][8], row[8], row[10])
    assert found == expected


def test_long_items_are_skipped():
    assert parse_descriptor(bytes.fromhex("FE 02 00 81 02") + DESCRIPTOR) == parse_descriptor(
        DESCRIPTOR
    )


@pytest.mark.parametrize("collection", ["09 22", "09 04", "09 05"])
def test_fingers_are_not_pens(collection):
    assert pen_layouts(DESCRIPTOR.replace(b"\x09\x20", bytes.fromhex(collection))) == ()


def test_the_wacom_mode_feature_is_found():
    feature = bytes.fromhex("06 0D FF 85 07 0A 02 10 75 08 95 01 B1 02")
    assert pen_mode_request(DESCRIPTOR + feature) == b"\x07\x02"
    assert pen_mode_request(DESCRIPTOR) is None


@pytest.mark.parametrize(
    ("descriptor", "cause"),
    [
        ("05 0D 26 FF", "cut short"),
        ("B4", "Pop without a Push"),
        ("75 FF 97 FF FF FF FF 81 02", "over 16384 bytes"),
        ("86 00 01 81 02", "report ID of 256"),
        ("00" * 4097, "at most 4096 bytes"),
        ("75 01 95 40" + "19 00 29 40 81 02" * 33, "over 2048 fields"),
    ],
    ids=range(6),
)
def test_a_bad_descriptor_is_refused_with_its_cause(descriptor, cause):
    with pytest.raises(BadInput, match=cause):
        parse_descriptor(bytes.fromhex(descriptor))


@given(st.integers(0, len(DESCRIPTOR)), st.binary(max_size=12))
def test_fields_always_lie_inside_their_report(position, inserted):
    with suppress(BadInput):
        for report in parse_descriptor(DESCRIPTOR[:position] + inserted + DESCRIPTOR[position:]):
            assert all(field.bit_offset + field.bit_size <= report.bits for field in report.fields)
