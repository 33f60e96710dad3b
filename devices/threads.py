"""Runs a library that blocks, without blocking the loop or outliving its driver."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


async def finish_in_thread(work: Callable[[], T], stop: Callable[[], None] = lambda: None) -> T:
    """Run `work` in a thread of its own. Cancellation calls `stop`, and waits for it to end."""
    executor = ThreadPoolExecutor(1, "device")
    running = asyncio.wrap_future(executor.submit(work))
    executor.shutdown(wait=False)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop()
        await asyncio.gather(running, return_exceptions=True)
        raise
