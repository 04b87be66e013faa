"""A whole project's current labels as arrays, for statistics over millions of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steprail.domain.labels import How

Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

HOWS = tuple(How)
UNSEEN = 2
"""In `shown`: the label records no suggestion."""


def key_start(key: str) -> int:
    """As much of a trace's key as fits an integer."""
    return int(key[:15], 16)


class Tagging(NamedTuple):
    label: int
    """The row of the label that the same person gave that step."""
    tag: str


@dataclass(frozen=True)
class Columns:
    """A row for each label, sorted by trace, person and the step's place in that person's cut."""

    names: list[str]
    """Sorted. `person` indexes it."""
    tags: list[Tagging]
    trace: Integers
    trace_key: Integers
    """`key_start`: an order that does not depend on the order of import."""
    gold: Mask
    person: Integers
    step: Integers
    """The same for the same span of the same trace, and rising with the span."""
    start: Integers
    end: Integers
    reward: Integers
    how: Integers
    """Indexes HOWS."""
    shown: Integers
    """The reward that was suggested on screen, or UNSEEN."""
    seconds: NDArray[np.float32]
    """NaN where the label has no time, or times were not read."""
    imported: Integers
    """When an import brought the person's first label on this trace; 0 if none did."""
    cut: Integers
    """0 for the trace's own steps. People who made the same cut have the same number."""
    place: Integers
    """How many graded steps come before this one in the cut; -1 if it is not one of them."""
    cut_size: Integers
    """The graded steps in the cut."""
    in_force: Mask
    """The step is in the person's cut, and they did not skip the trace."""

    def __len__(self) -> int:
        return len(self.trace)

    def given(self, *hows: How) -> Mask:
        return np.array([how in hows for how in HOWS])[self.how]

    def by(self, *names: str) -> Mask:
        return np.array([name in names for name in self.names], bool)[self.person]

    def sheets(self) -> Integers:
        """Numbers each person's work on each trace, from 0."""
        return runs(self.trace, self.person)

    def after_error(self) -> Mask:
        errors = self.in_force & (self.reward == -1)
        before, sheets = errors.cumsum(dtype=np.int32) - errors, self.sheets()
        after: Mask = before > before[firsts(sheets)][sheets]
        return after

    def evidence(self) -> Mask:
        """As `Sheet.evidence`."""
        implied = self.given(How.IMPLIED) & self.after_error()
        return self.in_force & ~self.given(How.ACCEPTED_ALL) & ~implied


def runs(*columns: Integers) -> Integers:
    """Numbers each run of equal rows, from 0."""
    changes = np.zeros(len(columns[0]), bool)
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return changes.cumsum(dtype=np.int32)


def firsts(column: Integers) -> Integers:
    """The row at which each run of equal values starts."""
    starts = np.ones(len(column), bool)
    starts[1:] = column[1:] != column[:-1]
    return np.flatnonzero(starts)
