"""Brings a replica up to the site's head, taking nothing that the head does not vouch for."""

import math
import time
from collections.abc import Sequence

from inkridge.site.connection import Connection
from inkridge.site.errors import Mismatch, SiteError
from inkridge.site.replica import ENROLMENTS_AT_ONCE, Arrival, Replica
from inkridge.site.sealing import Entry, Head, Label, combined

POLICY_PER_QUERY = 5000
SAMPLES_AT_ONCE = 10
MOST_TRIES = 20


class _Overtaken(Exception):
    """An entry changed between its listing and its fetching."""


def read_head(replica: Replica, rows: Sequence[Sequence[bytes]]) -> Head:
    if len(rows) != 1:
        raise Mismatch("the head of the site's changes is missing")
    return replica.key.open(rows[0][0], "head", Head)


def is_current(replica: Replica, site: Connection) -> bool:
    head = read_head(replica, site.execute("SELECT body FROM head"))
    return head == replica.head and head.sequence >= replica.highest


def catch_up(replica: Replica, site: Connection, seconds: float = math.inf) -> bool:
    """Hold the core's `editing`. False if, after `seconds`, there are enrolments still to come."""
    deadline = time.monotonic() + seconds
    for _ in range(MOST_TRIES):
        try:
            return _catch_up(replica, site, deadline)
        except _Overtaken:
            continue
    raise SiteError("the site's entries kept changing while they were read")


def fetch_samples(replica: Replica, site: Connection, ids: Sequence[str]) -> None:
    rows = site.execute(
        "SELECT id, samples FROM entries WHERE id = ANY (%s) AND samples IS NOT NULL", list(ids)
    )
    samples = {each: replica.key.open(sealed, f"samples/{each}", bytes) for each, sealed in rows}
    with replica.core.editing:
        replica.take_samples(samples)


def _catch_up(replica: Replica, site: Connection, deadline: float) -> bool:
    head, labels, strays = _listing(replica, site)
    policy = [label for label in labels if not label.is_enrolment]
    arrivals = []
    for start in range(0, len(policy), POLICY_PER_QUERY):
        arrivals += _fetch(replica, site, policy[start : start + POLICY_PER_QUERY], False)
    replica.take(arrivals)
    replica.drop(strays)
    enrolments = [label for label in labels if label.is_enrolment]
    # Samples are a hundred times the size of templates, so in a long backlog they come later.
    with_samples = len(enrolments) <= ENROLMENTS_AT_ONCE
    for start in range(0, len(enrolments), ENROLMENTS_AT_ONCE):
        if start and time.monotonic() > deadline:
            return False
        page = enrolments[start : start + ENROLMENTS_AT_ONCE]
        arrivals = _fetch(replica, site, page, with_samples)
        if not with_samples and any(replica.needs_samples(each.entry) for each in arrivals):
            arrivals = _fetch(replica, site, page, True)
        replica.take(arrivals)
    replica.reach(head)
    return True


def _listing(replica: Replica, site: Connection) -> tuple[Head, list[Label], list[str]]:
    """The head, the entries that are new here, and the ids that the site does not have."""
    # One statement, so that both parts come from one snapshot.
    rows = site.execute(
        """SELECT body, NULL, NULL, NULL, NULL FROM head UNION ALL
        SELECT NULL, id, sequence, stamp, is_enrolment FROM entries WHERE sequence > %s""",
        replica.head.sequence,
    )
    head = read_head(replica, [row for row in rows if row[0] is not None])
    if head.sequence < replica.highest:
        raise Mismatch(f"the site is at change {head.sequence}, but had reached {replica.highest}")
    listed = {row[1]: Label(*row[1:]) for row in rows if row[0] is None}
    strays = []
    if head.floor != replica.head.floor:
        strays = [
            record_id
            for record_id, version in replica.versions.items()
            if version.sequence < head.floor and record_id not in listed
        ]
    marks = {record_id: replica.key.mark(label.place) for record_id, label in listed.items()}
    outgoing = map(replica.mark_of, [*strays, *listed])
    if combined(replica.digest, *outgoing, *marks.values()) != head.digest:
        raise Mismatch("the site's entries are not the ones that its gateways wrote")
    new = [label for label in listed.values() if marks[label.id] != replica.mark_of(label.id)]
    return head, sorted(new, key=lambda label: label.sequence), strays


def _fetch(
    replica: Replica, site: Connection, labels: Sequence[Label], with_samples: bool
) -> list[Arrival]:
    rows = site.execute(
        "SELECT id, stamp, body, CASE WHEN %s THEN samples END FROM entries WHERE id = ANY (%s)",
        *(with_samples, [label.id for label in labels]),
    )
    found = {(record_id, stamp): rest for record_id, stamp, *rest in rows}
    arrivals = []
    for label in labels:
        if (label.id, label.stamp) not in found:
            raise _Overtaken
        body, sealed = found[label.id, label.stamp]
        samples = replica.key.open(sealed, f"samples/{label.id}", bytes) if sealed else None
        arrivals.append(Arrival(label, replica.key.open(body, label.place, Entry), samples))
    return arrivals
