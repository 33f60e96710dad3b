"""`inkridge demo`."""

import asyncio
import sys
from functools import partial
from typing import Any

import click

from inkridge.commands.options import echo_json
from inkridge.contract.reasons import Reason


@click.command()
@click.option("--once", is_flag=True, help="Play the scenes and exit.")
@click.option("--json", "as_json", is_flag=True, help="Print each decision received, one a line.")
def command(once: bool, as_json: bool) -> None:
    """See the whole product work, on emulated devices and synthetic people.

    It needs no hardware, no broker and no `init`, and leaves nothing behind.

    \b
    Example:
      inkridge demo --once
    """
    if not asyncio.run(_demonstrate(once, as_json)):
        click.echo("A scene did not end as it should.", err=True)
        sys.exit(1)


async def _demonstrate(once: bool, as_json: bool) -> bool:
    from inkridge.demo.building import open_building
    from inkridge.demo.scenes import Scenes

    tell = partial(click.echo, err=as_json)
    report = echo_json if as_json else _describe
    click.echo("Starting. The first run compiles the matchers, which takes a while.", err=True)
    async with open_building() as building:
        went_well = await Scenes(building, tell, report).play()
        while not once:
            report(await building.decisions.get())
    return went_well


def _describe(decision: dict[str, Any]) -> None:
    if decision["result"] == "granted":
        factors = " and ".join(decision["factors"])
        line = f"GRANTED: the {decision['door']} door opens for {decision['person']} ({factors})."
    else:
        line = (
            f"DENIED: the {decision['door']} door stays shut. {Reason(decision['reason']).in_words}"
        )
    click.secho(f"  {line}", fg="green" if decision["result"] == "granted" else "red")
