"""Quirks and faults that real pens have shown, from bytes to points."""

import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.hid.codec import HidPenCodec
from devices.hid.emulator import DESCRIPTOR
from devices.pen.events import Axis, Lost, PenProfile
from devices.pen.quirks import y_scale
from devices.pen.settings import PenSettings
from devices.pen.tracker import PenTracker
from streamer.frames import FramesLost
from tests.devices.pen.bench import ink_of, points_of, strokes_of

TIP, ERASER, INVERT, IN_RANGE = 1, 4, 8, 16
INK = TIP | IN_RANGE
MOUSE = DESCRIPTOR.replace(b"\x09\x32", b"\x09\x00")
TEN_BIT_PRESSURE = DESCRIPTOR.replace(b"\x26\xff\x1f", b"\x26\xff\x03")


def report(flags, x=1000, y=2000, pressure=0):
    return struct.pack("<BBHHH", 2, flags, x, y, pressure)


def track(reports, descriptor=DESCRIPTOR, until=None, **settings):
    """Reports are 5 ms apart, unless they come as pairs with their times."""
    timed = [r if isinstance(r, tuple) else (0.005 * i, r) for i, r in enumerate(reports)]
    events = HidPenCodec(descriptor).decode(timed)
    return PenTracker("pad", PenSettings(**settings)).frames(events, until or timed[-1][0])


def tips(frames):
    return [point.tip for point in points_of(frames)]


@pytest.mark.parametrize(("descriptor", "seconds"), [(MOUSE, 0.1), (DESCRIPTOR, 1.0)], ids=range(2))
def test_a_fast_exit_without_a_release_ends_on_a_timeout(descriptor, seconds):
    touch = [report(INK, pressure=900)]
    assert tips(track(touch, descriptor, until=seconds - 0.01)) == [True]
    assert points_of(track(touch, descriptor, until=9))[1] == (seconds, 1000, 2000, 0, False)


def test_a_pen_that_reports_while_still_has_left_as_soon_as_it_is_silent():
    frames = track([report(INK, pressure=900)] * 21, until=9)
    assert points_of(frames)[-1].t == pytest.approx(0.2)


def test_a_pen_that_reports_only_changes_may_rest_within_a_stroke():
    resting = [(0, report(INK, pressure=900)), (0.6, report(INK, 1001, pressure=900))]
    assert tips(track(resting)) == [True, True]


def test_pressure_without_the_tip_is_not_ink():
    assert points_of(track([report(IN_RANGE, pressure=14)])) == [(0, 1000, 2000, 0, False)]


def test_a_threshold_silences_a_worn_pen_whose_tip_never_opens():
    reports = [report(INK, pressure=pressure) for pressure in (14, 60, 12)]
    assert tips(track(reports, pressure_threshold=20)) == [False, True, False]


@pytest.mark.parametrize("descriptor", [DESCRIPTOR, MOUSE], ids=range(2))
@pytest.mark.parametrize("flags", [0, TIP, IN_RANGE, INK])
def test_an_exit_report_of_zeros_is_no_jump_to_the_corner(descriptor, flags):
    frames = track([report(INK, pressure=5), report(flags, 0, 0), report(flags, 0, 0)], descriptor)
    assert points_of(frames) == [(0, 1000, 2000, 5, True), (0.005, 1000, 2000, 0, False)]


def test_positions_far_outside_the_tablet_are_ignored():
    small = DESCRIPTOR.replace(b"\x27\xff\xff", b"\x27\x10\x27")
    reports = [report(INK, x, pressure=5) for x in (9000, 0xFFFF, 12_400)]
    assert [x for x, _, _ in ink_of(track(reports, small))] == [9000, 12_400]


def test_a_status_report_is_not_read_as_a_position():
    assert track([bytes.fromhex("13 64 80 00 00 00 00 00 00")]) == []


def test_a_wide_coordinate_keeps_all_its_bits():
    wide = DESCRIPTOR.replace(b"\x27\xff\xff\x00", b"\x27\xff\xff\x01").replace(
        b"\x75\x10\x95\x02", b"\x75\x18\x95\x02"
    )
    frames = track([bytes.fromhex("02 11  10 00 01  02 00 00  07 00")], wide)
    assert ink_of(frames) == [[65_552, 2, 7]]


def test_a_signed_coordinate_keeps_its_sign():
    signed = DESCRIPTOR.replace(b"\x27\xff\xff\x00\x00", b"\x16\x00\x80\x26\xff\x7f")
    assert ink_of(track([report(INK, 0xFFFE, 3, 7)], signed)) == [[-2, 3, 7]]


