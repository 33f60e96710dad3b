import os
import shutil
import threading

import pytest

from devices.folder import driver as folder_driver
from devices.folder.driver import MARKER, FolderDriver
from streamer.errors import Refused
from streamer.frames import PoorCapture
from streamer.samples import ForeignTemplate
from tests.devices.scanning import Running
from tests.rig import until


def read(modality, path, dpi):
    if not (content := path.read_bytes()):
        raise Refused("unreadable", "the file is empty")
    return ForeignTemplate(content)


def watcher(folder, read_sample=read, **settings):
    return Running(FolderDriver, read_sample, path=folder, **{"settle_seconds": 0} | settings)


def is_empty(folder):
    return [path.name for path in folder.iterdir()] == [MARKER]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "scans"


@pytest.fixture
async def running(folder):
    async with watcher(folder).supervised() as running:
        await until(lambda: running.online)
        yield running


async def content_after(running, folder, content):
    (folder / "next.png").write_bytes(content)
    return (await running.next_frame()).sample.record


async def test_a_file_is_one_capture_and_is_deleted(running, folder):
    assert await content_after(running, folder, b"whole") == b"whole"
    assert is_empty(folder)
    assert folder.stat().st_mode & 0o777 == 0o700


async def test_a_file_still_open_is_not_read(running, folder):
    with (folder / "slow.png").open("wb", buffering=0) as slow:
        slow.write(b"first half, ")
        assert await content_after(running, folder, b"other") == b"other"
        slow.write(b"second half")
    assert (await running.next_frame()).sample.record == b"first half, second half"


@pytest.mark.parametrize("name", [".scan.png", "scan.png.part", "SCAN.TMP"])
async def test_a_temporary_name_waits_for_its_rename(running, folder, name):
    (folder / name).write_bytes(b"renamed")
    assert await content_after(running, folder, b"other") == b"other"
    (folder / name).rename(folder / "scan.png")
    assert (await running.next_frame()).sample.record == b"renamed"


async def test_a_file_reopened_during_the_read_is_read_again(folder):
    reading, appended = threading.Event(), threading.Event()

    def slow_read(*arguments):
        sample = read(*arguments)
        reading.set()
        appended.wait()
        return sample

    async with watcher(folder, slow_read).supervised() as running:
        await until(lambda: running.online)
        (folder / "scan.png").write_bytes(b"header, ")
        await until(reading.is_set)
        with (folder / "scan.png").open("ab") as file:
            file.write(b"pixels")
        appended.set()
        assert (await running.next_frame()).sample.record == b"header, pixels"


async def test_an_unreadable_file_is_a_poor_capture(running, folder):
    (folder / "empty.png").write_bytes(b"")
    frame = await running.next_frame()
    assert (type(frame), frame.code) == (PoorCapture, "unreadable")
    assert is_empty(folder)


async def test_links_and_pipes_are_removed_unread(running, folder, tmp_path):
    (tmp_path / "private.png").write_bytes(b"private")
    (tmp_path / "link.png").symlink_to(tmp_path / "private.png")
    os.mkfifo(tmp_path / "pipe.png")
    for name in ("link.png", "pipe.png"):
        (tmp_path / name).rename(folder / name)
    assert await content_after(running, folder, b"plain") == b"plain"
    assert is_empty(folder)
    assert (tmp_path / "private.png").exists()


async def test_abandoned_and_overdue_files_open_nothing(running, folder, monkeypatch):
    monkeypatch.setattr(folder_driver, "ABANDONED_SECONDS", 0.01)
    monkeypatch.setattr(folder_driver, "STALE_SECONDS", -1)
    (folder / "scan.part").write_bytes(b"abandoned")
    (folder / "scan.png").write_bytes(b"overdue")
    assert (await running.next_frame()).code == "too_late"
    await until(lambda: is_empty(folder))


async def test_files_from_before_the_start_are_deleted_unread(folder):
    folder.mkdir()
    (folder / MARKER).touch()
    (folder / "yesterday.png").write_bytes(b"old")
    async with watcher(folder).supervised() as running:
        await until(lambda: running.online)
        assert await content_after(running, folder, b"new") == b"new"
    assert is_empty(folder)


@pytest.mark.parametrize("name", ["holiday.png", "album/holiday.png"])
async def test_someones_own_folder_is_left_alone(folder, name):
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_bytes(b"precious")
    async with watcher(folder).supervised() as running:
        await running.offline_because("must be empty at first")
    assert (folder / name).exists()
    assert not (folder / MARKER).exists()


async def test_nothing_is_deleted_where_nothing_could_be_read(folder):
    folder.mkdir()
    (folder / MARKER).touch()
    (folder / "scan.png").write_bytes(b"for the gateway")
    async with watcher(folder, read_sample=None).supervised() as running:
        await running.offline_because("only a gateway")
    assert (folder / "scan.png").exists()


async def test_a_folder_that_anyone_can_write_is_refused(folder):
    folder.mkdir()
    folder.chmod(0o777)
    async with watcher(folder).supervised() as running:
        await running.offline_because("chmod o-w")


async def test_a_removed_folder_comes_back(running, folder):
    shutil.rmtree(folder)
    await running.offline_because("was removed")
    await until(lambda: running.online)
    assert await content_after(running, folder, b"again") == b"again"


async def test_the_modality_and_resolution_reach_the_reader(folder):
    running = watcher(folder, lambda modality, _, dpi: (modality, dpi), modality="palm", dpi=300)
    async with running.supervised():
        await until(lambda: running.online)
        (folder / "palm.png").write_bytes(b"x")
        assert (await running.next_frame()).sample == ("palm", 300)
    assert running.driver.modality == "palm"
