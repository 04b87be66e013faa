"""How far annotators agree, step by step, with intervals from a bootstrap over traces."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from steprail.domain.labels import Reward
from steprail.domain.trace import Span
from steprail.domain.work import Dossier
from steprail.quality import coefficients
from steprail.quality.coefficients import Array

RESAMPLES = 1000
_NO_OVERLAP = "No step has labels from two annotators."
_NO_VARIATION = "Every compared label is the same, so agreement cannot be told from chance."


class Agreement:
    """Takes traces one at a time and keeps only small sums for each."""

    def __init__(self, categories: int = len(Reward)) -> None:
        self._categories = categories
        self._counts: list[Sequence[int]] = []
        self._first_units: list[int] = []
        self._pairs: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
        self._left_out = 0

    def add(self, dossier: Dossier) -> None:
        units: dict[Span, dict[str, int]] = defaultdict(dict)
        for name, work in dossier.works.items():
            counted = dict(dossier.sheet(name).evidence())
            self._left_out += len(work.labels) - len(counted)
            for span, label in counted.items():
                units[span][name] = label.reward + 1
        self.add_units(list(units.values()))

    def add_units(self, units: Sequence[Mapping[str, int]]) -> None:
        """One trace's units: for each, the category (from 0, in order) that each rater chose."""
        size = self._categories
        shared = [unit for unit in units if len(unit) > 1]
        if shared:
            self._first_units.append(len(self._counts))
        tables: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * size * size)
        for unit in shared:
            chosen = list(unit.values())
            self._counts.append(tuple(chosen.count(category) for category in range(size)))
            for a, b in combinations(sorted(unit), 2):
                tables[a, b][unit[a] * size + unit[b]] += 1
        for pair, table in tables.items():
            self._pairs[pair].append(table)

    def report(self) -> dict[str, Any]:
        """The JSON of `steprail agreement`. Only steps with two or more labels are compared."""
        size = self._categories
        counts = np.array(self._counts, dtype=float).reshape(-1, size)
        matrices = self._by_trace(coefficients.coincidences(counts))
        shares = self._by_trace(coefficients.unit_shares(counts))
        used = max(2, int(np.count_nonzero(counts.sum(0))))
        return {
            "units": len(counts),
            "traces": len(self._first_units),
            "left_out": self._left_out,
            "alpha_nominal": _estimate(coefficients.alpha, matrices),
            "alpha_ordinal": _estimate(lambda m: coefficients.alpha(m, ordinal=True), matrices),
            "fleiss_kappa": _estimate(coefficients.fleiss_kappa, shares),
            "gwet_ac1": _estimate(lambda s: coefficients.gwet_ac1(s, used), shares),
            "pairs": [self._pair(*pair) for pair in sorted(self._pairs)],
        }

    def _by_trace(self, by_unit: Array) -> Array:
        return np.add.reduceat(by_unit, self._first_units) if self._first_units else by_unit

    def _pair(self, a: str, b: str) -> dict[str, Any]:
        tables = np.array(self._pairs[a, b], dtype=float)
        tables = tables.reshape(-1, self._categories, self._categories)
        kappa = _estimate(coefficients.cohen_kappa, tables)
        return {"a": a, "b": b, "units": int(tables.sum()), "cohen_kappa": kappa}


def _estimate(statistic: Callable[[Array], Array], by_trace: Array) -> dict[str, Any]:
    """The statistic and its 95% percentile interval. Steps of one trace are resampled together."""
    # Sorted, so that not even the last digit depends on the order of the traces.
    value = float(statistic(np.sort(by_trace, axis=0).sum(0)))
    if np.isnan(value):
        reason = _NO_VARIATION if len(by_trace) else _NO_OVERLAP
        return {"value": None, "low": None, "high": None, "reason": reason}
    if len(by_trace) < 2:
        return {"value": value, "low": None, "high": None, "reason": "One trace gives no interval."}
    # Many traces have the same sums, so draw how often each distinct one is picked.
    distinct, frequency = np.unique(by_trace, axis=0, return_counts=True)
    generator = np.random.default_rng(0)
    draws = []
    for _ in range(RESAMPLES // 100):
        picks = generator.multinomial(len(by_trace), frequency / len(by_trace), size=100)
        draws.append(statistic(np.tensordot(picks.astype(float), distinct, axes=1)))
    low, high = np.nanpercentile(np.concatenate(draws), [2.5, 97.5])
    return {"value": value, "low": float(low), "high": float(high)}
