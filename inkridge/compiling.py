"""Fills Numba's cache ahead of time, so that no command or door waits for the compiler."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Any

from inkridge.progress import progress_bar
from inkridge.settings import Settings
from pipelines.registry import MODALITIES

if TYPE_CHECKING:
    from pipelines.modality import Modality

logger = logging.getLogger(__name__)


def load_matchers(settings: Settings, modalities: "Collection[Modality[Any, Any]]") -> None:
    """Make them ready in this process, which never holds the compiler, even on a cold cache."""
    from pipelines.kernel import NotCompiled, without_compiling

    cold = {}
    for modality in modalities:
        try:
            with without_compiling():
                modality.warm_up()
        except NotCompiled:
            cold[modality.name] = modality
    if cold:
        logger.info("compiling the matchers, once: %s", ", ".join(cold))
        compile_matchers(settings, list(cold))
    for modality in cold.values():
        modality.warm_up()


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
