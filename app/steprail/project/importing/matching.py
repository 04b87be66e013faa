"""Finding the project's trace that a file's labels speak of, when the file gives only an id."""

from collections import Counter

from steprail.domain.people import IMPORTED, RESOLVED, People
from steprail.domain.trace import Cut, Trace
from steprail.domain.work import TraceRecord, Work
from steprail.formats.readers.base import Attachment, record_of
from steprail.formats.records import BadRecord
from steprail.project.importing import by_position
from steprail.project.questions import by_turn
from steprail.store.file.database import Connection
from steprail.store.queries import records, traces

_MOST_NAMESAKES = 100
"""An id that more traces share says nothing of which one is meant."""


class TraceFinder:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.waiting: dict[str, dict[str, TraceRecord]] = {}
        """The first reading of each trace that is not written yet, by its id and then its key."""
        self.on_context = 0
        self.unplaced: Counter[str] = Counter()
        """Answers by turn that were left out, by their question."""

    def is_own_delivery(
        self, item: TraceRecord | Attachment, people: People, unnamed_too: bool
    ) -> bool:
        """Whether it is a row that this project exported.

        Such a row may hold only some steps, or neutral as correct, so it is no new trace or label.
        """
        names = [item.annotator] if isinstance(item, Attachment) else list(item.works)
        if len(names) != 1:
            return False
        resolved = names[0] == RESOLVED or (unnamed_too and names[0] == IMPORTED)
        disguised, name = people.is_pseudonym(names[0]), people.name_of(names[0])
        if isinstance(item, Attachment) and not (resolved or disguised):
            return False
        trace_id = item.id if isinstance(item, Attachment) else item.trace.id
        numbers = traces.numbers_by_id(self._connection, trace_id, _MOST_NAMESAKES)
        for known in records.load(self._connection, numbers).values() if numbers else ():
            erased = not known.trace.steps
            if (resolved or disguised) and (erased or (disguised and name in known.works)):
                return True
            if item.trace and _is_start_of(item.trace, known.trace, known.sheet(name).steps):
                others = resolved and known.works.keys() - {name}
                if others or (name in known.works and item.trace.key != known.trace.key):
                    return True
        return False

    def attach(self, item: Attachment) -> TraceRecord:
        record = self._placed(item)
        if item.review:
            record.works.setdefault(item.annotator, Work()).review = item.review
        if item.turn_answers:
            notes, left_out = by_turn.place(record.trace, item.turn_answers)
            record.works.setdefault(item.annotator, Work()).notes |= notes
            self.unplaced.update(it.question for it in left_out)
        return record

    def _placed(self, item: Attachment) -> TraceRecord:
        """Find the trace, and the cut, that labels by id and index speak of."""
        namesakes = self._namesakes(item.id, item.annotator)
        fitting = [(it.trace, cut) for it in namesakes or () if (cut := _fitting_cut(it, item))]
        if item.trace and len(fitting) > 1:
            fitting = [it for it in fitting if it[0].text == item.trace.text] or fitting
        if len(fitting) == 1:
            trace, cut = fitting[0]
            if not item.said or any(said.text is not None for said in item.said):
                return record_of(trace, item.annotator, item.said, cut)
            placed = by_position.place(trace, item)
            self.on_context += placed.on_context
            return placed.record
        if item.trace and not fitting:
            return record_of(item.trace, item.annotator, item.said)
        if fitting or namesakes is None:
            raise BadRecord(f"several traces have the id '{item.id}', so its labels have no place")
        if namesakes:
            raise BadRecord(f"its steps differ from those of the project's trace '{item.id}'")
        raise BadRecord(f"no trace has the id '{item.id}'; import the traces before their labels")

    def _namesakes(self, trace_id: str, annotator: str) -> list[TraceRecord] | None:
        """The traces with this id, stored or waiting; None if there are too many."""
        found = dict(self.waiting.get(trace_id, {}))
        numbers = traces.numbers_by_id(self._connection, trace_id, _MOST_NAMESAKES)
        if len(found) + len(numbers) >= _MOST_NAMESAKES:
            return None
        if numbers:
            stored = records.load(self._connection, numbers, annotator).values()
            found |= {record.trace.key: record for record in stored if record.trace.steps}
        return list(found.values())


def _is_start_of(row: Trace, whole: Trace, steps: Cut) -> bool:
    """A row's steps may have others' words in front of them."""
    ours = [whole.text_of(step) for step in steps if step.graded]
    theirs = [row.text_of(step) for step in row.steps if step.graded]
    fits = all(a.strip().endswith(b.strip()) for a, b in zip(theirs, ours, strict=False))
    return fits and 0 < len(theirs) <= len(ours) and whole.problem.strip() in row.problem


def _fitting_cut(known: TraceRecord, item: Attachment) -> Cut | None:
    """The annotator's own cut or else the trace's, if its steps are those that the file quotes."""
    trace = known.trace
    if item.trace and item.trace.problem not in ("", trace.problem):
        return None
    quoted = [(said.index, said.text) for said in item.said if said.text is not None]
    for cut in (known.sheet(item.annotator).steps, trace.steps):
        if all(0 <= i < len(cut) and trace.text_of(cut[i]) == text for i, text in quoted):
            return cut
    return None
