"""The gateway as a process: signals, and reloading its settings."""

import asyncio
import logging
import signal
from pathlib import Path

from inkridge.gateway.gateway import running
from inkridge.home import Home
from inkridge.settings import Settings
from inkridge.settings_file import load_settings
from streamer.errors import BadInput

logger = logging.getLogger(__name__)


async def serve(config: Path | None) -> None:
    home = Home.find()
    home.require_store()
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    path = config or home.settings
    settings: Settings | None = load_settings(path)
    last_good: Settings | None = None
    while settings is not None:
        try:
            async with running(settings, home):
                logger.info("gateway %s: ready", settings.gateway)
                last_good = settings
                settings = await _next_settings(signals, path)
        except BadInput as error:
            if last_good is None or last_good is settings:
                raise
            logger.error("the new settings do not work, so the old ones stay: %s", error)
            settings = last_good


async def _next_settings(signals: asyncio.Queue[signal.Signals], path: Path) -> Settings | None:
    """Wait for settings to restart with, or for the signal to stop."""
    while await signals.get() is signal.SIGHUP:
        try:
            settings = load_settings(path)
            await asyncio.to_thread(settings.check_whole)
        except (BadInput, OSError) as error:
            logger.error("the new settings are wrong, so the old ones stay: %s", error)
        else:
            return settings
    return None
