"""What the administration commands share."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from inkridge.admin.client import administration
from inkridge.commands.options import config_option, echo_json, json_option

Outcome = tuple[Any, str]
"""A result, and the same in words."""


def administers(function: Callable[..., Outcome]) -> Callable[..., None]:
    """Give a command `--config` and `--json`, pass it a caller, and print what it returns."""

    @config_option
    @json_option
    @wraps(function)
    def command(config: Path | None, as_json: bool, **arguments: Any) -> None:
        with administration(config) as call:
            result, words = function(call, **arguments)
        if as_json:
            echo_json(result)
        else:
            click.echo(words)
        if isinstance(result, dict) and "pending" in result:
            click.echo(f"Warning: {result['pending']}", err=True)

    return command


def columns(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Rows lined up under a header."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(len(line[n]) for line in lines) for n in range(len(header))]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "-"
    return "-" if value in (None, "") else str(value)
