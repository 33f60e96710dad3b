"""`inkridge status`."""

import click

from inkridge.admin.client import Caller
from inkridge.commands.administering import Outcome, administers, columns


@click.command()
@administers
def command(call: Caller) -> Outcome:
    """Show the gateway's doors, devices, broker and clock.

    \b
    Example:
      inkridge status --json
    """
    status = call("status")
    state = "running" if status["running"] else "not running"
    lines = [f"{status['gateway']}: {state}, {status['people']} people"]
    if status["running"]:
        lines.append(f"broker: {status['broker_problem'] or 'connected'}")
    if behind := status["clock_behind_seconds"]:
        lines.append(f"clock: {behind:.0f} s earlier than the last record")
    for rows in filter(None, (status["doors"], status["devices"])):
        lines += ["", columns(list(rows[0]), (list(row.values()) for row in rows))]
    return status, "\n".join(lines)
