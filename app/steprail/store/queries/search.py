"""Full-text search over each trace's id, problem and text, and lookup by a field of its meta."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import Any

from steprail.domain.trace import Trace
from steprail.store.queries.meta_fields import leaves
from steprail.store.schema.bulk import value

# These scripts put no spaces between words, so each character is indexed as a word of its own
# and a query matches them as a phrase.
_UNSPACED = re.compile(
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff]"
)
_SHORTEST_PREFIX = 3
_PLENTY = 10_000
"""A word in this many traces is taken as whole: as a prefix it would cost several times more."""


def _spaced(text: str) -> str:
    text = text.replace("\0", " ")
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def _meta_word(key: str, value: str) -> str:
    """One word that stands for a field having a value. Its first character is one nobody types."""
    return " \ue000" + hashlib.sha256(ascii((key, value.casefold())).encode()).hexdigest()[:16]


def _meta_words(meta: Mapping[str, Any]) -> Iterator[str]:
    for name, held in leaves(meta):
        for item in held if isinstance(held, list) else [held]:
            if not isinstance(item, dict | list):
                yield _meta_word(name, item if isinstance(item, str) else json.dumps(item))


def _words(trace: Trace) -> str:
    return _spaced(f"{trace.id}\n{trace.problem}\n{trace.text}") + "".join(_meta_words(trace.meta))


def add(connection: Connection, new: Mapping[int, Trace]) -> None:
    rows = [(number, _words(trace)) for number, trace in new.items()]
    connection.executemany("INSERT INTO search (rowid, words) VALUES (?, ?)", rows)


def forget(connection: Connection, number: int, old: Trace) -> None:
    """The index keeps no text, so it must be told the old words. They linger until `purge`."""
    statement = "INSERT INTO search (search, rowid, words) VALUES ('delete', ?, ?)"
    connection.execute(statement, (number, _words(old)))


def purge(connection: Connection) -> None:
    connection.execute("INSERT INTO search (search) VALUES ('optimize')")


def find(
    connection: Connection, phrases: Sequence[str], fields: Sequence[tuple[str, str]]
) -> list[int]:
    """The traces that hold every phrase, and have every field's value or a list with it.

    The last phrase may be a word that is still being typed.
    """
    terms = [*(_meta_word(*field) for field in fields), *map(_spaced, phrases)]
    query = " ".join('"' + term.replace('"', '""') + '"' for term in terms)
    numbers = _matching(connection, query)
    unfinished = phrases and re.search(rf"\w{{{_SHORTEST_PREFIX}}}$", terms[-1])
    if unfinished and len(numbers) < _PLENTY:
        numbers = _matching(connection, query + "*")
    return numbers


def _matching(connection: Connection, query: str) -> list[int]:
    select = "SELECT json_group_array(rowid) FROM search WHERE search MATCH ?"
    return sorted(json.loads(value(connection, select, query)))
