"""Everyone's progress on a range of traces."""

from sqlalchemy import Connection, select

from steprail.store.tables import progress


def people(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(progress.c.annotator).distinct()))


def of(
    annotator: str, connection: Connection, first: int, last: int
) -> list[tuple[int, int, int, str]]:
    """For each trace: its number, the labels, whether it is finished, and its flag."""
    query = select(*progress.c["trace", "labelled", "finished", "flag"])
    query = query.where(progress.c.annotator == annotator, progress.c.trace.between(first, last))
    return [tuple(row) for row in connection.execute(query).all()]
