"""Keeps one driver running through absence, unplugging and its own bugs."""

import asyncio
import logging
from typing import NoReturn

from devices.driver import DeviceFault, Driver

FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 1.0

logger = logging.getLogger(__name__)


async def supervise(driver: Driver) -> NoReturn:
    """Run a driver until cancelled. Each failure is a `DeviceState` frame, and then a retry."""
    context = driver.context
    delay = FIRST_RETRY_SECONDS
    last_bug = ""
    while True:
        started = context.clock.monotonic()
        try:
            await driver.run()
            detail = "the driver stopped"
        except (DeviceFault, OSError) as fault:
            detail = str(fault) or type(fault).__name__
        except Exception as bug:
            detail = f"driver error: {bug!r}"
            if detail != last_bug:
                logger.exception("device %s: the driver failed", context.name)
            last_bug = detail
        driver.report_offline(detail)
        if context.clock.monotonic() - started > LONGEST_RETRY_SECONDS:
            delay = FIRST_RETRY_SECONDS
        await asyncio.sleep(delay)
        delay = min(2 * delay, LONGEST_RETRY_SECONDS)
