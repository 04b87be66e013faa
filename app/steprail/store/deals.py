"""Who was dealt which trace. Of two words on the same person and trace, the later round's holds."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select, text

from steprail.domain.dealing import Card
from steprail.store.bulk import insert_rows
from steprail.store.tables import deals, traces
from steprail.store.traces import REMOVED

_LATER_HOLDS = """ON CONFLICT DO UPDATE
    SET round = excluded.round, state = excluded.state, comment = excluded.comment
    WHERE (excluded.round, excluded.state, excluded.comment) > (round, state, comment)"""
_IN_THE_JOB = text(f"traces.number NOT IN {REMOVED}")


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
    insert_rows(connection, deals, rows, _LATER_HOLDS)


def people(connection: Connection, holding: bool = False) -> list[str]:
    """All who were ever dealt a trace, or only those who hold one now."""
    query = select(deals.c.annotator).where(deals.c.state >= int(holding)).distinct()
    return sorted(connection.scalars(query))


def count(connection: Connection, state: State) -> int:
    return connection.scalar(select(func.count()).where(deals.c.state == state)) or 0


def has_gold(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(traces.c.gold))))


def last_round(connection: Connection, annotator: str | None = None) -> int:
    query = select(func.max(deals.c.round))
    return connection.scalar(query.filter_by(annotator=annotator) if annotator else query) or 0


def of(connection: Connection, annotator: str, *states: State) -> dict[int, Deal]:
    """The person's deals of traces in the job, by number; with `states`, only those in one."""
    query = select(traces.c.number, deals).join_from(deals, traces, deals.c.key == traces.c.key)
    query = query.where(deals.c.annotator == annotator, deals.c.state.in_(states or list(State)))
    query = query.where(_IN_THE_JOB)
    return {number: Deal(*row) for number, *row in connection.execute(query).all()}


def held(connection: Connection, annotator: str) -> list[int]:
    query = select(traces.c.number).join_from(deals, traces, deals.c.key == traces.c.key)
    query = query.where(deals.c.annotator == annotator, deals.c.state != State.REASSIGNED)
    return sorted(connection.scalars(query.where(_IN_THE_JOB)))


def holders(connection: Connection, key: str) -> list[str]:
    query = select(deals.c.annotator).where(deals.c.key == key, deals.c.state != State.REASSIGNED)
    return list(connection.scalars(query))


def every(connection: Connection, annotator: str | None = None) -> list[Deal]:
    """Also those of traces that the file does not hold."""
    query = select(deals) if annotator is None else select(deals).filter_by(annotator=annotator)
    return [Deal(*row) for row in connection.execute(query).all()]


def catalogue(connection: Connection, first: int, last: int) -> list[Card]:
    """Of the traces in the job."""
    query = select(*traces.c["number", "key", "graded_steps", "gold"])
    query = query.where(traces.c.number.between(first, last), _IN_THE_JOB)
    return [Card(*row) for row in connection.execute(query)]
