"""What the lead asks of a round of packs, and what it would give each person."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steprail.domain import figures
from steprail.domain.dealing import TraceInfo
from steprail.domain.qualification import PASS_MARK
from steprail.domain.scope import Scope
from steprail.store.team.deals import Deal
from steprail.store.team.trials import Trial

_TITLES = {
    "traces": "New traces",
    "steps": "Steps",
    "shared": "Shared",
    "gold": "Gold",
    "sent_back": "Sent back",
    "reassigned": "Reassigned",
    "held": "In the pack",
}


@dataclass(frozen=True)
class DealOptions:
    annotators: Sequence[str]
    overlap: float | None = None
    """The share of traces that go to several people. None is the last deal's, or 0."""
    copies: int = 3
    """How many people get each of those. Three can outvote one."""
    seed: int = 0
    gold_share: float | None = None
    """Of each person's new traces. None spreads all the gold over all the work."""
    limit: int | None = None
    """The most traces to deal that nobody has yet."""
    meta_keys: Sequence[str] | None = None
    """Replaces the setting `pack_meta_keys`."""
    top_up: bool = False
    again: Collection[str] = ()
    """People whose unfinished traces go to others."""
    afresh: bool = False
    """Deal every trace anew, whoever has it."""
    send_back: Collection[int] = ()
    comment: str = ""
    send_back_old: bool = False
    """Send back each person's traces that have a label of theirs under older guidelines."""
    scope: Scope = field(default_factory=Scope)
    """Only these traces are dealt or sent back. Hidden gold comes from the whole project."""
    pass_mark: float = PASS_MARK
    """For qualification packs."""


class Load(NamedTuple):
    """One person's part in a round."""

    annotator: str
    file: str
    traces: int
    """New ones, gold among them."""
    steps: int
    shared: int
    gold: int
    sent_back: int
    reassigned: int
    held: int
    """All the traces in the pack."""


@dataclass
class DealPlan:
    options: DealOptions
    round: int
    meta_keys: Sequence[str]
    recipe: list[Any]
    hands: dict[str, list[TraceInfo]] = field(default_factory=dict)
    """All that each person then holds, in their pack's order."""
    changes: list[Deal] = field(default_factory=list)
    loads: list[Load] = field(default_factory=list)
    taken_over: list[tuple[str, str]] = field(default_factory=list)
    """The key and the token of each reviewer's sending back that `changes` now carry."""
    undealt: int = 0
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Of people who failed qualification."""
    trials: dict[str, Trial] = field(default_factory=dict)
    """Each person's, in a round of qualification or practice packs."""

    def table(self) -> figures.Table:
        """Without the columns that would say nothing."""
        shown = ["traces", "steps"]
        for count in ("shared", "gold", "sent_back", "reassigned"):
            if any(getattr(it, count) for it in self.loads):
                shown.append(count)
        if any(it.held != it.traces for it in self.loads):
            shown.append("held")
        rows = [[it.annotator, *(f"{getattr(it, key):,}" for key in shown)] for it in self.loads]
        return figures.Table(["Annotator", *(_TITLES[key] for key in shown)], rows)

    def as_json(self) -> dict[str, Any]:
        loads = [it._asdict() for it in self.loads]
        return {
            "round": self.round,
            "packs": loads,
            "undealt": self.undealt,
            "notices": self.notices,
            "warnings": self.warnings,
        }
