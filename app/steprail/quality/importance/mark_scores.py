"""How well marks of importance find the steps that rollouts call consequential."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from steprail.domain.rollouts import Counts, Curve
from steprail.quality.importance.advantage import analyse, halves
from steprail.quality.intervals import undefined
from steprail.quality.ranking import Ranking

_RESAMPLES, _AT_ONCE = 1000, 50
_NO_POSITIVE = "The steps are all consequential, or none is."


class Measured(NamedTuple):
    """What rollouts say of one step: all of them, and each half."""

    consequential: bool
    half_scores: tuple[float, float]
    half_truths: tuple[bool, bool]


def measure(curve: Curve, seed: int) -> dict[int, Measured]:
    """By index, the steps that have an advantage of their own: none that follows a gap."""
    first, second = map(analyse, halves(curve.counts, np.random.default_rng(seed)))
    scores = _scores(first), _scores(second)
    truths = set(first.consequential), set(second.consequential)
    return {
        index: Measured(
            point.consequential,
            (scores[0][index], scores[1][index]),
            (index in truths[0], index in truths[1]),
        )
        for index, point in enumerate(curve.points[1:])
        if point and point.advantage is not None and point.across == 1
    }


def _scores(curve: Curve) -> list[float]:
    """The probability of being consequential; where that is nil, the raw change breaks ties."""
    points = zip(curve.points[1:], _raw_changes(curve.counts), strict=True)
    return [(point.probability if point else 0) + change / 1000 for point, change in points]


def _raw_changes(counts: Counts) -> list[float]:
    return [abs(b.value - a.value) if a and b else 0 for a, b in pairwise(counts)]


class Marker:
    """A person or a judge. Takes traces one at a time."""

    def __init__(self) -> None:
        self._traces = 0
        self._trace_of: list[int] = []
        self._scores: list[float] = []
        self._steps: list[Measured] = []

    def add(self, scores: Mapping[int, float], measured: Mapping[int, Measured]) -> None:
        shared = [index for index in scores if index in measured]
        self._trace_of += [self._traces] * len(shared)
        self._scores += [scores[index] for index in shared]
        self._steps += [measured[index] for index in shared]
        self._traces += bool(shared)

    def report(self) -> dict[str, Any]:
        """The ceiling is how well each half of the rollouts ranks the other half's steps."""
        truth = [step.consequential for step in self._steps]
        half_scores = [score for step in self._steps for score in step.half_scores]
        half_truths = [it for step in self._steps for it in reversed(step.half_truths)]
        trace_of = np.array(self._trace_of, int)
        return {
            "traces": self._traces,
            "steps": len(truth),
            "prevalence": sum(truth) / len(truth) if truth else None,
            "pr_auc": self._estimate(Ranking(self._scores, truth), trace_of),
            "ceiling": self._estimate(Ranking(half_scores, half_truths), trace_of.repeat(2)),
        }

    def _estimate(self, ranking: Ranking, trace_of: np.ndarray[Any, Any]) -> dict[str, Any]:
        """PR-AUC with its 95% interval. Steps of one trace are resampled together."""
        value = float(ranking.areas()[1])
        if np.isnan(value):
            return undefined(_NO_POSITIVE)
        if self._traces < 2:
            return {"value": value, "low": None, "high": None}
        generator, evenly = np.random.default_rng(0), np.full(self._traces, 1 / self._traces)
        draws = [
            ranking.areas(generator.multinomial(self._traces, evenly, _AT_ONCE)[:, trace_of])[1]
            for _ in range(_RESAMPLES // _AT_ONCE)
        ]
        low, high = np.nanpercentile(np.concatenate(draws), [2.5, 97.5])
        return {"value": value, "low": float(low), "high": float(high)}
