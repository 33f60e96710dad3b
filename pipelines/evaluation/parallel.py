"""Spreads long work over the cores, and spares short work the cost of doing so."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from streamer.errors import BadInput

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Is told each further share of the work that is done."""

_SECONDS_PER_WORKER = 0.3
"""The least work that repays starting a process."""
_SECONDS_PER_CHUNK = 0.05
_STOP_SIGNALS = {signal.SIGINT, signal.SIGHUP, signal.SIGTERM}

_work: Callable[[int], Any]


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], *, each_is_long: bool = False
) -> Iterator[Result]:
    """Like `map`. Workers are forked, so they inherit the items and the kernels compiled so far.

    The first few items are timed in this process, unless `each_is_long` makes that needless.
    """
    cores = 1 if multiprocessing.parent_process() else len(os.sched_getaffinity(0))
    seconds_each = _SECONDS_PER_WORKER if each_is_long else 0.0
    spent = 0.0
    for position, item in enumerate(items):
        rest = range(position, len(items))
        workers = min(cores, len(rest), round(seconds_each * len(rest) / _SECONDS_PER_WORKER))
        if workers > 1:
            chunk = max(1, int(_SECONDS_PER_CHUNK / seconds_each))
            yield from _forked(lambda index: function(items[index]), rest, workers, chunk)
            return
        started = time.thread_time()
        result = function(item)
        if position:  # The first call loads the kernels, which says nothing about the rest.
            spent += time.thread_time() - started
        if spent >= _SECONDS_PER_CHUNK:
            seconds_each = spent / position
        yield result


def _forked(work: Callable[[int], Any], indices: range, workers: int, chunk: int) -> Iterator[Any]:
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(1)  # Its thread pool does not survive a fork.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (work,))
    try:
        # Workers are born with these blocked, so that Ctrl-C is the parent's alone to handle.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            results = pool.map(_run, indices, chunksize=chunk)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        yield from results
    except BrokenProcessPool:
        raise BadInput("a worker process was killed, most likely for lack of memory") from None
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def _start(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)  # OpenMP would wait for ever for threads that the fork left behind.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The pool ends its workers with this one.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _work(index)
