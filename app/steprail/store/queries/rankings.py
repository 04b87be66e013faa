"""The traces that answer one problem, and people's rankings of them."""

import json
from sqlite3 import Connection

from steprail.domain.ranking.order import Ranking
from steprail.store.schema.bulk import column, fetch

_PROBLEMS = "SELECT number, problem FROM traces WHERE number BETWEEN ? AND ?"
# Whoever has worked on a trace has a row in `progress`, which leads straight to their ranking.
_RANKINGS = """SELECT p.trace, detail FROM progress AS p CROSS JOIN latest AS l
    ON (l.trace, l.annotator, l.topic) = (p.trace, p.annotator, 'ranking')
    CROSS JOIN events ON number = event
    WHERE p.annotator = ? AND p.trace BETWEEN ? AND ? AND detail NOT NULL"""


def problems(connection: Connection, first: int, last: int) -> list[tuple[int, str]]:
    return fetch(connection, _PROBLEMS, first, last)


def of(annotator: str, connection: Connection, first: int, last: int) -> list[tuple[int, Ranking]]:
    rows = fetch(connection, _RANKINGS, annotator, first, last)
    return [(number, Ranking.from_json(json.loads(detail))) for number, detail in rows]


def ranked(connection: Connection, first: int, last: int) -> list[int]:
    """The traces that are in anyone's ranking, or were."""
    query = "SELECT DISTINCT trace FROM latest WHERE trace BETWEEN ? AND ? AND topic = 'ranking'"
    return column(connection, query, first, last)
