"""The reference judge against people's labels. It marks one step of some traces, so it is scored
by the trace: a ROC-AUC over steps would say nothing.
"""

from dataclasses import dataclass
from typing import Any

from steprail.domain.work import TraceRecord
from steprail.quality.intervals import proportion
from steprail.quality.judges.truth import Wrong, cuts_of

_NO_ERROR = "No marked trace has a step that people call incorrect."


def saw_mark(record: TraceRecord) -> bool:
    labels = (label for work in record.works.values() for label in work.labels.values())
    return any(it.shown and it.shown.is_mark for it in labels)


@dataclass
class Marks:
    traces: int = 0
    with_error: int = 0
    on_first_error: int = 0
    within_one: int = 0
    by_chance: float = 0

    def add(self, record: TraceRecord, wrong: Wrong) -> bool:
        """Counts a marked trace that is labelled up to its first error, or else to its end."""
        marked = {span for span, found in record.suggestions.items() for it in found if it.is_mark}
        for cut in cuts_of(record) if marked else ():
            spans = [step.span for step in cut if step.graded]
            mark = next((at for at, span in enumerate(spans) if span in marked), None)
            stop = next((at for at, span in enumerate(spans) if wrong.get(span, True)), None)
            if mark is None or (stop is not None and spans[stop] not in wrong):
                continue
            self.traces += 1
            if stop is not None:
                self.with_error += 1
                self.on_first_error += mark == stop
                self.within_one += abs(mark - stop) <= 1
                self.by_chance += 1 / len(spans)
            return True
        return False

    def report(self) -> dict[str, Any]:
        return {
            "traces": self.traces,
            "with_error": proportion(self.with_error, self.traces),
            "on_first_error": proportion(self.on_first_error, self.with_error, _NO_ERROR),
            "within_one_step": proportion(self.within_one, self.with_error, _NO_ERROR),
            "by_chance": self.by_chance / self.with_error if self.with_error else None,
        }
