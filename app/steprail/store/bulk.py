"""Inserting and reading many rows at the driver's speed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Table

_CACHE_KIB = 160_000
_A_STATEMENT = 50
AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes a JSON list, however long."""


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], on_conflict: str = ""
) -> None:
    """Rows are tuples in the table's column order; SQLAlchemy's dictionaries cost twice as much."""
    if rows:
        marks = ",".join("?" * len(table.columns))
        statement = f"INSERT INTO {table.name} VALUES ({marks}) {on_conflict}"
        connection.exec_driver_sql(statement, list(rows))


def insert_together(
    connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], on_conflict: str
) -> None:
    """As `insert_rows`, many to a statement, since a trigger makes each statement dear."""
    row = f"({','.join('?' * len(table.columns))})"
    whole = len(rows) - len(rows) % _A_STATEMENT
    if whole:
        statement = (
            f"INSERT INTO {table.name} VALUES {','.join([row] * _A_STATEMENT)} {on_conflict}"
        )
        batches = (rows[at : at + _A_STATEMENT] for at in range(0, whole, _A_STATEMENT))
        connection.exec_driver_sql(statement, [tuple(chain(*batch)) for batch in batches])
    insert_rows(connection, table, rows[whole:], on_conflict)


def fetch(connection: Connection, query: str, *values: Any) -> list[Any]:
    """The rows as plain tuples."""
    with connection.exec_driver_sql(query, values) as result:
        assert result.cursor
        return list(result.cursor.fetchall())


@contextmanager
def large_cache(connection: Connection) -> Iterator[None]:
    """For a transaction that comes back to the same index pages again and again."""
    [(usual,)] = fetch(connection, "PRAGMA cache_size")
    connection.exec_driver_sql(f"PRAGMA cache_size=-{_CACHE_KIB}")
    try:
        yield
    finally:
        connection.exec_driver_sql(f"PRAGMA cache_size={int(usual)}")
