"""Reading traces together with all that was said about them."""

from collections.abc import Collection

from sqlalchemy import Connection

from steprail.domain.work import Dossier
from steprail.store import events, suggestions, traces


def load(
    connection: Connection, numbers: Collection[int], annotator: str | None = None
) -> dict[int, Dossier]:
    """In import order. With `annotator`, nobody else's work is read."""
    found = traces.load(connection, numbers)
    works = events.works(connection, numbers, annotator)
    suggested = suggestions.load(connection, numbers)
    return {
        number: Dossier(trace, works[number], suggested[number])
        for number, trace in sorted(found.items())
    }
