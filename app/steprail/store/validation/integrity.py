"""Looking a whole file over for damage."""

from pathlib import Path
from sqlite3 import Connection

from steprail.store.file.connecting import Damaged, explained
from steprail.store.queries import properties
from steprail.store.schema.bulk import fetch, value
from steprail.store.schema.tables import TABLES
from steprail.store.team import history
from steprail.store.validation import valid_rows

_READ_BY_A_MERGE = [name for name in TABLES if name not in ("latest", "rivals", "states")]


def check(connection: Connection, path: Path, every_row: bool) -> None:
    """Raises Damaged. SQLite's own check runs without Python's lock; `every_row` does not."""
    _check(connection, path, list(TABLES) if every_row else [])
    with explained(path):
        if every_row and (orphan := value(connection, "PRAGMA foreign_key_check")):
            raise Damaged(path, f"a row of {orphan} refers to one that is missing")


def check_incoming(connection: Connection, path: Path, last_event: int) -> None:
    """Someone else's file, before any of it is taken in."""
    _check(connection, path, _READ_BY_A_MERGE)
    match properties.get(connection, "seal"):
        case None:
            pass
        case [int(until), seal] if until <= last_event and history.seal(connection, until) == seal:
            pass
        case _:
            raise Damaged(path, "its labels are not those that were handed in")


def check_properties(connection: Connection, path: Path) -> None:
    """Every open reads these, so they are checked whatever the project's size."""
    rows = fetch(connection, "SELECT * FROM properties WHERE name IN ('project_id', 'settings')")
    sound = (valid_rows.is_sound("properties", it) for it in rows)
    if "project_id" not in dict(rows) or not all(sound):
        raise Damaged(path, "its id or its settings cannot be read")


def _check(connection: Connection, path: Path, tables: list[str]) -> None:
    with explained(path):
        if value(connection, "PRAGMA integrity_check(1)") != "ok":
            raise Damaged(path, "its pages or indexes do not agree")
        try:
            if tables:
                valid_rows.check(connection, tables)
        except valid_rows.Unsound as finding:
            raise Damaged(path, str(finding)) from None
