"""Runs a library that blocks, without blocking the loop or outliving its driver."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


async def run_until_stopped(work: Callable[[], None], stop: Callable[[], None]) -> None:
    """Run `work` in a thread of its own. On cancellation, call `stop` and wait for it to end."""
    executor = ThreadPoolExecutor(1, "device")
    running = asyncio.wrap_future(executor.submit(work))
    executor.shutdown(wait=False)
    try:
        await asyncio.shield(running)
    except asyncio.CancelledError:
        stop()
        await asyncio.gather(running, return_exceptions=True)
        raise
