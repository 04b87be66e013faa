"""Rollout counts and what was found from them, as a trace's extras hold them.

A prefix is known by where it ends, so counts outlive a new cut of the text. Extras may come from
any file, so nothing read here is trusted.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.trace import Span, Trace, digest

MOST_SAMPLES = 1_000_000
PATTERNS = ("high throughout", "low throughout", "rises", "falls", "mixed")
TARGETS = {"own": "the trace's own answer", "reference": "the reference answer"}
_STEP_FINDINGS = (
    "value",
    "value_source",
    "smoothed_value",
    "advantage",
    "advantage_steps",
    "p_consequential",
    "consequential",
)


class BadCounts(SteprailError):
    """Names the trace, the step and the cause."""


class Count(NamedTuple):
    hits: int
    samples: int

    @property
    def value(self) -> float:
        return self.hits / self.samples


Counts = Sequence[Count | None]
"""The empty prefix's, then those of the prefix that ends with each step. None is unmeasured."""


class Point(NamedTuple):
    """What was found for a measured prefix."""

    smoothed: float
    advantage: float | None = None
    """The change since the measured prefix before; None for the first."""
    probability: float = 0.0
    """That the true change is large enough to matter."""
    consequential: bool = False
    across: int = 1
    """How many steps that change spans: more than one after a gap."""


class Curve(NamedTuple):
    counts: Counts
    points: Sequence[Point | None]
    pattern: str
    """One of PATTERNS, or nothing where fewer than two prefixes are measured."""

    @property
    def consequential(self) -> list[int]:
        """Indices of steps."""
        return [at - 1 for at, point in enumerate(self.points) if point and point.consequential]


def has_rollouts(trace: Trace) -> bool:
    every = (trace.extras, *trace.step_extras.values())
    return any(extras.get("rollouts") is not None for extras in every)


def has_findings(trace: Trace) -> bool:
    """Whether a machine has said anything about its steps' importance."""
    return has_rollouts(trace) or any(
        "judged_importance" in it for it in trace.step_extras.values()
    )


def records_of(trace: Trace) -> list[Any]:
    """Each prefix's `rollouts` as stored, or None."""
    found = {
        span: extras["rollouts"]
        for span, extras in trace.step_extras.items()
        if extras.get("rollouts") is not None
    }
    by_end = {end: record for (_, end), record in found.items()}
    steps = (found.get(step[:2], by_end.get(step.end)) for step in trace.steps)
    return [trace.extras.get("rollouts"), *steps]


def counts_of(trace: Trace) -> Counts:
    counts = []
    for at, record in enumerate(records_of(trace)):
        try:
            counts.append(parse_count(record))
        except ValueError as cause:
            field = f"steps[{at - 1}].rollouts" if at else "rollouts"
            raise BadCounts(f"trace '{trace.id[:80]}', {field}: {cause}.") from None
    return counts


def parse_count(record: Any) -> Count | None:
    """Raises ValueError with the cause."""
    if record is None:
        return None
    if not isinstance(record, dict):
        raise ValueError('expected an object such as {"hits": 31, "samples": 50}')
    for name in Count._fields:
        number = record.get(name)
        if number is None:
            raise ValueError(f"'{name}' is missing")
        if not is_number(number, MOST_SAMPLES) or number % 1:
            raise ValueError(
                f"'{name}' should be a whole number from 0 to {MOST_SAMPLES:,}, "
                f"but is {repr(number)[:40]}"
            )
    count = Count(int(record["hits"]), int(record["samples"]))
    if count.hits > count.samples:
        raise ValueError(f"{count.hits:,} hits are more than its {count.samples:,} samples")
    return count if count.samples else None


def is_number(value: Any, most: float = 1, least: float = 0) -> bool:
    return type(value) in (int, float) and least <= value <= most


def fingerprint(counts: Counts) -> str:
    """Stored with the findings, so that those of other counts or another cut are not believed."""
    return digest(repr([count and tuple(count) for count in counts]))[:12]


def stored_summary(trace: Trace) -> Mapping[str, Any]:
    summary = trace.extras.get("importance")
    return summary if isinstance(summary, dict) else {}


def step_findings(count: Count | None, point: Point | None) -> dict[str, Any]:
    """A step's extras. None removes a field."""
    fields: dict[str, Any] = dict.fromkeys(_STEP_FINDINGS)
    if count and point:
        fields |= {"value": round(count.value, 6), "value_source": "machine"}
        fields |= {"smoothed_value": point.smoothed, "advantage": point.advantage}
        fields |= {"p_consequential": point.probability, "consequential": point.consequential}
        fields["advantage_steps"] = point.across if point.across > 1 else None
    return fields


def stored_curve(trace: Trace, counts: Counts) -> Curve | None:
    """None unless the trace holds findings for these very counts."""
    summary = stored_summary(trace)
    pattern = summary.get("pattern", "")
    if summary.get("counts") != fingerprint(counts) or pattern not in ("", *PATTERNS):
        return None
    rows = [summary, *(trace.step_extras.get(step[:2], {}) for step in trace.steps)]
    points = [count and _point(row) for count, row in zip(counts, rows, strict=True)]
    whole = all(point or not count for count, point in zip(counts, points, strict=True))
    return Curve(counts, points, pattern) if whole else None


def _point(row: Mapping[str, Any]) -> Point | None:
    smoothed: Any = row.get("smoothed_value")
    advantage, probability = row.get("advantage"), row.get("p_consequential", 0.0)
    across = row.get("advantage_steps", 1)
    sound = is_number(smoothed) and is_number(probability) and type(across) is int
    if not sound or not (advantage is None or is_number(advantage, least=-1)):
        return None
    return Point(smoothed, advantage, probability, row.get("consequential") is True, across)


class Judged(NamedTuple):
    """A judge's belief that the final answer hangs on a step."""

    probability: float
    model: str
    version: str
    """Of the model and the prompt."""


def judged_importance(trace: Trace, span: Span) -> Judged | None:
    found = trace.step_extras.get(span, {}).get("judged_importance")
    if not isinstance(found, dict) or not is_number(found.get("probability")):
        return None
    return Judged(found["probability"], str(found.get("model", "")), str(found.get("version", "")))
