"""Gives back the pages of LLVM that linking the matchers brought in. No door needs them."""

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


def release_llvm_pages() -> None:
    """About 60 MB leave the resident set. Any that is needed again is read from the file."""
    madvise = ctypes.CDLL(None).madvise
    madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
    for bounds in _UNCHANGED_MAPPING.findall(Path("/proc/self/smaps").read_bytes()):
        start, end = (int(bound, 16) for bound in bounds)
        madvise(start, end - start, mmap.MADV_DONTNEED)
