"""Traces that a flag, a skip or work sent back keeps out of the delivery, and releasing them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.figures import Page, Table, Text
from steprail.domain.words import counted
from steprail.domain.work import SENT_BACK, Hold, TraceRecord
from steprail.project.project import Project
from steprail.project.team import packs
from steprail.store.queries import traces
from steprail.store.schema.bulk import in_pages
from steprail.store.team import deals, decisions, holds
from steprail.store.team.deals import Deal, State

GIVEN_UP = "The lead has dealt it to someone else."
"""The comment on a deal that a release ended. The trace never goes to that person again."""
_PAGE = 200
_LONGEST_REASON = 200


class HeldTrace(NamedTuple):
    number: int
    id: str
    holds: list[Hold]

    def as_json(self) -> dict[str, Any]:
        listed = [
            {"annotator": it.annotator, "kind": it.kind, "reason": it.reason} for it in self.holds
        ]
        return {"id": self.id, "holds": listed}


class Released(NamedTuple):
    traces: int
    to_deal: int
    """Of those, how many nobody holds now, so that the next deal gives them to someone else."""

    @property
    def summary(self) -> str:
        words = f"Released {counted(self.traces, 'trace')}."
        if self.to_deal:
            words += f" The next top-up deals {counted(self.to_deal, 'trace')} to someone else."
        return words


def find(project: Project) -> list[HeldTrace]:
    """In import order."""
    left_out, found = project.left_out(), list[HeldTrace]()
    numbers = [number for number in project.query(holds.candidates) if number not in left_out]
    for page in in_pages(numbers, _PAGE):
        with project.db.read() as connection:
            listed = traces.listed(connection, page)
            held = {it.number: HeldTrace(it.number, it.id, []) for it in listed}
            for number, hold, released in holds.on(connection, page, page):
                if not released:
                    held[number].holds.append(hold)
        found += (it for it in held.values() if it.holds)
    return found


def named(project: Project, ids: Sequence[str]) -> list[int]:
    """The held-back traces with these ids. An id that several of them share needs a scope."""
    held, numbers = find(project), list[int]()
    for trace_id in dict.fromkeys(ids):
        own = [it.number for it in held if it.id == trace_id]
        if not own:
            packs.numbers_of(project, [trace_id])
            raise SteprailError(f"The trace '{trace_id}' is not held back.")
        numbers += packs.unambiguous(project, trace_id, own)
    return numbers


def release(project: Project, numbers: Collection[int], deal_again: bool = False) -> Released:
    """Let the traces go out. A later flag holds a trace back anew.

    A trace is taken from whoever skipped it unfinished, and with `deal_again` from all who flagged.
    """
    packs.refuse_in_a_pack(project, "Releasing traces")
    to_deal = 0
    with project.db.write() as connection:
        round_ = packs.last_round(connection) + 1
        for _, record in project.read(sorted(numbers)):
            key = record.trace.key
            tokens = [(key, hold.token) for hold in record.holds]
            decisions.record(connection, decisions.DecisionKind.RELEASE, tokens)
            holders = set(deals.holders(connection, key))
            leaving = holders & _leaving(project, record, deal_again)
            taken = [Deal(name, key, round_, State.REASSIGNED, GIVEN_UP) for name in leaving]
            deals.save(connection, taken)
            to_deal += bool(leaving) and leaving == holders and not record.trace.gold
    return Released(len(numbers), to_deal)


def _leaving(project: Project, record: TraceRecord, deal_again: bool) -> set[str]:
    return {
        hold.annotator
        for hold in record.holds
        if deal_again
        or (hold.kind == "skipped" and record.sheet(hold.annotator).unverified(project.settings))
    }


def in_words(hold: Hold) -> str:
    what = "Sent back to" if hold.kind == SENT_BACK else f"{hold.kind.capitalize()} by"
    return f"{what} {hold.annotator}"


def table(held: Sequence[HeldTrace]) -> Table:
    rows = [
        (it.id, in_words(hold), " ".join(hold.reason.split())[:_LONGEST_REASON])
        for it in held
        for hold in it.holds
    ]
    return Table(("Trace", "Held back", "Reason"), rows)


def page(project: Project) -> Page:
    held = find(project)
    block = table(held) if held else Text("No trace is held back.")
    return Page("Held back", [block], {"held_back": [it.as_json() for it in held]})
