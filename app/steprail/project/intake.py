"""Adding what a file holds to a project: new traces, and only the labels that are new."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from steprail.domain.labels import Label, Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Span, Trace
from steprail.domain.words import counted
from steprail.domain.work import WHOLE, Dossier, Event, Sheet, Topic, Work
from steprail.formats import limits
from steprail.formats.readers.base import Attachment, dossier_of
from steprail.formats.records import BadRecord, leaves
from steprail.project.project import update_progress
from steprail.segment import segment
from steprail.segment.llm import Chooser, every_boundary
from steprail.store import dossiers, events, properties, suggestions, traces
from steprail.store.database import Connection

_BATCH_TRACES = 500
_BATCH_CHARS = 4_000_000
_MOST_LISTED = 10_000
_MOST_META_KEYS = 500
_MOST_NAMESAKES = 100
"""An id that more traces share says nothing of which one is meant."""


@dataclass
class ImportReport:
    records: int = 0
    traces: int = 0
    steps: int = 0
    labels: int = 0
    suggestions: int = 0
    known: int = 0
    """Records whose trace was in the project already."""
    skipped_count: int = 0
    skipped: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    fields: dict[Path, dict[str, str]] = field(default_factory=dict)
    """For each file, the field that filled each role."""

    def skip(self, why: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < _MOST_LISTED:
            self.skipped.append(why)

    @property
    def summary(self) -> str:
        words = (
            f"Imported {counted(self.traces, 'trace')} with {counted(self.steps, 'step')}, "
            f"{counted(self.labels, 'label')} and {counted(self.suggestions, 'suggestion')}."
        )
        if self.known:
            verb = "was" if self.known == 1 else "were"
            words += f" {self.known:,} {verb} already in the project."
        return words + (f" Skipped {self.skipped_count:,}." if self.skipped_count else "")


def with_steps(
    dossier: Dossier, settings: Settings, choose: Chooser = every_boundary
) -> tuple[Dossier, int]:
    """Cut raw text. Also returns how many steps `max_steps` merged away."""
    if dossier.trace.steps:
        return dossier, 0
    if dossier.trace.text.count("\n") > limits.TEXT_LINES:
        raise BadRecord(limits.TOO_MANY_LINES)
    steps, merged = segment(dossier.trace.text, settings, choose)
    if not steps:
        raise BadRecord("its text holds only markers")
    trace = replace(dossier.trace, steps=steps, strategy=settings.strategy)
    return replace(dossier, trace=trace), merged


_Slot = tuple[int, str, Topic, Span]
"""A trace's number, an annotator, and the value that an event sets."""


class _Waiting(NamedTuple):
    key: str
    dossier: Dossier
    merged: int


@dataclass
class _Changes:
    """What a batch adds, by trace number."""

    traces: dict[int, Trace] = field(default_factory=dict)
    imported: list[events.Imported] = field(default_factory=list)
    suggested: list[tuple[int, Span, Suggestion]] = field(default_factory=list)
    touched: dict[int, Dossier] = field(default_factory=dict)
    gold: list[int] = field(default_factory=list)


