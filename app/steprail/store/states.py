"""The model's hidden state at each quick verdict, and the critic's other queries."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    Integer,
    Text,
    column,
    exists,
    func,
    literal_column,
    select,
    tuple_,
)

from steprail.domain.labels import Suggestion
from steprail.domain.trace import Span
from steprail.store import suggestions as stored_suggestions
from steprail.store.bulk import insert_rows
from steprail.store.people import FILED_UNDER
from steprail.store.tables import events, latest, states, suggestions

CRITIC = "critic"
_ROW = column("rowid", Integer)


def save(connection: Connection, source: str, trace: int, new: Mapping[Span, bytes]) -> None:
    rows = [(source, trace, *span, vector) for span, vector in new.items()]
    insert_rows(connection, states, rows, "ON CONFLICT DO NOTHING")


def load(
    connection: Connection, source: str, numbers: Collection[int]
) -> dict[int, dict[Span, bytes]]:
    it = states.c
    query = select(it.trace, it.start, it.end, it.vector)
    found: dict[int, dict[Span, bytes]] = defaultdict(dict)
    for trace, start, end, vector in connection.execute(
        query.where(it.source == source, it.trace.in_(numbers))
    ).all():
        found[trace][start, end] = vector
    return found


class Marks(NamedTuple):
    """The numbers of the last event, suggestion and state."""

    event: int = 0
    suggestion: int = 0
    state: int = 0


def marks(connection: Connection) -> Marks:
    lasts = (select(func.max(_ROW)).select_from(it) for it in (events, suggestions, states))
    return Marks(*(connection.scalar(query) or 0 for query in lasts))


def newest_source(connection: Connection) -> str:
    return connection.scalar(select(states.c.source).order_by(_ROW.desc()).limit(1)) or ""


def any_suggested(connection: Connection, but: Collection[str]) -> bool:
    return bool(connection.scalar(select(exists().where(suggestions.c.judge.not_in(but)))))


def judged_after_labelling(connection: Connection, since: Marks) -> bool:
    """Whether a trace that someone has worked on has gained a verdict or a state."""
    it = suggestions.c
    new = (
        select(it.trace).where(it.number > since.suggestion, it.judge != CRITIC),
        select(states.c.trace).where(since.state < _ROW),
    )
    return any(
        connection.scalar(select(exists().where(latest.c.trace.in_(traces)))) for traces in new
    )


def labellings(connection: Connection, first: int, last: int) -> Sequence[Sequence[Any]]:
    """Of the labels among these events, in order: trace, annotator, `how` and the judge in view."""
    it = events.c
    kind = (
        it.trace,
        literal_column(FILED_UNDER, Text),
        it.how,
        func.json_extract(it.detail, "$.shown.judge"),
    )
    query = select(*kind).where(it.number.between(first, last), it.reward.is_not(None))
    return connection.execute(query.group_by(*kind).order_by(func.max(it.number))).all()


def suggested_among(
    connection: Connection, numbers: Collection[int], but: Collection[str]
) -> set[int]:
    """Which of these traces have a suggestion from a judge that is not in `but`."""
    it = suggestions.c
    query = select(it.trace).where(it.trace.in_(numbers), it.judge.not_in(but))
    return set(connection.scalars(query.distinct()))


def read_among(connection: Connection, source: str, numbers: Collection[int]) -> set[int]:
    query = select(states.c.trace).where(states.c.source == source, states.c.trace.in_(numbers))
    return set(connection.scalars(query.distinct()))


def judges(connection: Connection, first: int, last: int) -> Sequence[Sequence[Any]]:
    """Each judge, model hash, prompt version and model that suggests something in these traces."""
    query = select(*suggestions.c["judge", "model_hash", "prompt_version", "model"]).distinct()
    return connection.execute(query.where(suggestions.c.trace.between(first, last))).all()


def uncriticised(
    connection: Connection, source: str, version: str, first: int, last: int
) -> Sequence[int]:
    """Traces with a state for which the critic of this version has suggested nothing."""
    it, said = states.c, suggestions.c
    suggested = exists().where(
        tuple_(said.trace, said.start, said.end) == tuple_(it.trace, it.start, it.end),
        said.judge == CRITIC,
        said.model_hash == source.partition(" ")[0],
        said.prompt_version == version,
    )
    query = select(it.trace).where(it.source == source, it.trace.between(first, last), ~suggested)
    return connection.scalars(query.distinct()).all()


def replace_criticism(
    connection: Connection, trace: int, new: Sequence[tuple[Span, Suggestion]]
) -> None:
    """Unlike other judges, the critic changes its mind."""
    it = suggestions.c
    if new:
        connection.execute(
            suggestions.delete().where(
                it.trace == trace,
                it.judge == CRITIC,
                it.prompt_version == new[0][1].prompt_version,
                tuple_(it.start, it.end).in_([span for span, _ in new]),
            )
        )
        stored_suggestions.save(connection, ((trace, *item) for item in new))


def criticised(connection: Connection, version: str, first: int, last: int) -> Sequence[int]:
    it = suggestions.c
    query = select(it.trace).where(
        it.trace.between(first, last), it.judge == CRITIC, it.prompt_version == version
    )
    return connection.scalars(query.distinct()).all()


def withdraw_criticism(connection: Connection, version: str, numbers: Collection[int]) -> None:
    it = suggestions.c
    connection.execute(
        suggestions.delete().where(
            it.trace.in_(numbers), it.judge == CRITIC, it.prompt_version == version
        )
    )
