"""ProcessBench: all of a trace's steps, and the index of the first error or -1."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import takewhile
from pathlib import Path

from steprail.domain.labels import Reward
from steprail.domain.work import TraceRecord
from steprail.formats.writers.base import BINARY, Format, Row, Write, json_array, json_lines
from steprail.formats.writers.selection import Selection, completions


def records(trace_record: TraceRecord, selection: Selection) -> Iterator[Row]:
    trace, tally = trace_record.trace, selection.tally
    for view in selection.views(trace_record):
        if not selection.stands_alone(view):
            continue
        problem, steps = completions(view)
        marks = [it.mark for it in steps]
        good = len(list(takewhile(lambda mark: mark and mark.reward is Reward.CORRECT, marks)))
        if good < len(marks) and marks[good] is None:
            # -1 would say that steps which nobody has read are correct.
            tally.no_row("an unlabelled step may be the first error")
            selection.note_errors_in(marks[good:])
            continue
        tally.note("Labels left out after the first error", sum(map(bool, marks[good + 1 :])))
        record = {
            "id": trace.id,
            "generator": trace.meta.get("generator"),
            "problem": problem,
            "steps": [it.text for it in steps],
            "final_answer_correct": trace.meta.get("final_answer_correct"),
            "label": good if good < len(marks) else -1,
            "annotator": view.annotator,
        }
        yield Row(record, marks[: good + 1])


def _open(draft: Path, target: Path) -> AbstractContextManager[Write]:
    return (json_array if target.suffix.lower() == ".json" else json_lines)(draft, target)


FORMAT = Format(
    "ProcessBench: the index of each trace's first error",
    ".json",
    records,
    _open,
    BINARY,
    training=True,
)
