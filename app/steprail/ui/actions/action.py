"""What an action declares."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple

_REPEATING = {
    "go.next",
    "go.previous",
    "go.unverified",
    "go.next_trace",
    "go.previous_trace",
    "go.down",
    "go.up",
    "find.next",
    "find.previous",
    "go.next_section",
    "go.previous_section",
    "range.down",
    "range.up",
    "evidence.down",
    "evidence.up",
    "evidence.pan_left",
    "evidence.pan_right",
    "evidence.pan_up",
    "evidence.pan_down",
}
"""Holding the key of one of these repeats it. Nothing that labels does."""

_FIRST_OF_A_GROUP = {
    *("project.import", "project.export", "project.recut", "project.elsewhere"),
    *("project.annotator", "range.down", "edit.undo", "step.split", "trace.flag", "go.place_4"),
    *("go.unverified", "find.start", "queue.search", "model.trace", "trust.scorecard"),
    *("importance.trace", "team.deal", "team.adjudicate", "team.review_sample", "team.held_back"),
    *("team.dashboard", "view.zoom_in", "view.system", "evidence.close", "evidence.next_image"),
    *("evidence.wider", "help.tour", "help.doctor"),
}
"""A menu has a line above each of these."""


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
    keys: tuple[str, ...]
    needs: Needs

    @property
    def repeats(self) -> bool:
        return self.id in _REPEATING

    @property
    def opens_group(self) -> bool:
        return self.id in _FIRST_OF_A_GROUP


def _declare(needs: Needs, id: str, title: str, run: Callable[[Any], object], *keys: str) -> Action:
    return Action(id, title, run, keys, needs)


# Each takes an id, a title, what to run, and the default keys.
always = partial(_declare, Needs.NOTHING)
in_project = partial(_declare, Needs.PROJECT)
on_trace = partial(_declare, Needs.TRACE)
on_steps = partial(_declare, Needs.STEPS)
