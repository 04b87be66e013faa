"""What an import did."""

from dataclasses import dataclass, field
from pathlib import Path

from steprail.domain.words import counted

_MOST_LISTED = 10_000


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
    batches: dict[str, None] = field(default_factory=dict)
    """The names of those that gained anything."""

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
        if self.skipped_count:
            words += f" Skipped {self.skipped_count:,}."
        return words
