"""Saving and reading what judges suggest."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, case, exists, func, select, tuple_

from steprail.domain.labels import JUDGE_RANK, Reward, Suggestion
from steprail.domain.trace import Span
from steprail.domain.work import Suggestions
from steprail.store.bulk import insert_rows
from steprail.store.tables import SUGGESTION_KEY, suggestions

_BY_TRACE = (
    select(suggestions)
    .where(suggestions.c.trace.in_(bindparam("numbers", expanding=True)))
    .order_by(suggestions.c.number)
)
_KEY = ", ".join(f'"{name}"' for name in SUGGESTION_KEY)


def save(connection: Connection, new: Iterable[tuple[int, Span, Suggestion]]) -> None:
    """A verdict that is already stored keeps its values, and can only gain its reasoning."""
    rows = [
        (
            *(None, trace, *span, int(s.reward), *s.source),
            *(s.model, s.note, s.confidence, s.p_incorrect, s.reasoning),
        )
        for trace, span, s in new
    ]
    gain = "UPDATE SET reasoning = excluded.reasoning WHERE reasoning IS NULL"
    insert_rows(connection, suggestions, rows, f"ON CONFLICT ({_KEY}) DO {gain}")


def load(connection: Connection, numbers: Collection[int]) -> dict[int, Suggestions]:
    found: dict[int, Suggestions] = defaultdict(dict)
    for row in connection.execute(_BY_TRACE, {"numbers": list(numbers)}).all():
        _, trace, start, end, reward, judge, model_hash, version, model, note, *scores = row
        confidence, p_incorrect, reasoning = scores
        suggestion = Suggestion(
            judge,
            Reward(reward),
            confidence,
            p_incorrect,
            reasoning,
            model,
            model_hash,
            version,
            note,
        )
        found[trace].setdefault((start, end), []).append(suggestion)
    return found


def count_steps(connection: Connection, numbers: Collection[int]) -> int:
    steps = select(*suggestions.c["trace", "start", "end"]).distinct()
    steps = steps.where(suggestions.c.trace.in_(numbers))
    return connection.scalar(select(func.count()).select_from(steps.subquery())) or 0


def traces_called_incorrect(connection: Connection, first: int, last: int) -> list[int]:
    """Traces with a step whose suggestion on screen is "incorrect"."""
    it, other = suggestions.c, suggestions.alias().c
    outranked = exists().where(
        tuple_(other.trace, other.start, other.end) == tuple_(it.trace, it.start, it.end),
        tuple_(case(JUDGE_RANK, value=other.judge, else_=0), other.number)
        > tuple_(case(JUDGE_RANK, value=it.judge, else_=0), it.number),
    )
    query = select(it.trace).where(it.trace.between(first, last), it.reward == -1, ~outranked)
    return list(connection.scalars(query.distinct()))


def discard(connection: Connection, trace: int, spans: Collection[Span]) -> None:
    it = suggestions.c
    connection.execute(
        suggestions.delete().where(it.trace == trace, tuple_(it.start, it.end).in_(spans))
    )


def withdraw(connection: Connection, numbers: Collection[int], judges: Collection[str]) -> None:
    it = suggestions.c
    connection.execute(suggestions.delete().where(it.trace.in_(numbers), it.judge.in_(judges)))


def discard_one(connection: Connection, trace: int, span: Span, suggestion: Suggestion) -> None:
    key = tuple_(*suggestions.c[SUGGESTION_KEY])
    connection.execute(suggestions.delete().where(key == (trace, *span, *suggestion.source)))
