"""A rate among sampled labels, with a 95% interval that allows for their traces and weights.

The interval is Wilson's, at the number of independent labels that the sample is worth. A bootstrap
has no width where no fault was found, which is common here.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from steprail.quality.intervals import Estimate, undefined, wilson

_CAUTIOUS_LIKENESS = 0.7
"""A sample with few faults understates how alike one trace's labels are. So one more trace with a
fault is supposed, whose labels have this correlation. It was chosen by simulation."""


class Sampled(NamedTuple):
    trace: int
    hit: bool
    weight: float = 1.0
    """How many labels it stands for."""


def rate(sample: Sequence[Sampled], among: int | None = None) -> Estimate:
    """The long-run share of hits or, with `among`, the share among so many other labels."""
    if not sample:
        return undefined("Nothing was reviewed.")
    value = sum(it.weight for it in sample if it.hit) / sum(it.weight for it in sample)
    size = effective_size(sample, value)
    if among:
        size = 1 / (1 / size + 1 / among)
    return wilson(value, size)


def effective_size(sample: Sequence[Sampled], value: float) -> float:
    """The variance is that of independent labels, and of each two in a trace varying together."""
    weights: dict[int, float] = defaultdict(float)
    residuals: dict[int, float] = defaultdict(float)
    for trace, hit, weight in sample:
        weights[trace] += weight
        residuals[trace] += weight * (hit - value)
    alone = sum(it.weight**2 for it in sample)
    together = sum(it**2 for it in weights.values()) - alone
    likeness, spread = _CAUTIOUS_LIKENESS, value * (1 - value)
    if spread > 1e-12:
        own = sum((it.weight * (it.hit - value)) ** 2 for it in sample)
        rare = len({it.trace for it in sample if it.hit == (value < 0.5)})
        if together > 1e-9 * alone:
            measured = (sum(it**2 for it in residuals.values()) - own) / (together * spread)
            likeness = (rare * measured + likeness) / (rare + 1)
        alone = (rare * own / spread + alone) / (rare + 1)  # With equal weights, no change.
    return sum(weights.values()) ** 2 / (alone + min(1.0, max(0.0, likeness)) * together)
