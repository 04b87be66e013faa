"""Where labels come with only their positions: the steps that any tool would have cut.

Nothing here protects math or code, since the tool that made the labels may not have done so.
"""

import re
from itertools import pairwise

from steprail.domain.trace import Span, trimmed

_MARKER = re.compile(r"</?step>|</?think>|^[ \t]*(?:-{3,}|\*{3,})[ \t]*$", re.M)
_BOUNDARIES = (
    _MARKER,
    re.compile(r"^(?=[ \t#*]*step ?\d+ ?[:.)*])", re.I | re.M),
    re.compile(r"^(?=[ \t#*]*(?:step ?\d+ ?[:.)*]|\d+[.)]\s))", re.I | re.M),
    re.compile(r"\n\s*\n"),
    re.compile(r"\n"),
    re.compile(r"(?<=[.!?])\s+"),
)
"""Markers, "Step N", any numbers, paragraphs, lines and sentences."""


def only_cut_into(count: int, text: str) -> list[Span] | None:
    """The plain cut that has so many steps, unless there is none or they differ.

    Sentences suffice only in a text that has no other structure, since tools end them differently.
    """
    *by_structure, by_sentence = (_cut(text, boundary) for boundary in _BOUNDARIES)
    cuts = by_structure if any(len(cut) > 1 for cut in by_structure) else [by_sentence]
    fitting = [cut for cut in (*cuts, _cut(text, None)) if len(cut) == count]
    rivals = [*fitting, by_sentence] if len(by_sentence) == count else fitting
    words = {tuple(_MARKER.sub("", text[start:end]).strip() for start, end in it) for it in rivals}
    return fitting[0] if fitting and len(words) == 1 else None


def _cut(text: str, boundary: re.Pattern[str] | None) -> list[Span]:
    found = [match.span() for match in boundary.finditer(text)] if boundary else []
    boundaries = pairwise([(0, 0), *found, (len(text), len(text))])
    spans = (trimmed(text, (start, end)) for (_, start), (end, _) in boundaries)
    return [(start, end) for start, end in spans if start < end]
