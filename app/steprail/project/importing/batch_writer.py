"""Adding what a file holds to a project: new traces, and only the labels that are new."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from steprail.domain.questions.history import ever_asked
from steprail.domain.settings import Settings
from steprail.domain.trace import Trace
from steprail.domain.words import counted, first_few
from steprail.domain.work import Topic, TraceRecord, Work
from steprail.formats import limits
from steprail.formats.readers.base import Attachment
from steprail.formats.records import BadRecord, Fields, check_step_count
from steprail.project.batches import additions
from steprail.project.importing import new_work
from steprail.project.importing.earlier_readings import Earlier, EarlierReadings
from steprail.project.importing.import_report import ImportReport
from steprail.project.importing.matching import TraceFinder
from steprail.project.importing.page_changes import PageChanges
from steprail.project.importing.updating import Updater
from steprail.project.questions.incoming import AnswerCheck
from steprail.segment import segment
from steprail.segment.llm import Chooser, every_boundary
from steprail.store.file.database import Connection
from steprail.store.queries import (
    events,
    meta_fields,
    properties,
    records,
    traces,
)
from steprail.store.queries.meta_fields import MOST_LISTED
from steprail.store.team import batches, decisions, people, union
from steprail.store.team.batches import Addition
from steprail.store.team.deals import Deal, State
from steprail.store.team.decisions import DecisionKind, Withdrawal

_PAGE_TRACES = 500
_PAGE_CHARS = 4_000_000
_OWN = "Rows of this project's own export, which add nothing to it"
_ERASED = "Traces that were erased here, and stay so"
_WITHDRAWN = "Traces that are withdrawn here, and stay so until `withdraw --undo`"
_OTHER_TEXT = "The file's labels were left out where an earlier version read another text"
_SHARED_IDS = "Different traces have the same id, and all were kept"


def with_steps(
    record: TraceRecord, settings: Settings, choose: Chooser = every_boundary
) -> tuple[TraceRecord, int]:
    """Cuts its text, unless it has steps. Also returns how many `max_steps` merged away."""
    if record.trace.steps:
        return record, 0
    if record.trace.text.count("\n") > limits.TEXT_LINES:
        raise BadRecord(limits.TOO_MANY_LINES)
    steps, merged = segment(record.trace.text, settings, choose, record.trace.parts)
    check_step_count(len(steps))
    if not steps:
        raise BadRecord("its text holds only markers")
    record.trace = replace(record.trace, steps=steps, strategy=settings.strategy)
    return record, merged


class _Waiting(NamedTuple):
    key: str
    record: TraceRecord
    merged: int
    batch: str
    source: Fields | None
    """Its record, if the project has traces from format 0002 and it is more than labels."""


class BatchWriter:
    """Takes a file's traces inside the caller's transaction, and writes them in pages."""

    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        gold: bool,
        report: ImportReport,
        choose: Chooser = every_boundary,
        update: bool = False,
    ) -> None:
        self.report, self._choose = report, choose
        self.unnamed_rows_are_resolved = False
        self.listed = 0
        """How many traces came with their steps."""
        self._connection, self._settings, self._gold = connection, settings, gold
        self._batch, self._own_may_hold = "", True
        self._page: list[_Waiting] = []
        self._page_chars = 0
        self._finder, self._people = TraceFinder(connection), people.load(connection)
        self._erased = decisions.erased_keys(connection)
        self._withdrawn = decisions.withdrawals(connection)
        self._earlier = EarlierReadings(connection, self._erased)
        self.updater = Updater(connection, settings, update)
        self._fields_before = len(meta_fields.listed(connection))
        self._noticed: dict[str, dict[str, None]] = defaultdict(dict)
        """The ids that each notice lists."""
        self._marked_later = batches.marked_as_gold(connection)
        self._merged: list[int] = []
        self._conflicts = 0
        self._answers = AnswerCheck(
            ever_asked(settings.questions, properties.questions(connection))
        )

    def start_batch(self, name: str, own_may_hold: bool) -> None:
        """With `own_may_hold`, a trace from a `steprail` export stays in its own batch."""
        self._batch, self._own_may_hold = name, own_may_hold

    def take(self, item: TraceRecord | Attachment, source: Fields | None = None) -> None:
        """`source` is the record that it was read from."""
        if self._finder.is_own_delivery(item, self._people, self.unnamed_rows_are_resolved):
            self._pass_over(_OWN, item.id if isinstance(item, Attachment) else item.trace.id)
            return
        whole = not isinstance(item, Attachment)
        if isinstance(item, Attachment):
            name = self._people.name_of(item.annotator)
            item = self._finder.attach(item._replace(annotator=name))
        key = item.trace.key
        if key in self._erased or self._earlier.was_erased(item.trace):
            self._pass_over(_ERASED, item.trace.id)
            return
        self._answers.fit(item)
        self.listed += whole and bool(item.trace.steps)
        record, merged = with_steps(
            new_work.filed(item, self._people), self._settings, self._choose
        )
        own = item.trace.batch if self._own_may_hold else ""
        trace = record.trace = replace(record.trace, batch=own or self._batch)
        kept = source if whole and self._earlier.numbers else None
        self._page.append(_Waiting(key, record, merged, self._batch, kept))
        self._finder.waiting.setdefault(trace.id, {}).setdefault(key, record)
        self._page_chars += _weight(trace)
        self.report.records += 1
        if len(self._page) >= _PAGE_TRACES or self._page_chars >= _PAGE_CHARS:
            self._flush()

    def _pass_over(self, why: str, trace_id: str) -> None:
        self.report.records += 1
        self._noticed[why][trace_id] = None

    def finish(self) -> None:
        self._flush()
        decisions.apply_withdrawals(self._connection)
        notices = self.report.notices
        if self._fields_before < MOST_LISTED <= len(meta_fields.listed(self._connection)):
            notices.append(
                f"The window's lists show the first {MOST_LISTED} fields of meta. Any other works "
                "by name in a search, --where, --by and --meta-keys."
            )
        notices += [f"{words}: {first_few(list(ids))}." for words, ids in self._noticed.items()]
        notices += self._answers.notices()
        if self._merged:
            notices.append(
                f"In {counted(len(self._merged), 'trace')} with more steps than "
                f"max_steps={self._settings.max_steps}, the shortest neighbours were merged "
                f"({counted(sum(self._merged), 'merge')})."
            )
        if on_context := self._finder.on_context:
            notices.append(
                f"Left out: {counted(on_context, 'label')} on what the user, the system or a tool "
                "said. Those steps are context, and take no label."
            )
        for name, count in self._finder.unplaced.items():
            notices.append(
                f"Left out: {counted(count, 'answer')} to '{name}', on turns that take no label, "
                "or whose number in the file has no sure place."
            )
        if self._conflicts:
            notices.append(
                f"In {counted(self._conflicts, 'place')} the file differs from what the same "
                "annotator already has. The project's labels and notes were kept."
            )

    def _flush(self) -> None:
        connection, page = self._connection, self._page
        numbers = traces.numbers_by_key(connection, [waiting.key for waiting in page])
        page = self._with_earlier_readings(page, numbers) if self._earlier.numbers else page
        ids = traces.ids_in_use(connection, list(self._finder.waiting))
        self._revive([it for it in page if it.key in numbers], numbers)
        held = records.load(connection, list(numbers.values()))
        ever_set = events.ever_set(connection, list(held))
        self._page, self._page_chars, self._finder.waiting = [], 0, {}
        stored, changes = traces.count(connection), PageChanges()
        for key, record, merged, batch, _ in page:
            if key in numbers:
                self.report.known += 1
                self.updater.correct_reference(numbers[key], held[numbers[key]], record.trace)
            else:
                numbers[key] = stored + len(changes.traces) + 1
                changes.traces[numbers[key]] = record.trace
                held[numbers[key]] = TraceRecord(record.trace)
                self._count_new(record.trace, merged, ids)
            number = numbers[key]
            added = self._add(number, key, held[number], record, ever_set, changes)
            if added and held[number].trace.batch != record.trace.batch:
                changes.added.append((number, batch, added))
                self.report.batches[batch] = None
        changes.write(connection, self._settings, self.report)

    def _with_earlier_readings(
        self, page: list[_Waiting], numbers: dict[str, int]
    ) -> list[_Waiting]:
        """Puts each record that an earlier version has imported under the key that it got then."""
        known = self._earlier.numbers
        stored = {it.key: numbers[it.key] for it in page if numbers.get(it.key) in known}
        for key, number in stored.items():
            self._earlier.claim(number, key)
        same = traces.load(self._connection, list(stored.values()))
        found = []
        for waiting in page:
            new = waiting.record.trace
            earlier = None if waiting.key in numbers else self._earlier.find(new, waiting.source)
            if waiting.key in stored and waiting.source is not None:
                number = stored.pop(waiting.key)
                earlier = Earlier(number, same[number])
            if not earlier or self.updater.update(earlier, new):
                found.append(waiting)
                continue
            numbers[earlier.trace.key] = earlier.number
            record = waiting.record
            if new.text != earlier.trace.text:
                record = TraceRecord(replace(earlier.trace, gold=new.gold))
                if waiting.record.works:
                    self._noticed[_OTHER_TEXT][new.id] = None
            found.append(waiting._replace(key=earlier.trace.key, record=record))
        return found

    def _add(
        self,
        number: int,
        key: str,
        known: TraceRecord,
        read: TraceRecord,
        ever_set: dict[events.Slot, bool],
        changes: PageChanges,
    ) -> Addition:
        """Applies what is new. Even a cleared label is the person's own decision, and stays."""
        added = Addition(suggestions=list(new_work.new_suggestions(known, read)))
        for name, work in read.works.items():
            own = known.works.setdefault(name, Work())
            for event in new_work.events_of(known.sheet(name), work, read.trace.steps):
                slot = number, name, event.topic, event.span
                if ever_set.get(slot):
                    self._conflicts += new_work.differs(own, event)
                    continue
                waiting = changes.set_again if slot in ever_set else changes.imported
                waiting.append(events.Imported(number, key, name, event))
                ever_set[slot] = True
                own.apply(event)
                added.events.append((name, event))
                if event.topic is Topic.REVIEW and name in read.released:
                    changes.released.add((number, name))
        changes.suggested += [(number, *it) for it in added.suggestions]
        if added:
            changes.touched[number] = known
        if self._gold or read.trace.gold:
            changes.gold.append(number)
            added.gold = not known.trace.gold or (bool(added) and number in self._marked_later)
            known.trace = replace(known.trace, gold=True)
            if added and (holder := self._key_holder(read)):
                changes.key_holders.append((key, holder))
        if number in changes.traces:
            changes.sent_back += [
                Deal(self._people.admit(it.annotator), key, 1, State.SENT_BACK, it.reason)
                for it in read.holds
            ]
        return added

    def _key_holder(self, read: TraceRecord) -> str | None:
        """Whom a whole copy names, or the one person in a file that is imported as gold."""
        if read.key_holder:
            return self._people.name_of(read.key_holder)
        return next(iter(read.works)) if self._gold and len(read.works) == 1 else None

    def _revive(self, known: list[_Waiting], numbers: dict[str, int]) -> None:
        """A batch that was taken back and is imported again comes as this file has it."""
        connection = self._connection
        for key, read, _, batch, _ in known:
            if key not in self._withdrawn:
                continue
            number = numbers[key]
            old = records.load(connection, [number])[number]
            with_its_batch = self._withdrawn[key] == Withdrawal.WITH_ITS_BATCH
            if not with_its_batch or old.trace.batch != batch or read.trace.withdrawn:
                self._noticed[_WITHDRAWN][read.trace.id] = None
                continue
            imported = events.imported_values(connection, number)
            standing = batches.of_traces(connection, [number])
            later = [it for _, added in standing for it in added.events]
            first = Addition([it for it in imported if it not in later])
            additions.remove(connection, [(number, first)], self._settings)
            worked_on = events.works(connection, [number])[number]
            steps = old.trace.steps if worked_on else read.trace.steps
            union.revise(connection, number, old.trace, replace(read.trace, steps=steps))
            decisions.record(connection, DecisionKind.WITHDRAWAL, [(key, Withdrawal.UNDONE)])
            del self._withdrawn[key]
            self._count_new(replace(read.trace, steps=steps), 0, set())
            self.report.traces += 1
            self.report.known -= 1

    def _count_new(self, trace: Trace, merged: int, ids_in_use: set[str]) -> None:
        if trace.id in ids_in_use:
            self._noticed[_SHARED_IDS][trace.id] = None
        ids_in_use.add(trace.id)
        if merged:
            self._merged.append(merged)
        self.report.steps += sum(step.graded for step in trace.steps)
        self.report.batches[trace.batch] = None


def _weight(trace: Trace) -> int:
    """Roughly the memory that a waiting trace takes, in characters."""
    meta = sum(len(v) if isinstance(v, str) else len(repr(v)) for v in trace.meta.values())
    shown = sum(len(it.text) for it in trace.documents) + sum(
        len(it.data or b"") for it in trace.images
    )
    return len(trace.text) + len(trace.problem) + meta + shown + 100 * len(trace.steps)
