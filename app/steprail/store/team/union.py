"""Moving rows from one project file into another, which numbers its traces differently."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from sqlite3 import Connection, IntegrityError
from typing import Any, NamedTuple

from steprail.domain.judges import REFERENCE
from steprail.domain.reference import DEALT_AS_WRONG
from steprail.domain.trace import Trace
from steprail.store.file.connecting import Damaged
from steprail.store.file.database import Database
from steprail.store.queries import materials, meta_fields, search, suggestions, traces
from steprail.store.schema.bulk import AMONG, fetch, insert_rows
from steprail.store.schema.codec import dumps
from steprail.store.schema.tables import ERASED, SUGGESTION_KEY
from steprail.store.team.people import FILED_UNDER

Rows = Sequence[tuple[Any, ...]]
"""As a table holds them, each starting with its number."""

_PAGE = 5000
_CONTENT = ("trace", "annotator", "topic", "start", '"end"', "reward", "how", "detail")
# An update is always refused, so an event that is known by its uid but differs raises an error.
_UNLESS_KNOWN = f"""ON CONFLICT (counter, uid) DO UPDATE SET counter = counter
    WHERE ({", ".join(_CONTENT)}) IS NOT ({", ".join(f"excluded.{it}" for it in _CONTENT)})"""
_GAIN_REASONING = f"""ON CONFLICT ({SUGGESTION_KEY})
    DO UPDATE SET reasoning = excluded.reasoning
    WHERE reasoning IS NULL AND excluded.reasoning IS NOT NULL AND reward IS excluded.reward"""


class Altered(Exception):
    """Two files hold the same event with different content."""


class LastRows(NamedTuple):
    """The last row of each table that only grows."""

    traces: int
    events: int
    suggestions: int


class Superseded(NamedTuple):
    changed: Counter[str]
    cleared: Counter[str]


def marks(connection: Connection) -> LastRows:
    queries = (f"SELECT coalesce(max(number), 0) FROM {table}" for table in LastRows._fields)
    return LastRows(*(fetch(connection, query)[0][0] for query in queries))


def pages(db: Database, table: str, last: int, where: str = "1", *values: Any) -> Iterator[Rows]:
    """In the order of arrival, in which an event comes after those that it replaces."""
    query = f"""SELECT * FROM {table} WHERE number > ? AND number <= ? AND {where}
        ORDER BY number LIMIT {_PAGE}"""
    after = 0
    while True:
        with db.read() as connection:
            rows = fetch(connection, query, after, last, *values)
        if not rows:
            return
        yield rows
        after = rows[-1][0]


def events_of(db: Database, names: Collection[str], last: int) -> Iterator[Rows]:
    return pages(db, "events", last, f"annotator {AMONG}", names)


def suggestions_but(db: Database, judges: Collection[str], known: int, last: int) -> Iterator[Rows]:
    """Those up to the number `known` are wanted only for reasoning that they may have gained."""
    wanted = f"(number > ? OR reasoning NOT NULL) AND judge NOT {AMONG}"
    return pages(db, "suggestions", last, wanted, known, judges)


def last_suggestion_but(connection: Connection, judges: Collection[str]) -> int:
    query = f"SELECT max(number) FROM suggestions WHERE judge NOT {AMONG}"
    return fetch(connection, query, judges)[0][0] or 0


def add_events(connection: Connection, rows: Rows, numbers: Mapping[int, int]) -> None:
    """`numbers` gives each trace's number here. Events on other traces are left behind."""
    moved = [(None, r[1], r[2], numbers[r[3]], *r[4:]) for r in rows if r[3] in numbers]
    try:
        insert_rows(connection, "events", moved, _UNLESS_KNOWN)
    except IntegrityError as error:
        raise Altered from error


def add_suggestions(connection: Connection, rows: Rows, numbers: Mapping[int, int]) -> None:
    moved = [(None, numbers[r[1]], *r[2:]) for r in rows if r[1] in numbers]
    insert_rows(connection, "suggestions", moved, _GAIN_REASONING)


def holds_events(connection: Connection, rows: Rows) -> bool:
    query = """SELECT count(*) FROM events WHERE counter = ? AND uid = ?"""
    return all(connection.execute(query, row[1:3]).fetchall()[0][0] for row in rows)


def keys(connection: Connection) -> dict[str, int]:
    """Of the traces that are not erased."""
    query = f"""SELECT key, number FROM traces
        WHERE number NOT IN (SELECT number FROM traces WHERE removed = {ERASED})"""
    return dict(fetch(connection, query))


