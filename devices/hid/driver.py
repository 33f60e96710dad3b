"""The driver for any tablet whose report descriptor describes its pen."""

import os
from contextlib import ExitStack, closing, suppress

from devices.driver import DeviceFault, DriverContext, FoundDevice
from devices.hid.codec import HidPenCodec
from devices.hid.hidapi import HidApi, HidHandle, list_nodes, open_node, sysfs_file, system_hidapi
from devices.hid.layout import pen_layouts, pen_mode_request
from devices.hid.link import ReportReader
from devices.pen.driver import PenDriver
from devices.pen.identity import Node, UsbPenSettings, found_devices, only_tablet
from devices.threads import finish_in_thread
from streamer.errors import BadInput

NO_PEN, PEN_WITHOUT_PRESSURE, PEN_WITH_PRESSURE = range(3)


class HidPenDriver(PenDriver):
    Settings = UsbPenSettings
    settings: UsbPenSettings

    def __init__(
        self, settings: UsbPenSettings, context: DriverContext, hidapi: HidApi | None = None
    ) -> None:
        super().__init__(settings, context)
        self._hidapi = hidapi

    @classmethod
    def codec(cls, description: bytes) -> HidPenCodec:
        return HidPenCodec(description)

    @classmethod
    def discover(cls) -> list[FoundDevice]:
        nodes = list_nodes(system_hidapi())
        pens = [node for node in nodes if _rank(sysfs_file(node.path, "report_descriptor"))]
        return found_devices(pens, os.R_OK | os.W_OK)

    async def run(self) -> None:
        with ExitStack() as handles:
            handle, descriptor = await finish_in_thread(lambda: self._open(handles))
            self.begin(descriptor)
            self.report_online()
            await ReportReader(handle, self.context.clock).pump(self.receive)

    def _open(self, handles: ExitStack) -> tuple[HidHandle, bytes]:
        api = self._hidapi or system_hidapi()
        node, descriptor = self._find_pen(api)
        handle = handles.enter_context(closing(open_node(api, node)))
        if request := pen_mode_request(descriptor):
            # The kernel has usually done this already, so a refusal is no fault.
            handle.send_feature_report(request)
        return handle, descriptor

    def _find_pen(self, api: HidApi) -> tuple[Node, bytes]:
        nodes = [node for node in list_nodes(api) if node.matches(self.settings)]
        descriptors = {node: _descriptor(api, node) for node in nodes}
        best = max(map(_rank, descriptors.values()), default=NO_PEN)
        if nodes and best == NO_PEN and self.settings.usb_id:
            raise DeviceFault(
                f'the descriptor of {nodes[0].usb_id} describes no pen: try driver = "evdev"'
            )
        pens = [node for node in nodes if _rank(descriptors[node]) == best != NO_PEN]
        node = only_tablet(pens, self.settings, "HID pen tablet")
        return node, descriptors[node]


def _descriptor(api: HidApi, node: Node) -> bytes:
    """From sysfs where there is one, so that the search opens nobody's keyboard."""
    if descriptor := sysfs_file(node.path, "report_descriptor"):
        return descriptor
    with closing(open_node(api, node)) as handle:
        return bytes(handle.get_report_descriptor())


def _rank(descriptor: bytes) -> int:
    """Many tablets have a second interface that is only a pointer."""
    with suppress(BadInput):
        if layouts := pen_layouts(descriptor):
            has_pressure = any("pressure" in layout.fields for layout in layouts)
            return PEN_WITH_PRESSURE if has_pressure else PEN_WITHOUT_PRESSURE
    return NO_PEN
