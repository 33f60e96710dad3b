"""The one way that this product compiles a function."""

import fcntl
import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets loops vectorise while NaN and infinity keep their meaning.
_REORDERABLE_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_IMPORT = re.compile(rb"^(?:from|import) ([\w.]+)", re.MULTILINE)

_may_compile = ContextVar("may_compile", default=True)


class NotCompiled(Exception):
    """A kernel was called under `without_compiling`, and is not in the cache."""


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that the event loop runs on."""
    compile_ = numba.njit(nogil=True, fastmath=_REORDERABLE_MATH, error_model="numpy")
    dispatcher = compile_(function)
    dispatcher._cache = _KernelCache(function)
    dispatcher.compile = partial(_load_or_compile, dispatcher.compile, dispatcher._cache)
    return cast(Function, dispatcher)


@intrinsic  # type: ignore[untyped-decorator]
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits, in the word's own type. LLVM picks the processor's instruction."""
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@contextmanager
def without_compiling() -> Iterator[None]:
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def _load_or_compile(compile_: Callable[[Any], Any], files: "_KernelCache", signature: Any) -> Any:
    """Of the processes that miss a kernel at once, one compiles it, and the others then load it."""
    try:
        with without_compiling():
            return compile_(signature)
    except NotCompiled:
        if not _may_compile.get():
            raise
    _announce_compiling()
    # Numba's lock comes first, since a thread that holds it may ask for any kernel's turn.
    with global_compiler_lock, files.turn():
        return compile_(signature)


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling for this processor, once: up to a minute")


class _KernelCache(FunctionCache):  # type: ignore[misc]
    @contextmanager
    def turn(self) -> Iterator[None]:
        self._impl.locator.ensure_cache_path()
        path = Path(self.cache_path, f"{self._impl.filename_base}.lock")
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import its whole compiler, and SciPy: 0.3 s and 40 MB. Code that is
        # compiled already needs only the runtime.
        rtsys.initialize(context)
        compiled = self._load_overload(signature, context)
        if compiled is None and not _may_compile.get():
            raise NotCompiled(self._py_func.__qualname__)
        return compiled

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        # Callees and constants are compiled in, but Numba watches only the kernel's own file: after
        # an upgrade it would run old code on new templates.
        return (*super()._index_key(signature, codegen), _sources_digest(self._py_func.__module__))


@cache
def _sources_digest(module: str) -> str:
    """Of a module, and of all that it imports from its own top-level package, however deeply."""
    package = module.partition(".")[0]
    own = Path(sys.modules[module].__file__ or "")
    top = own.parents[max(module.count(".") - (own.stem != "__init__"), 0)]
    digests: dict[Path, bytes] = {}
    waiting = [own]
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imported = _read_source(path)
            for first, *rest in (name.split(".") for name in imported):
                if first == package:
                    waiting += _files_of(top.joinpath(*rest))
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()


def _files_of(stem: Path) -> list[Path]:
    """A package stands for its whole folder, since `from package import name` may mean any file."""
    return list(stem.glob("*.py")) if stem.is_dir() else [stem.with_suffix(".py")]


@cache
def _read_source(path: Path) -> tuple[bytes, list[str]]:
    source = path.read_bytes()
    return hashlib.sha256(source).digest(), [name.decode() for name in _IMPORT.findall(source)]
