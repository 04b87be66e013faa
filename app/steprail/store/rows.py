"""Whether a stored row is one that Steprail could have written. SQLite keeps no checksums."""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache, lru_cache
from types import NoneType
from typing import Any

from steprail.domain.labels import How, Label, Note, Review, Reward, Suggestion
from steprail.domain.trace import Cut, digest
from steprail.domain.work import Topic
from steprail.store.codec import load_cut, load_event
from steprail.store.decisions import Kind
from steprail.store.tables import ERASED, WITHDRAWN, metadata

Row = Sequence[Any]
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What decoding a bad row may raise."""

_TYPES: dict[str, tuple[type, ...]] = {
    "INTEGER": (int,),
    "FLOAT": (float, int),
    "TEXT": (str,),
    "BLOB": (bytes,),
}
_PROPERTIES = {"project_id": str, "settings": dict, "meta_keys": list}


def is_sound(table: str, row: Row) -> bool:
    types = _column_types(table)
    if len(row) != len(types) or not all(map(isinstance, row, types)):
        return False
    try:
        return table not in _TESTS or _TESTS[table](row)
    except MALFORMED:
        return False


@cache
def _column_types(table: str) -> list[tuple[type, ...]]:
    return [
        _TYPES.get(str(column.type), (object,)) + (NoneType,) * bool(column.nullable)
        for column in metadata.tables[table].columns
    ]


def _trace(row: Row) -> bool:
    _, key, name, _, _, _, _, _, problem, meta, steps, text, extras, _, removed = row
    if removed == ERASED:
        return (problem, meta, steps, text, extras) == ("", "{}", "[]", "", None)
    if extras:
        found = json.loads(extras)
        about_steps = {(start, end): values for (start, end), values in found["steps"]}
        if not all(isinstance(it, dict) for it in (found["trace"], *about_steps.values())):
            return False
    cut = load_cut(steps)
    return (
        isinstance(json.loads(meta), dict)
        and removed in (None, WITHDRAWN)
        and _is_cut(cut)
        and all(step.end <= len(text) for step in cut)
        and bool(key == digest(name, problem, text))
    )


def _is_cut(cut: Cut) -> bool:
    return all(type(start) is type(end) is int and 0 <= start <= end for start, end, _ in cut)


def _event(row: Row) -> bool:
    _, counter, _, _, _, topic, _, _, reward, how, detail, _ = row
    return 0 <= counter < 2**62 and _is_value(topic, reward, how, detail)


@lru_cache(maxsize=64)
def _is_value(topic: str, reward: int | None, how: str | None, detail: str | None) -> bool:
    event = load_event(topic, 0, 0, reward, how, detail)
    if event.topic is not Topic(topic) or (reward is None and how not in (None, How.IMPORTED)):
        return False
    if isinstance(event.value, tuple):
        return _is_cut(event.value)
    return event.value is None or _has_its_types(event.value)


def _has_its_types(value: Label | Note | Review | Suggestion) -> bool:
    for field in fields(value):
        item = getattr(value, field.name)
        if isinstance(item, Suggestion):
            fits = _has_its_types(item)
        elif isinstance(field.default, tuple):
            fits = isinstance(item, tuple | list) and all(isinstance(it, str) for it in item)
        elif field.type in (float, float | None):
            fits = isinstance(item, int | float | None)
        else:
            fits = field.type not in (str, str | None) or isinstance(item, field.type)  # type: ignore[arg-type]
        if not fits:
            return False
    return True


def _property(row: Row) -> bool:
    return isinstance(json.loads(row[1]), _PROPERTIES.get(row[0], object))


_TESTS: dict[str, Callable[[Row], bool]] = {
    "traces": _trace,
    "events": _event,
    "properties": _property,
    "decisions": lambda row: row[0] in tuple(Kind) and 0 < row[2] < 2**62,
    "additions": lambda row: isinstance(json.loads(row[4]), dict),
    "suggestions": lambda row: row[4] in tuple(Reward),
}
