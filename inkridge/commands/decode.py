"""`inkridge decode`: a pen log as CSV."""

import sys
from pathlib import Path

import click

from inkridge.commands.options import echo_json, existing_file, json_option


@click.command("decode")
@click.argument("log", type=existing_file)
@click.option(
    "--descriptor",
    type=existing_file,
    help="The report descriptor, where the log has none: hex text or binary.",
)
@json_option
def command(log: Path, descriptor: Path | None, as_json: bool) -> None:
    """Print a pen log as CSV: t,x,y,pressure,tip.

    There is one row for each pen report, in seconds and device units, as the device declares
    them. LOG comes from `inkridge record`, hid-recorder, usbhid-dump or evemu-record. With
    --json each row is an object on a line of its own.

    \b
    Example:
      inkridge decode tablet.hid > signature.csv
      inkridge decode stream.txt --descriptor rdesc.txt
    """
    from itertools import chain, islice

    from devices.logs import decode_reports

    reports = decode_reports(log, descriptor)
    # A log that cannot be read at all must not leave a header that looks like an empty result.
    first = list(islice(reports, 1))
    if not first:
        click.echo(f"{log} holds no pen reports that its device describes.", err=True)
    rows = ((t, x, y, p, 1 if tip else 0) for t, x, y, p, tip, _, _ in chain(first, reports))
    if as_json:
        for t, x, y, pressure, tip in rows:
            echo_json({"t": round(t, 6), "x": x, "y": y, "pressure": pressure, "tip": tip})
    else:
        sys.stdout.write("t,x,y,pressure,tip\n")
        sys.stdout.writelines(f"{t:.6f},{x},{y},{p},{tip}\n" for t, x, y, p, tip in rows)
