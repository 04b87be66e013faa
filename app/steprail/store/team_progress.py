"""Everyone's progress on a range of traces."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from steprail.store.tables import progress


class Row(NamedTuple):
    trace: int
    labelled: int
    finished: int
    flag: str


def people(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(progress.c.annotator).distinct()))


def of(annotator: str, connection: Connection, first: int, last: int) -> list[Row]:
    query = select(*progress.c["trace", "labelled", "finished", "flag"])
    query = query.where(progress.c.annotator == annotator, progress.c.trace.between(first, last))
    return [Row(*row) for row in connection.execute(query).all()]
