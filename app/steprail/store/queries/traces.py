"""Adding and reading traces."""

import json
from collections.abc import Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from steprail.domain.trace import Cut, Span, Trace
from steprail.store.queries import materials, meta_fields, search
from steprail.store.schema.bulk import AMONG, column, fetch, insert_rows, value
from steprail.store.schema.codec import dumps, load_cut
from steprail.store.schema.tables import ERASED, WITHDRAWN

REMOVED = "(SELECT number FROM traces WHERE removed NOT NULL)"
"""The traces that are withdrawn or erased."""
# One that is out in a pack may be labelled by now. Its holders are listed for the index's sake.
_UNTOUCHED_RAW = """SELECT number FROM traces WHERE number > ? AND strategy NOT NULL
    AND NOT EXISTS (SELECT 1 FROM latest WHERE trace = number)
    AND NOT EXISTS (
        SELECT 1 FROM deals WHERE annotator IN (SELECT DISTINCT annotator FROM deals)
        AND deals.key = traces.key AND state > 0
    ) ORDER BY number LIMIT ?"""


class Listing(NamedTuple):
    number: int
    key: str
    id: str
    gold: bool
    steps: int
    """Those that take labels."""


def count(connection: Connection) -> int:
    """The highest number. Withdrawn and erased traces have one too."""
    return value(connection, "SELECT max(number) FROM traces") or 0


def removed(connection: Connection) -> dict[int, int]:
    """WITHDRAWN or ERASED, for each trace that is out of the job."""
    return dict(fetch(connection, "SELECT number, removed FROM traces WHERE removed NOT NULL"))


def graded_steps(connection: Connection) -> int:
    """Of the traces in the job."""
    total = "SELECT total(graded_steps) FROM traces"
    return int(value(connection, f"SELECT ({total}) - ({total} WHERE removed NOT NULL)"))


def listed(connection: Connection, numbers: Collection[int]) -> list[Listing]:
    query = (
        f"SELECT number, key, id, gold, graded_steps FROM traces WHERE number {AMONG} ORDER BY 1"
    )
    return [Listing(*row) for row in fetch(connection, query, numbers)]


def add(connection: Connection, new: Mapping[int, Trace]) -> None:
    hashes = materials.document_hashes(new.values())
    rows = [_row(number, trace, materials.dump(trace, hashes)) for number, trace in new.items()]
    insert_rows(connection, "traces", rows)
    materials.add(connection, new, hashes)
    search.add(connection, new)
    meta_fields.note(connection, new.values())


def load(connection: Connection, numbers: Collection[int]) -> dict[int, Trace]:
    """Images come without their bytes, which `materials.image` reads."""
    rows = fetch(connection, f"SELECT * FROM traces WHERE number {AMONG}", numbers)
    further = materials.load(connection, {row[0]: row[15] for row in rows if row[15]})
    return {row[0]: from_row(row, further.get(row[0], {})) for row in rows}


def metas_holding(connection: Connection, text: str, first: int, last: int) -> list[str]:
    """The `meta`, as JSON, of those of these traces that have this text in it."""
    query = "SELECT meta FROM traces WHERE number BETWEEN ? AND ? AND instr(meta, ?)"
    return column(connection, query, first, last, text)


def numbers_by_key(connection: Connection, keys: Collection[str]) -> dict[str, int]:
    """Of those that are not erased."""
    query = f"SELECT key, number FROM traces WHERE key {AMONG} AND removed IS NOT {ERASED}"
    return dict(fetch(connection, query, keys))


def erased(connection: Connection, keys: Collection[str]) -> set[str]:
    query = f"SELECT key FROM traces WHERE key {AMONG} AND removed = {ERASED}"
    return set(column(connection, query, keys))


def numbers_by_id(connection: Connection, trace_id: str, limit: int = -1) -> list[int]:
    return column(connection, "SELECT number FROM traces WHERE id = ? LIMIT ?", trace_id, limit)


