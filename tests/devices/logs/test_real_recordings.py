from itertools import groupby

import pytest

from devices.logs import decode_reports, replay_frames
from pipelines.signature.segmentation import PenSegmenter
from streamer.frames import Capture, PenFrame, Tick
from tests.devices.pen.bench import ink_of, strokes_of
from tests.devices.pen.recordings import recording, table
from tests.parts import real_data

# The points in each stroke. They are the runs of the tip switch, but for one pen: it has no In
# Range, so each of its two long rests ends a stroke.
STROKES = {
    "10moons-10x6": [729],
    "aiptek-apt2": [804],
    "huion-580-inverted": [205],
    "huion-h610-mouse": [7, 1302],
    "huion-hs610-tilt": [522, 775, 843, 1082, 597],
    "huion-hs610-vendor": [],
    "huion-q11k": [217, 217, 261, 334],
    "huion-w58": [1673, 1220],
    "kye-gpen560": [115, 132, 137, 117],
    "kye-i608x-v2": [224, 2, 237, 2, 265, 2, 209],
    "ntrig-0c01": [269, 184],
    "uclogic-twha60": [144],
    "uclogic-wp8060u-mouse": [40, 3, 48, 3, 59, 43],
    "ugee-m708-inverted": [55, 274, 5, 13, 246, 2],
    "veikk-a30-mouse": [1670],
    "wacom-bamboo-pen-00d4": [],
    "wacom-pth660-battery-reporting": [],
    "wacom-pth660-eraser-ccw-circle": [],
    "wacom-pth660-pen-ccw-circle": [410],
    "wacom-pth660-pen-light-horizontal": [530],
    "wacom-pth660-pen-strong-vertical": [281],
    "wacom-pth660-pen-three-vertical-strokes": [118, 103, 94],
    "waltop-0052-swapped": [1099],
    "xppen-deco01": [241, 189, 254, 186],
    "xppen-g430-mouse": [471, 452, 610],
    "yiynova-mvp20u-inverted": [82, 67, 60, 53],
}


def rows_of(log, descriptor=None):
    reports = decode_reports(log, descriptor)
    return [(f"{t:.6f}", x, y, pressure, bool(tip)) for t, x, y, pressure, tip, *_ in reports]


def expected_rows(relative):
    return [
        (row["t"], int(row["x"]), int(row["y"]), int(row["pressure"]), row["tip"] == "1")
        for row in table(relative)
    ]


def frames_of(name):
    log, descriptor = recording(name)
    return list(replay_frames(log, "pad", descriptor))


def test_no_recording_is_left_out():
    assert {row["name"] for row in table("recordings/INDEX.tsv", "\t")} == STROKES.keys()


@pytest.mark.parametrize("name", STROKES)
def test_a_recording_decodes_as_expected(name):
    has_rows = real_data("devices/expected").joinpath(f"{name}.csv").exists()
    assert rows_of(*recording(name)) == (expected_rows(f"expected/{name}.csv") if has_rows else [])


@pytest.mark.parametrize("name", STROKES)
def test_a_recording_segments_into_its_strokes(name):
    frames, segmenter = frames_of(name), PenSegmenter(idle_seconds=2)
    assert all(isinstance(frame, PenFrame) for frame in frames)
    assert [len(stroke) for stroke in strokes_of(frames)] == STROKES[name]
    captures = [whole for frame in [*frames, Tick("pad", 1e6)] for whole in segmenter.feed(frame)]
    assert all(isinstance(capture, Capture) for capture in captures)
    assert sum(capture.sample.points[:, 4].sum() for capture in captures) == sum(STROKES[name])


def test_swapped_pressure_comes_out_smooth():
    pressures = [pressure for _, _, pressure in ink_of(frames_of("waltop-0052-swapped"))]
    assert max(pressures) == 1023
    assert pressures[:5] == [18, 20, 27, 34, 41]


def test_pressure_above_the_declared_maximum_is_kept():
    declared = [row[3] for row in expected_rows("expected/xppen-g430-mouse.csv") if row[4]]
    assert [pressure for _, _, pressure in ink_of(frames_of("xppen-g430-mouse"))] == declared


def test_the_kernel_and_the_descriptor_agree_on_one_recording():
    log = real_data("devices/expected/ntrig-0c01.kernel.ev")
    from_kernel = rows_of(log)
    assert from_kernel == expected_rows("expected/ntrig-0c01.kernel.csv")

    def changes(rows):
        return [values for values, _ in groupby(row[1:] for row in rows)]

    assert changes(from_kernel) == changes(rows_of(*recording("ntrig-0c01")))
    for ours, kernels in zip(
        ink_of(frames_of("ntrig-0c01")), ink_of(replay_frames(log, "pad")), strict=True
    ):
        assert ours == pytest.approx(kernels, rel=0.002)
