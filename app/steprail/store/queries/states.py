"""The model's hidden state at each quick verdict, and the critic's other queries."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from steprail.domain.judges import CRITIC, PRM, QUICK
from steprail.domain.labels import JudgeSource, Suggestion
from steprail.domain.trace import Span
from steprail.store.queries import suggestions
from steprail.store.schema.bulk import AMONG, column, fetch, insert_rows, value
from steprail.store.team.people import FILED_UNDER

_BY_CRITIC = f"judge = '{CRITIC}' AND prompt_version = ?"


def save(connection: Connection, source: str, trace: int, new: Mapping[Span, bytes]) -> None:
    rows = [(source, trace, *span, vector) for span, vector in new.items()]
    insert_rows(connection, "states", rows, "ON CONFLICT DO NOTHING")


def load(
    connection: Connection, source: str, numbers: Collection[int]
) -> dict[int, dict[Span, bytes]]:
    query = f"SELECT * FROM states WHERE source = ? AND trace {AMONG}"
    found: dict[int, dict[Span, bytes]] = defaultdict(dict)
    for _, trace, start, end, vector in fetch(connection, query, source, numbers):
        found[trace][start, end] = vector
    return found


class LastNumbers(NamedTuple):
    """The numbers of the last event, suggestion and state."""

    event: int = 0
    suggestion: int = 0
    state: int = 0


def marks(connection: Connection) -> LastNumbers:
    tables = "events", "suggestions", "states"
    return LastNumbers(*(value(connection, f"SELECT max(rowid) FROM {it}") or 0 for it in tables))


def source_of(judge: JudgeSource) -> str:
    """States are filed under the model and the prompt of a suggestion's source."""
    return " ".join(judge[1:])


def newest_source(connection: Connection) -> JudgeSource | None:
    """Of the scores that were stored last."""
    query = f"""SELECT judge, model_hash, prompt_version FROM suggestions
        WHERE judge IN ('{QUICK}', '{PRM}') AND p_incorrect NOT NULL ORDER BY number DESC LIMIT 1"""
    return next(map(tuple, fetch(connection, query)), None)


def any_suggested(connection: Connection, but: Collection[str]) -> bool:
    query = f"SELECT 1 FROM suggestions WHERE judge NOT {AMONG} LIMIT 1"
    return bool(fetch(connection, query, but))


def judged_after_labelling(connection: Connection, since: LastNumbers) -> bool:
    """Whether a trace that someone has worked on has gained a verdict or a state."""
    query = f"""SELECT 1 FROM latest WHERE trace IN (
        SELECT trace FROM suggestions WHERE number > ? AND judge != '{CRITIC}'
        UNION SELECT trace FROM states WHERE rowid > ?) LIMIT 1"""
    return bool(fetch(connection, query, since.suggestion, since.state))


def labellings(connection: Connection, first: int, last: int) -> Sequence[Sequence[Any]]:
    """Of the labels among these events, in order: trace, annotator, `how` and the judge in view."""
    query = f"""SELECT trace, {FILED_UNDER}, how, json_extract(detail, '$.shown.judge') FROM events
        WHERE number BETWEEN ? AND ? AND reward NOT NULL GROUP BY 1, 2, 3, 4 ORDER BY max(number)"""
    return fetch(connection, query, first, last)


def suggested_among(
    connection: Connection, numbers: Collection[int], but: Collection[str]
) -> set[int]:
    """Which of these traces have a suggestion from a judge that is not in `but`."""
    query = f"SELECT DISTINCT trace FROM suggestions WHERE trace {AMONG} AND judge NOT {AMONG}"
    return set(column(connection, query, numbers, but))


def read_among(connection: Connection, source: str, numbers: Collection[int]) -> set[int]:
    query = f"SELECT DISTINCT trace FROM states WHERE source = ? AND trace {AMONG}"
    return set(column(connection, query, source, numbers))


def judges(connection: Connection, first: int, last: int) -> list[Suggestion]:
    """An empty suggestion for each judge, model, prompt and what it saw, in these traces."""
    query = """SELECT DISTINCT judge, model, model_hash, prompt_version, coalesce(saw, '')
        FROM suggestions WHERE trace BETWEEN ? AND ?"""
    return [
        Suggestion(
            judge, None, model=model, model_hash=sha, prompt_version=version, saw=tuple(saw.split())
        )
        for judge, model, sha, version, saw in fetch(connection, query, first, last)
    ]


def uncriticised(
    connection: Connection, source: JudgeSource, version: str, first: int, last: int
) -> Sequence[int]:
    """Traces with a score for which the critic of this version has suggested nothing."""
    query = f"""SELECT DISTINCT trace FROM suggestions AS it WHERE trace BETWEEN ? AND ?
        AND (judge, model_hash, prompt_version) = (?, ?, ?)
        AND NOT EXISTS (SELECT 1 FROM suggestions WHERE model_hash = it.model_hash AND {_BY_CRITIC}
            AND (trace, start, "end") = (it.trace, it.start, it."end"))"""
    return column(connection, query, first, last, *source, version)


def replace_criticism(
    connection: Connection, trace: int, new: Sequence[tuple[Span, Suggestion]]
) -> None:
    """Unlike other judges, the critic changes its mind."""
    statement = f'DELETE FROM suggestions WHERE (trace, start, "end") = (?, ?, ?) AND {_BY_CRITIC}'
    connection.executemany(statement, [(trace, *span, it.prompt_version) for span, it in new])
    suggestions.save(connection, ((trace, *item) for item in new))


def criticised(connection: Connection, version: str, first: int, last: int) -> Sequence[int]:
    query = f"SELECT DISTINCT trace FROM suggestions WHERE trace BETWEEN ? AND ? AND {_BY_CRITIC}"
    return column(connection, query, first, last, version)


def withdraw_criticism(connection: Connection, version: str, numbers: Collection[int]) -> None:
    statement = f"DELETE FROM suggestions WHERE trace {AMONG} AND {_BY_CRITIC}"
    fetch(connection, statement, numbers, version)
