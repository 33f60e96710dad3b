"""The one way that this product compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets loops vectorise while NaN and infinity keep their meaning.
_REORDERABLE_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that the event loop runs on."""
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_REORDERABLE_MATH, error_model="numpy")
    return cast(Function, compile_(function))
