"""Remembers terminals' requests, so that a repeated one does nothing, after a restart too."""

from inkridge.store.database import Database

REMEMBERED_SECONDS = 24 * 3600


class SeenRequests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def admit(self, terminal: str, verb: str, transaction: str, expires_at: float) -> bool:
        """Note a request. False if it was seen before, or is so old that it may have been."""
        if expires_at <= self._database.get("requests forgotten until", float, 0.0):
            return False
        insert = "INSERT OR IGNORE INTO requests VALUES (?, ?, ?, ?) RETURNING 1"
        return bool(self._database.execute(insert, terminal, verb, transaction, expires_at))

    def prune(self, now: float) -> None:
        with self._database.transaction():
            delete = "DELETE FROM requests WHERE expires_at < ? RETURNING expires_at"
            if forgotten := self._database.execute(delete, now - REMEMBERED_SECONDS):
                # Should the clock be set back, these would look fresh again.
                self._database.set("requests forgotten until", max(forgotten)[0])
