"""From rollout counts to each step's advantage, and a trace's pattern."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from steprail.domain.rollouts import Count, Counts, Curve, Point
from steprail.quality.importance.changepoints import calibrated_penalty, changepoints

LEAST_ADVANTAGE = 0.1
LEAST_PROBABILITY = 0.95
_GRID = (np.arange(4000) + 0.5) / 4000
_LOG_HIT, _LOG_MISS = np.log(_GRID), np.log1p(-_GRID)


def analyse(counts: Counts) -> Curve:
    points: list[Point | None] = [None] * len(counts)
    measured = [at for at, count in enumerate(counts) if count]
    if not measured:
        return Curve(counts, points, "")
    hits, samples = np.array([count for count in counts if count], np.int64).T
    penalty = calibrated_penalty(hits, samples)
    changes = changepoints(hits, samples, penalty) if np.isfinite(penalty) else []
    levels: list[Count] = []
    for start, end in pairwise([0, *changes, len(measured)]):
        level = Count(int(hits[start:end].sum()), int(samples[start:end].sum()))
        smoothed = round(level.value, 6)
        for place in range(start, end):
            across = measured[place] - measured[place - 1] if place else 1
            points[measured[place]] = Point(smoothed, 0.0 if place else None, across=across)
        if levels and (first := points[measured[start]]):
            probability = probability_of_change(levels[-1], level)
            points[measured[start]] = first._replace(
                advantage=round(level.value - levels[-1].value, 6),
                probability=round(probability, 6),
                consequential=probability >= LEAST_PROBABILITY,
            )
        levels.append(level)
    return Curve(counts, points, pattern([it.value for it in levels]) if measured[1:] else "")


def probability_of_change(before: Count, after: Count) -> float:
    """That two levels lie more than LEAST_ADVANTAGE apart, from uniform priors."""
    mass = _posterior(after)
    below, shift = mass.cumsum() - mass / 2, round(LEAST_ADVANTAGE * len(_GRID))
    at = _posterior(before)
    return float(np.clip(at[shift:] @ below[:-shift] + at[:-shift] @ (1 - below[shift:]), 0, 1))


def _posterior(count: Count) -> NDArray[np.float64]:
    logs = count.hits * _LOG_HIT + (count.samples - count.hits) * _LOG_MISS
    mass = np.exp(logs - logs.max())
    return np.asarray(mass / mass.sum())


def pattern(levels: Sequence[float]) -> str:
    """A move counts above LEAST_ADVANTAGE and a third of the largest move the other way.

    A steady curve near a half is mixed.
    """
    values = np.array(levels)
    rise = (values - np.minimum.accumulate(values)).max()
    fall = (np.maximum.accumulate(values) - values).max()
    rises, falls = rise > max(LEAST_ADVANTAGE, fall / 3), fall > max(LEAST_ADVANTAGE, rise / 3)
    edge = 0.2 if rises or falls else 0.4
    if values.min() >= 1 - edge:
        return "high throughout"
    if values.max() <= edge:
        return "low throughout"
    return "mixed" if rises == falls else "rises" if rises else "falls"


def halves(counts: Counts, generator: np.random.Generator) -> tuple[Counts, Counts]:
    """Each prefix's rollouts dealt at random into two. One rollout cannot be halved."""
    first: list[Count | None] = []
    second: list[Count | None] = []
    for count in counts:
        if count and (half := count.samples // 2):
            hits = int(generator.hypergeometric(count.hits, count.samples - count.hits, half))
            first.append(Count(hits, half))
            second.append(Count(count.hits - hits, count.samples - half))
        else:
            first.append(None)
            second.append(None)
    return first, second
