"""Adding what a file holds to a project: new traces, and only the labels that are new."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from steprail.domain.settings import Settings
from steprail.domain.trace import Cut
from steprail.domain.work import Dossier, Event, Topic, Work
from steprail.formats.readers.base import Attachment, dossier_of
from steprail.formats.records import BadRecord, leaves
from steprail.project.project import update_progress
from steprail.segment import segment
from steprail.store import dossiers, events, properties, suggestions, traces
from steprail.store.database import Connection

_BATCH_TRACES = 500
_BATCH_CHARS = 4_000_000
_MOST_LISTED = 10_000
_MOST_META_KEYS = 500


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
            f"Imported {self.traces:,} traces with {self.steps:,} steps, "
            f"{self.labels:,} labels and {self.suggestions:,} suggestions."
        )
        words += f" {self.known:,} were already in the project." if self.known else ""
        return words + (f" Skipped {self.skipped_count:,}." if self.skipped_count else "")


def with_steps(dossier: Dossier, settings: Settings) -> tuple[Dossier, int]:
    """Cut raw text. Also returns how many steps `max_steps` merged away."""
    if dossier.trace.steps:
        return dossier, 0
    steps, merged = segment(dossier.trace.text, settings)
    if not steps:
        raise BadRecord("its text holds only markers")
    trace = replace(dossier.trace, steps=steps, strategy=settings.strategy)
    return replace(dossier, trace=trace), merged


class Intake:
    """Takes dossiers inside the caller's transaction, and writes them in batches."""

    def __init__(
        self, connection: Connection, settings: Settings, gold: bool, report: ImportReport
    ) -> None:
        self.report = report
        self._connection, self._settings, self._gold = connection, settings, gold
        self._batch: list[tuple[Dossier, int]] = []
        self._batch_chars = 0
        self._batch_ids: set[str] = set()
        self._meta_keys = dict.fromkeys(properties.get(connection, "meta_keys", []))
        self._shared_ids: dict[str, None] = {}
        self._merged: list[int] = []
        self._conflicts = 0

    def take(self, item: Dossier | Attachment) -> None:
        dossier = self._attach(item) if isinstance(item, Attachment) else item
        self._batch.append(with_steps(dossier, self._settings))
        self._batch_chars += len(dossier.trace.text)
        self._batch_ids.add(dossier.trace.id)
        self.report.records += 1
        if len(self._batch) >= _BATCH_TRACES or self._batch_chars >= _BATCH_CHARS:
            self._flush()

    def finish(self) -> None:
        self._flush()
        notices = self.report.notices
        if self.report.traces:
            properties.put(self._connection, "meta_keys", list(self._meta_keys))
        if ids := list(self._shared_ids):
            listed = ", ".join(ids[:10]) + (f" and {len(ids) - 10:,} more" if ids[10:] else "")
            notices.append(f"Different traces have the same id, and all were kept: {listed}.")
        if self._merged:
            notices.append(
                f"{len(self._merged):,} traces had more than max_steps={self._settings.max_steps} "
                f"steps, so their shortest neighbours were merged ({sum(self._merged):,} merges)."
            )
        if self._conflicts:
            notices.append(
                f"{self._conflicts:,} labels or notes differ from what the same annotator already "
                "has on that step. The project's were kept; the file's were not imported."
            )

    def _attach(self, item: Attachment) -> Dossier:
        """Find the trace, and the cut, that labels by id and index speak of."""
        if item.id in self._batch_ids:
            self._flush()
        numbers = traces.numbers_by_id(self._connection, item.id)
        texts = [(said.index, said.text) for said in item.said if said.text is not None]
        fitting: list[tuple[Dossier, Cut]] = []
        for known in dossiers.load(self._connection, numbers, item.annotator).values():
            trace = known.trace
            if item.trace and item.trace.problem not in ("", trace.problem):
                continue
            for cut in (known.sheet(item.annotator).steps, trace.steps):
                if all(0 <= i < len(cut) and trace.text_of(cut[i]) == text for i, text in texts):
                    fitting.append((known, cut))
                    break
        if item.trace and len(fitting) > 1:
            fitting = [it for it in fitting if it[0].trace.text == item.trace.text] or fitting
        if len(fitting) > 1:
            raise BadRecord(f"several traces have the id '{item.id}', so its labels have no place")
        if fitting:
            return dossier_of(fitting[0][0].trace, item.annotator, item.said, fitting[0][1])
        if item.trace:
            return dossier_of(item.trace, item.annotator, item.said)
        if numbers:
            raise BadRecord(f"its steps differ from those of the project's trace '{item.id}'")
        raise BadRecord(f"no trace has the id '{item.id}'; import the traces before their labels")

    def _flush(self) -> None:
        connection, report = self._connection, self.report
        keyed = [(dossier.trace.key, dossier, merged) for dossier, merged in self._batch]
        numbers = traces.numbers_by_key(connection, [key for key, _, _ in keyed])
        ids = traces.ids_in_use(connection, self._batch_ids)
        held = dossiers.load(connection, list(numbers.values()))
        taken = events.ever_set(connection, list(held))
        self._batch, self._batch_chars, self._batch_ids = [], 0, set()
        next_number = traces.count(connection) + 1
        new, imported, suggested, changed = {}, [], [], {}
        for key, dossier, merged in keyed:
            trace = dossier.trace
            if key in numbers:
                report.known += 1
            else:
                numbers[key] = next_number + len(new)
                new[numbers[key]], held[numbers[key]] = trace, Dossier(trace)
                if trace.id in ids:
                    self._shared_ids[trace.id] = None
                ids.add(trace.id)
                self._merged += [merged] * bool(merged)
                report.steps += sum(step.graded for step in trace.steps)
                if len(self._meta_keys) < _MOST_META_KEYS:
                    self._meta_keys.update((name, None) for name, _ in leaves(trace.meta))
            number = numbers[key]
            known = held[number]
            for name, work in dossier.works.items():
                own = known.works.setdefault(name, Work())
                for event in self._new_events(known, name, dossier, work):
                    slot = number, name, event.topic, event.span
                    if slot not in taken:  # Even a cleared label is the person's own decision.
                        taken.add(slot)
                        own.apply(event)
                        imported.append(events.Imported(number, key, name, event))
                        report.labels += event.topic is Topic.LABEL
                        changed[number] = known
                    else:
                        self._conflicts += _differs(own, event)
            for span, found in dossier.suggestions.items():
                for suggestion in found:
                    present = known.suggestions.setdefault(span, [])
                    if all(other.source != suggestion.source for other in present):
                        present.append(suggestion)
                        suggested.append((number, span, suggestion))
                        changed[number] = known
        traces.add(connection, new)
        events.append_imported(connection, imported)
        suggestions.save(connection, suggested)
        update_progress(connection, changed, self._settings)
        if self._gold:
            traces.mark_gold(connection, list(numbers.values()))
        report.traces += len(new)
        report.suggestions += len(suggested)

    @staticmethod
    def _new_events(known: Dossier, name: str, dossier: Dossier, work: Work) -> list[Event]:
        """Where the file cuts the trace another way, its cut comes along with its labels."""
        own = known.works[name]
        cut = work.cut or dossier.trace.steps
        adopt = cut != known.trace.steps and not own.labels
        if cut != known.sheet(name).steps and not adopt and work.labels:
            # Their labels here follow another cut; the file's stay on their own spans.
            return replace(work, cut=None).events()
        return replace(work, cut=cut if cut != known.trace.steps else None).events()


def _differs(work: Work, event: Event) -> bool:
    held = next((e.value for e in work.events() if e[:2] == event[:2]), None)
    if event.topic is Topic.LABEL:
        return getattr(held, "reward", None) != getattr(event.value, "reward", None)
    return held != event.value