def ids_in_use(connection: Connection, ids: Collection[str]) -> set[str]:
    return {it for it in ids if numbers_by_id(connection, it, 1)}


def without_a_batch(connection: Connection) -> list[int]:
    """Those from format 0002, or from a pack, that are not erased."""
    query = f"SELECT number FROM traces WHERE batch IS NULL AND removed IS NOT {ERASED}"
    return column(connection, query)


def erased_without_a_batch(connection: Connection, trace_id: str) -> bool:
    query = f"SELECT 1 FROM traces WHERE id = ? AND batch IS NULL AND removed = {ERASED}"
    return bool(fetch(connection, query, trace_id))


def untouched_raw(connection: Connection, after: int, limit: int) -> list[int]:
    """Traces that were cut from raw text and that nobody has said anything about, or may have."""
    return column(connection, _UNTOUCHED_RAW, after, limit)


def set_cut(connection: Connection, number: int, steps: Cut, strategy: str) -> None:
    statement = "UPDATE traces SET steps = ?, graded_steps = ?, strategy = ? WHERE number = ?"
    fetch(connection, statement, dumps(steps), _graded(steps), strategy, number)


def set_extras(
    connection: Connection,
    number: int,
    whole: Mapping[str, Any],
    steps: Mapping[Span, Mapping[str, Any]],
) -> None:
    """Set what a machine found about a trace and its steps. None removes a field; others stay."""
    stored = value(connection, "SELECT extras FROM traces WHERE number = ?", number)
    old_whole, old_steps = _load_extras(stored)
    new_steps = {span: _updated(old_steps.get(span, {}), it) for span, it in steps.items()}
    kept = {span: it for span, it in (old_steps | new_steps).items() if it}
    if (extras := _dump_extras(_updated(old_whole, whole), kept)) != stored:
        fetch(connection, "UPDATE traces SET extras = ? WHERE number = ?", extras, number)


def _updated(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    both = {**old, **changes}
    return {name: it for name, it in both.items() if it is not None or name not in changes}


def _dump_extras(whole: Mapping[str, Any], steps: Mapping[Span, Mapping[str, Any]]) -> str | None:
    return dumps({"trace": whole, "steps": list(steps.items())}) if whole or steps else None


def _load_extras(stored: str | None) -> tuple[dict[str, Any], dict[Span, dict[str, Any]]]:
    extras = json.loads(stored) if stored else {"trace": {}, "steps": ()}
    return extras["trace"], {(start, end): values for (start, end), values in extras["steps"]}


def mark_gold(connection: Connection, numbers: Collection[int], gold: bool = True) -> None:
    fetch(connection, f"UPDATE traces SET gold = ? WHERE number {AMONG}", gold, numbers)


def _graded(steps: Cut) -> int:
    return sum(step.graded for step in steps)


def _row(number: int, it: Trace, its_materials: str | None) -> tuple[Any, ...]:
    """Whether it is withdrawn follows from the decisions."""
    head = number, it.key, it.id, _graded(it.steps), it.gold, it.strategy
    answers = it.reference_answer, it.final_answer
    body = it.problem, dumps(it.meta), dumps(it.steps), it.text
    extras = _dump_extras(it.extras, it.step_extras)
    return *head, *answers, *body, extras, it.batch or None, None, its_materials


def from_row(row: Sequence[Any], further: Mapping[str, Any]) -> Trace:
    """`further` has the fields that the row keeps in `materials`."""
    _, _, name, _, gold, strategy, reference, final, problem, meta, steps, text = row[:12]
    extras, step_extras = _load_extras(row[12])
    return Trace(
        id=name,
        problem=problem,
        text=text,
        steps=load_cut(steps),
        reference_answer=reference,
        final_answer=final,
        meta=json.loads(meta),
        strategy=strategy,
        gold=bool(gold),
        extras=extras,
        step_extras=step_extras,
        batch=row[13] or "",
        withdrawn=row[14] == WITHDRAWN,
        **further,
    )