@pytest.mark.parametrize(("padding", "near"), [(2, 0xA0), (3, 0x80)], ids=["xp-pen", "inverted"])
def test_the_exit_report_c0_is_a_leave(padding, near):
    flags = f"09 42 09 44 09 45 15 00 25 01 75 01 95 03 81 02 95 0{padding} 81 03"
    flags += f"09 32 95 01 81 02 95 0{4 - padding} 81 03"
    descriptor = DESCRIPTOR[:12] + bytes.fromhex(flags) + DESCRIPTOR[DESCRIPTOR.index(0xA4) :]
    reports = [report(near | TIP, pressure=9), report(near, 1010), report(0xC0, 77, 77)]
    assert [(p.x, p.tip) for p in points_of(track(reports, descriptor))] == [
        (1000, True),
        (1010, False),
        (1010, False),
    ]


def test_an_inverted_in_range_is_learnt_from_the_first_touch():
    reports = [report(0), report(TIP, pressure=5), report(0, 1010), report(IN_RANGE, 9, 9)]
    assert [(p.x, p.tip) for p in points_of(track(reports))] == [
        (1000, True),
        (1010, False),
        (1010, False),
    ]


def test_a_tip_stuck_in_the_exit_report_does_not_invert_in_range():
    reports = [report(INK, pressure=5), *[report(TIP, pressure=5)] * 3, report(IN_RANGE, 1010)]
    assert tips(track(reports)) == [True, False, False]


def test_swapped_pressure_is_told_from_pressure_that_is_merely_too_high():
    def pressures(values):
        frames = track([report(INK, pressure=value) for value in values], TEN_BIT_PRESSURE)
        return [pressure for _, _, pressure in ink_of(frames)]

    assert pressures([0x1200, 0x0101, 0xFF03]) == [0x12, 0x101, 1023]
    assert pressures([54, 700, 1024, 1280, 2047]) == [54, 700, 1024, 1280, 2047]


def test_the_eraser_end_is_not_ink_but_a_side_button_is():
    def inks(flags):
        return any(tips(track([report(IN_RANGE | flags, pressure=500)])))

    assert [inks(ERASER), inks(ERASER | INVERT), inks(TIP | INVERT)] == [False] * 3
    assert inks(TIP | ERASER)


def test_a_short_pen_report_is_a_loss_and_surplus_bytes_are_not():
    frames = track([report(INK, pressure=5) + bytes(4), report(INK)[:-1]])
    assert len(strokes_of(frames)) == 1
    assert frames[-1] == FramesLost("pad", 0.005, 1)


@pytest.mark.parametrize(
    ("x", "y", "size_mm", "scale"),
    [
        (Axis(0, 32767, 254), Axis(0, 32767, 127), None, 0.5),
        (Axis(0, 34242, 434.9), Axis(0, 18794, 240.0), None, 1),
        (Axis(0, 30480, 21), Axis(0, 20320, 28), None, 1),
        (Axis(0, 32767), Axis(0, 32767), None, 1),
        (Axis(0, 32767), Axis(0, 32767), (200, 125), 0.625),
    ],
)
def test_y_is_rescaled_only_when_the_resolutions_really_differ(x, y, size_mm, scale):
    assert y_scale(PenProfile(x, y, 1023), size_mm) == pytest.approx(scale)


STEP = st.tuples(st.sampled_from([0.005, 0.3, 2]), *[st.integers(0, 2)] * 3, *[st.booleans()] * 4)


@given(st.lists(STEP, max_size=30), st.booleans())
def test_batching_changes_nothing_and_time_runs_forward(steps, has_in_range):
    events, now = [PenProfile(Axis(0, 9), Axis(0, 9), 9, has_in_range, True, True)], 0
    for gap, *values, lost in steps:
        now += gap
        events.append(Lost(now) if lost and gap > 1 else (now, *values))
    whole = PenTracker("pad", PenSettings()).frames(events, math.inf)
    tracker, pieces = PenTracker("pad", PenSettings()), []
    for event in events:
        pieces += tracker.frames([event], event[0] if isinstance(event, tuple) else 0)
    assert points_of(pieces + tracker.frames([], math.inf)) == points_of(whole)
    assert [frame.time for frame in whole] == sorted(frame.time for frame in whole)
    assert not any(tips(whole)[-1:])
