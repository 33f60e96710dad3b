"""Background services, and waits with a limit."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any


@asynccontextmanager
async def in_background(*services: Coroutine[Any, Any, Any]) -> AsyncIterator[None]:
    """If a service fails, so does the block. A lone error is raised as itself, not as a group."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(service) for service in services]
            await asyncio.sleep(0)
            yield
            for task in tasks:
                task.cancel()
    except BaseExceptionGroup as errors:
        if len(errors.exceptions) > 1:
            raise
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


async def wait_or_set(event: asyncio.Event, seconds: float | None) -> None:
    """Wait for an event, which is set after `seconds` at the latest. None waits for ever.

    For waits that recur many times a second: `asyncio.timeout` costs a cancellation each time.
    """
    if seconds is None:
        await event.wait()
        return
    timer = asyncio.get_running_loop().call_later(seconds, event.set)
    try:
        await event.wait()
    finally:
        timer.cancel()


async def wait_readable(descriptor: int, seconds: float | None) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        await wait_or_set(readable, seconds)
    finally:
        loop.remove_reader(descriptor)
