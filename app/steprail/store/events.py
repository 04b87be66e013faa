"""Appending events, and reading the work that they add up to."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from steprail.domain.trace import Span
from steprail.domain.work import Event, Topic, Work
from steprail.store.bulk import insert_rows
from steprail.store.codec import event_columns, load_event
from steprail.store.tables import events, latest

_LAST_COUNTER = select(func.max(events.c.counter))
_CURRENT = (
    select(
        *latest.c["trace", "annotator", "topic", "start", "end"],
        *events.c["reward", "how", "detail"],
    )
    .join_from(latest, events, latest.c.event == events.c.number)
    .where(latest.c.trace.in_(bindparam("numbers", expanding=True)))
)
_CURRENT_OF_ONE = _CURRENT.where(latest.c.annotator == bindparam("annotator"))
_SAME_VALUE = '(trace, annotator, topic, start, "end") = (?3, ?4, ?5, ?6, ?7)'
_APPEND = f"""
    INSERT INTO events VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, (
        SELECT group_concat((SELECT hex(uid) FROM events WHERE number = event), ' ') FROM (
            SELECT event FROM latest WHERE {_SAME_VALUE}
            UNION ALL SELECT event FROM rivals WHERE {_SAME_VALUE}
        )
    ))"""


class Imported(NamedTuple):
    trace: int
    trace_key: str
    annotator: str
    event: Event


def append(connection: Connection, trace: int, annotator: str, new: Iterable[Event]) -> None:
    """One action's events. They take the next logical counter, since laptop clocks are wrong.

    They share the start of their uid too, so that in a conflict one action wins whole.
    """
    counter, action = (connection.scalar(_LAST_COUNTER) or 0) + 1, os.urandom(12)
    rows = [
        (counter, action + i.to_bytes(4), trace, annotator, e.topic, *e.span, *event_columns(e))
        for i, e in enumerate(new)
    ]
    if rows:
        connection.exec_driver_sql(_APPEND, rows)


def append_imported(connection: Connection, new: Iterable[Imported]) -> None:
    """An imported event is the same on every laptop, and comes before all that people did."""
    rows = []
    for trace, key, annotator, event in new:
        columns = (annotator, event.topic.value, *event.span, *event_columns(event))
        uid = hashlib.sha256(ascii((key, columns)).encode()).digest()[:16]
        rows.append((None, 0, uid, trace, *columns, None))
    insert_rows(connection, events, rows, "ON CONFLICT DO NOTHING")


def works(
    connection: Connection, numbers: Collection[int], annotator: str | None = None
) -> dict[int, dict[str, Work]]:
    """The current work on each trace, by annotator."""
    query = _CURRENT if annotator is None else _CURRENT_OF_ONE
    found: dict[int, dict[str, Work]] = defaultdict(dict)
    for trace, name, *columns in connection.execute(
        query, {"numbers": list(numbers), "annotator": annotator}
    ).all():
        event = load_event(*columns)
        if event.value is not None:
            if name not in found[trace]:
                found[trace][name] = Work()
            found[trace][name].apply(event)
    return found


def ever_set(connection: Connection, numbers: Collection[int]) -> set[tuple[int, str, Topic, Span]]:
    """Every value on these traces that has an event, cleared ones too."""
    rows = connection.execute(select(latest).where(latest.c.trace.in_(numbers)))
    return {(r.trace, r.annotator, Topic(r.topic), (r.start, r.end)) for r in rows}


def touched_traces(connection: Connection, after: int, limit: int) -> list[int]:
    query = select(latest.c.trace).where(latest.c.trace > after).distinct()
    return list(connection.scalars(query.order_by(latest.c.trace).limit(limit)))


def count_labelled_steps(connection: Connection, first: int, last: int) -> int:
    """Steps of the traces from `first` to `last` that have anyone's label."""
    steps = (
        select(*latest.c["trace", "start", "end"])
        .join_from(latest, events, latest.c.event == events.c.number)
        .where(latest.c.trace.between(first, last), events.c.reward.is_not(None))
        .distinct()
    )
    return connection.scalar(select(func.count()).select_from(steps.subquery())) or 0
