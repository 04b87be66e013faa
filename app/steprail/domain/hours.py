"""Which seconds count as work."""

from enum import StrEnum
from typing import NamedTuple

IDLE_SECONDS = 180
"""A longer pause between two inputs is a break, and none of it counts."""
ASLEEP_SECONDS = 15
"""The clock is looked at far more often than this, unless the computer is asleep."""


class Activity(StrEnum):
    LABELLING = "labelling"
    REVIEW = "review"
    QUALIFICATION = "qualification"
    PRACTICE = "practice"


class Stint(NamedTuple):
    """A person's time on one trace in one sitting. It only grows, so merging takes the longer."""

    annotator: str
    sitting: str
    """Made at random when a window opens the file, and again after each hand-in."""
    key: str
    activity: str
    milliseconds: int
    labelled: int
    """In review, the labels that were reviewed or ruled on."""
    finished: bool
    labelled_before: int
    hand_in: str | None = None
    """The first one that carried it: its number in five digits, and the laptop's date."""


class ActiveClock:
    """Told the seconds of a monotonic clock, so that a change of the time of day does no harm.

    A pause is known to be work only when it ends, so time is given out at inputs.
    """

    def __init__(self) -> None:
        self._last: float | None = None
        """None while the work is not in front."""
        self._pause = 0.0

    def tick(self, now: float) -> None:
        if self._last is not None:
            passed, self._last = now - self._last, now
            if 0 <= passed <= ASLEEP_SECONDS:
                self._pause += passed

    def input(self, now: float) -> float:
        """The seconds of work since the last input."""
        self.tick(now)
        pause, self._pause = self._pause, 0.0
        return pause if pause <= IDLE_SECONDS else 0.0

    def set_in_front(self, now: float, in_front: bool) -> float:
        """As `input`: turning to another window ends a pause too."""
        worked = self.input(now)
        self._last = now if in_front else None
        return worked


def in_words(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours:,} h {minutes:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"
