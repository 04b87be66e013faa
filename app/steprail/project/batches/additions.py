"""Taking back what an import added to traces that were already there, and putting it back.

Only the file into which the import was made knows of those additions. Settings are not taken back.
"""

from collections.abc import Iterator, Sequence

from steprail.domain.labels import Review
from steprail.domain.settings import Settings
from steprail.domain.work import Event, Topic, TraceRecord, Work
from steprail.store.file.database import Connection
from steprail.store.queries import events, progress, records, suggestions, traces
from steprail.store.team import batches, people
from steprail.store.team.batches import Addition


def take_back(connection: Connection, batch: str, settings: Settings) -> int:
    """Returns on how many traces. What a person has changed since stays as they left it."""
    count, marks = 0, batches.marked_as_gold(connection)
    for page in batches.of_batch(connection, batch, taken_back=False):
        remove(connection, page, settings)
        unmarked = [number for number, added in page if added.gold and marks[number] == 1]
        traces.mark_gold(connection, unmarked, False)
        count += len(page)
    batches.set_taken_back(connection, batch, True)
    return count


def remove(
    connection: Connection, page: Sequence[tuple[int, Addition]], settings: Settings
) -> None:
    held = records.load(connection, [number for number, _ in page])
    name_of = people.load(connection).name_of
    for number, added in page:
        standing = [(name_of(name), event) for name, event in added.events]
        events.take_back(connection, _unchanged(number, held[number], standing))
        for span, suggestion in added.suggestions:
            suggestions.discard_one(connection, number, span, suggestion)
    progress.refresh(connection, held, settings)


def put_back(connection: Connection, batch: str, settings: Settings) -> int:
    """Returns on how many traces. What anyone has set since stays."""
    count, name_of = 0, people.load(connection).name_of
    for page in batches.of_batch(connection, batch, taken_back=True):
        numbers = [number for number, _ in page]
        taken = events.ever_set(connection, numbers)
        for number, added in page:
            for name, event in added.events:
                if taken.get((number, name_of(name), event.topic, event.span)) is False:
                    events.append(connection, number, name_of(name), [event])
            suggestions.save(connection, ((number, *it) for it in added.suggestions))
            if added.gold:
                traces.mark_gold(connection, [number])
        progress.refresh(connection, numbers, settings)
        count += len(page)
    batches.set_taken_back(connection, batch, False)
    return count


def _unchanged(
    number: int, record: TraceRecord, added: Sequence[tuple[str, Event]]
) -> Iterator[events.Slot]:
    """A cut stays if the person has labelled on it since."""
    for name, event in sorted(added, key=lambda it: it[1].topic is Topic.CUT):
        work = record.works.get(name, Work())
        if value_in(work, event) == event.value and not (event.topic is Topic.CUT and work.labels):
            work.apply(event._replace(value=None))
            yield number, name, event.topic, event.span


def value_in(work: Work, event: Event) -> object:
    """What the work has where the event would set something."""
    if event.topic is Topic.LABEL:
        return work.labels.get(event.span)
    if event.topic is Topic.NOTE:
        return work.notes.get(event.span)
    if event.topic is Topic.AUDIT:
        return work.audits.get(event.span)
    if event.topic is Topic.CUT:
        return work.cut
    if event.topic is Topic.RANKING:
        return work.ranking
    return work.review if work.review != Review() else None
