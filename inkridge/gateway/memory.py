"""Keeps the gateway's memory small, and its garbage collections short."""

import ctypes
import gc
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Only mappings that are read-only and hold no page of their own, so the file has all their content.
_UNCHANGED_MAPPING = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) r-[-x]p .*/libllvmlite\.so\n(?:[A-Z].*\n)*?Anonymous: +0 kB\n"
    rb"(?:[A-Z].*\n)*?Swap: +0 kB\n",
    re.MULTILINE,
)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

_libc = ctypes.CDLL(None)


def keep_heap_small() -> None:
    """Or glibc would keep, for each thread, the memory of the largest job that it ever ran."""
    _libc.mallopt(_M_ARENA_MAX, 1)
    _libc.mallopt(_M_MMAP_THRESHOLD, 2 << 20)
    _libc.mallopt(_M_TRIM_THRESHOLD, 4 << 20)


def release_garbage() -> None:
    """Give it back to the system, even from the middle of the heap."""
    gc.collect()
    _libc.malloc_trim(0)


@contextmanager
def sparing_the_collector() -> Iterator[None]:
    """What exists by now will stay. Looking through it all would stop every door for 70 ms."""
    release_garbage()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def release_llvm_pages() -> None:
    """Numba and the matchers bring in 70 MB of them. Any that is needed again is read back."""
    madvise = _libc.madvise
    madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
    for bounds in _UNCHANGED_MAPPING.findall(Path("/proc/self/smaps").read_bytes()):
        start, end = (int(bound, 16) for bound in bounds)
        madvise(start, end - start, mmap.MADV_DONTNEED)
