"""How often the 95% intervals hold the truth: `python tests/quality/simulation.py [RUNS]`."""

import sys
from collections import Counter

import numpy as np

from steprail.quality.agreement import agreement_figures
from steprail.quality.agreement.ratings import Ratings

TEAMS = (
    (3, 2, 0),
    (5, 2, 0),
    (10, 2, 0),
    (20, 2, 0),
    (30, 3, 0.2),
    (60, 3, 0.2),
    (200, 2, 0),
    (1500, 4, 0.4),
)
"""Traces, people, and the share of traces that each person leaves out."""


def ratings_of(table, traces):
    """From raters by units with NaN for a gap, and each unit's trace."""
    unit, rater = np.nonzero(~np.isnan(table.T))
    return Ratings(traces[unit], unit, rater, table[rater, unit].astype(int), unit)


def simulated(chance, traces, people, gaps):
    """Most steps are correct. Errors and disagreement both cluster in traces."""
    trace = np.repeat(np.arange(traces), chance.integers(3, 14, traces))
    wrong = chance.random(len(trace)) < chance.beta(1, 5, traces)[trace]
    truth = np.where(wrong, 0, np.where(chance.random(len(trace)) < 0.07, 1, 2))
    slips = chance.random((people, len(trace))) < chance.beta(1.2, 7, traces)[trace]
    table = np.where(slips, chance.integers(3, size=slips.shape), truth)
    absent = (chance.random((people, traces)) < gaps)[:, trace]
    return ratings_of(np.where(absent, np.nan, table), trace)


def estimates(ratings):
    found = agreement_figures.summary(ratings)
    (pair,) = agreement_figures.pairs(ratings.take(ratings.rater < 2), "ab")
    found["cohen_kappa"] = pair["cohen_kappa"]
    return {name: it for name, it in found.items() if isinstance(it, dict)}


def coverage(traces, people, gaps, runs):
    """The truth is what 60,000 traces of the same team give."""
    chance = np.random.default_rng(traces)
    truth = estimates(simulated(chance, 60_000, people, gaps))
    held = Counter()
    for _ in range(runs):
        for name, it in estimates(simulated(chance, traces, people, gaps)).items():
            held[name] += it["low"] is not None and it["low"] <= truth[name]["value"] <= it["high"]
    return {name: held[name] / runs for name in truth}


if __name__ == "__main__":
    for team in TEAMS:
        shares = coverage(*team, int(sys.argv[1]) if sys.argv[1:] else 2000)
        print(team, *(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)
