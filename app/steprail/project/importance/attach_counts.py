"""Attaching values that were measured elsewhere to the traces of a project, by their text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.rollouts import has_rollouts, is_number, parse_count
from steprail.domain.trace import Span, Trace
from steprail.domain.words import counted
from steprail.domain.work import WHOLE
from steprail.formats.containers import container_of
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Fields, as_structure
from steprail.project.importance import curves
from steprail.project.project import OnProgress, Project, quiet

ALIGNMENTS = ("before", "after")
_KEY_LENGTH = 24


class _Series(NamedTuple):
    id: str
    problem: str
    pieces: list[str]
    """Without their whitespace."""
    records: list[dict[str, Any] | None]
    """The empty prefix's, then that of the prefix that ends with each piece."""


@dataclass
class AttachReport:
    traces: int = 0
    prefixes: int = 0
    unmatched: int = 0
    kept: int = 0

    @property
    def summary(self) -> str:
        return f"Attached {counted(self.prefixes, 'count')} to {counted(self.traces, 'trace')}."

    @property
    def warnings(self) -> list[str]:
        counts = {
            "Records whose text is in no trace of the project": self.unmatched,
            "Traces that kept the counts they had; --replace overwrites them": self.kept,
        }
        return [f"{words}: {count:,}." for words, count in counts.items() if count]


def attach(
    project: Project,
    path: Path,
    samples: int | None,
    alignment: str = "before",
    replace: bool = False,
    on_progress: OnProgress = quiet,
) -> AttachReport:
    """The file has native records, or `chunks` with an `accuracy` out of `samples` rollouts.

    `alignment` tells whether an accuracy is that of the prefix before its chunk, or after it.
    """
    if alignment not in ALIGNMENTS:
        raise SteprailError(f"'{alignment}' is not an alignment: {' or '.join(ALIGNMENTS)}.")
    every = list(_read(path, samples, alignment))
    if not every:
        raise InputError(path, None, "it holds no records.")
    by_start: dict[str, list[_Series]] = defaultdict(list)
    for series in every:
        by_start["".join(series.pieces)[:_KEY_LENGTH]].append(series)
    report, used = AttachReport(), set()
    with project.db.write():  # All of the file or none of it.
        for number, record in project.numbered(on_progress=on_progress):
            trace = record.trace
            if not (match := _match(trace, by_start)):
                continue
            series, records = match
            used.add(id(series))
            if has_rollouts(trace) and not replace:
                report.kept += 1
            elif records:
                curves.save(project, number, trace, {**curves.cleared(trace), **records})
                report.traces += 1
                report.prefixes += len(records)
    if not used:
        raise InputError(path, None, "no trace of the project has its text. Import them first.")
    report.unmatched = len(every) - len(used)
    return report


def _read(path: Path, samples: int | None, alignment: str) -> Iterator[_Series]:
    with ExitStack() as stack:
        source = Source(path, stack, frozenset({"chunks", "steps"}))
        for item in container_of(source, None)(source):
            if isinstance(item, Broken):
                raise InputError(path, item.place, f"{item.cause}.")
            try:
                series = _series(item.fields, samples, alignment)
            except ValueError as cause:
                raise InputError(path, item.place, f"{cause}.") from None
            yield series


def _series(fields: Fields, samples: int | None, alignment: str) -> _Series:
    name, text_key = ("chunks", "chunk") if "chunks" in fields else ("steps", "text")
    rows = as_structure(fields.get(name))
    if not isinstance(rows, list) or not rows:
        raise ValueError("expected a list of 'chunks' or of 'steps'")
    pieces, records = [], []
    for index, row in enumerate(rows):
        if not isinstance(row, dict) or not isinstance(row.get(text_key), str):
            raise ValueError(f"'{name}[{index}].{text_key}' should be text")
        pieces.append(_squeezed(row[text_key]))
        try:
            records.append(_from_share(row, samples, alignment) if name == "chunks" else _own(row))
        except ValueError as cause:
            raise ValueError(f"in {name}[{index}], {cause}") from None
    before = name == "chunks" and alignment == "before"
    records = [*records, None] if before else [_own(fields), *records]
    problem = _squeezed(str(fields.get("problem") or ""))
    return _Series(str(fields.get("id", "")), problem, pieces, records)


def _own(row: Fields) -> dict[str, Any] | None:
    return row["rollouts"] if parse_count(row.get("rollouts")) else None


def _from_share(row: Fields, samples: int | None, alignment: str) -> dict[str, Any] | None:
    if (share := row.get("accuracy")) is None:
        return None
    if isinstance(share, str):
        with suppress(ValueError):
            share = float(share)
    if not is_number(share):
        raise ValueError(f"'accuracy' should be from 0 to 1, but is {repr(share)[:40]}")
    if not samples:
        raise ValueError("'accuracy' is a share. Say of how many rollouts, with --samples")
    assumed = f"{samples:,} samples; an accuracy is that of the prefix {alignment} its chunk"
    count = {"hits": round(float(share) * samples), "samples": samples}
    return count | {"target": "reference", "assumed": assumed}


def _squeezed(text: str) -> str:
    return normalize("NFD", "".join(text.split()))


def _match(
    trace: Trace, by_start: dict[str, list[_Series]]
) -> tuple[_Series, dict[Span, dict[str, Any]]] | None:
    """A record with the trace's own id wins, and then the one that covers most of its text."""
    own = _squeezed("".join(trace.text_of(step) for step in trace.steps))[:_KEY_LENGTH]
    text = _squeezed(trace.text)
    keys = {start[:size] for start in (own, text) for size in range(1, _KEY_LENGTH + 1)}
    candidates = [series for key in sorted(keys) for series in by_start.get(key, ())]
    candidates.sort(key=lambda it: (it.id != trace.id, -sum(map(len, it.pieces))))
    problem = _squeezed(trace.problem)
    for series in candidates:
        if series.problem not in problem and problem not in series.problem:
            continue
        if ends := _ends(series.pieces, text):
            return series, _placed(trace, series, ends)
    return None


def _ends(pieces: list[str], text: str) -> list[int]:
    """Where each piece ends, if they all come in order."""
    ends = [0]
    for piece in pieces:
        if (start := text.find(piece, ends[-1])) < 0:
            return []
        ends.append(start + len(piece))
    return ends


def _placed(trace: Trace, series: _Series, ends: list[int]) -> dict[Span, dict[str, Any]]:
    """A step takes the count of the piece that ends where it does."""
    records = {WHOLE: series.records[0]}
    length = previous = 0
    for step in trace.steps:
        length, previous = length + len(_squeezed(trace.text[previous : step.end])), step.end
        at = bisect_right(ends, length) - 1
        if at and ends[at] == length:
            records[step.span] = series.records[at]
    return {span: record for span, record in records.items() if record}
