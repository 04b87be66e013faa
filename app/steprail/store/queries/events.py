"""Appending events, and reading the work that they add up to."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import NamedTuple

from steprail.domain.labels import How
from steprail.domain.trace import Span
from steprail.domain.work import Event, Topic, Work
from steprail.store.schema.bulk import AMONG, column, fetch, insert_rows, value
from steprail.store.schema.codec import event_columns, load_event

_CURRENT = f"""SELECT l.trace, l.annotator, l.topic, l.start, l."end", reward, how, detail
    FROM latest AS l CROSS JOIN events ON number = event WHERE l.trace {AMONG}"""
_SAME_VALUE = '(trace, annotator, topic, start, "end") = (?3, ?4, ?5, ?6, ?7)'
_APPEND = f"""
    INSERT INTO events VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, (
        SELECT group_concat((SELECT hex(uid) FROM events WHERE number = event), ' ') FROM (
            SELECT event FROM latest WHERE {_SAME_VALUE}
            UNION ALL SELECT event FROM rivals WHERE {_SAME_VALUE}
        )
    ))"""


Slot = tuple[int, str, Topic, Span]
"""A trace's number, an annotator, and the value that an event sets."""


class Imported(NamedTuple):
    trace: int
    trace_key: str
    annotator: str
    event: Event


def append(connection: Connection, trace: int, annotator: str, new: Iterable[Event]) -> None:
    """One action's events. They take the next logical counter, since laptop clocks are wrong.

    They share the start of their uid too, so that in a conflict one action wins whole.
    """
    _append(connection, ((trace, annotator, e.topic, *e.span, *event_columns(e)) for e in new))


def take_back(connection: Connection, slots: Iterable[Slot]) -> None:
    """Clear what an import set. The `how` says that no person did, so a later import may set it."""
    cleared = None, How.IMPORTED, None
    _append(connection, ((n, name, topic, *span, *cleared) for n, name, topic, span in slots))


def _append(connection: Connection, values: Iterable[tuple[object, ...]]) -> None:
    counter = value(connection, "SELECT coalesce(max(counter), 0) + 1 FROM events")
    action = os.urandom(12)
    rows = [(counter, action + i.to_bytes(4), *it) for i, it in enumerate(values)]
    connection.executemany(_APPEND, rows)


def append_imported(connection: Connection, new: Iterable[Imported]) -> None:
    """An imported event is the same on every laptop, and comes before all that people did."""
    rows = []
    for trace, key, annotator, event in new:
        columns = (annotator, event.topic.value, *event.span, *event_columns(event))
        uid = hashlib.sha256(ascii((key, columns)).encode()).digest()[:16]
        rows.append((None, 0, uid, trace, *columns, None))
    insert_rows(connection, "events", rows, "ON CONFLICT DO NOTHING")


def works(
    connection: Connection, numbers: Collection[int], annotator: str | None = None
) -> dict[int, dict[str, Work]]:
    """The current work on each trace, by annotator."""
    if annotator is None:
        rows = fetch(connection, _CURRENT, numbers)
    else:
        rows = fetch(connection, f"{_CURRENT} AND l.annotator = ?", numbers, annotator)
    found: dict[int, dict[str, Work]] = defaultdict(dict)
    for trace, name, *columns in rows:
        event = load_event(*columns)
        if event.value is not None:
            if name not in found[trace]:
                found[trace][name] = Work()
            found[trace][name].apply(event)
    return found


def ever_set(connection: Connection, numbers: Collection[int]) -> dict[Slot, bool]:
    """Every value on these traces that has an event, cleared ones too.

    It is False for one that was only cleared because its import was taken back.
    """
    query = f"""SELECT l.trace, l.annotator, l.topic, l.start, l."end",
        reward NOT NULL OR how IS NULL
        FROM latest AS l CROSS JOIN events ON number = event WHERE l.trace {AMONG}"""
    rows = fetch(connection, query, numbers)
    return {(n, name, Topic(topic), (a, b)): bool(held) for n, name, topic, a, b, held in rows}


def imported_values(connection: Connection, trace: int) -> list[tuple[str, Event]]:
    """What imports set on the trace and nobody has changed since, each with whose it is."""
    query = f"{_CURRENT} AND (counter = 0 OR how = '{How.IMPORTED}')"
    rows = fetch(connection, query, [trace])
    found = [(name, load_event(*columns)) for _, name, *columns in rows]
    return [(name, event) for name, event in found if event.value is not None]


def touched_traces(connection: Connection, first: int, last: int) -> list[int]:
    query = "SELECT DISTINCT trace FROM latest WHERE trace BETWEEN ? AND ?"
    return column(connection, query, first, last)


def has_touched(connection: Connection, traces: int) -> bool:
    """Whether people have worked on at least so many."""
    return len(fetch(connection, "SELECT DISTINCT trace FROM latest LIMIT ?", traces)) == traces


def count_labelled_steps(connection: Connection, numbers: Collection[int]) -> int:
    """Steps of these traces that have anyone's label."""
    query = f"""SELECT count(*) FROM (SELECT DISTINCT l.trace, l.start, l."end" FROM latest AS l
        CROSS JOIN events ON number = event WHERE l.trace {AMONG} AND reward NOT NULL)"""
    return int(fetch(connection, query, numbers)[0][0])


def guidelines_used(connection: Connection, first: int, last: int) -> list[tuple[int, str, str]]:
    """Each trace, name and version of the guidelines that a current label has."""
    query = """SELECT DISTINCT l.trace, l.annotator, json_extract(detail, '$.guidelines') AS version
        FROM latest AS l CROSS JOIN events ON number = event
        WHERE l.trace BETWEEN ? AND ? AND reward NOT NULL AND version != ''"""
    return fetch(connection, query, first, last)
