"""The rows of one format, trace by trace: what may leave the project, and a count of the rest."""

from typing import TYPE_CHECKING, Any

from steprail.domain.people import People
from steprail.domain.work import TraceRecord
from steprail.formats.writers.base import Format, Row
from steprail.formats.writers.selection import Selection
from steprail.formats.writers.tally import Tally
from steprail.project.project import Project
from steprail.project.team import packs

if TYPE_CHECKING:
    from steprail.formats.earlier_rows import EarlierRows

GOLD = "they are gold"
HELD_BACK = "they are held back by a flag, a skip or work sent back"
_WITHDRAWN, _UNLABELLED = "they are withdrawn", "they have no label to deliver"
_UNCHANGED = "the earlier export holds them unchanged"
TRL_MAX_LENGTH = 1024
_CHARACTERS_A_TOKEN = 2
"""Few, as in formulas, so that a long row is seldom missed."""
_LONG_ROWS = (
    f"Rows that TRL's default max_length of {TRL_MAX_LENGTH:,} tokens may cut, so train with "
    "max_length=None"
)


def withheld(record: TraceRecord, with_gold: bool) -> str:
    """Why the trace stays out of a delivery; empty if it may go."""
    if record.trace.gold and not with_gold:
        return GOLD
    return HELD_BACK if record.holds else ""


def public_name(project: Project, people: People) -> str:
    """A pack's file is named after its annotator."""
    owner = packs.owner(project)
    return people.pseudonym(owner) if owner else project.path.stem


class Delivery:
    def __init__(
        self, format_: Format, selection: Selection, earlier: "EarlierRows | None" = None
    ) -> None:
        self.format, self.selection, self.tally = format_, selection, selection.tally
        self.numbers: list[int] = []
        """The traces that have a row."""
        self.rows = 0
        self._earlier = earlier
        self._seen: set[int] = set()

    def records(self, number: int, record: TraceRecord) -> list[Any]:
        tally, trace = self.tally, record.trace
        self._seen.add(number)
        reason = "" if self.format.lossless else withheld(record, self.selection.with_gold)
        rows = [] if reason else list(self.format.records(record, self.selection))
        if self.selection.with_gold and not (self.format.lossless or self.format.columns):
            for row in rows:
                row.record["gold"] = trace.gold
        if rows and self._earlier:
            rows = [row for row in rows if not self._earlier.holds(row.record)]
            if not rows:
                tally.forget()
                reason = _UNCHANGED
        if rows:
            self._count(number, rows)
        else:
            tally.leave_out(reason or tally.why_no_row or _UNLABELLED)
        tally.close(trace.id)
        return [row.record for row in rows]

    def _count(self, number: int, rows: list[Row]) -> None:
        self.numbers.append(number)
        self.rows += len(rows)
        for row in rows:
            self.tally.count(row.marks)
            if self.format.for_trl:
                self.tally.note(_LONG_ROWS, _tokens(row.record) > TRL_MAX_LENGTH)

    def add(self, seen: list[int], numbers: list[int], rows: int, tally: Tally) -> None:
        """Take in the counts of a delivery of later traces."""
        self._seen.update(seen)
        self.numbers += numbers
        self.rows += rows
        self.tally.add(tally)

    def finish(self, project: Project) -> None:
        """Counts the traces that were never read, so that each is delivered or has one reason."""
        in_the_job = set(project.numbers())
        unread = [it for it in project.numbers(with_withdrawn=True) if it not in self._seen]
        for number, _, trace_id, gold, _ in project.listed(unread):
            reason = GOLD if gold and not self.selection.with_gold else _UNLABELLED
            self.tally.leave_out(reason if number in in_the_job else _WITHDRAWN)
            self.tally.close(trace_id)
        if self._earlier and not project.scope:  # With a scope, it may rightly hold more.
            for trace_id, count in self._earlier.gone().items():
                self.tally.note("Rows of the earlier export that would not be delivered now", count)
                self.tally.close(trace_id)


def _tokens(record: dict[str, Any]) -> float:
    """A generous guess. A character outside ASCII may be a token by itself."""
    ends = [record.get("completion", ""), record.get("chosen", ""), record.get("rejected", "")]
    text = "".join([record["prompt"], *record.get("completions", ()), max(ends, key=len)])
    return len(text.encode()) / _CHARACTERS_A_TOKEN
