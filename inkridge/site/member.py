"""A gateway's part in its site, as the rest of the gateway sees it."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from msgspec.structs import replace

from inkridge.contract.reasons import Reason
from inkridge.core import Core
from inkridge.settings import SiteSettings
from inkridge.site.conflicts import find_conflict, told_apart
from inkridge.site.connection import Connection
from inkridge.site.errors import SiteError, Unwelcome
from inkridge.site.following import catch_up
from inkridge.site.membership import Membership
from inkridge.site.register import Report
from inkridge.site.replica import Replica
from inkridge.site.sealing import SiteKey
from inkridge.site.silence import Silence
from inkridge.site.trail import Trail
from inkridge.site.writing import Draft, drafts_of, taking_turn
from inkridge.store.directory import folded
from inkridge.store.records import Group, Lockdown, Person, Record
from streamer.errors import BadInput

_STANDING = "site standing"
_REFUSALS = {
    "withdrawn": "this gateway has been withdrawn from the site",
    "cloned": "two boxes have used this gateway's identity, so the site refuses both: "
    "find the copy, then invite and join the right one again",
}


class Standing(NamedTuple):
    """What the site last said, kept for when it cannot be asked."""

    visit: int = 0
    token: bytes = b""
    may_edit: bool = True
    doors_taken: tuple[str, ...] = ()
    """Doors in this gateway's settings whose names belong to another gateway."""


