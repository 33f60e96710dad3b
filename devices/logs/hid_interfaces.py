"""Follows the pen through a log that holds several HID interfaces."""

from devices.hid.codec import HidPenCodec
from devices.logs.entries import Opened
from streamer.errors import BadInput

MAX_INTERFACES = 256


class Interfaces:
    """The descriptors by interface number. One under None serves any interface."""

    def __init__(self) -> None:
        self.current: int | None = None
        """The interface that sent the latest pen report."""
        self._known: dict[int | None, tuple[bytes, HidPenCodec]] = {}

    def describe(self, interface: int | None, descriptor: bytes) -> None:
        self._known[interface] = descriptor, HidPenCodec(descriptor)
        if len(self._known) > MAX_INTERFACES:
            raise BadInput(f"a log may hold at most {MAX_INTERFACES} interfaces")
        if interface == self.current:
            self.current = None

    def switch_to(self, interface: int, report: bytes) -> Opened | None:
        """Follow another interface, if this report of its own is a pen report."""
        known = self._known.get(interface) or self._known.get(None)
        if known is None:
            raise BadInput(
                f"no report descriptor is known for interface {interface}: "
                "name its file with --descriptor"
            )
        descriptor, codec = known
        if not codec.is_pen_report(report):
            return None
        self.current = interface
        return Opened("hid", descriptor)
