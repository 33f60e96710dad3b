"""Spreads long work over the cores, and spares short work the cost of doing so."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_PER_WORKER = 0.3
"""The least work that repays starting a process."""
_SECONDS_PER_CHUNK = 0.05

_work: Callable[[int], Any]


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. Workers are forked, so they inherit the items and the kernels compiled so far."""
    cores = len(os.sched_getaffinity(0))
    spent = 0.0
    for position, item in enumerate(items):
        if position > 1 and spent >= _SECONDS_PER_CHUNK:
            each = spent / (position - 1)
            workers = min(cores, int(each * (len(items) - position) / _SECONDS_PER_WORKER))
            if workers > 1:
                chunk = max(1, int(_SECONDS_PER_CHUNK / each))
                rest = range(position, len(items))
                yield from _forked(lambda index: function(items[index]), rest, workers, chunk)
                return
        started = time.thread_time()
        result = function(item)
        if position:  # The first call loads the kernels, which says nothing about the rest.
            spent += time.thread_time() - started
        yield result


def _forked(work: Callable[[int], Any], indices: range, workers: int, chunk: int) -> Iterator[Any]:
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(1)  # Its thread pool does not survive a fork.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (work,))
    try:
        yield from pool.map(_run, indices, chunksize=chunk)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)  # OpenMP would wait for ever for threads that the fork left behind.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _work(index)
