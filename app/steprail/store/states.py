"""The model's hidden state at each quick verdict."""

from collections.abc import Mapping

from sqlalchemy import Connection

from steprail.domain.trace import Span
from steprail.store.bulk import insert_rows
from steprail.store.tables import states


def save(connection: Connection, source: str, trace: int, new: Mapping[Span, bytes]) -> None:
    rows = [(source, trace, *span, vector) for span, vector in new.items()]
    insert_rows(connection, states, rows, "ON CONFLICT DO NOTHING")
