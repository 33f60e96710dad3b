"""`inkridge run`."""

from pathlib import Path

import click

from inkridge.commands.options import config_option


@click.command()
@config_option
def command(config: Path | None) -> None:
    """Run the gateway until SIGTERM or Ctrl-C. SIGHUP reloads the settings.

    \b
    Example:
      inkridge run
    """
    import asyncio

    from inkridge.gateway.service import serve
    from inkridge.logs import start_logging

    start_logging()
    asyncio.run(serve(config))
