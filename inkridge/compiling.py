"""Fills Numba's cache ahead of time, so that no command or door waits for the compiler."""

import multiprocessing
import os
import signal
from collections.abc import Collection
from functools import partial

from inkridge.commands.measuring import progress_bar
from inkridge.settings import Settings
from pipelines.registry import MODALITIES


def compile_matchers(settings: Settings, names: Collection[str] | None = None) -> None:
    """In other processes, which uses every core and leaves the compiler's memory behind."""
    names = names or MODALITIES.names()
    workers = min(len(names), len(os.sched_getaffinity(0)))
    ignore_interrupt = (signal.SIGINT, signal.SIG_IGN)
    with (
        multiprocessing.get_context("spawn").Pool(workers, signal.signal, ignore_interrupt) as pool,
        progress_bar("Compiling the matchers") as advance,
    ):
        for _ in pool.imap_unordered(partial(_warm_up, settings), names):
            advance(1 / len(names))


def _warm_up(settings: Settings, name: str) -> None:
    settings.modality(name).warm_up()


if __name__ == "__main__":
    compile_matchers(Settings())
