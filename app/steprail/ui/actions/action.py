"""What an action declares."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple


class Needs(Enum):
    NOTHING = auto()
    PROJECT = auto()
    TRACE = auto()
    STEPS = auto()
    """The steps are on screen, which in the outcome view they are not."""


class Action(NamedTuple):
    id: str
    title: str
    run: Callable[[Any], object]
    """It is given the window."""
    keys: tuple[str, ...] = ()
    needs: Needs = Needs.STEPS
    repeats: bool = False
    """Whether holding its key repeats it. Nothing that labels does."""
