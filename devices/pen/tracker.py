"""Turns a codec's uncorrected reports into frames that say truly where the ink is."""

import math
from collections.abc import Iterable

from devices.pen.events import Axis, Lost, PenEvent, PenProfile
from devices.pen.quirks import PressureOrder, y_scale
from devices.pen.settings import PenSettings
from streamer.frames import Frame, FramesLost, PenFrame
from streamer.samples import PenPoint

SHORT_SILENCE_SECONDS = 0.1
"""Ends a stroke on a pen that cannot say it left, or that keeps reporting while it is still."""
LONG_SILENCE_SECONDS = 1.0
"""Ends a stroke on a pen that reports only changes, and so falls silent whenever it rests."""
REPEATS_OF_A_STREAMING_PEN = 8
# Some tablets overshoot their declared edge by a quarter. Far beyond it lies only garbage.
EDGE_MARGIN = 0.5

_NO_PROFILE = PenProfile(Axis(0, 0), Axis(0, 0), 0)


class PenTracker:
    """One pen's state. Its output depends only on the events, however they are batched."""

    def __init__(self, source: str, settings: PenSettings) -> None:
        self.source = source
        self._settings = settings
        self._points: list[PenPoint] = []
        self._last = PenPoint(-math.inf, 0, 0, 0, False)
        self._near = False
        self._left_at: tuple[int, int] | None = None
        self._in_range_inverted = False
        self._repeats = 0
        self._adopt(_NO_PROFILE)

    def frames(self, events: Iterable[PenEvent], until: float) -> list[Frame]:
        """The frames for these events, given that nothing else arrived before `until`."""
        frames: list[Frame] = []
        for event in events:
            if isinstance(event, tuple):
                self._track(*event)
            elif isinstance(event, Lost):
                self._end_silent_stroke(event.time)
                frames += self._flush()
                frames.append(FramesLost(self.source, event.time, event.count))
            else:
                self._adopt(event)
        self._end_silent_stroke(until)
        return frames + self._flush()

    def _adopt(self, profile: PenProfile) -> None:
        x_margin, y_margin = EDGE_MARGIN * profile.x.span, EDGE_MARGIN * profile.y.span
        self._left = math.floor(profile.x.minimum - x_margin)
        self._right = math.ceil(profile.x.maximum + x_margin)
        self._top = math.floor(profile.y.minimum - y_margin)
        self._bottom = math.ceil(profile.y.maximum + y_margin)
        self._y_scale = y_scale(profile, self._settings.size_mm)
        self._threshold = self._settings.pressure_threshold if profile.max_pressure else 0
        self._may_invert_in_range = profile.may_invert_in_range
        order = PressureOrder(profile)
        self._pressure_order = None if order.is_as_declared else order
        self._silence = LONG_SILENCE_SECONDS if profile.has_in_range else SHORT_SILENCE_SECONDS

    def _track(
        self, t: float, x: int, y: int, pressure: int, tip: int, in_range: int, eraser: int
    ) -> None:
        last_t, last_x, last_y, last_pressure, inking = self._last
        if inking and t - last_t > self._silence:
            self._lift(last_t + self._silence)
            inking = False
        if pressure and (order := self._pressure_order):
            pressure = order.correct(pressure)
            if order.is_as_declared:
                self._pressure_order = None
        if (not in_range) is not self._in_range_inverted:
            # A pen that lands is in range, whatever the bit says: that shows which way it reads.
            landing = tip and not inking and (x or y) and (x, y) != self._left_at
            if not (landing and self._may_invert_in_range):
                self._left_at = (x, y) if tip else None
                self._leave(t)
                return
            self._in_range_inverted = not in_range
        if not (x or y or (tip and pressure)):
            self._leave(t)  # Many pens say that they left with a report of zeros.
            return
        if not (self._left <= x <= self._right and self._top <= y <= self._bottom):
            return
        true_y = y * self._y_scale
        # Nobody turns a pen over in mid-stroke: there, that bit is a side button.
        if tip and pressure >= self._threshold and (inking or not eraser):
            if x == last_x and true_y == last_y and pressure == last_pressure:
                self._count_repeat()
            point = tuple.__new__(PenPoint, (t, x, true_y, pressure, True))
        else:
            point = tuple.__new__(PenPoint, (t, x, true_y, 0, False))
        self._near = True
        self._last = point
        self._points.append(point)

    def _count_repeat(self) -> None:
        self._repeats += 1
        if self._repeats >= REPEATS_OF_A_STREAMING_PEN:
            self._silence = SHORT_SILENCE_SECONDS

    def _leave(self, t: float) -> None:
        if self._near:
            self._lift(t)

    def _end_silent_stroke(self, now: float) -> None:
        if self._last.tip and now - self._last.t > self._silence:
            self._lift(self._last.t + self._silence)

    def _lift(self, t: float) -> None:
        self._near = False
        self._last = PenPoint(t, self._last.x, self._last.y, 0, False)
        self._points.append(self._last)

    def _flush(self) -> list[Frame]:
        points, self._points = tuple(self._points), []
        return [PenFrame(self.source, points[-1].t, points)] if points else []
