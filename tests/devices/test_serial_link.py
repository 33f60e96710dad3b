import asyncio
import errno
import logging
import os

import msgspec
import pytest

from devices import serial_link
from devices.driver import DeviceFault
from devices.serial_emulator import WIRES, SerialEmulator, Wire
from devices.serial_link import SerialSettings, discover_ports, open_link

EVERY_BYTE = bytes(range(256))


class Echo(SerialEmulator):
    def receive(self, data):
        self.send(data)


async def read_exactly(link, count):
    data = b""
    while len(data) < count:
        data += await link.read()
    return data


@pytest.mark.parametrize("wire", ["clean", "byte-at-a-time", "delayed"])
async def test_every_byte_passes_unchanged(tmp_path, wire):
    async with (
        Echo(tmp_path / "port", 57600, wire=WIRES[wire]) as echo,
        open_link(str(echo.path), 57600) as link,
    ):
        link.write(EVERY_BYTE)
        assert await read_exactly(link, 256) == EVERY_BYTE


async def test_losses_repeat_with_the_seed(tmp_path):
    async def heard(seed):
        async with (
            Echo(tmp_path / "port", 9600, wire=Wire(loss=0.2, seed=seed), speed=100) as echo,
            open_link(str(echo.path), 9600) as link,
        ):
            for value in range(50):
                echo.send(bytes([value] * 4))
            await echo.sent()
            echo.wire = Wire()
            echo.send(b"\xff")
            data = b""
            while not data.endswith(b"\xff"):
                data += await link.read()
            return data

    first = await heard(1)
    assert 100 < len(first) < 200
    assert await heard(1) == first != await heard(2)


async def test_another_baud_rate_is_not_heard(tmp_path):
    async with Echo(tmp_path / "port", 19200) as echo, open_link(str(echo.path), 9600) as link:
        echo.send(b"lost")
        await echo.sent()
        await link.set_baud(19200)
        link.write(b"heard")
        assert await read_exactly(link, 5) == b"heard"


async def test_unplugging_fails_a_read_and_the_path_returns(tmp_path):
    async with Echo(tmp_path / "port", 9600) as echo:
        async with open_link(str(echo.path), 9600) as link:
            asyncio.get_running_loop().call_soon(echo.unplug)
            with pytest.raises(DeviceFault, match="unplugged"):
                await link.read()
            with pytest.raises(DeviceFault, match="unplugged"):
                link.write(b"x")
        with pytest.raises(DeviceFault, match="not plugged in"):
            await open_link(str(echo.path), 9600).__aenter__()
        echo.plug()
        async with open_link(str(echo.path), 9600) as link:
            link.write(b"x")
            assert await link.read() == b"x"


async def test_a_second_opener_is_refused(tmp_path):
    async with Echo(tmp_path / "port", 9600) as echo, open_link(str(echo.path), 9600):
        with pytest.raises(DeviceFault, match="in use by another"):
            await open_link(str(echo.path), 9600).__aenter__()


async def test_a_plain_file_is_not_a_port(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DeviceFault, match="cannot be opened as a serial port"):
        await open_link(str(tmp_path / "file"), 9600).__aenter__()


async def test_a_missing_permission_names_its_remedy(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(DeviceFault, match="usermod -aG dialout"):
        await open_link(str(tmp_path / "port"), 9600).__aenter__()


async def test_a_socket_url_reaches_a_bridge():
    async def answer_once(reader, writer):
        writer.write((await reader.readexactly(4)).upper())
        writer.close()

    async with await asyncio.start_server(answer_once, "127.0.0.1", 0) as server:
        url = f"socket://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with open_link(url, 57600) as link:
            link.write(b"ping")
            assert await read_exactly(link, 4) == b"PING"
            with pytest.raises(DeviceFault):
                await link.read()


async def test_debug_logs_hold_no_device_bytes(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    async with Echo(tmp_path / "port", 9600) as echo, open_link(str(echo.path), 9600) as link:
        link.write(b"ridge")
        await read_exactly(link, 5)
    assert "ridge'" not in caplog.text


def test_ports_are_found_by_stable_name(tmp_path, monkeypatch):
    (tmp_path / "usb-FTDI_A1-if00").touch()
    monkeypatch.setattr(serial_link, "BY_ID", tmp_path)
    monkeypatch.setattr(serial_link, "PRIMARY_UART", tmp_path / "absent")
    (found,) = discover_ports("a pen")
    assert (found.settings, found.problem) == ({"port": str(tmp_path / "usb-FTDI_A1-if00")}, "")


@pytest.mark.parametrize("port", ["", "ttyUSB0", "socket://bridge", "http://bridge:80"])
def test_a_port_is_a_path_or_a_socket(port):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"port": port}, SerialSettings)
