"""Queries that pick traces out of a range of them, for the queue and for adjudication."""

from sqlite3 import Connection

from steprail.store.queries.suggestions import ON_SCREEN
from steprail.store.schema.bulk import column, fetch

_LEAST_CONFIDENCE = f"""SELECT trace, min(coalesce(confidence, max(p_incorrect, 1 - p_incorrect)))
    FROM suggestions AS it WHERE trace BETWEEN ? AND ?
    AND coalesce(confidence, p_incorrect) NOT NULL AND {ON_SCREEN} AND NOT EXISTS (
        SELECT 1 FROM latest AS l CROSS JOIN events AS e ON e.number = l.event
        WHERE (l.trace, l.annotator, l.topic, l.start, l."end")
            = (it.trace, ?, 'label', it.start, it."end") AND e.reward NOT NULL
    ) GROUP BY trace"""
_DIFFERING = """SELECT l.trace FROM latest AS l CROSS JOIN events ON number = event
    WHERE l.trace BETWEEN ? AND ? AND reward NOT NULL
    GROUP BY l.trace, l.start, l."end" HAVING min(reward) < max(reward)"""
# Inside a JSON string the quotes would be escaped, so no text can pass for a field.
_WITH_EXTRA = "SELECT number FROM traces WHERE number BETWEEN ? AND ? AND instr(extras, ?)"


def least_confidence(
    connection: Connection, annotator: str, first: int, last: int
) -> list[tuple[int, float]]:
    """For each trace, that of the most doubtful suggestion on a step that has no label yet."""
    return fetch(connection, _LEAST_CONFIDENCE, first, last, annotator)


def with_consequential_step(connection: Connection, first: int, last: int) -> list[int]:
    return column(connection, _WITH_EXTRA, first, last, '"consequential":true')


def with_rollouts(connection: Connection, first: int, last: int) -> list[int]:
    return column(connection, _WITH_EXTRA, first, last, '"rollouts":')


def with_differing_labels(connection: Connection, first: int, last: int) -> set[int]:
    """Traces where some step has two rewards, whoever gave them and however."""
    return set(column(connection, _DIFFERING, first, last))
