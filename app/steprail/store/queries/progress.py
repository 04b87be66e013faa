"""Working out each person's progress again, after their labels or the settings have changed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from sqlite3 import Connection

from steprail.domain.settings import Settings
from steprail.domain.work import TraceRecord
from steprail.store.queries import outlines, properties, queue
from steprail.store.schema.bulk import in_pages
from steprail.store.team import deals, people

REASSIGNED = "reassigned"
"""The flag, in a pack, of a trace that was dealt to someone else."""
_PAGE = 200


def update(connection: Connection, page: Mapping[int, TraceRecord], settings: Settings) -> None:
    rows = (
        (name, number, record.sheet(name).progress(settings))
        for number, record in page.items()
        for name in record.works
    )
    queue.save_progress(connection, rows)


def refresh(
    connection: Connection,
    numbers: Iterable[int],
    settings: Settings,
    tick: Callable[[int], None] = lambda _: None,
) -> None:
    for page in in_pages(numbers, _PAGE):
        # An outline has no text to tell a hidden trace by, so it comes without its suggestions.
        found = outlines.load(connection, page, settings)
        update(connection, found, replace(settings, hide_suggestions=0))
        tick(len(page))


def pass_over_reassigned(connection: Connection, name: str) -> None:
    """In a pack, a trace that was taken away counts as finished, so that the keys pass over it."""
    for number in deals.of(connection, name, deals.State.REASSIGNED):
        state = queue.entries(connection, name, [number])[number].progress
        if not state.finished:
            state = state._replace(finished=True, flag=REASSIGNED)
            queue.save_progress(connection, [(name, number, state)])


def refile(connection: Connection, stale: Iterable[int] = ()) -> None:
    """After events came in by no merge: give each person one name, and their true progress."""
    moved = people.settle(connection, people.load(connection, people.on_events(connection)))
    refresh(connection, sorted({*moved, *stale}), properties.settings(connection))
