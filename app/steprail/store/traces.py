"""Adding and reading traces."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, exists, func, select

from steprail.domain.trace import Cut, Span, Trace
from steprail.store import search
from steprail.store.bulk import AMONG, fetch, insert_rows
from steprail.store.codec import dumps, load_cut
from steprail.store.tables import ERASED, WITHDRAWN, deals, latest, traces

_BY_NUMBER = select(traces).where(traces.c.number.in_(bindparam("numbers", expanding=True)))
_BY_ID = select(traces.c.number).where(traces.c.id == bindparam("id")).limit(bindparam("limit"))


REMOVED = "(SELECT number FROM traces WHERE removed NOT NULL)"
"""The traces that are withdrawn or erased."""


def count(connection: Connection) -> int:
    """The highest number. Withdrawn and erased traces have one too."""
    return connection.scalar(select(func.max(traces.c.number))) or 0


def removed(connection: Connection) -> dict[int, int]:
    """WITHDRAWN or ERASED, for each trace that is out of the job."""
    return dict(fetch(connection, "SELECT number, removed FROM traces WHERE removed NOT NULL"))


def erased_among(connection: Connection, numbers: Collection[int]) -> bool:
    query = f"SELECT 1 FROM traces WHERE number {AMONG} AND removed = {ERASED}"
    return bool(fetch(connection, query, json.dumps(list(numbers))))


def graded_steps(connection: Connection, numbers: Collection[int] | None = None) -> int:
    """Of these traces, or else of all that are in the job."""
    query = "SELECT coalesce(sum(graded_steps), 0) FROM traces"
    if numbers is not None:
        return int(fetch(connection, f"{query} WHERE number {AMONG}", json.dumps(numbers))[0][0])
    [(steps,)] = fetch(connection, f"SELECT ({query}) - ({query} WHERE removed NOT NULL)")
    return int(steps)


class Listing(NamedTuple):
    number: int
    key: str
    id: str
    gold: bool


def listed(connection: Connection, numbers: Collection[int]) -> list[Listing]:
    query = f"SELECT number, key, id, gold FROM traces WHERE number {AMONG} ORDER BY number"
    return [Listing(*row) for row in fetch(connection, query, json.dumps(list(numbers)))]


def add(connection: Connection, new: Mapping[int, Trace]) -> None:
    insert_rows(connection, traces, [_row(number, trace) for number, trace in new.items()])
    search.add(connection, new)


def load(connection: Connection, numbers: Collection[int]) -> dict[int, Trace]:
    rows = connection.execute(_BY_NUMBER, {"numbers": list(numbers)}).all()
    return {row.number: _trace(row) for row in rows}


def numbers_by_key(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    rows = connection.execute(select(traces.c.key, traces.c.number).where(traces.c.key.in_(keys)))
    return {key: number for key, number in rows}  # noqa: C416


def numbers_by_id(connection: Connection, trace_id: str, limit: int = -1) -> list[int]:
    return list(connection.scalars(_BY_ID, {"id": trace_id, "limit": limit}))


def ids_in_use(connection: Connection, ids: Collection[str]) -> set[str]:
    return set(connection.scalars(select(traces.c.id).where(traces.c.id.in_(ids)).distinct()))


def untouched_raw(connection: Connection, after: int, limit: int) -> list[int]:
    """Traces that were cut from raw text and that nobody has said anything about, or may have.

    One that is out in a pack may be labelled by now.
    """
    said = exists().where(latest.c.trace == traces.c.number)
    holders = select(deals.c.annotator).distinct().correlate(None)  # For the sake of the index.
    held = deals.c.annotator.in_(holders), deals.c.key == traces.c.key, deals.c.state > 0
    query = select(traces.c.number).where(
        traces.c.number > after, traces.c.strategy.is_not(None), ~said, ~exists().where(*held)
    )
    return list(connection.scalars(query.order_by(traces.c.number).limit(limit)))


def set_cut(connection: Connection, number: int, steps: Cut, strategy: str) -> None:
    connection.execute(
        traces.update().where(traces.c.number == number),
        {"steps": dumps(steps), "graded_steps": _graded(steps), "strategy": strategy},
    )


def set_extras(
    connection: Connection,
    number: int,
    whole: Mapping[str, Any],
    steps: Mapping[Span, Mapping[str, Any]],
) -> None:
    """Set what a machine found about a trace and its steps. None removes a field; others stay."""
    where = traces.c.number == number
    stored = connection.scalar(select(traces.c.extras).where(where))
    old_whole, old_steps = _load_extras(stored)
    new_steps = {span: _updated(old_steps.get(span, {}), it) for span, it in steps.items()}
    kept = {span: it for span, it in (old_steps | new_steps).items() if it}
    if (extras := _dump_extras(_updated(old_whole, whole), kept)) != stored:
        connection.execute(traces.update().where(where), {"extras": extras})


def _updated(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    both = {**old, **changes}
    return {name: it for name, it in both.items() if it is not None or name not in changes}


def _dump_extras(whole: Mapping[str, Any], steps: Mapping[Span, Mapping[str, Any]]) -> str | None:
    return dumps({"trace": whole, "steps": list(steps.items())}) if whole or steps else None


def _load_extras(stored: str | None) -> tuple[dict[str, Any], dict[Span, dict[str, Any]]]:
    extras = json.loads(stored) if stored else {"trace": {}, "steps": ()}
    return extras["trace"], {(start, end): values for (start, end), values in extras["steps"]}


def mark_gold(connection: Connection, numbers: Collection[int], gold: bool = True) -> None:
    connection.execute(traces.update().where(traces.c.number.in_(numbers)), {"gold": int(gold)})


def set_batch(connection: Connection, number: int, batch: str) -> None:
    connection.execute(traces.update().where(traces.c.number == number), {"batch": batch})


def _graded(steps: Cut) -> int:
    return sum(step.graded for step in steps)


def _row(number: int, trace: Trace) -> tuple[Any, ...]:
    extras = _dump_extras(trace.extras, trace.step_extras)
    return (
        *(number, trace.key, trace.id, _graded(trace.steps), trace.gold, trace.strategy),
        *(trace.reference_answer, trace.final_answer, trace.problem),
        *(dumps(trace.meta), dumps(trace.steps), trace.text, extras),
        trace.batch or None,
        None,
    )


def _trace(row: Row[Any]) -> Trace:
    extras, step_extras = _load_extras(row.extras)
    return Trace(
        id=row.id,
        problem=row.problem,
        text=row.text,
        steps=load_cut(row.steps),
        reference_answer=row.reference_answer,
        final_answer=row.final_answer,
        meta=json.loads(row.meta),
        strategy=row.strategy,
        gold=bool(row.gold),
        extras=extras,
        step_extras=step_extras,
        batch=row.batch or "",
        withdrawn=row.removed == WITHDRAWN,
    )
