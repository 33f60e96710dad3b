"""The gateway as a process: signals, and reloading its settings."""

import asyncio
import logging
import os
import signal
import time
from pathlib import Path

from inkridge.gateway.gateway import Gateway, running
from inkridge.gateway.memory import keep_heap_small, release_garbage
from inkridge.gateway.systemd import feed_watchdog, notify
from inkridge.home import Home
from inkridge.settings import Settings
from inkridge.settings_file import load_settings
from streamer.errors import BadInput
from streamer.tasks import in_background

_OLD_SETTINGS_STAY = "STATUS=ready, on the old settings: the new ones are wrong"

logger = logging.getLogger(__name__)


class _Signals(asyncio.Queue[signal.Signals]):
    """They wait for the gateway's turn, except for a stop while it starts."""

    is_starting = True
    is_stopping = False

    def hear(self, number: signal.Signals) -> None:
        self.is_stopping |= number is not signal.SIGHUP
        if self.is_starting and self.is_stopping:
            # Preparing can take minutes, in a thread. No door is open, and the store bears a kill.
            logger.info("stopped")
            os._exit(0)
        self.put_nowait(number)


async def serve(config: Path | None) -> None:
    keep_heap_small()
    home = Home.find()
    home.require_store()
    signals = _Signals()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, signals.hear, number)
    serving: list[Gateway] = []

    async def can_decide() -> None:
        for gateway in serving[:]:
            await gateway.decider.catch_up()

    # Held across reloads, or a command could take the folder between two sets of settings.
    with home.lock():
        async with in_background(feed_watchdog(can_decide)):
            await _serve_until_stopped(home, config or home.settings, signals, serving)


async def _serve_until_stopped(
    home: Home, path: Path, signals: _Signals, serving: list[Gateway]
) -> None:
    settings: Settings | None = load_settings(path)
    last_good: Settings | None = None
    while settings is not None and not signals.is_stopping:
        signals.is_starting = True
        # The last gateway's templates must go before the next one's come.
        release_garbage()
        try:
            async with running(settings, home, holds_lock=True) as gateway:
                signals.is_starting = False
                logger.info("gateway %s: ready", settings.gateway)
                is_fallback, last_good = settings is last_good, settings
                notify("READY=1", _OLD_SETTINGS_STAY if is_fallback else "STATUS=ready")
                serving.append(gateway)
                try:
                    settings = await _next_settings(signals, path)
                finally:
                    serving.clear()
                    del gateway
        except BadInput as error:
            if last_good is None or last_good is settings or settings is None:
                raise
            logger.error("the new settings do not work, so the old ones stay: %s", error)
            settings = last_good
    logger.info("stopped")


async def _next_settings(signals: _Signals, path: Path) -> Settings | None:
    """Wait for settings to restart with, or for the signal to stop."""
    while await signals.get() is signal.SIGHUP:
        notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            settings = load_settings(path)
            await asyncio.to_thread(settings.check_whole)
        except (BadInput, OSError) as error:
            logger.error("the new settings are wrong, so the old ones stay: %s", error)
            notify("READY=1", _OLD_SETTINGS_STAY)
        else:
            return settings
    notify("STOPPING=1")
    return None
