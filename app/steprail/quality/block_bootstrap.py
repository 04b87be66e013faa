"""95% intervals from a seeded bootstrap over traces, for statistics of sums.

Those that need each case, such as a ranking's, take `resampling`, whose cost grows with the cases.
"""

from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from steprail.domain.label_arrays import Integers, runs
from steprail.quality.agreement.coefficients import Array, share
from steprail.quality.intervals import Estimate, Z, between, of_one_trace, undefined

RESAMPLES = 1000
MOST_BLOCKS = 250
"""Past this, traces are dealt into this many blocks and those are resampled. A statistic of sums
varies just as much either way, and the cost stops growing."""

_NORMAL = NormalDist()
_STUDENT = {2: 12.706, 3: 4.303, 4: 3.182, 5: 2.776, 6: 2.571, 7: 2.447}
"""By the number of traces, for those too few to give many different resamples."""


class Blocks:
    """Adds up rows by trace. The rows of one trace must be next to each other."""

    def __init__(self, traces: Integers) -> None:
        self._block = runs(traces)
        self.traces = int(self._block[-1]) + 1 if len(traces) else 0
        self._count = min(self.traces, MOST_BLOCKS)
        self._block %= MOST_BLOCKS

    def sums(self, rows: Array) -> Array:
        columns = rows.reshape(len(rows), int(np.prod(rows.shape[1:]))).T
        sums = [np.bincount(self._block, column, self._count) for column in columns]
        return np.stack(sums, axis=-1, dtype=float).reshape(self._count, *rows.shape[1:])

    def products(self, left: Array, right: Array) -> Array:
        """The sums of each row's outer product, without making those."""
        chosen = (self._block == block for block in range(self._count))
        sums = [left[rows].T @ right[rows] for rows in chosen]
        return np.array(sums, float).reshape(self._count, left.shape[1], right.shape[1])

    def counts(self, values: Integers, size: int) -> Array:
        """How often each value from 0 to below `size` occurs."""
        counts = np.bincount(self._block * size + values, minlength=self._count * size)
        return counts.reshape(self._count, size).astype(float)


def estimate(
    statistic: Callable[[Array], Array], sums: Array, why_undefined: str, least: float = -1
) -> Estimate:
    """`sums` has a row for each block. The interval is BCa, widened for few traces."""
    count, total = len(sums), sums.sum(0)
    value = float(statistic(total))
    if np.isnan(value):
        return undefined(why_undefined)
    if count < 2:
        return of_one_trace(value)
    resampled = (_picks(count) @ sums.reshape(count, -1)).reshape(RESAMPLES, *total.shape)
    both = statistic(np.concatenate([resampled, total - sums]))
    draws, without_one = (part[~np.isnan(part)] for part in np.split(both, [RESAMPLES]))
    draws.sort()
    ranks = np.array(_levels(value, draws, without_one, count)) * (len(draws) + 1) - 1
    low, high = np.interp(ranks, np.arange(len(draws)), draws).tolist()
    if count in _STUDENT:  # At least the jackknife's interval.
        error = float(without_one.std()) * (count - 1) ** 0.5 if len(without_one) == count else 2
        reach = _STUDENT[count] * error
        low, high = min(low, max(least, value - reach)), max(high, min(1.0, value + reach))
    return between(value, low, high)


def estimate_share(sums: Array, why_undefined: str) -> Estimate:
    """Of each block's first sum over its second."""
    return estimate(share, sums, why_undefined, least=0)


@lru_cache(maxsize=8)
def _picks(count: int) -> Array:
    """How often each block is drawn in each resample."""
    drawn = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    drawn += np.arange(RESAMPLES)[:, None] * count
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _levels(value: float, draws: Array, without_one: Array, count: int) -> list[float]:
    """The shares of the draws that lie below the interval's ends."""
    below = np.searchsorted(draws, [value - 1e-9, value + 1e-9]).mean()
    bias = _NORMAL.inv_cdf((below + 0.5) / (len(draws) + 1))
    influence = without_one.mean() - without_one if len(without_one) else without_one
    spread = float((influence**2).sum())
    skew = float((influence**3).sum()) / (6 * spread**1.5) if spread > 1e-18 else 0
    # Student's t in place of z, by its series, and the n - 1 that resampling leaves out.
    free = count - 1
    reach = Z + (Z**3 + Z) / (4 * free) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * free**2)
    reach *= (count / free) ** 0.5
    ends = (bias - reach, bias + reach)
    # Rounded, since each system's maths library has last digits of its own.
    return [round(_NORMAL.cdf(bias + z / max(1 - skew * z, 1e-3)), 9) for z in ends]
