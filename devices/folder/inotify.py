"""Linux's word on when a file in a folder is being written, and when it is finished."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntFlag
from pathlib import Path

_EVENT = struct.Struct("iIII")


class Change(IntFlag):
    MODIFIED = 0x2
    CLOSED = 0x8
    MOVED_OUT = 0x40
    MOVED_IN = 0x80
    CREATED = 0x100
    DELETED = 0x200
    FOLDER_DELETED = 0x400
    FOLDER_MOVED = 0x800
    UNMOUNTED = 0x2000
    OVERFLOWED = 0x4000


_IGNORE_UNLINKED = 0x4000000
_MASK = sum(Change) | _IGNORE_UNLINKED


@contextmanager
def watch(folder: Path) -> Iterator[int]:
    """A non-blocking descriptor for `read_changes`."""
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    try:
        if libc.inotify_add_watch(descriptor, os.fsencode(folder), _MASK) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
        yield descriptor
    finally:
        os.close(descriptor)


def read_changes(descriptor: int) -> Iterator[tuple[Change, str]]:
    """All that has happened since the last call, with the file's name."""
    while True:
        try:
            data = os.read(descriptor, 1 << 16)
        except BlockingIOError:
            return
        offset = 0
        while offset < len(data):
            _, mask, _, length = _EVENT.unpack_from(data, offset)
            offset += _EVENT.size + length
            yield Change(mask), os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
