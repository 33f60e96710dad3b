"""The local store as a copy of the site's entries."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from inkridge.core import Core
from inkridge.site.membership import HEAD, HIGHEST
from inkridge.site.sealing import Entry, Head, Label, SiteKey, combined
from inkridge.store.changes import Change
from inkridge.store.records import Enrolment, Lockdown, Person, Record, Samples

_HELD = "site held revocations"
POLICY_AT_ONCE = 200
ENROLMENTS_AT_ONCE = 25


class Version(NamedTuple):
    sequence: int
    mark: bytes


class Arrival(NamedTuple):
    label: Label
    entry: Entry
    samples: bytes | None = None


class Replica:
    """Hold the core's `editing` to change it. Its lock is taken only for short steps."""

    def __init__(self, core: Core, key: SiteKey) -> None:
        self.core = core
        self.key = key
        self._store = core.store
        self._database = database = core.store.database
        rows = database.execute("SELECT * FROM site_entries")
        self.versions = {record_id: Version(*rest) for record_id, *rest in rows}
        self.digest = combined(*(version.mark for version in self.versions.values()))
        self.head = database.get(HEAD, Head, Head(floor=0))
        """The last head up to which nothing is missing."""
        self.highest = database.get(HIGHEST, int, 0)
        """The site is known to have come this far."""
        self.held = database.get(_HELD, frozenset[str], frozenset())
        """The ids of people disabled and lockdowns started here, which the site has yet to hear."""
        self.has_skipped_samples = False

    def mark_of(self, record_id: str) -> bytes:
        return self.versions[record_id].mark if record_id in self.versions else b""

    def stored(self, record_id: str) -> tuple[Entry, bytes | None]:
        """The entry and samples that this gateway has under an id."""
        with self.core.lock:
            found = self._store.changes.under(record_id)
            templates = self._store.belongings.items(record_id, "template")
        samples = found.pop(Samples.kind, None)
        kind = Enrolment.kind if Enrolment.kind in found else next(iter(found), "")
        records = {kind: plain for kind, plain in found.items() if plain is not None}
        return Entry(kind, records, templates.get("")), samples

    def hold(self, actor: str, verb: str, revocation: Record) -> None:
        held = self.held | {revocation.id}
        self.core.commit_here(
            actor, verb, [revocation], [], lambda: self._database.set(_HELD, held)
        )
        self.held = held

    def release(self, ids: Iterable[str]) -> None:
        if (held := self.held - set(ids)) != self.held:
            with self.core.lock:
                self._database.set(_HELD, held)
            self.held = held

    def take(self, arrivals: Sequence[Arrival]) -> None:
        """What takes access away goes first, so that no step in between opens a door wider."""
        policy = sorted((each for each in arrivals if not each.label.is_enrolment), key=_urgency)
        enrolments = [self._fitted(each) for each in arrivals if each.label.is_enrolment]
        self.has_skipped_samples |= any(each.samples is None for each in enrolments)
        if len(arrivals) <= ENROLMENTS_AT_ONCE:
            self._step([*policy, *enrolments])
            return
        for part, size in ((policy, POLICY_AT_ONCE), (enrolments, ENROLMENTS_AT_ONCE)):
            for start in range(0, len(part), size):
                self._step(part[start : start + size])

    def drop(self, ids: Sequence[str]) -> None:
        """Erase what the site does not have."""
        for record_id in ids:
            tombstone = Change(self.stored(record_id)[0].kind, record_id, None)
            changes = [] if self._is_held_lockdown(tombstone.kind, record_id) else [tombstone]
            with self.core.lock:
                with self._database.transaction():
                    self._store.changes.append(changes)
                    self._database.execute("DELETE FROM site_entries WHERE id = ?", record_id)
                self.core.absorb(changes)
            self.digest = combined(self.digest, self.versions.pop(record_id).mark)

    def note_sequence(self, sequence: int) -> None:
        if sequence > self.highest:
            with self.core.lock:
                self._database.set(HIGHEST, sequence)
            self.highest = sequence

    def reach(self, head: Head) -> None:
        if head != self.head:
            with self.core.lock, self._database.transaction():
                self._database.set(HEAD, head)
                self.note_sequence(head.sequence)
            self.head = head

    def lacking_samples(self) -> list[str]:
        with self._store.reader() as reader:
            return reader.changes.ids_lacking(Enrolment, Samples)

    def needs_samples(self, entry: Entry) -> bool:
        """Whether a door here cannot use this enrolment without building its template anew."""
        gallery = self.core.gallery_in_use(_enrolment(entry).modality)
        return gallery is not None and not gallery.templates.current(entry.template)

    def take_samples(self, samples: Mapping[str, bytes]) -> None:
        arrivals = []
        for record_id, plain in samples.items():
            if self.core.directory.get(Enrolment, record_id):
                label = Label(record_id, 0, b"", True)
                arrivals.append(self._fitted(Arrival(label, self.stored(record_id)[0], plain)))
        self._step(arrivals, is_new_version=False)

    def _fitted(self, arrival: Arrival) -> Arrival:
        """With a template that this gateway can use, built here while no door waits for it."""
        label, entry, samples = arrival
        if gallery := self.core.gallery_in_use(_enrolment(entry).modality):
            template = gallery.fitted(label.id, entry.template, samples)
            return Arrival(label, replace(entry, template=template), samples)
        return arrival

    def _step(self, arrivals: Sequence[Arrival], is_new_version: bool = True) -> None:
        if not arrivals:
            return
        changes = [change for arrival in arrivals for change in self._changes(arrival)]
        labels = [arrival.label for arrival in arrivals] if is_new_version else []
        versions = {each.id: Version(each.sequence, self.key.mark(each.place)) for each in labels}
        with self.core.lock:
            with self._database.transaction():
                self._store.changes.append(changes)
                for label, entry, _ in arrivals:
                    if entry.template:
                        self._store.belongings.put(label.id, "template", "", entry.template)
                for record_id, version in versions.items():
                    insert = "REPLACE INTO site_entries VALUES (?, ?, ?)"
                    self._database.execute(insert, record_id, *version)
                self.note_sequence(max((each.sequence for each in labels), default=0))
            for record_id, version in versions.items():
                self.digest = combined(self.digest, self.mark_of(record_id), version.mark)
                self.versions[record_id] = version
            self.core.absorb(changes)

    def _changes(self, arrival: Arrival) -> list[Change]:
        (record_id, *_), entry, samples = arrival
        log = self._store.changes
        if not entry.records:
            is_held = self._is_held_lockdown(entry.kind, record_id)
            return [] if is_held else [Change(entry.kind, record_id, None)]
        if record_id in self.held and entry.kind == Person.kind:
            person = msgspec.msgpack.decode(entry.records[Person.kind], type=Person)
            return [log.saving(replace(person, enabled=False))]
        records = {Samples.kind: samples, **entry.records} if samples else entry.records
        return [log.sealing(kind, record_id, plain) for kind, plain in records.items()]

    def _is_held_lockdown(self, kind: str, record_id: str) -> bool:
        return kind == Lockdown.kind and record_id in self.held


def _enrolment(entry: Entry) -> Enrolment:
    return msgspec.msgpack.decode(entry.records[Enrolment.kind], type=Enrolment)


def _urgency(arrival: Arrival) -> int:
    entry = arrival.entry
    if entry.kind == Lockdown.kind:
        return 0 if entry.records else 4
    if not entry.records:
        return 1
    return 2 if entry.kind == Person.kind else 3
