"""One row a step and annotator: what csv, xlsx and parquet share."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from steprail.domain.labels import Note
from steprail.domain.work import Dossier
from steprail.formats.writers.base import Format, Write, dumps
from steprail.formats.writers.selection import Mark, Selection

Cell = str | int | float | bool | None
Row = tuple[Cell, ...]
"""In the order of `spreadsheet.COLUMNS`."""


def rows(dossier: Dossier, selection: Selection) -> Iterator[Row]:
    trace = dossier.trace
    for name, sheet, marks in selection.views(dossier):
        selection.tally.count(name, marks)
        notes = sheet.work.notes
        for index, (step, mark) in enumerate(zip(sheet.steps, marks, strict=True)):
            yield (
                *(trace.id, name, trace.problem, index, str(step.kind), trace.text_of(step)),
                *_said(mark),
                *_noted(notes.get(step[:2])),
            )


def _said(mark: Mark | None) -> Row:
    if mark is None:
        return (None,) * 5
    reward, how, it = mark
    shown = (int(it.reward), it.confidence) if it else (None, None)
    return int(reward), str(how) if how else None, how is not None, *shown


def _noted(note: Note | None) -> Row:
    if note is None:
        return (None,) * 4
    tags = dumps(note.tags) if note.tags else None
    return tags, note.severity or None, note.comment or None, note.rewrite or None


def table_format(
    name: str, suffix: str, open: Callable[[Path, Path], AbstractContextManager[Write]]
) -> Format:
    summary = f"{name}: one row a step"
    return Format(summary, suffix, rows, open, marks_unverified=True, every_trace=True, unit="row")
