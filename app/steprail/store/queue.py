"""Each person's progress, and the queries behind the queue."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, select, text

from steprail.domain.work import Progress
from steprail.store.bulk import AMONG, fetch, insert_rows
from steprail.store.tables import progress, traces
from steprail.store.traces import REMOVED

_TITLE_CHARS = 200


class Entry(NamedTuple):
    """What the queue shows of a trace."""

    id: str
    problem: str
    progress: Progress


class Totals(NamedTuple):
    finished_traces: int
    labelled_steps: int


_ENTRIES = (
    select(
        *traces.c["number", "id", "graded_steps"],
        func.substr(traces.c.problem, 1, _TITLE_CHARS).label("title"),
        *progress.c["labelled", "total", "finished", "flag"],
    )
    .outerjoin(
        progress,
        and_(progress.c.annotator == bindparam("name"), progress.c.trace == traces.c.number),
    )
    .where(traces.c.number.in_(bindparam("numbers", expanding=True)))
)
_FINISHED_AMONG = select(progress.c.trace).where(
    progress.c.annotator == bindparam("name"),
    progress.c.trace.between(bindparam("first"), bindparam("last")),
    progress.c.finished == 1,
)


def save_progress(connection: Connection, rows: Iterable[tuple[str, int, Progress]]) -> None:
    replace = ", ".join(f"{name} = excluded.{name}" for name in Progress._fields)
    values = [(annotator, trace, *state) for annotator, trace, state in rows]
    insert_rows(
        connection, progress, values, f"ON CONFLICT (annotator, trace) DO UPDATE SET {replace}"
    )


def entries(connection: Connection, annotator: str, numbers: Collection[int]) -> dict[int, Entry]:
    found = {}
    rows = connection.execute(_ENTRIES, {"name": annotator, "numbers": list(numbers)})
    for row in rows:
        total = row.total or row.graded_steps
        state = Progress(row.labelled or 0, total, bool(row.finished), row.flag or "")
        found[row.number] = Entry(row.id, row.title, state)
    return found


def finished(connection: Connection, annotator: str, first: int, last: int) -> set[int]:
    bounds = {"name": annotator, "first": first, "last": last}
    return set(connection.scalars(_FINISHED_AMONG, bounds))


def flagged(connection: Connection, annotator: str) -> list[int]:
    query = select(func.json_group_array(progress.c.trace))
    query = query.where(progress.c.annotator == annotator, progress.c.flag != "")
    numbers: list[int] = json.loads(connection.execute(query).scalar_one())
    return numbers


def totals(connection: Connection, annotator: str) -> Totals:
    query = select(func.total(progress.c.finished), func.total(progress.c.labelled))
    query = query.where(progress.c.annotator == annotator, text(f"trace NOT IN {REMOVED}"))
    sums = connection.execute(query).one()
    return Totals(*map(int, sums))


def totals_by_annotator(connection: Connection) -> defaultdict[str, Totals]:
    sums = func.total(progress.c.finished), func.total(progress.c.labelled)
    rows = connection.execute(select(progress.c.annotator, *sums).group_by(progress.c.annotator))
    found = {name: Totals(int(done), int(labelled)) for name, done, labelled in rows}
    return defaultdict(lambda: Totals(0, 0), found)


def annotators(connection: Connection, but: Collection[int] = ()) -> list[str]:
    """Those who have at least one label, on any trace but these."""
    query = f"SELECT DISTINCT annotator FROM progress WHERE labelled AND trace NOT {AMONG}"
    return sorted(name for (name,) in fetch(connection, query, json.dumps(list(but))))


def worked_on(connection: Connection, annotator: str) -> dict[int, bool]:
    """Whether the person has finished each trace that they have touched."""
    query = select(*progress.c["trace", "finished"]).where(progress.c.annotator == annotator)
    return {number: bool(done) for number, done in connection.execute(query).all()}


def forget_flagged(connection: Connection, flag: str) -> None:
    connection.execute(progress.delete().where(progress.c.flag == flag))
