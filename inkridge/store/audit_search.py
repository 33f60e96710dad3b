"""Finds audit records quickly in a log of millions."""

import math
from typing import TYPE_CHECKING, Any

from inkridge.store.database import Database

if TYPE_CHECKING:
    from inkridge.store.audit import AuditFilter

_INDEXED = ("person", "reason", "result", "door", "kind")
_SOUNDING = 1000


def search(database: Database, wanted: "AuditFilter") -> list[Any]:
    equal = {name: value for name in _INDEXED if (value := getattr(wanted, name)) is not None}
    since = wanted.since.timestamp() if wanted.since else -math.inf
    until = wanted.until.timestamp() if wanted.until else math.inf
    after, before = wanted.after or 0, math.inf if wanted.before is None else wanted.before
    # A later page starts among the right times already.
    is_first_page = (wanted.before if wanted.newest_first else wanted.after) is None
    if is_first_page and (wanted.since or wanted.until):
        # The clock may have been set back, so times need not rise with numbers.
        span = "SELECT min(number), max(number) FROM audit INDEXED BY audit_by_time"
        [(first, last)] = database.execute(f"{span} WHERE time >= ? AND time < ?", since, until)
        if first is None:
            return []
        after, before = max(after, first - 1), min(before, last + 1)
    index = f"INDEXED BY audit_by_{_rarest(database, equal)}" if equal else "NOT INDEXED"
    conditions = [f"{name} = ?" for name in equal]
    conditions += ["time >= ?", "time < ?", "number > ?", "number < ?"]
    return database.execute(
        f"SELECT * FROM audit {index} WHERE {' AND '.join(conditions)} "
        f"ORDER BY number {'DESC' if wanted.newest_first else 'ASC'} LIMIT ?",
        *(*equal.values(), since, until, after, before, wanted.limit),
    )


def _rarest(database: Database, equal: dict[str, str]) -> str:
    """The column whose value is rarest of late. SQLite cannot tell `duress` from `granted`."""

    def reach(name: str) -> int:
        query = f"SELECT number FROM audit WHERE {name} = ? ORDER BY number DESC LIMIT 1 OFFSET ?"
        rows = database.execute(query, equal[name], _SOUNDING)
        return rows[0][0] if rows else 0

    return min(equal, key=reach)