class Site:
    def __init__(self, core: Core, settings: SiteSettings, membership: Membership) -> None:
        self.core = core
        self.settings = settings
        self.membership = membership
        self.key = SiteKey(membership.key)
        self.replica = Replica(core, self.key)
        self.silence = Silence(core)
        self.trail = Trail(core, self.key, membership.gateway)
        self.standing = core.store.database.get(_STANDING, Standing, Standing())
        self.problem: SiteError | None = None
        self._checking_in = threading.Lock()

    @property
    def has_lapsed(self) -> bool:
        return self.silence.seconds > self.settings.offline_days * 86400

    def objection(self, person: Person, door: str | None) -> Reason | None:
        if door in self.standing.doors_taken:
            # The groups that name it were meant for the other gateway's door.
            return Reason.NO_ACCESS
        if self.has_lapsed:
            emergency = self.core.directory.named(Group, self.settings.emergency_group)
            if not any(group.id in person.groups for group in emergency):
                return Reason.CUT_OFF
        return None

    def describe(self) -> dict[str, Any]:
        return {
            "problem": self.problem and str(self.problem),
            "silent_seconds": round(self.silence.seconds, 1),
            "emergency_only": self.has_lapsed,
            "may_edit": self.standing.may_edit,
            "doors_taken": self.standing.doors_taken,
            "revocations_waiting": len(self.replica.held),
            "audit_waiting": self.trail.waiting,
        }

    @contextmanager
    def visit(self) -> Iterator[Connection]:
        with self.connect() as site:
            self.check_in(site, is_new_visit=True)
            yield site

    def connect(self) -> Connection:
        try:
            return Connection(self.settings, self.membership.role, self.membership.password)
        except SiteError as error:
            if "not permitted to log in" in str(error):
                raise Unwelcome(_REFUSALS["withdrawn"]) from error
            raise

    def check_in(
        self, site: Connection, report: Report | None = None, is_new_visit: bool = False
    ) -> None:
        sealed = report and self.key.seal(report, f"report/{self.membership.gateway}")
        # In a transaction, so that one which is delayed on a dead connection never takes effect.
        with self._checking_in:
            if is_new_visit:
                self._update(visit=self.standing.visit + 1, token=os.urandom(16))
            with site.transaction():
                rows = site.execute(
                    "SELECT * FROM check_in(%s, %s, %s, %s)",
                    *(self.standing.visit, self.standing.token, self.replica.head.sequence, sealed),
                )
        state, may_edit = rows[0] if rows else ("withdrawn", False)
        if state != "member":
            raise Unwelcome(_REFUSALS.get(state, _REFUSALS["withdrawn"]))
        self._update(may_edit=may_edit)

    def claim_doors(self, site: Connection) -> dict[str, str]:
        """Those of this gateway's door names that are another's, with that gateway."""
        taken = dict(site.execute("SELECT * FROM claim_doors(%s)", list(self.core.settings.doors)))
        self._update(doors_taken=tuple(sorted(taken)))
        return taken

    def doors(self) -> list[str]:
        """Every door of the site."""
        with self.visit() as site:
            return [name for (name,) in site.execute("SELECT name FROM doors ORDER BY name")]

    def refresh(self) -> None:
        """Catch up once, if the site can be reached, for a command that runs with no gateway."""
        try:
            with self.core.editing, self.visit() as site:
                catch_up(self.replica, site)
                self.send_held(site)
            self.silence.end()
        except SiteError as error:
            self.problem = error

    def require_editing(self) -> None:
        if not self.standing.may_edit:
            raise BadInput("this gateway serves its doors only: do this at an administering one")

    def commit(
        self,
        actor: str,
        verb: str,
        save: Sequence[Record],
        erase: Sequence[Record],
        templates: Mapping[str, bytes],
    ) -> str | None:
        """Hold the core's `editing`. Returns a warning if the edit has taken effect only here."""
        self.require_editing()
        if len(save) == 1 and not erase and self._only_revokes(save[0]):
            return self._revoke(actor, verb, save[0])
        replica, directory = self.replica, self.core.directory
        read = {record.id: replica.mark_of(record.id) for record in (*save, *erase)}
        is_sent = False
        try:
            with self.visit() as site, taking_turn(replica, site) as turn:
                is_stale = any(replica.mark_of(each) != mark for each, mark in read.items())
                conflict = "changed it" if is_stale else find_conflict(directory, save, erase)
                if conflict:
                    raise BadInput(
                        f"conflict: an administrator at another gateway has just {conflict}, "
                        "so nothing was changed: look at it again, then repeat the edit"
                    )
                turn.write(drafts_of(replica, self._with_own_names(save), erase, templates))
                # Before the commit, so that no crash can leave a change that nobody made.
                self.core.note_edit(actor, verb, [*save, *erase])
                is_sent = True
        except SiteError as error:
            if is_sent:
                self.core.audit("change", verb, "unconfirmed", actor=actor)
                outcome = "the site did not confirm it, so check whether the change was made"
            else:
                outcome = "nothing was changed (disabling and lockdown work without the site)"
            raise SiteError(f"{verb} failed: {outcome}: {error}") from error
        return None

    def send_held(self, site: Connection) -> None:
        """Hold the core's `editing`."""
        replica = self.replica
        if held := replica.held if self.standing.may_edit else ():
            with taking_turn(replica, site) as turn:
                drafts = [Draft(each, *replica.stored(each)) for each in held]
                turn.write([draft for draft in drafts if draft.entry.records])
            replica.release(held)

    def _only_revokes(self, record: Record) -> bool:
        old = self.core.directory.get(Person, record.id)
        return record == replace(old, enabled=False) if old else isinstance(record, Lockdown)

    def _revoke(self, actor: str, verb: str, revocation: Record) -> str | None:
        """It holds here at once, and is laid over whatever the site has made of the record."""
        self.replica.hold(actor, verb, revocation)
        try:
            with self.visit() as site:
                self.require_editing()
                self.send_held(site)
        except BadInput as error:
            warning = (
                f"{verb} holds at this gateway ONLY, until it can tell the site. "
                f"Repeat it at a gateway that is in contact ({error})"
            )
            self.core.raise_alarm("site_revocation_waiting", warning)
            return warning
        return None

    def _with_own_names(self, records: Sequence[Record]) -> list[Record]:
        taken = {folded(each.name) for each in records if isinstance(each, Person)}
        directory, gateway = self.core.directory, self.membership.gateway
        return [
            told_apart(directory, each, gateway, taken) if isinstance(each, Person) else each
            for each in records
        ]

    def _update(self, **news: Any) -> None:
        with self.core.lock:
            if (standing := self.standing._replace(**news)) != self.standing:
                self.core.store.database.set(_STANDING, standing)
                self.standing = standing


def site_of(core: Core) -> Site:
    """For a gateway whose settings or store say that it is in a site. Both must."""
    settings, membership = core.settings, Membership.of(core.store)
    if membership is None:
        raise BadInput(
            f"{settings.path} has a [site] table, but this gateway is in no site: "
            "run `inkridge site join`, or remove the table"
        )
    if settings.site is None:
        raise BadInput(
            f"this gateway is in a site, but {settings.path} has no [site] table: "
            "put it back, or run `inkridge site leave`"
        )
    if not membership.has_joined:
        raise BadInput("this gateway has not finished joining its site: run `inkridge site join`")
    if membership.gateway != settings.gateway:
        raise BadInput(
            f"this box joined its site as {membership.gateway}, not {settings.gateway}. If its "
            "card is a copy of another's, empty the state folder, then init and join"
        )
    return Site(core, settings.site, membership)
