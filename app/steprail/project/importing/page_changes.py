"""What a page of imported traces adds to a project, gathered to be written at once."""

from dataclasses import dataclass, field

from steprail.domain.labels import Suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Span, Trace
from steprail.domain.work import Topic, TraceRecord
from steprail.project.importing.import_report import ImportReport
from steprail.store.file.database import Connection
from steprail.store.queries import events, progress, suggestions, traces
from steprail.store.team import batches, deals, decisions, holds
from steprail.store.team.batches import Addition
from steprail.store.team.deals import Deal
from steprail.store.team.decisions import DecisionKind, Withdrawal


@dataclass
class PageChanges:
    """By trace number."""

    traces: dict[int, Trace] = field(default_factory=dict)
    imported: list[events.Imported] = field(default_factory=list)
    set_again: list[events.Imported] = field(default_factory=list)
    """Where an earlier import was taken back, which an event with no counter would lose to."""
    suggested: list[tuple[int, Span, Suggestion]] = field(default_factory=list)
    touched: dict[int, TraceRecord] = field(default_factory=dict)
    gold: list[int] = field(default_factory=list)
    added: list[tuple[int, str, Addition]] = field(default_factory=list)
    released: set[tuple[int, str]] = field(default_factory=set)
    key_holders: list[tuple[str, str]] = field(default_factory=list)
    sent_back: list[Deal] = field(default_factory=list)

    def write(self, connection: Connection, settings: Settings, report: ImportReport) -> None:
        traces.add(connection, self.traces)
        events.append_imported(connection, self.imported)
        for number, _, name, event in self.set_again:
            events.append(connection, number, name, [event])
        suggestions.save(connection, self.suggested)
        progress.update(connection, self.touched, settings)
        batches.note(connection, self.added)
        if self.gold:
            traces.mark_gold(connection, self.gold)
        withdrawn = [(it.key, Withdrawal.BY_ITSELF) for it in self.traces.values() if it.withdrawn]
        decisions.record(connection, DecisionKind.WITHDRAWAL, withdrawn)
        decisions.record(connection, DecisionKind.ANSWER_KEY, self.key_holders)
        deals.save(connection, self.sent_back)
        flags = holds.on(connection, {number for number, _ in self.released})
        released = [(n, it) for n, it, _ in flags if (n, it.annotator) in self.released]
        tokens = [(self.touched[number].trace.key, hold.token) for number, hold in released]
        decisions.record(connection, DecisionKind.RELEASE, tokens)
        report.traces += len(self.traces)
        written = self.imported + self.set_again
        report.labels += sum(it.event.topic is Topic.LABEL for it in written)
        report.suggestions += len(self.suggested)
