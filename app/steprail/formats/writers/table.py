"""One row a step and annotator: what csv, xlsx and parquet share."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from steprail.domain.labels import Note
from steprail.domain.work import TraceRecord
from steprail.formats.spreadsheet import COLUMNS
from steprail.formats.writers.base import Format, Row, Write, dumps
from steprail.formats.writers.selection import Selection
from steprail.formats.writers.tally import GivenReward

Cell = str | int | float | bool | None
Cells = tuple[Cell, ...]
"""In the order of `spreadsheet.COLUMNS`."""


def rows(record: TraceRecord, selection: Selection) -> Iterator[Row]:
    trace = record.trace
    for name, sheet, marks, _ in selection.views(record):
        notes = sheet.work.notes
        for index, (step, mark) in enumerate(zip(sheet.steps, marks, strict=True)):
            place = trace.id, name, trace.problem, index, str(step.kind), trace.text_of(step)
            origin = (mark.source, mark.overruled) if mark else (None, None)
            cells = place + _said(mark) + _noted(notes.get(step[:2])) + origin + (trace.gold,)
            yield Row(cells, (mark,))


def _said(mark: GivenReward | None) -> Cells:
    if mark is None:
        return (None,) * 5
    reward, how, it = mark[:3]
    shown = (int(it.reward), it.confidence) if it else (None, None)
    return int(reward), str(how) if how else None, how is not None, *shown


def _noted(note: Note | None) -> Cells:
    if note is None:
        return (None,) * 4
    tags = dumps(note.tags) if note.tags else None
    return tags, note.severity or None, note.comment or None, note.rewrite or None


def table_format(
    name: str, suffix: str, open: Callable[[Path, Path], AbstractContextManager[Write]]
) -> Format:
    return Format(
        f"{name}: one row a step",
        suffix,
        rows,
        open,
        marks_unverified=True,
        every_trace=True,
        columns=tuple(COLUMNS),
        unit="row",
    )
