"""What a merge did, or would do."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from steprail.domain.figures import Block, Page, Table, Text
from steprail.domain.words import counted
from steprail.project.qualification import results
from steprail.project.team import conflicts, held_back
from steprail.project.team.conflicts import Conflict
from steprail.project.team.held_back import HeldTrace

_MOST_SHOWN = 50
_GUIDELINES = {"guidelines", "team_guidelines"}


class Change(NamedTuple):
    """What a merge does to one person's work."""

    annotator: str
    events: int
    added: int
    changed: int
    cleared: int
    finished: int
    """Traces, after the merge."""
    dealt: int


@dataclass
class MergeReport:
    files: int = 0
    dry_run: bool = False
    traces: int = 0
    suggestions: int = 0
    people: list[Change] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    """All that stand, old and new."""
    settings: list[str] = field(default_factory=list)
    """The settings that a top-up changed."""
    sent_back: int = 0
    reassigned: int = 0
    """Traces of this pack that were dealt to someone else."""
    withdrawn: int = 0
    put_back: int = 0
    erased: int = 0
    held_back: list[HeldTrace] = field(default_factory=list)
    """Traces with a flag or a skip that came with this merge."""
    answered: int = 0
    """Traces that were sent back, and have been looked at again."""
    reviewed: int = 0
    """Steps on which a reviewer has said something new."""
    trials: dict[str, results.Standing] = field(default_factory=dict)
    """Where the qualification and practice packs among the files now stand, by their ids."""
    new_results: set[str] = field(default_factory=set)
    """Those of them that changed."""
    notices: list[str] = field(default_factory=list)

    @property
    def events(self) -> int:
        return sum(it.events for it in self.people)

    @property
    def new_conflicts(self) -> list[Conflict]:
        return [it for it in self.conflicts if it.new]

    @property
    def new_guidelines(self) -> bool:
        return bool(_GUIDELINES.intersection(self.settings))

    @property
    def summary(self) -> str:
        added, changed, cleared = (
            sum(getattr(it, count) for it in self.people)
            for count in ("added", "changed", "cleared")
        )
        only_edits = not (added or changed or cleared or self.reviewed)
        parts = [
            self.reviewed and f"reviews of {counted(self.reviewed, 'step')}",
            added and counted(added, "new label"),
            changed and counted(changed, "changed label"),
            cleared and counted(cleared, "cleared label"),
            self.events and only_edits and counted(self.events, "edit"),
            self.traces and counted(self.traces, "new trace"),
            self.suggestions and counted(self.suggestions, "suggestion"),
            self.sent_back and f"{counted(self.sent_back, 'trace')} sent back",
            self.reassigned and f"{counted(self.reassigned, 'trace')} dealt to someone else",
            self.withdrawn and f"{counted(self.withdrawn, 'trace')} withdrawn",
            self.put_back and f"{counted(self.put_back, 'trace')} put back",
            self.erased and f"{counted(self.erased, 'trace')} erased for good",
            self.held_back and f"{counted(len(self.held_back), 'trace')} held back",
            self.answered and f"{counted(self.answered, 'trace')} looked at again",
            self.new_results and counted(len(self.new_results), "qualification or practice result"),
            self.new_guidelines and "new guidelines",
            set(self.settings) - _GUIDELINES and "new settings",
            self.new_conflicts and counted(len(self.new_conflicts), "conflict"),
        ]
        news = ", ".join(part for part in parts if isinstance(part, str)) or "nothing new"
        files = counted(self.files, "file")
        return (
            f"Merging {files} would bring {news}." if self.dry_run else f"Merged {files}: {news}."
        )

    def as_json(self) -> dict[str, Any]:
        listed = {
            "people": [it._asdict() for it in self.people],
            "conflicts": [it._asdict() for it in self.conflicts],
            "held_back": [it.as_json() for it in self.held_back],
            "qualification": [it.as_json() for it in self.trials.values()],
        }
        plain = {k: v for k, v in vars(self).items() if k not in ("trials", "new_results")}
        return {**plain, "events": self.events, **listed}

    def table(self) -> Table:
        rows = [
            [
                it.annotator,
                *(f"{count:,}" for count in (it.added, it.changed, it.cleared)),
                f"{it.finished:,} of {it.dealt:,}" if it.dealt else f"{it.finished:,}",
            ]
            for it in self.people
        ]
        return Table(("Annotator", "New labels", "Changed", "Cleared", "Traces finished"), rows)

    def page(self, every_conflict: bool = False) -> Page:
        blocks: list[Block] = [Text(self.summary)]
        if self.people:
            blocks.append(self.table())
        if self.trials:
            blocks.append(Text("Qualification and practice", "heading"))
            blocks.append(results.table(list(self.trials.values())))
        if self.held_back:
            blocks.append(Text("Held back from delivery until they are released", "heading"))
            blocks.append(held_back.table(self.held_back[:_MOST_SHOWN]))
        listed = self.conflicts if every_conflict else self.new_conflicts
        if listed:
            blocks += conflicts.page(listed, None if every_conflict else _MOST_SHOWN).blocks
        if older := len(self.conflicts) - len(listed):
            blocks.append(Text(f"From earlier merges: {counted(older, 'conflict')}.", "note"))
        return Page("Merge", blocks, self.as_json())
