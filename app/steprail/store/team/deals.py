"""Who was dealt which trace. Of two words on the same person and trace, the later round's holds."""

from collections.abc import Iterable
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple

from steprail.store.queries.traces import REMOVED
from steprail.store.schema.bulk import AMONG, column, fetch, insert_rows, value

_LATER_HOLDS = """ON CONFLICT DO UPDATE
    SET round = excluded.round, state = excluded.state, comment = excluded.comment
    WHERE (excluded.round, excluded.state, excluded.comment) > (round, state, comment)"""
_OF_ONE = (
    f"FROM deals CROSS JOIN traces USING (key) WHERE annotator = ? AND number NOT IN {REMOVED}"
)


class State(IntEnum):
    """Within one round, the higher holds."""

    REASSIGNED = 0
    DEALT = 1
    SENT_BACK = 2
    ANSWERED = 3


class Deal(NamedTuple):
    annotator: str
    key: str
    round: int
    state: int
    comment: str = ""


def save(connection: Connection, new: Iterable[Deal]) -> None:
    rows = [(name, key, round_, int(state), comment) for name, key, round_, state, comment in new]
    insert_rows(connection, "deals", rows, _LATER_HOLDS)


def people(connection: Connection, holding: bool = False) -> list[str]:
    """All who were ever dealt a trace, or only those who hold one now."""
    query = "SELECT DISTINCT annotator FROM deals WHERE state >= ? ORDER BY 1"
    return column(connection, query, holding)


def count(connection: Connection, state: State) -> int:
    return int(value(connection, "SELECT count(*) FROM deals WHERE state = ?", state))


def has_gold(connection: Connection) -> bool:
    return bool(value(connection, "SELECT 1 FROM traces WHERE gold LIMIT 1"))


def last_round(connection: Connection, annotator: str | None = None) -> int:
    if annotator is None:
        return value(connection, "SELECT max(round) FROM deals") or 0
    return value(connection, "SELECT max(round) FROM deals WHERE annotator = ?", annotator) or 0


def of(connection: Connection, annotator: str, *states: State) -> dict[int, Deal]:
    """The person's deals of traces in the job, by number; with `states`, only those in one."""
    query = f"SELECT number, deals.* {_OF_ONE} AND state {AMONG}"
    rows = fetch(connection, query, annotator, states or list(State))
    return {number: Deal(*deal) for number, *deal in rows}


def held(connection: Connection, annotator: str) -> list[int]:
    return sorted(column(connection, f"SELECT number {_OF_ONE} AND state", annotator))


def holders(connection: Connection, key: str) -> list[str]:
    return column(connection, "SELECT annotator FROM deals WHERE key = ? AND state", key)


def every(connection: Connection, annotator: str | None = None) -> list[Deal]:
    """Also those of traces that the file does not hold."""
    query = "SELECT * FROM deals WHERE ?1 IS NULL OR annotator = ?1"
    return [Deal(*row) for row in fetch(connection, query, annotator)]