class Intake:
    """Takes dossiers inside the caller's transaction, and writes them in batches."""

    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        gold: bool,
        report: ImportReport,
        choose: Chooser = every_boundary,
    ) -> None:
        self.report, self._choose = report, choose
        self._connection, self._settings, self._gold = connection, settings, gold
        self._batch: list[_Waiting] = []
        self._batch_chars = 0
        self._batch_ids: dict[str, dict[str, Dossier]] = {}
        """The first dossier of each waiting trace, by its id and then its key."""
        self._meta_keys = dict.fromkeys(properties.get(connection, "meta_keys", []))
        self._shared_ids: dict[str, None] = {}
        self._merged: list[int] = []
        self._conflicts = self._by_position = 0

    def take(self, item: Dossier | Attachment) -> None:
        dossier = self._attach(item) if isinstance(item, Attachment) else item
        dossier, merged = with_steps(dossier, self._settings, self._choose)
        trace, key = dossier.trace, dossier.trace.key
        self._batch.append(_Waiting(key, dossier, merged))
        self._batch_ids.setdefault(trace.id, {}).setdefault(key, dossier)
        self._batch_chars += _weight(trace)
        self.report.records += 1
        if len(self._batch) >= _BATCH_TRACES or self._batch_chars >= _BATCH_CHARS:
            self._flush()

    def finish(self) -> None:
        self._flush()
        notices = self.report.notices
        if self.report.traces:
            keys = list(self._meta_keys)[:_MOST_META_KEYS]
            properties.put(self._connection, "meta_keys", keys)
        if ids := list(self._shared_ids):
            listed = ", ".join(ids[:10]) + (f" and {len(ids) - 10:,} more" if ids[10:] else "")
            notices.append(f"Different traces have the same id, and all were kept: {listed}.")
        if self._merged:
            notices.append(
                f"In {counted(len(self._merged), 'trace')} with more steps than "
                f"max_steps={self._settings.max_steps}, the shortest neighbours were merged "
                f"({counted(sum(self._merged), 'merge')})."
            )
        if self._by_position:
            notices.append(
                f"The labels of {counted(self._by_position, 'record')} have no step text, and "
                "were placed by position on steps that Steprail cut. The tool that made them may "
                "have cut elsewhere: check a few."
            )
        if self._conflicts:
            notices.append(
                f"In {counted(self._conflicts, 'place')} the file differs from what the same "
                "annotator already has. The project's labels and notes were kept."
            )

    def _attach(self, item: Attachment) -> Dossier:
        """Find the trace, and the cut, that labels by id and index speak of."""
        namesakes = self._namesakes(item.id, item.annotator)
        fitting = [(it.trace, cut) for it in namesakes or () if (cut := _fitting_cut(it, item))]
        if item.trace and len(fitting) > 1:
            fitting = [it for it in fitting if it[0].text == item.trace.text] or fitting
        if len(fitting) == 1:
            trace, cut = fitting[0]
            dossier = dossier_of(trace, item.annotator, item.said, cut)
            unchecked = all(said.text is None for said in item.said)
            self._by_position += bool(item.said and unchecked and trace.strategy)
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
        found = dict(self._batch_ids.get(trace_id, {}))
        numbers = traces.numbers_by_id(self._connection, trace_id, _MOST_NAMESAKES)
        if len(found) + len(numbers) >= _MOST_NAMESAKES:
            return None
        if numbers:
            stored = dossiers.load(self._connection, numbers, annotator).values()
            found |= {dossier.trace.key: dossier for dossier in stored}
        return list(found.values())

    def _flush(self) -> None:
        connection, batch = self._connection, self._batch
        numbers = traces.numbers_by_key(connection, [waiting.key for waiting in batch])
        ids = traces.ids_in_use(connection, list(self._batch_ids))
        held = dossiers.load(connection, list(numbers.values()))
        ever_set = events.ever_set(connection, list(held))
        self._batch, self._batch_chars, self._batch_ids = [], 0, {}
        stored, changes = traces.count(connection), _Changes()
        for key, dossier, merged in batch:
            if key in numbers:
                self.report.known += 1
            else:
                numbers[key] = stored + len(changes.traces) + 1
                changes.traces[numbers[key]] = dossier.trace
                held[numbers[key]] = Dossier(dossier.trace)
                self._count_new(dossier.trace, merged, ids)
            number = numbers[key]
            for name, event in self._unset_events(number, held[number], dossier, ever_set):
                changes.imported.append(events.Imported(number, key, name, event))
                changes.touched[number] = held[number]
            for span, suggestion in _new_suggestions(held[number], dossier):
                changes.suggested.append((number, span, suggestion))
                changes.touched[number] = held[number]
            if self._gold or dossier.trace.gold:
                changes.gold.append(number)
        self._write(changes)

    def _count_new(self, trace: Trace, merged: int, ids_in_use: set[str]) -> None:
        if trace.id in ids_in_use:
            self._shared_ids[trace.id] = None
        ids_in_use.add(trace.id)
        if merged:
            self._merged.append(merged)
        self.report.steps += sum(step.graded for step in trace.steps)
        if len(self._meta_keys) < _MOST_META_KEYS:
            self._meta_keys.update((name, None) for name, _ in leaves(trace.meta))

    def _unset_events(
        self, number: int, known: Dossier, read: Dossier, ever_set: set[_Slot]
    ) -> Iterable[tuple[str, Event]]:
        """Applies and yields what is new. Even a cleared label is the person's own decision."""
        for name, work in read.works.items():
            own = known.works.setdefault(name, Work())
            for event in _events(known.sheet(name), work, read.trace.steps):
                slot = number, name, event.topic, event.span
                if slot in ever_set:
                    self._conflicts += _differs(own, event)
                else:
                    ever_set.add(slot)
                    own.apply(event)
                    yield name, event

    def _write(self, changes: _Changes) -> None:
        connection, report = self._connection, self.report
        traces.add(connection, changes.traces)
        events.append_imported(connection, changes.imported)
        suggestions.save(connection, changes.suggested)
        update_progress(connection, changes.touched, self._settings)
        if changes.gold:
            traces.mark_gold(connection, changes.gold)
        report.traces += len(changes.traces)
        report.labels += sum(it.event.topic is Topic.LABEL for it in changes.imported)
        report.suggestions += len(changes.suggested)


def _weight(trace: Trace) -> int:
    """Roughly the memory that a waiting trace takes, in characters."""
    meta = sum(len(v) if isinstance(v, str) else len(repr(v)) for v in trace.meta.values())
    return len(trace.text) + len(trace.problem) + meta + 100 * len(trace.steps)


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


def _events(sheet: Sheet, work: Work, steps: Cut) -> list[Event]:
    """A file's work on its `steps`. Its cut comes along, unless that would hide the person's."""
    cut = work.cut or steps
    needed = work.cut or work.labels or work.notes
    free = not sheet.work.labels and not sheet.work.notes
    rest = Work(work.labels, work.notes, work.review).events()
    if cut != sheet.trace.steps and needed and free:
        return [Event(Topic.CUT, WHOLE, cut), *rest]
    return rest


def _new_suggestions(known: Dossier, read: Dossier) -> Iterable[tuple[Span, Suggestion]]:
    """Adds and yields those from a source that the step has not heard from."""
    for span, found in read.suggestions.items():
        present = known.suggestions.setdefault(span, [])
        sources = {suggestion.source for suggestion in present}
        for suggestion in found:
            if suggestion.source not in sources:
                sources.add(suggestion.source)
                present.append(suggestion)
                yield span, suggestion


def _differs(work: Work, event: Event) -> bool:
    if isinstance(event.value, Label):
        held = work.labels.get(event.span)
        return held is None or held.reward is not event.value.reward
    if event.topic is Topic.NOTE:
        return work.notes.get(event.span) != event.value
    return (work.cut if event.topic is Topic.CUT else work.review) != event.value
