"""Which traces have labels, and who has seen suggestions, kept up from the events."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from steprail.assist.judges.evidence import can_judge
from steprail.domain.judgement import TAKEN_WHOLESALE
from steprail.domain.judges import MODEL_FREE, REFERENCE
from steprail.domain.labels import How
from steprail.project.project import Project
from steprail.store.queries import states
from steprail.store.schema.bulk import in_pages

_EVENTS_A_PAGE, _TRACES_A_PAGE = 400, 100
"""Each read holds up the expert's commits, so it must take about a millisecond."""
_SWAYED = (How.CONFIRMED, How.OVERRIDDEN)


class History:
    def __init__(self, project: Project) -> None:
        self.advised: set[str] = set()
        """The people who have labelled a step with a model's suggestion in view."""
        self._project, self._read_to = project, 0
        self._unaided: dict[int, None] = {}
        self._aided: dict[int, None] = {}
        self._readable: dict[int, bool] = {}

    def update(self) -> "History":
        last = self._project.query(states.marks).event
        for first in range(self._read_to + 1, last + 1, _EVENTS_A_PAGE):
            rows = self._project.query(states.labellings, first, first + _EVENTS_A_PAGE - 1)
            for trace, annotator, how, shown in rows:
                if shown and shown not in MODEL_FREE:
                    self.advised.add(annotator)
                if how not in TAKEN_WHOLESALE:
                    order = (
                        self._aided
                        if shown not in (None, REFERENCE) or how in _SWAYED
                        else self._unaided
                    )
                    order.pop(trace, None)
                    order[trace] = None
        self._read_to = last
        return self

    def labelled(self) -> list[int]:
        """The latest first, and those with unaided labels before the rest."""
        removed = self._project.left_out()
        latest = dict.fromkeys(chain(reversed(self._unaided), reversed(self._aided)))
        return [number for number in latest if number not in removed]

    def judged(self, most: int) -> list[int]:
        """Of the labelled traces that a model has judged, the latest `most` of either kind."""
        removed = self._project.left_out()
        kinds = (
            self._judged([number for number in reversed(it) if number not in removed])
            for it in (self._unaided, self._aided)
        )
        return list(dict.fromkeys(number for kind in kinds for number in islice(kind, most)))

    def unread(self, source: str) -> Iterator[int]:
        """The labelled traces that the model can read, and of which it has kept no state."""
        for page in in_pages(self.labelled(), _TRACES_A_PAGE):
            read = self._project.query(states.read_among, source, page)
            yield from (number for number in page if number not in read and self._can_read(number))

    def _can_read(self, number: int) -> bool:
        if number not in self._readable:
            self._readable[number] = can_judge(self._project.trace(number))
        return self._readable[number]

    def _judged(self, numbers: Sequence[int]) -> Iterator[int]:
        for page in in_pages(numbers, _TRACES_A_PAGE):
            judged = self._project.query(states.suggested_among, page, MODEL_FREE)
            yield from (number for number in page if number in judged)
