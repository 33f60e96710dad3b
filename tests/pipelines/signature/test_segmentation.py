import math
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from pipelines.signature.segmentation import MOST_POINTS, PenSegmenter
from streamer.frames import Capture, DeviceState, FramesLost, PadButton, PenFrame, Tick
from streamer.samples import PenPoint

IDLE = 1.0
END = Tick("pad", math.inf)


def pen(*times, tip=True):
    return PenFrame("pad", times[-1], tuple(PenPoint(t, t, 0, 1, tip) for t in times))


def cut(*frames, has_ok_button=False):
    """Each capture's times, or else the flaw or button that came out."""
    segmenter = PenSegmenter(IDLE, has_ok_button)
    return [
        whole.sample.points[:, 0].tolist()
        if isinstance(whole, Capture)
        else getattr(whole, "code", None) or whole.button
        for frame in frames
        for whole in segmenter.feed(frame)
    ]


def test_hovering_counts_only_between_strokes_and_does_not_prolong_the_wait():
    hover = [pen(t, tip=False) for t in (0, 1.2, 1.6, 2.4, 2.6)]
    frames = hover[0], pen(1), hover[1], pen(1.5), *hover[2:]
    assert cut(*frames) == [[1, 1.2, 1.5]]
    assert cut(*frames[:-1]) == []


def test_a_capture_that_lost_frames_is_never_passed_as_whole():
    lost = FramesLost("pad", 2.5, 9)
    assert cut(pen(1), lost, pen(3), pen(9), END) == ["frames_lost", [9]]
    assert cut(lost, pen(3), END) == cut(pen(2), lost, END) == ["frames_lost"]
    assert cut(pen(2), DeviceState("pad", 2.1, False), END) == ["frames_lost"]


def test_endless_ink_is_refused():
    assert cut(pen(*(n / 1000 for n in range(MOST_POINTS + 1))), END) == ["too_long"]


def test_on_a_pad_with_buttons_only_ok_submits():
    def press(button):
        return PadButton("pad", 20, button)

    for frames, expected in [
        ((pen(1), pen(9), press("ok")), [[1, 9]]),
        ((pen(1), press("clear"), press("ok")), []),
        ((pen(1), press("cancel"), press("ok")), ["cancel"]),
        ((pen(1), END), []),
    ]:
        assert cut(*frames, has_ok_button=True) == expected


@given(st.sets(st.integers(0, 80), min_size=1), st.sets(st.integers(0, 80)))
def test_batching_and_ticks_change_nothing(quarters, breaks):
    times = [quarter / 4 for quarter in sorted(quarters)]
    frames = []
    for start, stop in pairwise([0, *sorted(breaks), 81]):
        if batch := [t for t in times if start <= 4 * t < stop]:
            frames.append(pen(*batch))
        frames.append(Tick("pad", stop / 4))
    captures = cut(*frames, END)
    assert captures == cut(pen(*times), END)
    assert [t for capture in captures for t in capture] == times
    assert all(b[0] - a[-1] >= IDLE for a, b in pairwise(captures))
    assert all(b - a < IDLE for capture in captures for a, b in pairwise(capture))