def stored_forms(connection: Connection, numbers: Collection[int]) -> dict[int, tuple[Any, ...]]:
    """What two files may hold differently of the same trace: its steps, and then the rest."""
    query = f"""SELECT number, steps, gold, reference_answer, final_answer, meta, extras,
        materials, iif(materials IS NULL, '', problem) FROM traces WHERE number {AMONG}"""
    return {row[0]: row[1:] for row in fetch(connection, query, numbers)}


def revise(connection: Connection, number: int, old: Trace, new: Trace) -> None:
    """Change all that a trace holds besides its id and text. Its key must stay as it is."""
    if new.key != old.key:
        raise ValueError("a trace whose problem changes must keep the old one as first_problem")
    hashes = materials.document_hashes([new])
    steps = dumps(new.steps), sum(step.graded for step in new.steps)
    answers = new.reference_answer, new.final_answer
    body = new.strategy, new.problem, dumps(new.meta), materials.dump(new, hashes)
    connection.execute(
        """UPDATE traces SET steps = ?, graded_steps = ?, gold = ?, reference_answer = ?,
        final_answer = ?, strategy = ?, problem = ?, meta = ?, materials = ?, extras = NULL
        WHERE number = ?""",
        (*steps, new.gold, *answers, *body, number),
    )
    traces.set_extras(connection, number, new.extras, new.step_extras)
    materials.stop_using(connection, number, old)
    materials.add(connection, {number: new}, hashes)
    search.revise(connection, number, old, new)
    if new.meta != old.meta:
        meta_fields.note(connection, [new])
    if _answers(new) != _answers(old):
        suggestions.withdraw(connection, [number], [REFERENCE])


def _answers(trace: Trace) -> tuple[object, ...]:
    return trace.reference_answer, trace.final_answer, trace.extras.get(DEALT_AS_WRONG)


def bring_images(connection: Connection, source: Database, wanted: Collection[Trace]) -> None:
    """Those of these traces' images that the file lacks, one at a time."""
    for sha256 in materials.images_lacking(connection, wanted):
        with source.read() as theirs:
            data = materials.image(theirs, sha256)
        if data is None:
            raise Damaged(source.path, "one of its images is missing or has changed")
        materials.add_image(connection, data)


def touched_since(connection: Connection, since: LastRows, with_suggestions: bool) -> list[int]:
    query = "SELECT DISTINCT trace FROM {} WHERE number > ?"
    rows = fetch(connection, query.format("events"), since.events)
    if with_suggestions:
        rows += fetch(connection, query.format("suggestions"), since.suggestions)
    return sorted({number for (number,) in rows})


def events_since(connection: Connection, last: int) -> Counter[str]:
    query = f"""SELECT {FILED_UNDER}, sum(count) FROM (
        SELECT annotator, count(*) AS count FROM events WHERE number > ? GROUP BY annotator
    ) GROUP BY 1"""
    return Counter(dict(fetch(connection, query, last)))


def steps_reviewed_since(connection: Connection, last: int) -> int:
    query = """SELECT count(*) FROM (
        SELECT DISTINCT trace, start, "end" FROM events WHERE number > ? AND +topic = 'audit'
    )"""
    [(count,)] = fetch(connection, query, last)
    return int(count)


@contextmanager
def counting_replaced(connection: Connection, last: int) -> Iterator[Superseded]:
    """Counts by annotator, on leaving, the labels up to event `last` that gave way.

    For use in a transaction, whose rollback cleans up after an error.
    """
    found = Superseded(Counter(), Counter())
    connection.execute("CREATE TEMP TABLE replaced (event, annotator)")
    connection.execute(
        f"""CREATE TEMP TRIGGER count_replaced AFTER UPDATE ON main.latest
        WHEN old.event <= {int(last)}
        BEGIN INSERT INTO replaced VALUES (old.event, old.annotator); END"""
    )
    yield found
    query = """SELECT replaced.annotator, now.reward IS NULL, count(*)
        FROM replaced CROSS JOIN events AS was ON was.number = replaced.event
        CROSS JOIN latest AS l ON (l.trace, l.annotator, l.topic, l.start, l."end")
            = (was.trace, replaced.annotator, was.topic, was.start, was."end")
        CROSS JOIN events AS now ON now.number = l.event
        WHERE now.number > ? AND was.reward IS NOT NULL AND was.reward IS NOT now.reward
        GROUP BY 1, 2"""
    for name, cleared, count in fetch(connection, query, last):
        found[cleared][name] = count
    connection.execute("DROP TRIGGER count_replaced")
    connection.execute("DROP TABLE temp.replaced")
