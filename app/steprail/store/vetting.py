"""Checking every row of someone else's file before any of it is taken in.

`store.rows` judges one row at a time. A merge has a million to judge, so SQLite does most of it.
"""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from sqlalchemy import Connection

from steprail.domain.labels import How, Label, Note, Review, Reward, Suggestion
from steprail.domain.trace import Cut, Trace, digest
from steprail.store import decisions, history, properties, traces
from steprail.store.bulk import fetch
from steprail.store.codec import dumps, load_cut
from steprail.store.tables import ERASED
from steprail.store.union import Marks

LARGEST_COUNTER = 2**48
_PAGE = 2000
_HOWS = ", ".join(f"'{how}'" for how in How)
_KINDS = ", ".join(f"'{kind}'" for kind in decisions.Kind)


def _typed(kind: str, *columns: str, optional: bool = False) -> str:
    allowed = f"IN ('{kind}', 'null')" if optional else f"= '{kind}'"
    return " AND ".join(f'typeof("{column}") {allowed}' for column in columns)


_ON_A_STEP = 'start >= 0 AND "end" >= start'
_SOUND_ROWS = {
    "traces": f"""number > 0 AND {_typed("text", "key", "id", "problem", "text", "meta", "steps")}
        AND {_typed("text", "strategy", "reference_answer", "final_answer", optional=True)}
        AND {_typed("text", "batch", optional=True)} AND coalesce(removed, 1) IN (1, 2)
        AND json_valid(steps) AND json_valid(meta) AND meta LIKE '{{%'
        AND (extras IS NULL OR typeof(extras) = 'text' AND json_valid(extras))""",
    "events": f"""number > 0 AND {_typed("integer", "counter", "trace", "start", "end")}
        AND counter BETWEEN 0 AND {LARGEST_COUNTER} AND typeof(uid) = 'blob'
        AND (length(uid) = 16 OR length(uid) = 24 AND topic = 'cut' AND detail IS NOT NULL)
        AND typeof(annotator) = 'text' AND {_typed("text", "detail", "replaces", optional=True)}
        AND iif(topic IN ('label', 'note'), {_ON_A_STEP},
            topic IN ('review', 'cut') AND start = -1 AND "end" = -1)
        AND iif(reward IS NULL, coalesce(how, 'imported') = 'imported'
            AND (topic != 'label' OR detail IS NULL),
            topic = 'label' AND reward IN (-1, 0, 1) AND how IN ({_HOWS}))""",
    "suggestions": f"""number > 0 AND {_typed("integer", "trace", "start", "end")} AND {_ON_A_STEP}
        AND reward IN (-1, 0, 1) AND {_typed("text", "reasoning", optional=True)}
        AND {_typed("text", "judge", "model_hash", "prompt_version", "model", "note")}
        AND coalesce(confidence, 0) BETWEEN 0 AND 1 AND coalesce(p_incorrect, 0) BETWEEN 0 AND 1""",
    "deals": f"""{_typed("text", "annotator", "key", "comment")} AND state IN (0, 1, 2, 3)
        AND typeof(round) = 'integer' AND round BETWEEN 0 AND {LARGEST_COUNTER}""",
    "decisions": f"""{_typed("text", "subject", "value")} AND kind IN ({_KINDS})
        AND typeof(counter) = 'integer' AND counter BETWEEN 1 AND {LARGEST_COUNTER}""",
    "properties": f"{_typed('text', 'name', 'value')} AND json_valid(value)",
}


class Unsound(Exception):
    """Says what is wrong with the file, which the caller names."""


def vet(connection: Connection, last: Marks) -> None:
    if fetch(connection, "PRAGMA integrity_check(1)") != [("ok",)]:
        raise Unsound("its pages or indexes do not agree")
    for table, sound in _SOUND_ROWS.items():
        if fetch(connection, f"SELECT 1 FROM {table} WHERE ({sound}) IS NOT 1 LIMIT 1"):
            raise Unsound(f"one of its {table} has a value that Steprail never writes")
    lengths = _vet_texts(connection, last.traces)
    for table in ("events", "suggestions"):
        query = f'SELECT trace, max("end") FROM {table} NOT INDEXED GROUP BY trace'
        if any(end > lengths.get(trace, -2) for trace, end in fetch(connection, query)):
            raise Unsound(f"one of its {table} points outside its traces")
    _vet_details(connection, lengths)
    match properties.get(connection, "seal"):
        case None:
            pass
        case [int(until), seal] if until <= last.events and history.seal(connection, until) == seal:
            pass
        case _:
            raise Unsound("its labels are not those that were handed in")


