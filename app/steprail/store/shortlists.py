"""Queries that pick traces out of a range of them, for the queue and for adjudication."""

from sqlalchemy import Connection, case, exists, func, select, tuple_

from steprail.domain.labels import JUDGE_RANK
from steprail.domain.work import Topic
from steprail.store.tables import events, latest, suggestions, traces


def keys(connection: Connection, first: int, last: int) -> list[tuple[int, str]]:
    query = select(traces.c.number, traces.c.key).where(traces.c.number.between(first, last))
    return [(number, key) for number, key in connection.execute(query)]


def least_confidence(
    connection: Connection, annotator: str, first: int, last: int
) -> list[tuple[int, float]]:
    """For each trace, that of the most doubtful suggestion on a step that has no label yet."""
    it, other = suggestions.c, suggestions.alias().c
    step = tuple_(it.trace, it.start, it.end)
    outranked = exists().where(
        tuple_(other.trace, other.start, other.end) == step,
        tuple_(case(JUDGE_RANK, value=other.judge, else_=0), other.number)
        > tuple_(case(JUDGE_RANK, value=it.judge, else_=0), it.number),
    )
    labelled = exists().where(
        tuple_(*latest.c["trace", "start", "end"]) == step,
        latest.c.annotator == annotator,
        latest.c.topic == Topic.LABEL.value,
        events.c.number == latest.c.event,
        events.c.reward.is_not(None),
    )
    confidence = func.coalesce(it.confidence, func.max(it.p_incorrect, 1 - it.p_incorrect))
    query = (
        select(it.trace, func.min(confidence))
        .where(it.trace.between(first, last), confidence.is_not(None), ~outranked, ~labelled)
        .group_by(it.trace)
    )
    return [(number, least) for number, least in connection.execute(query)]


def with_consequential_step(connection: Connection, first: int, last: int) -> list[int]:
    # Inside a JSON string the quotes would be escaped, so no text can pass for the field.
    marked = func.instr(traces.c.extras, '"consequential":true') > 0
    query = select(traces.c.number).where(traces.c.number.between(first, last), marked)
    return list(connection.scalars(query))


def with_differing_labels(connection: Connection, first: int, last: int) -> set[int]:
    """Traces where some step has two rewards, whoever gave them and however."""
    query = (
        select(latest.c.trace)
        .join_from(latest, events, latest.c.event == events.c.number)
        .where(latest.c.trace.between(first, last), events.c.reward.is_not(None))
        .group_by(*latest.c["trace", "start", "end"])
        .having(func.min(events.c.reward) < func.max(events.c.reward))
    )
    return set(connection.scalars(query))
