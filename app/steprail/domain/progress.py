"""How long work tells how far it has come."""

from collections.abc import Callable

OnProgress = Callable[[float, str], None]
"""Told the fraction done and a few words. It may raise Cancelled to stop the work."""


def quiet(fraction: float, words: str) -> None:
    """An OnProgress that shows nothing."""
