"""A figure with its 95% interval, as every report gives it, and Wilson's interval for a share."""

from statistics import NormalDist
from typing import Any

Estimate = dict[str, Any]
"""`value`, `low` and `high`, and a `reason` where any of them is None."""

Z = NormalDist().inv_cdf(0.975)


def undefined(reason: str) -> Estimate:
    return {"value": None, "low": None, "high": None, "reason": reason}


def of_one_trace(value: float) -> Estimate:
    return {**undefined("One trace gives no interval."), "value": value}


def between(value: float, low: float, high: float) -> Estimate:
    """The interval is widened to hold the value."""
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def wilson(value: float, size: float) -> Estimate:
    """For a share of so many independent cases. It stays wide where a few all point one way."""
    centre = (value * size + Z**2 / 2) / (size + Z**2)
    reach = Z * (value * (1 - value) * size + Z**2 / 4) ** 0.5 / (size + Z**2)
    return between(value, max(0.0, centre - reach), min(1.0, centre + reach))


def proportion(hits: int, count: int, why_undefined: str = "There is no such trace.") -> Estimate:
    return wilson(hits / count, count) if count else undefined(why_undefined)
