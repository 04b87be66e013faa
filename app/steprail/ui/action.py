"""What an action declares."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from steprail.ui.window import Window


class Needs(Enum):
    NOTHING = auto()
    PROJECT = auto()
    TRACE = auto()
    STEPS = auto()
    """The steps are on screen, which in the outcome view they are not."""


class Action(NamedTuple):
    id: str
    title: str
    run: Callable[[Window], object]
    keys: tuple[str, ...] = ()
    needs: Needs = Needs.STEPS
    repeats: bool = False
    """Whether holding its key repeats it. Nothing that labels does."""
