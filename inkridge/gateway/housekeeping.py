"""The gateway's slow chores: retention, erasure, and watching its own clock."""

import asyncio
import logging
import math
from typing import NoReturn

from inkridge.core import Core
from inkridge.store.audit import PRUNED_AT_ONCE
from inkridge.store.database import StoreError

ROUND_SECONDS = 10.0
ROUNDS_BETWEEN_PRUNING = 60
CATCHING_UP = 10
"""How many times faster than real time retention may run, after the box was off."""

logger = logging.getLogger(__name__)


async def keep_house(core: Core) -> NoReturn:
    is_clock_reported = False
    last_pruning = core.clock.monotonic()
    rounds = 0
    while True:
        behind = core.site_clock.seconds_behind
        if behind and not is_clock_reported:
            detail = (
                f"the clock is {behind:.0f} s earlier than the last record: people with a schedule "
                "or validity dates are denied until it is right"
            )
            await asyncio.to_thread(core.raise_alarm, "clock_wrong", detail)
        is_clock_reported = bool(behind)
        try:
            await asyncio.to_thread(core.finish_erasing)
            if rounds % ROUNDS_BETWEEN_PRUNING == 0:
                elapsed = core.clock.monotonic() - last_pruning
                now = await asyncio.to_thread(_retention_time, core, elapsed)
                last_pruning += elapsed
                while await asyncio.to_thread(prune, core, now) == PRUNED_AT_ONCE:
                    pass
        except StoreError as error:
            logger.error("%s", error)
        rounds += 1
        await asyncio.sleep(ROUND_SECONDS)


def _retention_time(core: Core, elapsed: float) -> float:
    """The time as far as running bears it out, so that a clock set ahead cannot wipe the log."""
    database, wall = core.store.database, core.clock.wall()
    with core.lock:
        reached = database.get("retention time", float, wall)
        reached = min(max(wall, reached), reached + CATCHING_UP * elapsed)
        database.set("retention time", reached)
    return min(wall, reached)


def prune(core: Core, now: float) -> int:
    """One short step, so that no door waits. Says how many audit records went."""
    retention = core.settings.audit
    with core.lock:
        core.store.requests.prune(now)
        shipped = core.site.trail.shipped if core.site else math.inf
        older_than = now - retention.keep_days * 86400
        pruned = core.store.audit.prune(older_than, retention.most_records, shipped)
        if core.site:
            core.site.trail.note_pruning(pruned)
        return len(pruned)
