"""A seeded bootstrap over groups of cases, such as the steps of a trace."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from steprail.quality.agreement.coefficients import Array
from steprail.quality.intervals import Estimate, between, of_one_trace, undefined

_MOST_DRAWS, _FEWEST_DRAWS = 1000, 200
_CELLS_IN_ALL, _CELLS_AT_ONCE = 20_000_000, 1_000_000


def resample(groups: ArrayLike, statistics: Callable[[Array], ArrayLike]) -> tuple[Array, Array]:
    """The statistics of the cases as they are, and a row of draws for each statistic.

    `statistics` takes rows of weights, one weight a case, and gives each statistic for every row.
    """
    names, group_of = np.unique(np.asarray(groups), return_inverse=True)
    cases, count = max(1, len(group_of)), len(names)
    values = np.asarray(statistics(np.ones((1, len(group_of)))), dtype=float)[:, 0]
    if count < 2:
        return values, np.empty((len(values), 0))
    wanted = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _CELLS_IN_ALL // cases))
    at_once = max(1, _CELLS_AT_ONCE // cases)
    generator, draws = np.random.default_rng(0), []
    for done in range(0, wanted, at_once):
        picks = generator.integers(count, size=(min(at_once, wanted - done), count))
        times = np.array([np.bincount(row, minlength=count) for row in picks], dtype=float)
        draws.append(np.asarray(statistics(times[:, group_of]), dtype=float))
    return values, np.concatenate(draws, axis=1)


def estimate(value: float, draws: Array, reason: str) -> Estimate:
    """With its 95% percentile interval. `reason` says why a value of NaN is undefined."""
    if np.isnan(value):
        return undefined(reason)
    draws = draws[~np.isnan(draws)]
    if not len(draws):
        return of_one_trace(float(value))
    low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    return between(float(value), low, high)


def share(top: Array, bottom: Array) -> Array:
    """NaN where there is nothing to take a share of."""
    return top / np.where(bottom > 0, bottom, np.nan)
