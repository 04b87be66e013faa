"""Saving and reading what judges suggest."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import Any, NamedTuple

from steprail.domain.labels import JudgeSource, Reward, Suggestion
from steprail.domain.trace import Span
from steprail.domain.work import Suggestions
from steprail.store.schema.bulk import AMONG, fetch, insert_rows, value
from steprail.store.schema.tables import SUGGESTION_KEY

_GAIN_REASONING = f"""ON CONFLICT ({SUGGESTION_KEY})
    DO UPDATE SET reasoning = excluded.reasoning WHERE reasoning IS NULL"""
_LOAD = f"""SELECT trace, start, "end", judge, reward, confidence, p_incorrect, reasoning, model,
    model_hash, prompt_version, note, coalesce(calibration, ''), p_model, saw
    FROM suggestions WHERE trace {AMONG} ORDER BY number"""


def save(connection: Connection, new: Iterable[tuple[int, Span, Suggestion]]) -> None:
    """A verdict that is already stored keeps its values, and can only gain its reasoning."""
    rows = []
    for trace, span, it in new:
        said = it.model, it.note, it.confidence, it.p_incorrect, it.reasoning
        made = it.calibration or None, it.p_model, " ".join(it.saw) or None
        reward = None if it.reward is None else int(it.reward)
        rows.append((None, trace, *span, reward, *it.source, *said, *made))
    insert_rows(connection, "suggestions", rows, _GAIN_REASONING)


def load(connection: Connection, numbers: Collection[int]) -> dict[int, Suggestions]:
    found: dict[int, Suggestions] = defaultdict(dict)
    for trace, start, end, judge, reward, *rest, saw in fetch(connection, _LOAD, numbers):
        values: list[Any] = [*rest, tuple(saw.split()) if saw else ()]
        made = Suggestion(judge, None if reward is None else Reward(reward), *values)
        found[trace].setdefault((start, end), []).append(made)
    return found


def count_steps(connection: Connection, numbers: Collection[int]) -> int:
    steps = f'SELECT DISTINCT trace, start, "end" FROM suggestions WHERE trace {AMONG}'
    return int(value(connection, f"SELECT count(*) FROM ({steps})", numbers))


class Coverage(NamedTuple):
    """How far one source has got with a trace."""

    characters: int = 0
    steps: int = 0
    judged: int = 0
    explained: int = 0


def coverage(
    connection: Connection, numbers: Collection[int], source: JudgeSource, person: str
) -> dict[int, Coverage]:
    """Leaves out the traces that have an image, and those that the person has finished."""
    own = """FROM suggestions
        WHERE trace = traces.number AND (judge, model_hash, prompt_version) = (?, ?, ?)"""
    query = f"""SELECT number, length(problem) + length(text), graded_steps,
        (SELECT count(*) {own}), (SELECT count(reasoning) {own}) FROM traces WHERE number {AMONG}
        AND NOT coalesce(json_array_length(materials, '$.images'), 0)
        AND NOT EXISTS (SELECT 1 FROM progress
            WHERE annotator = ? AND annotator != '' AND trace = traces.number AND finished)"""
    rows = fetch(connection, query, *source, *source, numbers, person)
    return {number: Coverage(*counts) for number, *counts in rows}


def discard(connection: Connection, trace: int, spans: Collection[Span]) -> None:
    statement = 'DELETE FROM suggestions WHERE (trace, start, "end") = (?, ?, ?)'
    connection.executemany(statement, [(trace, *span) for span in spans])


def discard_one(connection: Connection, trace: int, span: Span, suggestion: Suggestion) -> None:
    statement = f"DELETE FROM suggestions WHERE ({SUGGESTION_KEY}) = (?, ?, ?, ?, ?, ?)"
    fetch(connection, statement, trace, *span, *suggestion.source)


def withdraw(connection: Connection, numbers: Collection[int], judges: Collection[str]) -> None:
    statement = f"DELETE FROM suggestions WHERE trace {AMONG} AND judge {AMONG}"
    fetch(connection, statement, numbers, judges)


def withdraw_what_saw_reference(connection: Connection, trace: int) -> None:
    fetch(connection, "DELETE FROM suggestions WHERE trace = ? AND instr(saw, 'reference_')", trace)
