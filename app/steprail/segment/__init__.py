"""Cutting text into steps. Only markers and whitespace ever fall between two steps."""

from typing import NamedTuple

from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Step
from steprail.segment import auto, blank_line, llm, markers, numbered, sentence
from steprail.segment.resize import join_short, limit_count
from steprail.segment.text import RawText


class Segmented(NamedTuple):
    steps: Cut
    merged: int
    """How many steps were merged away to stay within `max_steps`."""


def segment(source: str, settings: Settings, choose: llm.Chooser = llm.every_boundary) -> Segmented:
    """Without `choose`, the `llm` strategy gives its candidates, as a preview shows them."""
    text = RawText(source)
    whole = (0, len(source))
    if settings.strategy == "auto":
        steps = auto.split(text, settings.markers)
    elif settings.strategy == "llm":
        steps = llm.split(text, settings.markers, choose)
    elif settings.strategy == "markers":
        steps = [piece.step for piece in markers.split(text, settings.markers)]
    elif settings.strategy == "sentence":
        steps = [Step(*span) for span in sentence.split(text, whole, settings.sentences_per_step)]
    else:
        strategy = {"numbered": numbered.split, "blank_line": blank_line.split}[settings.strategy]
        steps = [Step(*span) for span in strategy(text, whole)]
    steps = join_short(steps, settings.min_step_chars)
    limited = limit_count(steps, settings.max_steps)
    return Segmented(tuple(limited), len(steps) - len(limited))
