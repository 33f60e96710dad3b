"""Bit counting for kernels."""

from typing import Any

from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits, in the word's own type. LLVM picks the processor's instruction."""
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])
