"""Math-Shepherd: `input` ends each step with a mark, and `label` has + or - in its place."""

from collections.abc import Iterator

from steprail.domain.labels import Reward
from steprail.domain.work import TraceRecord
from steprail.formats.readers.math_shepherd import MARK
from steprail.formats.records import Fields
from steprail.formats.writers.base import BINARY, Format, Row
from steprail.formats.writers.selection import Selection


def records(trace_record: TraceRecord, selection: Selection) -> Iterator[Row]:
    trace = trace_record.trace
    for view in selection.views(trace_record):
        problem, prefix = selection.prefix(view)
        if not prefix:
            continue
        texts, marks = [it.text for it in prefix], [it.mark for it in prefix if it.mark]
        numbered = all(text.startswith(f"Step {n}:") for n, text in enumerate(texts, 1))
        if not numbered:
            texts = [f"Step {n}: {text}" for n, text in enumerate(texts, 1)]
        selection.tally.note(
            f"Records whose own text holds the step mark {MARK}, which a trainer may misread",
            any(MARK in text for text in (problem, *texts)),
        )
        signs = ["+" if mark.reward is Reward.CORRECT else "-" for mark in marks]
        record: Fields = {
            "input": _joined(problem, texts, [MARK] * len(texts)),
            "label": _joined(problem, texts, signs),
            "task": trace.meta.get("task"),
            "id": trace.id,
            "problem": problem,
            "annotator": view.annotator,
            "numbers_added": not numbered,
        }
        if selection.include_unverified:
            unverified = [index for index, mark in enumerate(marks) if not mark.how]
            record |= {"verified": not unverified, "unverified_steps": unverified}
        yield Row(record, marks)


def _joined(problem: str, texts: list[str], ends: list[str]) -> str:
    return f"{problem} " + "\n".join(f"{text} {end}" for text, end in zip(texts, ends, strict=True))


FORMAT = Format(
    "Math-Shepherd: one text with + or - after each step",
    ".jsonl",
    records,
    neutral_choices=BINARY,
    marks_unverified=True,
    training=True,
)
