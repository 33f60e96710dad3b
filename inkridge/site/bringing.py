"""Brings a lone gateway's records into a site, with no more access than they had."""

from msgspec.structs import replace

from inkridge.core import Core
from inkridge.site.conflicts import told_apart
from inkridge.site.connection import Connection
from inkridge.site.member import Site
from inkridge.site.replica import ENROLMENTS_AT_ONCE
from inkridge.site.writing import drafts_of, taking_turn
from inkridge.store.directory import folded
from inkridge.store.records import (
    DEFAULT_GROUP,
    EVERY_DOOR,
    Enrolment,
    Group,
    Lockdown,
    Person,
    Record,
    Schedule,
)


def bring_along(site: Site, connection: Connection) -> list[str]:
    """Write every record that the site has never had. Says what had to change."""
    replica, directory = site.replica, site.core.directory
    notes: list[str] = []
    with taking_turn(replica, connection) as turn:
        save, erase = _policy(site, notes)
        turn.write(drafts_of(replica, save, erase))
    own = [each for each in directory.all(Enrolment) if each.id not in replica.versions]
    for start in range(0, len(own), ENROLMENTS_AT_ONCE):
        with taking_turn(replica, connection) as turn:
            page = own[start : start + ENROLMENTS_AT_ONCE]
            # The site may have erased the person since this gateway last belonged to it.
            orphans = [each for each in page if not directory.get(Person, each.person)]
            turn.write(drafts_of(replica, [each for each in page if each not in orphans], orphans))
    return notes


def revoked_here(core: Core) -> set[str]:
    """The ids of those who are disabled or erased."""
    ever = core.store.database.execute("SELECT id FROM changes WHERE kind = ?", Person.kind)
    enabled = {person.id for person in core.directory.all(Person) if person.enabled}
    return {each for (each,) in ever} - enabled


def admitted_again(core: Core, revoked: set[str]) -> list[str]:
    """The site's word counts for the people whom it knows, but must not pass unnoticed."""
    people = core.directory.all(Person)
    names = ", ".join(sorted(each.name for each in people if each.enabled and each.id in revoked))
    note = f"revoked at this gateway but not in the site, so admitted again: {names}"
    return [note] if names else []


def _policy(site: Site, notes: list[str]) -> tuple[list[Record], list[Record]]:
    directory, known = site.core.directory, site.replica.versions
    people = [each for each in directory.all(Person) if each.id not in known]
    groups = [each for each in directory.all(Group) if each.id not in known]
    schedules = [each for each in directory.all(Schedule) if each.id not in known]
    lockdowns = [each for each in directory.all(Lockdown) if each.id not in known]
    if site.membership.is_founder:
        return [*schedules, *groups, *people, *lockdowns], []

    in_use = {group for person in people for group in person.groups}
    unused = [each for each in groups if each.name == DEFAULT_GROUP and each.id not in in_use]
    groups = [_at_own_doors(site, each, notes) for each in groups if each not in unused]
    gateway = site.membership.gateway
    taken = {folded(each.name) for each in people} | {folded(each.name) for each in groups}
    renamed: list[tuple[Person | Group | Schedule, Person | Group | Schedule]] = [
        *((each, told_apart(directory, each, gateway, taken)) for each in schedules),
        *((each, told_apart(directory, each, gateway, taken)) for each in groups),
        *((each, told_apart(directory, each, gateway, taken)) for each in people),
    ]
    for old, new in renamed:
        if old.name != new.name:
            notes.append(f"the site has a {old.kind} {old.name!r}, so this one is {new.name!r}")
    if any(old.name != new.name and old.kind == Person.kind for old, new in renamed):
        notes.append("where two are one person, erase one: a finger that two share opens nothing")
    return [*(new for _, new in renamed), *lockdowns], list(unused)


def _at_own_doors(site: Site, group: Group, notes: list[str]) -> Group:
    """Every door, on a lone gateway, meant its own."""
    own = tuple(site.core.settings.doors)
    doors = own if EVERY_DOOR in group.doors else tuple(d for d in group.doors if d in own)
    if doors != group.doors:
        notes.append(
            f"this gateway's group {group.name!r} now names {', '.join(doors) or 'no door'}"
        )
    return replace(group, doors=doors)
