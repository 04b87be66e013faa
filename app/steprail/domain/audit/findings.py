"""What a reviewer says of a label. It is filed with their rulings, and changes nobody's work."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from steprail.domain.labels import Label, Note, Reward, plain
from steprail.domain.trace import digest

ACCEPTED, CORRECTED, RETURNED = DECISIONS = ("accepted", "corrected", "sent_back")
SAMPLE, SUSPECTS = QUEUES = ("sample", "suspects")
"""The random sample, which alone gives the rates, and the labels most likely to be wrong."""


@dataclass(frozen=True, slots=True)
class Finding:
    id: str
    person: str
    """Whose label it is."""
    seen: str
    """The `fingerprint` of the label that the reviewer saw."""
    queue: str
    decision: str
    step: int
    """From 0, in the person's own cut."""
    correction: Reward | None = None
    comment: str = ""

    @property
    def token(self) -> str:
        """Of the hold that sending back puts on the trace."""
        return f"review {self.id}"

    @property
    def message(self) -> str:
        """What the person reads when the label is sent back."""
        return f"Step {self.step + 1}: {self.comment or 'A reviewer asks you to look again.'}"


def step_named_in(message: str) -> int | None:
    """The step that a finding's `message` begins with."""
    named = re.match(r"Step (\d{1,9}): ", message)
    return int(named[1]) - 1 if named else None


@dataclass(frozen=True, slots=True)
class Audit:
    """All that one reviewer has found on one step: of each person's label, and of each version."""

    findings: tuple[Finding, ...] = ()

    def as_json(self) -> list[dict[str, Any]]:
        return [asdict(it) for it in self.findings]

    @classmethod
    def of(cls, rows: Any) -> "Audit":
        """From JSON values. A ValueError says what is wrong with them."""
        if type(rows) is not list or not rows:
            raise ValueError("expected a list of findings")
        return cls(tuple(map(_finding, rows)))


def _finding(row: Any) -> Finding:
    try:
        found = Finding(**row)
    except TypeError:
        raise ValueError(f"a finding has the fields {', '.join(Finding.__slots__)}") from None
    if any(type(it) is not str for it in (found.id, found.person, found.seen, found.comment)):
        raise ValueError("a finding's id, person, seen and comment are text")
    if found.decision not in DECISIONS or found.queue not in QUEUES:
        raise ValueError(f"'decision' is one of {DECISIONS}, and 'queue' one of {QUEUES}")
    if type(found.step) is not int or not 0 <= found.step < 2**31:
        raise ValueError("a finding's 'step' is a whole number from 0")
    if found.decision != CORRECTED and found.correction is None:
        return found
    if found.decision != CORRECTED or type(found.correction) is not int:
        raise ValueError("a finding has a 'correction' if, and only if, it is corrected")
    return replace(found, correction=Reward(found.correction))


def fingerprint(label: Label, note: Note) -> str:
    """Changes with the reward, the notes or the answers, and not when a key is pressed again."""
    said = {name: it for name, it in plain(note).items() if name not in ("saw_values", "asked")}
    return digest(str(int(label.reward)), json.dumps(said, sort_keys=True))[:16]


def outcome(findings: Sequence[Finding], now: str | None) -> str | None:
    """The decision that counts for one label, whose fingerprint is `now`.

    A fault stays on record once it is mended, or mending would raise the rate. An acceptance holds
    only for the label that was seen: None means that it has changed since.
    """
    for fault in (CORRECTED, RETURNED):
        if any(it.decision == fault for it in findings):
            return fault
    return ACCEPTED if any(it.seen == now for it in findings) else None
