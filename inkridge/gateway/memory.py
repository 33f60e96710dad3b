"""Keeps the gateway's resident memory small, with the help of the C library."""

import ctypes
import mmap
import re
from pathlib import Path

# Only mappings that are read-only and hold no page of their own, so the file has all their content.
_UNCHANGED_MAPPING = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) r-[-x]p .*/libllvmlite\.so\n(?:[A-Z].*\n)*?Anonymous: +0 kB\n"
    rb"(?:[A-Z].*\n)*?Swap: +0 kB\n",
    re.MULTILINE,
)
_M_ARENA_MAX = -8

_libc = ctypes.CDLL(None)


def share_one_heap() -> None:
    """Or each thread would keep the memory of the largest job that it ever ran."""
    _libc.mallopt(_M_ARENA_MAX, 1)


def release_llvm_pages() -> None:
    """Linking the matchers brought in 60 MB of them. Any that is needed again is read back."""
    madvise = _libc.madvise
    madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
    for bounds in _UNCHANGED_MAPPING.findall(Path("/proc/self/smaps").read_bytes()):
        start, end = (int(bound, 16) for bound in bounds)
        madvise(start, end - start, mmap.MADV_DONTNEED)
