"""The text that usbhid-dump writes: a header line, then lines of hex, for each transfer."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from devices.logs.entries import Entry
from devices.logs.hid_interfaces import Interfaces
from streamer.errors import BadInput

MAX_TRANSFER_BYTES = 65_536


def read_usbhid_dump(lines: Iterable[str], interfaces: Interfaces | None) -> Iterator[Entry]:
    """Descriptors given in `interfaces` replace those in the log."""
    own_descriptors = interfaces is None
    interfaces = interfaces or Interfaces()
    start = None
    for interface, is_stream, time, data in _blocks(lines):
        if not is_stream:
            if own_descriptors:
                interfaces.describe(interface, data)
            continue
        if start is None:
            start = time
        if interface != interfaces.current:
            if not (opened := interfaces.switch_to(interface, data)):
                continue
            yield opened
        yield time - start, data


def descriptors_of_usbhid_dump(lines: Iterable[str]) -> Iterator[tuple[int | None, bytes]]:
    return ((interface, data) for interface, is_stream, _, data in _blocks(lines) if not is_stream)


def _blocks(lines: Iterable[str]) -> Iterator[tuple[int, bool, float, bytes]]:
    header: tuple[int, bool] | None = None
    time, data = 0.0, b""
    for number, line in enumerate(chain(lines, ["\n"]), 1):
        try:
            if line.isspace():
                if header and data:
                    yield header[0], header[1], time, data
                    header, data = None, b""
            elif ":STREAM" in line or ":DESCRIPTOR" in line:
                if header and data:
                    yield header[0], header[1], time, data
                address, stamp = line.split()
                header, time, data = _header(address), float(stamp), b""
            elif header:
                # Its progress dots land among the bytes when both its outputs are captured.
                data += bytes.fromhex(line.replace(".", ""))
                if len(data) > MAX_TRANSFER_BYTES:
                    raise ValueError("too long")
        except ValueError as error:
            # Interrupting a recorder cuts its last line short.
            if line.endswith("\n"):
                raise BadInput(f"line {number} is damaged: {line.strip()[:60]!r}") from error
            return


@lru_cache(maxsize=64)
def _header(address: str) -> tuple[int, bool]:
    *_, interface, kind = address.split(":")
    return int(interface.lstrip(".")), kind == "STREAM"
