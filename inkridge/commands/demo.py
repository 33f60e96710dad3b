"""`inkridge demo`."""

import asyncio
import signal
import sys
from functools import partial
from typing import Any

import click

from inkridge.commands.options import echo_json
from inkridge.contract.reasons import Reason


@click.command()
@click.option("--once", is_flag=True, help="Play the scenes and exit.")
@click.option("--json", "as_json", is_flag=True, help="Print each decision received, one a line.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The console's. [default: any free]"
)
def command(once: bool, as_json: bool, port: int) -> None:
    """See the whole product work, on emulated devices and synthetic people.

    It plays a few scenes, and serves the console, where you can enroll your own signature. It
    needs no hardware, no broker and no `init`, and leaves nothing behind.

    \b
    Example:
      inkridge demo --once
    """
    from inkridge.demo.show import demonstrate

    async def until_stopped() -> bool:
        tell, report = partial(click.echo, err=as_json), echo_json if as_json else _describe
        show = asyncio.create_task(demonstrate(tell, report, None if once else port))
        # However it is stopped, the visitor's signature is erased with the temporary folder.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, show.cancel)
        return await show

    click.echo("Starting. The first run compiles the matchers, which takes a while.", err=True)
    try:
        went_well = asyncio.run(until_stopped())
    except asyncio.CancelledError:
        sys.exit(130 if once else 0)
    except TimeoutError:
        went_well = False
    if not went_well:
        click.echo("A scene did not end as it should.", err=True)
        sys.exit(1)


def _describe(decision: dict[str, Any]) -> None:
    if decision["result"] == "granted":
        factors = " and ".join(decision["factors"])
        line = f"GRANTED: the {decision['door']} door opens for {decision['person']} ({factors})."
    else:
        line = (
            f"DENIED: the {decision['door']} door stays shut. {Reason(decision['reason']).in_words}"
        )
    click.secho(f"  {line}", fg="green" if decision["result"] == "granted" else "red")
