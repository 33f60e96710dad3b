"""Shows that long work goes on: on standard error, and only if that is a terminal."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click

QUIET_SECONDS = 1.0
"""Work that ends sooner shows nothing."""

_BAR_STEPS = 1000
_CLEAR_LINE = "\r\x1b[K"
_SHOW_CURSOR = "\x1b[?25h"


def explain_compiling() -> None:
    """Has a kernel that `init` did not compile say why the user waits."""
    if sys.stderr.isatty():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter(f"{_CLEAR_LINE}%(message)s"))
        logger = logging.getLogger("pipelines.kernel")
        logger.setLevel(logging.INFO)
        logger.handlers = [handler]


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each share of the work that gets done."""
    done, hidden = 0.0, not sys.stderr.isatty()
    with click.progressbar(length=_BAR_STEPS, label=label, file=sys.stderr, hidden=hidden) as bar:
        if not hidden:
            # click hides it, and a program that ends abruptly would leave the user without it.
            click.echo(_SHOW_CURSOR, nl=False, err=True)

        def advance(share: float) -> None:
            nonlocal done
            done += share
            if due := round(done * _BAR_STEPS) - bar.pos:
                bar.update(due)

        yield advance


@contextmanager
def working(label: str) -> Iterator[None]:
    """Counts the seconds of work whose length is unknown. Print nothing meanwhile."""
    began, finished = time.monotonic(), threading.Event()

    def count() -> None:
        if finished.wait(QUIET_SECONDS) or not sys.stderr.isatty():
            return
        # The terminal may be gone.
        with suppress(OSError):
            while not finished.is_set():
                click.echo(f"\r{label}: {time.monotonic() - began:.0f} s", nl=False, err=True)
                finished.wait(1)
            click.echo(_CLEAR_LINE, nl=False, err=True)

    counter = threading.Thread(target=count, daemon=True)
    counter.start()
    try:
        yield
    finally:
        finished.set()
        counter.join()
