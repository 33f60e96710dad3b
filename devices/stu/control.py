"""Commands a pad through feature reports. Every call blocks."""

import time

from devices.driver import DeviceFault
from devices.hid.hidapi import HidHandle
from devices.stu import codec
from devices.stu.buttons import BUTTONS_TOP
from devices.stu.codec import Capability
from devices.stu.screen import draw_screen
from streamer.errors import BadInput

BUSY_POLLS, BUSY_POLL_SECONDS = 300, 0.01


class PadControl:
    def __init__(self, handle: HidHandle) -> None:
        self.handle = handle
        if self._get(codec.STATUS, codec.STATUS_BYTES)[1] == codec.RECEIVING_IMAGE:
            self._send(bytes([codec.END_IMAGE, codec.ABANDON]))
        self._await_ready()
        self.description = self._get(codec.CAPABILITY, codec.CAPABILITY_BYTES)
        try:
            self._pad = Capability.parse(self.description)
        except BadInput as error:
            raise DeviceFault(str(error)) from error
        # Older pads refuse this, and go on sending reports without a sequence number.
        handle.send_feature_report(bytes([codec.PEN_DATA_MODE, codec.WITH_TIME_AND_SEQUENCE]))

    def wipe(self) -> None:
        self._await_ready()
        self._send(bytes([codec.INKING, 0]))
        self._send(bytes([codec.CLEAR_SCREEN, 0]))

    def paint(self, text: str, for_signing: bool) -> None:
        self.wipe()
        if not (text or for_signing):
            return
        bitmap = draw_screen(self._pad, text, for_signing)
        self._await_ready()
        for report in codec.image_reports(bitmap):
            self._send(report)
        # Nobody may sign under a text that did not appear.
        if result := self._await_ready():
            raise DeviceFault(f"the pad refused a screen image, with code {result:02X}")

    def start_inking(self) -> None:
        pad = self._pad
        area = 0, 0, pad.width - 1, int(BUTTONS_TOP * pad.height) - 1
        # A pad that refuses this merely draws taps on its buttons too.
        self.handle.send_feature_report(codec.AREA.pack(codec.INKING_AREA, *area))
        self._send(bytes([codec.INKING, 1]))

    def _await_ready(self) -> int:
        """Returns the result of the last command."""
        for _ in range(BUSY_POLLS):
            _, state, result, *_ = self._get(codec.STATUS, codec.STATUS_BYTES)
            if state == codec.READY:
                return result
            time.sleep(BUSY_POLL_SECONDS)
        raise DeviceFault(f"the pad stays busy, in state {state:02X}")

    def _get(self, report_id: int, size: int) -> bytes:
        try:
            report = bytes(self.handle.get_feature_report(report_id, size))
        except OSError as error:
            raise DeviceFault("the pad was unplugged, or does not answer") from error
        if len(report) < codec.STATUS_BYTES:
            raise DeviceFault(f"the pad's report {report_id:02X} is too short")
        return report

    def _send(self, report: bytes) -> None:
        if self.handle.send_feature_report(report) < 0:
            raise DeviceFault(f"the pad was unplugged, or refused command {report[0]:02X}")
