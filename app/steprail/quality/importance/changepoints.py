"""Where a series of binomial counts changes level: PELT, and a penalty that fits the series."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Whole = NDArray[np.int64]

FALSE_ALARMS = 0.02
"""The share of flat series that show a change."""
_SIMULATIONS = 2500
_LONGEST_SIMULATED, _MOST_SIMULATED_SAMPLES = 256, 1000


def deviance(hits: Whole, samples: Whole) -> NDArray[np.float64]:
    """Minus twice the log-likelihood of counts at their own level."""
    return 2 * (_x_log_x(samples) - _x_log_x(hits) - _x_log_x(samples - hits))


def _x_log_x(counts: Whole) -> NDArray[np.float64]:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


def changepoints(hits: Whole, samples: Whole, penalty: float) -> list[int]:
    """The starts of all segments but the first, for the least deviance plus penalty a change."""
    hits_before, samples_before = (np.concatenate(([0], it.cumsum())) for it in (hits, samples))
    least = np.zeros(len(hits) + 1)
    previous = [0] * len(least)
    starts = np.zeros(1, np.int64)
    for end in range(1, len(least)):
        costs = least[starts] + deviance(
            hits_before[end] - hits_before[starts], samples_before[end] - samples_before[starts]
        )
        best = costs.argmin()
        least[end], previous[end] = costs[best] + penalty, int(starts[best])
        # A split never raises the deviance, so a start that is a penalty behind stays behind.
        starts = np.append(starts[costs <= least[end]], end)
    found, end = [], len(hits)
    while end := previous[end]:
        found.append(end)
    return found[::-1]


def calibrated_penalty(hits: Whole, samples: Whole) -> float:
    """The penalty at which FALSE_ALARMS of flat series like this one show a change.

    A flat series is equally likely to have its hits in any of its samples, whatever its level, so
    the series' own hits are dealt out at random. Sizes are rounded to share the work between
    traces, and the penalty grows with the logarithm of the length that is left over.
    """
    rarer = int(min(hits.sum(), (samples - hits).sum()))
    if not rarer or len(hits) < 2:
        return math.inf
    length = min(_rounded(len(hits)), _LONGEST_SIMULATED)
    picked = samples[np.linspace(0, len(samples) - 1, length).round().astype(int)]
    shape = tuple(_rounded(min(int(n), _MOST_SIMULATED_SAMPLES)) for n in picked)
    dealt = min(_rounded(max(1, round(rarer * length / len(hits)))), sum(shape) // 2)
    return _simulated_penalty(shape, dealt) + math.log(len(hits) / length)


def _rounded(count: int) -> int:
    return count if count <= 12 else round(12.5 * 2 ** (round(2 * math.log2(count / 12.5)) / 2))


@lru_cache(maxsize=2048)
def _simulated_penalty(shape: tuple[int, ...], hits: int) -> float:
    series = np.random.default_rng(0).multivariate_hypergeometric(shape, hits, _SIMULATIONS)
    needed = _penalties_that_flatten(series, np.array(shape))
    # The margin keeps out series that tie with the quantile, of which small counts have many.
    return float(np.quantile(needed, 1 - FALSE_ALARMS, method="higher")) + 1e-6


def _penalties_that_flatten(series: Whole, samples: Whole) -> NDArray[np.float64]:
    """For each row, the most deviance that a change saves: alone, or as one of a pair.

    Three changes or more almost never save more each, and pairs at nearly the same distance save
    nearly the same, so neither is tried.
    """
    hits = np.pad(series.T.cumsum(axis=0), ((1, 0), (0, 0))).copy(order="C")
    seen = np.concatenate(([0], samples.cumsum()))[:, None]
    table = 2 * _x_log_x(np.arange(seen[-1, 0] + 1))

    def cost(hits: Whole, samples: Whole) -> NDArray[np.float64]:
        return np.asarray(table.take(samples) - table.take(hits) - table.take(samples - hits))

    before, after = cost(hits, seen), cost(hits[-1] - hits, seen[-1] - seen)
    saved = before[-1] - (before + after).min(axis=0)
    width = 1
    while width < len(samples) - 1:
        between = cost(hits[width:] - hits[:-width], seen[width:] - seen[:-width])
        pair = before[-1] - (before[:-width] + between + after[width:]).min(axis=0)
        saved = np.maximum(saved, pair / 2)
        width = math.ceil(width * 1.3)
    return np.asarray(saved)
