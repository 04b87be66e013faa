"""Outcome against process: what one reader of steps finds in traces with a known outcome."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from steprail.quality.intervals import proportion

PARTS = 5
"""A trace is divided into this many equal parts, to say where it first breaks."""


@dataclass
class StepReader:
    """People, the checker or a judge. Takes traces one at a time."""

    steps_read: int = 0
    right_read: int = 0
    right_broken: int = 0
    read_past_error: int = 0
    problems: dict[str, bool] = field(default_factory=dict)
    """For each problem with a right answer that was read: whether such a trace is broken."""
    first_breaks: list[float] = field(default_factory=list)
    false_steps: Counter[int] = field(default_factory=Counter)

    def add(self, problem: str, right: bool, wrong: Sequence[bool | None]) -> None:
        """`wrong` has one entry for each step that takes a label: None where it was not read."""
        read = sum(it is not None for it in wrong)
        self.steps_read += read
        broken = True in wrong
        if right and read:
            self.right_read += 1
            self.right_broken += broken
            self.problems[problem] = self.problems.get(problem, False) or broken
        if broken:
            first = wrong.index(True)
            self.first_breaks.append(first / len(wrong))
            self.false_steps[wrong.count(True)] += 1
            self.read_past_error += any(it is not None for it in wrong[first + 1 :])

    def report(self, all_steps: int) -> dict[str, Any]:
        broken, none_read = len(self.first_breaks), "No trace with a right answer was read."
        parts = Counter(int(place * PARTS + 1e-9) for place in self.first_breaks)
        return {
            "steps_read": self.steps_read,
            "share_of_steps_read": self.steps_read / all_steps if all_steps else None,
            "right_answers_read": self.right_read,
            "right_with_wrong_step": self.right_broken,
            "by_trace": proportion(self.right_broken, self.right_read, none_read),
            "problems_read": len(self.problems),
            "problems_with_wrong_step": sum(self.problems.values()),
            "by_problem": proportion(sum(self.problems.values()), len(self.problems), none_read),
            "broken": broken,
            "broken_and_read_on": self.read_past_error,
            "first_error_median": median(self.first_breaks) if broken else None,
            "first_error_by_fifth": [parts[part] for part in range(PARTS)],
            "single_error_share": self.false_steps[1] / broken if broken else None,
            "false_steps": {str(n): count for n, count in sorted(self.false_steps.items())},
        }
