"""Inserting many rows at the driver's speed."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Table


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], on_conflict: str = ""
) -> None:
    """Rows are tuples in the table's column order; SQLAlchemy's dictionaries cost twice as much."""
    if rows:
        marks = ",".join("?" * len(table.columns))
        statement = f"INSERT INTO {table.name} VALUES ({marks}) {on_conflict}"
        connection.exec_driver_sql(statement, list(rows))
