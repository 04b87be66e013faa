"""Full-text search over each trace's id, problem and text."""

import json
import re
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from steprail.domain.trace import Trace

# These scripts put no spaces between words, so each character is indexed as a word of its own
# and a query matches them as a phrase.
_UNSPACED = re.compile(
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff]"
)
_SHORTEST_PREFIX = 3


def _spaced(text: str) -> str:
    text = text.replace("\0", " ")
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def add(connection: Connection, new: Mapping[int, Trace]) -> None:
    rows = [(n, _spaced(f"{t.id}\n{t.problem}\n{t.text}")) for n, t in new.items()]
    if rows:
        connection.exec_driver_sql("INSERT INTO search (rowid, words) VALUES (?, ?)", rows)


def find(connection: Connection, phrases: Sequence[str]) -> list[int]:
    """The traces that hold every phrase. The last may be a word that is still being typed."""
    query = " ".join('"' + _spaced(phrase).replace('"', '""') + '"' for phrase in phrases)
    if re.search(rf"\w{{{_SHORTEST_PREFIX}}}$", _spaced(phrases[-1])):
        query += "*"
    found = connection.exec_driver_sql(
        "SELECT json_group_array(rowid) FROM search WHERE search MATCH ?", (query,)
    )
    numbers: list[int] = json.loads(found.scalar_one())
    return sorted(numbers)
