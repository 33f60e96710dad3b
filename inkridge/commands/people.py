"""`inkridge people`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from inkridge.admin.client import Caller
from inkridge.commands.administering import Outcome, administers, columns
from inkridge.commands.options import config_option, existing_file, json_option
from inkridge.progress import working

PAGE = 100_000
CLEARED = "none"


@click.group(invoke_without_command=True)
@config_option
@json_option
@click.pass_context
def command(ctx: click.Context, config: Path | None, as_json: bool) -> None:
    """Add, list, change and erase people. With no subcommand, list them.

    \b
    Example:
      inkridge people add guest-1 --valid-until 2030-06-30
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_people, as_json=as_json, config=config)
    else:
        ctx.default_map = {ctx.invoked_subcommand: {"as_json": as_json, "config": config}}


def detail_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--card", metavar="NUMBER", help=f"For an access panel, or '{CLEARED}'."),
        click.option("--valid-until", metavar="DATE", help=f"The last day, or '{CLEARED}'."),
        click.option("--valid-from", metavar="DATE", help=f"The first day, or '{CLEARED}'."),
        click.option("--group", "groups", multiple=True, help=f"Repeat it, or give '{CLEARED}'."),
    ):
        function = option(function)
    return function


@command.command("list")
@click.option("--search", default="", help="Only names that hold this text.")
@administers
def list_people(call: Caller, search: str) -> Outcome:
    """List people.

    Example: inkridge people list --search guest
    """
    people: list[dict[str, Any]] = []
    while True:
        page = call("people.list", search=search, offset=len(people), limit=PAGE)["people"]
        people += page
        if len(page) < PAGE:
            return people, _table(people)


@command.command()
@click.argument("person")
@administers
def show(call: Caller, person: str) -> Outcome:
    """Show one person and their enrolments.

    Example: inkridge people show guest-1
    """
    shown = call("people.show", person=person)
    rows = (each | {"enrolment": each["id"]} for each in shown["enrolments"])
    enrolments = columns(("enrolment", "modality", "label", "duress"), rows)
    return shown, f"{_table([shown])}\n\n{enrolments}"


@command.command()
@click.argument("name")
@detail_options
@administers
def add(call: Caller, name: str, **details: Any) -> Outcome:
    """Add a person. With no --group they join the group `default`.

    Example: inkridge people add guest-1 --valid-until 2030-06-30
    """
    person = call("people.add", name=name, **_given(details))
    return person, _table([person])


@command.command()
@click.argument("person")
@detail_options
@administers
def update(call: Caller, person: str, **details: Any) -> Outcome:
    """Change a person's groups, dates or card. The groups given replace the old ones.

    Example: inkridge people update guest-1 --card 1042 --valid-until none
    """
    updated = call("people.update", person=person, **_given(details))
    return updated, _table([updated])


@command.command()
@click.argument("person")
@click.argument("name")
@administers
def rename(call: Caller, person: str, name: str) -> Outcome:
    """Give a person a new name.

    Example: inkridge people rename guest-1 tenant-4
    """
    renamed = call("people.rename", person=person, name=name)
    return renamed, f"Renamed {person} to {renamed['name']}."


@command.command()
@click.argument("person")
@administers
def disable(call: Caller, person: str) -> Outcome:
    """Deny a person everywhere, at once, keeping their enrolments.

    Example: inkridge people disable guest-1
    """
    disabled = call("people.disable", person=person)
    return disabled, f"Disabled {disabled['name']}."


@command.command()
@click.argument("person")
@administers
def enable(call: Caller, person: str) -> Outcome:
    """Undo `disable`.

    Example: inkridge people enable guest-1
    """
    enabled = call("people.enable", person=person)
    return enabled, f"Enabled {enabled['name']}."


@command.command()
@click.argument("person")
@administers
def erase(call: Caller, person: str) -> Outcome:
    """Remove a person and all their biometrics, for good.

    Example: inkridge people erase guest-1
    """
    erased = call("people.erase", person=person)
    return erased, "Erased {name}. Enrolments: {enrolments}.".format(**erased)


@command.command()
@click.argument("enrolment")
@administers
def unenroll(call: Caller, enrolment: str) -> Outcome:
    """Erase one enrolment, by the id that `people show` gives.

    Example: inkridge people unenroll 6f1c0a52-7d0e-4c57-9a55-0c3f4f6e2b1d
    """
    return call("enrolment.remove", id=enrolment), f"Erased the enrolment {enrolment}."


@command.command("import")
@click.argument("file", type=existing_file)
@administers
def import_people(call: Caller, file: Path) -> Outcome:
    """Add or update people from CSV.

    It has the column name, and any of groups, valid_from, valid_until, card and enabled.

    Example: inkridge people import staff.csv
    """
    from inkridge.people_file import read_people

    with working("Importing"):
        counts = call("people.import", people=read_people(file))
    summary = "Added {added}, updated {updated}, left {unchanged} as they were."
    return counts, summary.format(**counts)


def _given(details: dict[str, Any]) -> dict[str, Any]:
    from inkridge.people_file import PARSERS

    groups = details.pop("groups")
    given = {
        key: None if text.lower() == CLEARED else PARSERS[key](text)
        for key, text in details.items()
        if text is not None
    }
    return {**given, "groups": [] if groups == (CLEARED,) else groups} if groups else given


def _table(people: list[dict[str, Any]]) -> str:
    keys = ("name", "enabled", "groups", "valid_from", "valid_until", "card", "enrolled")
    rows = (
        person | {"enrolled": [each["modality"] for each in person["enrolments"]]}
        for person in people
    )
    return columns(keys, rows)