def vetted_traces(connection: Connection, numbers: list[int]) -> dict[int, Trace]:
    """The full check, for those of a file's traces that the merge will read."""
    try:
        found = traces.load(connection, numbers)
        for trace in found.values():
            _vet_cut(trace.steps, len(trace.text))
            dumps([trace.meta, trace.extras, list(trace.step_extras.items())]).encode()
            if not all(type(it) is dict for it in (trace.extras, *trace.step_extras.values())):
                raise ValueError
            if not all(type(end) is int for span in trace.step_extras for end in span):
                raise ValueError
    except (ValueError, TypeError, LookupError, RecursionError):
        raise Unsound("the steps or the fields of one of its traces cannot be read") from None
    return found


def _vet_texts(connection: Connection, last: int) -> dict[int, int]:
    """Returns the length of each trace's text. Nothing of an erased one is ever taken in."""
    query = f"""SELECT number, key, id, problem, text, removed FROM traces
        WHERE number > ? AND number <= ? ORDER BY number LIMIT {_PAGE // 10}"""
    lengths, number = {}, 0
    while rows := fetch(connection, query, number, last):
        for number, key, trace_id, problem, text, removed in rows:
            if removed != ERASED and key != digest(trace_id, problem, text):
                raise Unsound(f"the text of its trace {number:,} has changed")
            lengths[number] = LARGEST_COUNTER if removed == ERASED else len(text)
    return lengths


def _vet_details(connection: Connection, lengths: Mapping[int, int]) -> None:
    query = f"""SELECT number, topic, trace, detail FROM events
        WHERE number > ? AND detail IS NOT NULL ORDER BY number LIMIT {_PAGE}"""
    fits = {"label": _fitting(Label, "reward", "how"), "note": _fitting(Note)}
    fits["review"] = _fitting(Review)
    decode, number = json.JSONDecoder().decode, 0
    while rows := fetch(connection, query, number):
        try:
            for number, topic, trace, detail in rows:  # noqa: B007
                if topic == "cut":
                    _vet_cut(load_cut(detail), lengths[trace])
                elif not fits[topic](value := decode(detail)):
                    raise ValueError
                elif "\\u" in detail:
                    dumps(value).encode()  # Half of a surrogate pair could never be exported.
        except (ValueError, TypeError, LookupError, RecursionError):
            raise Unsound(f"its event {number:,} cannot be read") from None


def _vet_cut(cut: Cut, length: int) -> None:
    reached = 0
    for start, end, _ in cut:
        if type(start) is not int or type(end) is not int or not reached <= start <= end <= length:
            raise ValueError
        reached = end
    if not cut:
        raise ValueError


@cache
def _fitting(kind: type[Label | Note | Review | Suggestion], *but: str) -> Callable[[Any], bool]:
    """Tells whether a JSON value has only the class's fields, each of its type."""
    hints = {name: hint for name, hint in get_type_hints(kind).items() if name not in but}
    tests = {name: _tests(hint) for name, hint in hints.items()}
    required = {it.name for it in fields(kind) if it.default is MISSING} - set(but)

    def fits(value: Any) -> bool:
        if type(value) is not dict or not required <= value.keys():
            return False
        for name, item in value.items():
            test = tests[name][type(item)]
            if test and not test(item):
                return False
        return True

    return fits


def _tests(hint: Any) -> dict[type, Callable[[Any], bool] | None]:
    """The JSON types that a field takes, each with any further test."""
    if hint in (str, bool, NoneType):
        return {hint: None}
    if hint is float:
        return {float: math.isfinite, int: lambda it: abs(it) < LARGEST_COUNTER}
    if hint is Reward:
        return {int: set(Reward).__contains__}
    if is_dataclass(hint):
        return {dict: _fitting(Suggestion)}
    if get_origin(hint) is tuple:
        return {list: lambda items: all(type(it) is str for it in items)}
    return {kind: test for member in get_args(hint) for kind, test in _tests(member).items()}
