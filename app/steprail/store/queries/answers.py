"""The answers that stand to a question of some name, whichever version was asked."""

import json
from sqlite3 import Connection

from steprail.domain.labels import Answers, Note, Review
from steprail.store.schema.bulk import fetch
from steprail.store.schema.codec import dumps

_DISTINCT = """SELECT DISTINCT l.topic, json_extract(detail, '$.answers'),
    json_extract(detail, '$.asked') FROM latest AS l CROSS JOIN events ON number = event
    WHERE l.topic IN ('note', 'review') AND instr(detail, '"answers":') AND instr(detail, ?)"""
_VERSIONS = """SELECT DISTINCT given.key, json_extract(detail, '$.asked."' || given.key || '"')
    FROM latest AS l CROSS JOIN events ON number = event, json_each(detail, '$.answers') AS given
    WHERE l.trace BETWEEN ? AND ? AND l.topic IN ('note', 'review') AND instr(given.key, '"') = 0"""


def versions(connection: Connection, first: int, last: int) -> list[tuple[str, str | None]]:
    """The name and the version of each question that has an answer on these traces."""
    found = fetch(connection, _VERSIONS, first, last)
    return [_name_and_version(field, asked) for field, asked in found]


def under(connection: Connection, name: str) -> set[Note | Review]:
    """Each different one, in a note or a review that holds nothing else."""
    found: set[Note | Review] = set()
    for topic, answers, asked in fetch(connection, _DISTINCT, dumps(name).removesuffix('"')):
        kind, versions = Note if topic == "note" else Review, json.loads(asked or "{}")
        for field, value in json.loads(answers or "{}").items():
            own_name, version = _name_and_version(field, versions.get(field))
            if own_name == name:
                found.add(
                    kind(answers=Answers.of({name: value}), asked=Answers.of({name: version}))
                )
    return found


def _name_and_version(field: str, asked: str | None) -> tuple[str, str | None]:
    """An answer that is kept beside another version's is under NAME@VERSION."""
    name, _, version = field.partition("@")
    return name, version or asked
