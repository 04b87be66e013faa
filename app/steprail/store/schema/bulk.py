"""Reading and inserting rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from sqlite3 import Connection
from typing import Any, TypeVar

AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes a list, set or range of any length."""
T = TypeVar("T")
_CACHE_KIB = 160_000
_A_STATEMENT = 50


def in_pages(items: Iterable[T], size: int) -> Iterator[list[T]]:
    waiting = iter(items)
    while page := list(islice(waiting, size)):
        yield page


def fetch(connection: Connection, query: str, *values: Any) -> list[Any]:
    """Runs any statement, and gives all its rows, so that the file is not left locked."""
    plain = (str, int, float, bytes, type(None))
    bound = [it if isinstance(it, plain) else json.dumps(list(it)) for it in values]
    return connection.execute(query, bound).fetchall()


def column(connection: Connection, query: str, *values: Any) -> list[Any]:
    return [row[0] for row in fetch(connection, query, *values)]


def value(connection: Connection, query: str, *values: Any) -> Any:
    """None if there is no row."""
    return next(iter(column(connection, query, *values)), None)


def insert_rows(
    connection: Connection, table: str, rows: Sequence[Sequence[Any]], on_conflict: str = ""
) -> None:
    """Rows are in the table's column order. Many share a statement, as triggers make each dear."""
    whole = len(rows) - len(rows) % _A_STATEMENT
    if whole:
        flat = (tuple(chain.from_iterable(it)) for it in in_pages(rows[:whole], _A_STATEMENT))
        connection.executemany(_insert(table, len(rows[0]), _A_STATEMENT, on_conflict), flat)
    if rest := rows[whole:]:
        connection.executemany(_insert(table, len(rows[0]), 1, on_conflict), rest)


def _insert(table: str, width: int, rows: int, on_conflict: str) -> str:
    row = f"({','.join('?' * width)})"
    return f"INSERT INTO {table} VALUES {','.join([row] * rows)} {on_conflict}"


@contextmanager
def large_cache(connection: Connection) -> Iterator[None]:
    """For a transaction that comes back to the same index pages again and again."""
    usual = value(connection, "PRAGMA cache_size")
    connection.execute(f"PRAGMA cache_size=-{_CACHE_KIB}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA cache_size={int(usual)}")
