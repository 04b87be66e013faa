"""Looking a whole project over for damage."""

import sqlite3
from pathlib import Path

from steprail.store.connecting import Damaged, explained
from steprail.store.rows import is_sound
from steprail.store.tables import metadata


def check(raw: sqlite3.Connection, path: Path, every_row: bool) -> None:
    """Raises Damaged. SQLite's own check runs without Python's lock; `every_row` does not."""
    with explained(path):
        if raw.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise Damaged(path, "its pages or indexes do not agree")
        if every_row:
            _check_rows(raw, path)


def check_properties(raw: sqlite3.Connection, path: Path) -> None:
    """Every open reads these, so they are checked whatever the project's size."""
    rows = raw.execute("SELECT * FROM properties WHERE name IN ('project_id', 'settings')")
    found = dict(rows.fetchall())
    if "project_id" not in found or not all(is_sound("properties", it) for it in found.items()):
        raise Damaged(path, "its id or its settings cannot be read")


def _check_rows(raw: sqlite3.Connection, path: Path) -> None:
    for table in metadata.tables:
        for place, row in enumerate(raw.execute(f"SELECT * FROM {table}"), 1):
            if not is_sound(table, row) or (table == "traces" and row[0] != place):
                raise Damaged(path, f"row {place:,} of {table} is malformed")
    if orphan := raw.execute("PRAGMA foreign_key_check").fetchone():
        raise Damaged(path, f"a row of {orphan[0]} refers to one that is missing")
