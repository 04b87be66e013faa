"""Telling that a file still holds our work, and is no other project, pack or older copy."""

from sqlite3 import Connection
from typing import NamedTuple, Self

from steprail.store.queries import properties
from steprail.store.team import people

_QUERY = """SELECT (SELECT value FROM properties WHERE name = 'project_id'),
    (SELECT coalesce(max(number), 0) FROM traces), (SELECT coalesce(max(number), 0) FROM events),
    (SELECT uid FROM events ORDER BY number DESC LIMIT 1),
    (SELECT count(*) FROM decisions), (SELECT value FROM properties WHERE name = 'settings')"""
RESTORED = "restored"
"""The property that tells apart each file that `restore` made, and the copies of that file."""


class Origin(NamedTuple):
    """Which of a job's files this is. They all have the same project id."""

    owner: str = ""
    """The name that a pack's annotator first had. The lead's project has none."""
    restored: str = ""

    @classmethod
    def of(cls, raw: Connection) -> Self:
        owner = ""
        match properties.get(raw, "pack"):
            case [str(name), _]:
                owner = people.load(raw).first_name(name)
        return cls(owner, str(properties.get(raw, RESTORED, "")))


class Mark(NamedTuple):
    """How far a project had got."""

    origin: Origin
    project: str
    traces: int
    event: int
    uid: bytes | None
    decisions: int
    settings: str | None

    @classmethod
    def of(cls, raw: Connection) -> Self:
        return cls(Origin.of(raw), *raw.execute(_QUERY).fetchone())

    def is_reached_by(self, now: Self, raw: Connection) -> bool:
        if now == self:
            return True
        found = raw.execute("SELECT uid FROM events WHERE number = ?", [self.event]).fetchone()
        same_history = not self.event or found == (self.uid,)
        same_file = (now.project, now.origin) == (self.project, self.origin)
        return same_file and now.traces >= self.traces and same_history
