"""A short trace to time a model on, and whether two readings of it are the same to an expert."""

import math
from collections.abc import Sequence
from statistics import StatisticsError, correlation
from typing import NamedTuple

from steprail.domain.trace import Kind, Step, Trace

_PROBABILITIES_APART, _RISKS_APART = 0.6, 0.2
"""In log-odds. On one processor, another way of summing the attention alone moves a model's own
probability by up to 0.32, and SmolLM3's calibrated risk by up to 0.05."""
_LEAST_CORRELATION = 0.995
"""Rounding leaves 0.999 between two states of one step. Neighbouring steps have 0.8 to 0.9."""
_SUREST = 0.01


def _trace(problem: str, *steps: str) -> Trace:
    text = "\n\n".join(steps)
    cut = tuple(Step(at := text.index(it), at + len(it), Kind.REASONING) for it in steps)
    return Trace("specimen", problem, text, cut)


WARM_UP = _trace("Name a prime.", "Seven is one.")
TRACE = _trace(
    "A tray holds 12 eggs. A farmer fills 7 trays, sells 30 eggs and breaks a third of the rest. "
    "How many whole eggs has she left?",
    "Seven trays hold 7 * 12 = 84 eggs before any are sold.",
    "After 30 are sold, 84 - 30 = 54 eggs are left.",
    "She breaks a third of those, and 54 / 3 = 18.",
    "Broken eggs come in pairs, so we should double that number, which makes 36 of them.",
    "Taking the broken eggs away leaves 54 - 36 = 28.",
    "So the farmer has 28 whole eggs left.",
)
"""With sound steps and wrong ones, so that a judge's verdicts differ."""


class Reading(NamedTuple):
    """Of one step."""

    probability: float
    """The model's own."""
    state: bytes = b""
    """As the critic gets it."""
    risk: float = 0
    """What a calibration makes of the probability and the state."""
    verdict: str = ""


class Result(NamedTuple):
    readings: Sequence[Reading]
    seconds: float


def agree(one: Result, other: Result) -> bool:
    """The verdicts are equal, and the numbers behind them differ only by rounding."""
    same_steps = 0 < len(one.readings) == len(other.readings)
    return same_steps and all(map(_alike, one.readings, other.readings))


def _alike(one: Reading, other: Reading) -> bool:
    return (
        one.verdict == other.verdict
        and abs(_log_odds(one.probability) - _log_odds(other.probability)) <= _PROBABILITIES_APART
        and abs(_log_odds(one.risk) - _log_odds(other.risk)) <= _RISKS_APART
        and (one.state == other.state or _correlation(one.state, other.state) >= _LEAST_CORRELATION)
    )


def _log_odds(probability: float) -> float:
    probability = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(probability / (1 - probability))


def _correlation(one: bytes, other: bytes) -> float:
    try:
        return correlation(memoryview(one).cast("b"), memoryview(other).cast("b"))
    except StatisticsError:  # One of them is all zeros.
        return 0
