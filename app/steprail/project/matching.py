"""Finding the project's trace that a file's labels speak of, when the file gives only an id."""

from steprail.domain.people import IMPORTED, RESOLVED, People
from steprail.domain.trace import Cut
from steprail.domain.work import Dossier
from steprail.formats.readers.base import Attachment, dossier_of
from steprail.formats.records import BadRecord
from steprail.store import dossiers, traces
from steprail.store.database import Connection

_MOST_NAMESAKES = 100
"""An id that more traces share says nothing of which one is meant."""


class Matcher:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.waiting: dict[str, dict[str, Dossier]] = {}
        """The first dossier of each trace that is not written yet, by its id and then its key."""
        self.by_position = 0

    def is_own_delivery(
        self, item: Dossier | Attachment, people: People, unnamed_too: bool
    ) -> bool:
        """Whether it is a row that this project exported, under a pseudonym or resolved.

        Such a row may hold only some steps, or neutral as correct, so it is no new trace or label.
        """
        names = [item.annotator] if isinstance(item, Attachment) else list(item.works)
        resolved = (RESOLVED, IMPORTED) if unnamed_too else (RESOLVED,)
        if len(names) != 1 or not (names[0] in resolved or people.is_pseudonym(names[0])):
            return False
        trace_id = item.id if isinstance(item, Attachment) else item.trace.id
        numbers = traces.numbers_by_id(self._connection, trace_id, _MOST_NAMESAKES)
        found = dossiers.load(self._connection, numbers).values()
        erased = any(not it.trace.steps for it in found)
        if names[0] in resolved:
            problem = item.trace.problem if item.trace else ""
            labelled = (it for it in found if it.works.keys() - set(resolved))
            return erased or any(it.trace.problem.strip() in problem for it in labelled)
        return erased or any(people.name_of(names[0]) in it.works for it in found)

    def attach(self, item: Attachment) -> Dossier:
        """Find the trace, and the cut, that labels by id and index speak of."""
        namesakes = self._namesakes(item.id, item.annotator)
        fitting = [(it.trace, cut) for it in namesakes or () if (cut := _fitting_cut(it, item))]
        if item.trace and len(fitting) > 1:
            fitting = [it for it in fitting if it[0].text == item.trace.text] or fitting
        if len(fitting) == 1:
            trace, cut = fitting[0]
            dossier = dossier_of(trace, item.annotator, item.said, cut)
            unchecked = all(said.text is None for said in item.said)
            self.by_position += bool(item.said and unchecked and trace.strategy)
            return dossier
        if item.trace and not fitting:
            return dossier_of(item.trace, item.annotator, item.said)
        if fitting or namesakes is None:
            raise BadRecord(f"several traces have the id '{item.id}', so its labels have no place")
        if namesakes:
            raise BadRecord(f"its steps differ from those of the project's trace '{item.id}'")
        raise BadRecord(f"no trace has the id '{item.id}'; import the traces before their labels")

    def _namesakes(self, trace_id: str, annotator: str) -> list[Dossier] | None:
        """The traces with this id, stored or waiting; None if there are too many."""
        found = dict(self.waiting.get(trace_id, {}))
        numbers = traces.numbers_by_id(self._connection, trace_id, _MOST_NAMESAKES)
        if len(found) + len(numbers) >= _MOST_NAMESAKES:
            return None
        if numbers:
            stored = dossiers.load(self._connection, numbers, annotator).values()
            found |= {dossier.trace.key: dossier for dossier in stored if dossier.trace.steps}
        return list(found.values())


def _fitting_cut(known: Dossier, item: Attachment) -> Cut | None:
    """The annotator's own cut or else the trace's, if its steps are those that the file quotes."""
    trace = known.trace
    if item.trace and item.trace.problem not in ("", trace.problem):
        return None
    quoted = [(said.index, said.text) for said in item.said if said.text is not None]
    for cut in (known.sheet(item.annotator).steps, trace.steps):
        if all(0 <= i < len(cut) and trace.text_of(cut[i]) == text for i, text in quoted):
            return cut
    return None
