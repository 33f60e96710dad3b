"""Where the on-screen buttons are, and which strokes are taps on them rather than ink."""

from collections.abc import Iterable
from typing import Literal

from devices.pen.events import PenEvent
from devices.pen.quirks import y_scale
from devices.pen.settings import PenSettings
from devices.pen.tracker import PenTracker
from devices.stu.codec import Capability
from streamer.frames import Frame, PadButton, PenFrame
from streamer.samples import PenPoint

Button = Literal["ok", "clear", "cancel"]
BUTTONS: tuple[Button, ...] = ("cancel", "clear", "ok")
"""Left to right, each as wide as the others."""
BUTTONS_TOP = 0.82
"""As a share of the height."""


class ButtonTracker(PenTracker):
    """Follows the pen on one freshly drawn prompt, until a button ends it.

    A tap lands on a button and lifts within it. A signature that strays over one is still ink.
    """

    def __init__(self, source: str, settings: PenSettings, pad: Capability) -> None:
        super().__init__(source, settings)
        self.pressed: Button | None = None
        self._width = pad.max_x + 1
        self._buttons_top = BUTTONS_TOP * pad.max_y * y_scale(pad.profile, settings.size_mm)
        self._fresh = True
        self._touching = self._has_ink = False
        self._landed_on: Button | None = None
        self._still_on: Button | None = None

    def frames(self, events: Iterable[PenEvent], until: float) -> list[Frame]:
        frames: list[Frame] = []
        for frame in super().frames(events, until):
            if self.pressed:
                break
            if self._fresh:
                # Ink from before this prompt has left the screen, and must not be submitted.
                start = frame.points[0].t if isinstance(frame, PenFrame) else frame.time
                frames.append(PadButton(self.source, start, "clear"))
                self._fresh = False
            frames += self._without_taps(frame) if isinstance(frame, PenFrame) else [frame]
        return frames

    def _without_taps(self, frame: PenFrame) -> list[Frame]:
        points: list[PenPoint] = []
        press: list[Frame] = []
        for point in frame.points:
            if point.tip:
                self._still_on = self._button_at(point)
                if not self._touching:
                    self._landed_on = self._still_on
                self._has_ink |= self._landed_on is None
            elif self._touching and (button := self._tapped()):
                self.pressed = button
                press.append(PadButton(self.source, point.t, button))
                break
            self._touching = point.tip
            if not (point.tip and self._landed_on):
                points.append(point)
        return [PenFrame(self.source, points[-1].t, tuple(points)), *press] if points else press

    def _tapped(self) -> Button | None:
        if self._landed_on != self._still_on or (self._landed_on == "ok" and not self._has_ink):
            return None
        return self._landed_on

    def _button_at(self, point: PenPoint) -> Button | None:
        if point.y < self._buttons_top:
            return None
        return BUTTONS[min(int(point.x * len(BUTTONS) / self._width), len(BUTTONS) - 1)]
