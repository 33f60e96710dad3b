"""What an edit must not do to the work of an administrator at another gateway."""

from collections.abc import Sequence
from itertools import count
from typing import TypeVar

from msgspec.structs import replace

from inkridge.admin.verbs import LONGEST_NAME
from inkridge.store.directory import Directory, folded
from inkridge.store.records import Enrolment, Group, Person, Record, Schedule

Named = TypeVar("Named", Person, Group, Schedule)


def find_conflict(
    directory: Directory, save: Sequence[Record], erase: Sequence[Record]
) -> str | None:
    """What the edit relied on and no longer holds, beside the records that it writes."""
    saved, erased = {each.id for each in save}, {each.id for each in erase}
    for record in save:
        if isinstance(record, Enrolment):
            if record.person not in saved and not directory.get(Person, record.person):
                return "erased that person"
        elif isinstance(record, Group):
            if record.schedule and not directory.get(Schedule, record.schedule):
                return "removed that schedule"
            if _is_new_namesake(directory, record):
                return f"made a group named {record.name!r}"
        elif isinstance(record, Schedule) and _is_new_namesake(directory, record):
            return f"made a schedule named {record.name!r}"
    for record in erase:
        if any(each.id not in erased for each in directory.enrolments_of(record.id)):
            return "enrolled that person"
        if isinstance(record, Schedule) and record.id in {g.schedule for g in directory.all(Group)}:
            return "gave that schedule to a group"
    return None


def told_apart(directory: Directory, record: Named, gateway: str, taken: set[str]) -> Named:
    """With its gateway in its name, if another has the name. `taken` are folded names to avoid."""
    kind = type(record)
    if all(other.id == record.id for other in directory.named(kind, record.name)):
        return record
    suffixes = (f" ({gateway})" if n == 1 else f" ({gateway} {n})" for n in count(1))
    names = (record.name[: LONGEST_NAME - len(suffix)].rstrip() + suffix for suffix in suffixes)
    name = next(n for n in names if not directory.named(kind, n) and folded(n) not in taken)
    taken.add(folded(name))
    return replace(record, name=name)


def _is_new_namesake(directory: Directory, record: Named) -> bool:
    kind = type(record)
    return not directory.get(kind, record.id) and bool(directory.named(kind, record.name))
