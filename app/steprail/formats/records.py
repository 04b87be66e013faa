"""A record as a container yields it, and reading its values whatever saved them."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from steprail.domain.settings import MAX_STEPS
from steprail.formats import limits, literal

Fields = dict[str, Any]


class Record(NamedTuple):
    place: str
    fields: Fields
    tabular: bool = False
    """From a spreadsheet, where numbers, truth values and lists may all be written as text."""


class Broken(NamedTuple):
    place: str
    cause: str


Item = Record | Broken


class BadRecord(ValueError):
    """What is wrong with one record. The caller knows the file and the place."""


class NothingToGrade(BadRecord):
    """A sound record in which the model says nothing, such as a request that failed."""


UNDECODABLE = "\U0010fffd\udbad"
"""Stands for bytes that are not valid in the file's encoding. No valid text holds it."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?", re.A)
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,9})(?:[.,]0*)?(?:[eE]\+?0+)?")
_ID_SAVED_AS_FLOAT = re.compile(r"(\d+)[.,]0")
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")
_BLANKS = ("", "nan", "none", "null", "n/a", "na", "#n/a", "<na>")


def record(place: str, value: Any, tabular: bool = False) -> Record | Broken:
    if not isinstance(value, dict):
        return Broken(place, f"expected an object with named fields, found {describe(value)}")
    try:
        return Record(place, clean(value), tabular)
    except BadRecord as error:
        return Broken(place, str(error))


def clean(value: Any, depth: int = 0) -> Any:
    """The value as strict JSON: NaN becomes null, and a lone surrogate U+FFFD."""
    if isinstance(value, str):
        if value.isascii():
            return value
        if UNDECODABLE in value:
            raise BadRecord("it holds bytes that are not valid in the file's encoding")
        return _SURROGATE.sub("\ufffd", value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth >= limits.DEPTH:
        raise BadRecord(limits.TOO_DEEP)
    if isinstance(value, dict):
        return {clean(str(key)): clean(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clean(item, depth + 1) for item in value]
    return clean(_as_text_or_data_url(value) if isinstance(value, bytes) else str(value))


def _as_text_or_data_url(data: bytes) -> str:
    """Parquet keeps both text and images as bytes."""
    if data.startswith(_IMAGE_STARTS) or (data.startswith(b"BM") and b"\0" in data):
        return "data:;base64," + base64.b64encode(data).decode()
    return data.decode(errors="replace")


def check_step_count(count: int) -> None:
    if count > MAX_STEPS:
        raise BadRecord(limits.TOO_MANY_STEPS)


def describe(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return "nothing" if value is None else names.get(type(value), "a number")


@lru_cache(maxsize=2 * limits.FIELDS)
def normal(name: str) -> str:
    """A field's name without its case or spacing: "Reference Answer" is reference_answer."""
    return re.sub(r"[\s_-]+", "_", name.strip().strip("\ufeff\u200b")).casefold()


def _find(fields: Any, key: str) -> tuple[tuple[str | int, ...], Any] | None:
    """Dots reach into objects and lists, also those in a cell, unless a name holds them itself."""
    names: Iterable[tuple[Any, str]] = ()
    if isinstance(fields, dict):
        if key in fields:
            return (key,), fields[key]
        names = _leading_names(fields, key)
    elif isinstance(fields, list):
        head, _, rest = key.partition(".")
        if head.isdecimal() and len(head) < 9 and int(head) < len(fields):
            names = [(int(head), rest)]
    for name, rest in names:
        if not rest:
            return (name,), fields[name]
        if found := _find(as_structure(fields[name]), rest):
            return (name, *found[0]), found[1]
    return None


def _leading_names(fields: Fields, key: str) -> Iterator[tuple[str, str]]:
    wanted = normal(key)
    for name in fields:
        if (own := normal(name)) == wanted:
            yield name, ""
        elif wanted.startswith(own + "."):
            yield name, wanted[len(own) + 1 :]


def path_to(fields: Any, key: str) -> tuple[str | int, ...] | None:
    found = _find(fields, key)
    return found[0] if found else None


def lookup(fields: Any, key: str | None) -> Any:
    found = _find(fields, key) if key else None
    return found[1] if found else None


def without(fields: Fields, keys: Iterable[str | None]) -> Fields:
    """A copy that lacks the keys, and any object that held nothing else."""
    fields = dict(fields)
    for key in keys:
        if key and (path := path_to(fields, key)):
            _remove(fields, path)
    return fields


def _remove(fields: dict[Any, Any], path: tuple[str | int, ...]) -> None:
    name, rest = path[0], path[1:]
    if not rest:
        del fields[name]
    elif isinstance(inner := as_structure(fields[name]), dict):
        fields[name] = dict(inner)
        _remove(fields[name], rest)
        if not fields[name]:
            del fields[name]


def leaves(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value, a few levels down."""
    for name, value in fields.items():
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def as_text(value: Any, name: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        raise BadRecord(f"'{name}' should be text, but is {describe(value)}")
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_id(value: Any, name: str, tabular: bool) -> str:
    """007 stays 007, and 7 that a spreadsheet saved as 7.0 is 7 again."""
    text = as_text(value, name) or ""
    if not tabular:
        return text
    whole = _ID_SAVED_AS_FLOAT.fullmatch(text.strip())
    return whole[1] if whole else text.strip()


def is_blank(value: Any) -> bool:
    """Whether a value that should be a number or a label says that there is none."""
    return value is None or (isinstance(value, str) and value.strip().lower() in _BLANKS)


def whole_number(value: Any) -> int | None:
    if type(value) is int:
        return value
    if not isinstance(value, str | float):
        return None
    whole = _WHOLE_NUMBER.fullmatch(str(value).strip().lstrip("'").replace("−", "-"))
    return int(whole[1]) if whole else None


def as_int(value: Any, name: str) -> int:
    if (number := whole_number(value)) is None:
        found = describe(value) if isinstance(value, dict | list) else as_text(value, name)
        raise BadRecord(f"'{name}' should be a whole number, but is {(found or 'empty')[:40]}")
    return number


def as_scalar(cell: Any) -> Any:
    """A spreadsheet cell's number or truth value, where its text is plainly one."""
    if not isinstance(cell, str) or len(cell) > 32:
        return cell
    if cell in ("NaN", "nan"):
        return None
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if _NUMBER.fullmatch(cell) and json.dumps(number := json.loads(cell)) == cell:
        return number
    return cell


def as_structure(value: Any) -> Any:
    """The list or object that a cell spells as JSON or Python; anything else unchanged."""
    text = value.strip() if isinstance(value, str) else ""
    parsed = _parsed(text) if text[:1] + text[-1:] in ("[]", "{}") else None
    return value if parsed is None else parsed


@lru_cache(maxsize=4)
def _parsed(text: str) -> Any:
    """Cached, since each dotted key into a cell reads it again. Callers must not change it."""
    if not limits.too_many_brackets(text):
        with suppress(ValueError, RecursionError):
            return clean(json.loads(text, strict=False))
        with suppress(ValueError):
            return clean(literal.parse(text))
    return None


def unflattened(fields: Fields) -> Fields:
    """The nested record that a table holds in dotted columns, or spells out in its cells."""
    nested: Fields = {}
    groups: dict[str, Fields] = {}
    for name, cell in fields.items():
        head, _, rest = name.partition(".")
        if head and rest and head not in fields:
            nested[head] = groups.setdefault(head, {})
            nested[head][rest] = as_structure(cell)
        else:
            nested[name] = as_structure(cell)
    return nested
