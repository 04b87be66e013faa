"""A record as a container yields it, and reading its values whatever saved them."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from steprail.formats import limits

Fields = dict[str, Any]


class Record(NamedTuple):
    place: str
    fields: Fields
    tabular: bool = False
    """From a spreadsheet, where numbers, truth values and lists may all be written as text."""


class Broken(NamedTuple):
    place: str
    cause: str


class BadRecord(ValueError):
    """What is wrong with one record. The caller knows the file and the place."""


UNDECODABLE = "\U0010fffd"
"""Stands for bytes that are not valid in the file's encoding."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?", re.A)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_QUOTED_ITEM = re.compile(_QUOTED, re.S)
_QUOTED_LIST = re.compile(rf"\[(?:[\s,]*+(?:{_QUOTED}))*+[\s,]*+\]", re.S)
_LONGEST_LITERAL = 1_000_000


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
    return clean(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def describe(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return "nothing" if value is None else names.get(type(value), "a number")


@lru_cache(maxsize=1024)
def normal(name: str) -> str:
    """A field's name without its case or spacing: "Reference Answer" is reference_answer."""
    return re.sub(r"[\s_-]+", "_", name.strip().strip("\ufeff\u200b")).casefold()


def path_to(fields: Any, key: str) -> tuple[str | int, ...] | None:
    """Where a key leads. Dots reach into objects and lists, unless a name holds them itself."""
    if isinstance(fields, list):
        head, _, rest = key.partition(".")
        names: Iterable[tuple[Any, str]] = (
            [(int(head), rest)] if head.isdecimal() and int(head[:9]) < len(fields) else []
        )
    elif not isinstance(fields, dict):
        return None
    elif key in fields:
        return (key,)
    else:
        names = _leading_names(fields, key)
    for name, rest in names:
        if not rest:
            return (name,)
        if tail := path_to(fields[name], rest):
            return (name, *tail)
    return None


def _leading_names(fields: Fields, key: str) -> Iterator[tuple[str, str]]:
    wanted = normal(key)
    for name in fields:
        if (own := normal(name)) == wanted:
            yield name, ""
        elif wanted.startswith(own + "."):
            yield name, wanted[len(own) + 1 :]


def lookup(fields: Any, key: str | None) -> Any:
    path = path_to(fields, key) if key else None
    for name in path or ():
        fields = fields[name]
    return fields if path else None


def without(fields: Fields, keys: Iterable[str | None]) -> Fields:
    """A copy that lacks the keys."""
    fields = dict(fields)
    for path in [path_to(fields, key) for key in keys if key]:
        if path and all(isinstance(name, str) for name in path):
            parent: Any = fields
            for name in path[:-1]:
                parent[name] = parent = dict(parent.get(name, {}))
            parent.pop(path[-1], None)
    return fields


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
    return re.sub(r"^(\d+)[.,]0$", r"\1", text.strip()) if tabular else text


def as_int(value: Any, name: str) -> int:
    text = (as_text(value, name) or "").strip().lstrip("'").replace("−", "-")
    if not (match := re.fullmatch(r"([+-]?\d{1,9})(?:[.,]0+)?", text)):
        raise BadRecord(f"'{name}' should be a whole number, but is {text[:40] or 'empty'}")
    return int(match[1])


def as_scalar(cell: Any) -> Any:
    """A spreadsheet cell's number or truth value, where its text is plainly one."""
    if not isinstance(cell, str) or len(cell) > 32:
        return cell
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if _NUMBER.fullmatch(cell) and json.dumps(number := json.loads(cell)) == cell:
        return number
    return cell


def as_structure(value: Any) -> Any:
    """The list or object that a cell spells as JSON or Python; anything else unchanged."""
    text = value.strip() if isinstance(value, str) else ""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    with suppress(ValueError, RecursionError):
        return clean(json.loads(text, strict=False))
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        if _QUOTED_LIST.fullmatch(text):  # Item by item, since NumPy prints lists without commas.
            items = (item.replace("\n", "\\n") for item in _QUOTED_ITEM.findall(text))
            return clean([ast.literal_eval(item) for item in items])
        if len(text) <= _LONGEST_LITERAL and isinstance(
            found := ast.literal_eval(text), list | dict
        ):
            return clean(found)
    return value
