"""Telling that a file still holds our work, and is no other project or older copy."""

from sqlite3 import Connection
from typing import NamedTuple, Self

_QUERY = """SELECT (SELECT value FROM properties WHERE name = 'project_id'),
    (SELECT coalesce(max(number), 0) FROM traces), (SELECT coalesce(max(number), 0) FROM events),
    (SELECT uid FROM events ORDER BY number DESC LIMIT 1)"""


class Mark(NamedTuple):
    """How far a project had got."""

    project: str
    traces: int
    event: int
    uid: bytes | None

    @classmethod
    def of(cls, raw: Connection) -> Self:
        return cls(*raw.execute(_QUERY).fetchone())

    def reached_by(self, raw: Connection) -> bool:
        now = Mark.of(raw)
        if now == self:
            return True
        found = raw.execute("SELECT uid FROM events WHERE number = ?", [self.event]).fetchone()
        same_history = not self.event or found == (self.uid,)
        return now.project == self.project and now.traces >= self.traces and same_history
