"""Each person's progress, and the queries behind the queue."""

from collections import Counter
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import NamedTuple

from steprail.domain.work import Progress
from steprail.store.queries.traces import REMOVED
from steprail.store.schema.bulk import AMONG, column, fetch, insert_rows

_TITLE_CHARS = 200


class Entry(NamedTuple):
    """What the queue shows of a trace."""

    id: str
    problem: str
    progress: Progress


class Totals(NamedTuple):
    finished_traces: int
    labelled_steps: int


_ENTRIES = f"""SELECT number, id, substr(problem, 1, {_TITLE_CHARS}), coalesce(labelled, 0),
    coalesce(nullif(total, 0), graded_steps), finished, coalesce(flag, '')
    FROM traces LEFT JOIN progress ON annotator = ? AND trace = number WHERE number {AMONG}"""
_REPLACE = ", ".join(f"{name} = excluded.{name}" for name in Progress._fields)


def save_progress(connection: Connection, rows: Iterable[tuple[str, int, Progress]]) -> None:
    values = [(annotator, trace, *state) for annotator, trace, state in rows]
    insert_rows(connection, "progress", values, f"ON CONFLICT DO UPDATE SET {_REPLACE}")


def entries(connection: Connection, annotator: str, numbers: Collection[int]) -> dict[int, Entry]:
    rows = fetch(connection, _ENTRIES, annotator, numbers)
    return {
        number: Entry(trace_id, title, Progress(labelled, total, bool(done), flag))
        for number, trace_id, title, labelled, total, done, flag in rows
    }


def finished(connection: Connection, annotator: str, first: int, last: int) -> set[int]:
    query = "SELECT trace FROM progress WHERE annotator = ? AND trace BETWEEN ? AND ? AND finished"
    return set(column(connection, query, annotator, first, last))


def flagged(connection: Connection, annotator: str) -> list[int]:
    query = "SELECT trace FROM progress WHERE annotator = ? AND flag != ''"
    return column(connection, query, annotator)


def totals(connection: Connection, annotator: str) -> Totals:
    query = f"""SELECT total(finished), total(labelled) FROM progress
        WHERE annotator = ? AND trace NOT IN {REMOVED}"""
    return Totals(*map(int, fetch(connection, query, annotator)[0]))


def labels_by_annotator(connection: Connection) -> Counter[str]:
    query = "SELECT annotator, sum(labelled) FROM progress GROUP BY annotator"
    return Counter(dict(fetch(connection, query)))


def annotators(connection: Connection, but: Collection[int] = ()) -> list[str]:
    """Those who have at least one label, on any trace but these."""
    query = f"SELECT DISTINCT annotator FROM progress WHERE labelled AND trace NOT {AMONG}"
    return sorted(column(connection, query, but))


def of(annotator: str, connection: Connection, first: int, last: int) -> list[tuple[int, Progress]]:
    """The person's progress on each trace that they have touched."""
    query = "SELECT * FROM progress WHERE annotator = ? AND trace BETWEEN ? AND ?"
    rows = fetch(connection, query, annotator, first, last)
    return [(number, Progress(*state)) for _, number, *state in rows]


def worked_on(connection: Connection, annotator: str) -> dict[int, bool]:
    """Whether the person has finished each trace that they have touched."""
    rows = fetch(connection, "SELECT trace, finished FROM progress WHERE annotator = ?", annotator)
    return {number: bool(done) for number, done in rows}


def forget_flagged(connection: Connection, flag: str) -> None:
    fetch(connection, "DELETE FROM progress WHERE flag = ?", flag)
