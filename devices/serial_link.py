"""An exclusive asyncio link to a serial port, or to a `socket://` bridge in front of one."""

import asyncio
import errno
import grp
import logging
import os
import termios
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import serialx

from devices.driver import DeviceFault, DriverSettings, FoundDevice, TapKind
from streamer.tasks import wait_or_set

BITS_PER_BYTE = 10
BUFFER_LIMIT = 1 << 20
BY_ID = Path("/dev/serial/by-id")
PRIMARY_UART = Path("/dev/serial0")

Port = Annotated[str, msgspec.Meta(pattern=r"^(/[^\0]+|socket://[^/]+:\d+)$")]
Parity = Literal["none", "odd", "even"]
_PARITIES = {"none": serialx.Parity.NONE, "odd": serialx.Parity.ODD, "even": serialx.Parity.EVEN}
_PORT_ERRORS = (OSError, ValueError, termios.error, serialx.SerialException)

# At debug level the library logs every byte, and ours are fingerprints and signatures.
logging.getLogger("serialx").setLevel(logging.INFO)


class SerialSettings(DriverSettings, frozen=True, kw_only=True):
    port: Port
    """A path, best one under /dev/serial/by-id, or `socket://host:port`."""

    @property
    def selector(self) -> tuple[str, ...]:
        return port_selector(self.port)


def port_selector(port: str) -> tuple[str, ...]:
    return ("url", port.lower()) if "://" in port else ("path", os.path.realpath(port))


class _Inbox(asyncio.Protocol):
    def __init__(self) -> None:
        self.buffer = bytearray()
        self.failure = ""
        self.changed = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        if len(self.buffer) > BUFFER_LIMIT:
            self.failure = "sends more than can be read"
        else:
            self.buffer += data
        self.changed.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.failure = "was unplugged, or another program is reading it"
        self.changed.set()


class SerialLink:
    """An open port. Every method raises `DeviceFault` once the port is gone."""

    def __init__(self, port: str, transport: serialx.BaseSerialTransport, inbox: _Inbox) -> None:
        self.port = port
        self._transport = transport
        self._inbox = inbox
        self.tap: Callable[[TapKind, bytes], None] = lambda kind, data: None

    @property
    def baud(self) -> int:
        return self._transport.baudrate

    def write(self, data: bytes) -> None:
        self._check()
        self.tap("sent", data)
        try:
            self._transport.write(data)
        except OSError as error:
            raise DeviceFault(f"{self.port} was unplugged") from error

    async def read(self, timeout: float | None = None) -> bytes:
        """All that has arrived, waiting for at least one byte. Empty after `timeout` seconds."""
        if not self._inbox.buffer:
            self._check()
            self._inbox.changed.clear()
            await wait_or_set(self._inbox.changed, timeout)
        if not self._inbox.buffer:
            self._check()
        return self.take()

    def take(self) -> bytes:
        """All that has arrived, without waiting."""
        data = bytes(self._inbox.buffer)
        self._inbox.buffer.clear()
        self.tap("received", data)
        return data

    async def drain(self, quiet: float, limit: float = 2.0) -> None:
        """Discard input until none comes for `quiet` seconds, or until `limit` have passed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(limit):
                while await self.read(quiet):
                    pass

    async def set_baud(self, baud: int) -> None:
        """Change speed, dropping whatever is unsent or unread. A bridge keeps its own speed."""
        self._check()
        try:
            await self._transport.reconfigure_port(baudrate=baud)
        except _PORT_ERRORS as error:
            raise DeviceFault(f"{self.port} cannot run at {baud} baud: {error}") from error
        self.take()

    def _check(self) -> None:
        if self._inbox.failure:
            raise DeviceFault(f"{self.port} {self._inbox.failure}")


@asynccontextmanager
async def open_link(
    port: str, baud: int, *, parity: Parity = "none", data_bits: int = 8, rtscts: bool = False
) -> AsyncIterator[SerialLink]:
    """Open a port for this process alone. Raises `DeviceFault`, naming the cause and remedy."""
    inbox = _Inbox()
    try:
        transport, _ = await serialx.create_serial_connection(
            asyncio.get_running_loop(),
            lambda: inbox,
            port,
            baud,
            parity=_PARITIES[parity],
            byte_size=data_bits,
            rtscts=rtscts,
            exclusive=True,
        )
    except _PORT_ERRORS as error:
        raise DeviceFault(_explain(port, error)) from error
    try:
        yield SerialLink(port, transport, inbox)
    finally:
        transport.abort()
        await transport.wait_closed()


def discover_ports(description: str) -> list[FoundDevice]:
    """The serial ports that keep their name across reboots. A port cannot say what is on it."""
    ports = sorted(BY_ID.glob("*")) + ([PRIMARY_UART] if PRIMARY_UART.exists() else [])
    return [
        FoundDevice(
            f"serial port {port.name}, if {description} is wired to it",
            {"port": str(port)},
            "" if os.access(port, os.R_OK | os.W_OK) else _permission_remedy(port),
        )
        for port in ports
    ]


def _explain(port: str, error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT | errno.ENODEV | errno.ENXIO:
            return f"{port} is not plugged in"
        case errno.EACCES | errno.EPERM if port.startswith("/"):
            return _permission_remedy(Path(port))
        case errno.EBUSY:
            return f"{port} is in use by another program or another device entry"
    return f"{port} cannot be opened as a serial port: {str(error) or 'no answer'}"


def _permission_remedy(port: Path) -> str:
    group = "dialout"
    with suppress(OSError, KeyError):
        if owner := port.stat().st_gid:
            group = grp.getgrgid(owner).gr_name
    return (
        f"no permission to open {port}: add this user to the group {group} "
        f"(sudo usermod -aG {group} USER) and log in again"
    )
