"""Steps between markers, such as <step> tags or a rule alone on a line."""

import re
from functools import lru_cache
from typing import NamedTuple

from steprail.domain.trace import Kind, Step
from steprail.segment.text import RawText

THINK, END_THINK = "<think>", "</think>"
_FIGURES = re.compile(r"[ \t+×x*−-]*\d[\d .,]*(?:\(.*\))?\s*")


class Piece(NamedTuple):
    step: Step
    thinking: bool
    """It lies in a think block; the opening tag may have been part of the prompt."""


@lru_cache(maxsize=8)
def _pattern(markers: tuple[str, ...]) -> re.Pattern[str]:
    def one(marker: str) -> str:
        if re.fullmatch(r"([-*_=])\1{2,}", marker):
            return rf"^[ \t]*{re.escape(marker)}{re.escape(marker[0])}*[ \t]*\r?$"
        return re.escape(marker)

    return re.compile("|".join(map(one, sorted(markers, key=len, reverse=True))) or "(?!)", re.M)


def _underlines_a_sum(source: str, rule: re.Match[str]) -> bool:
    """A rule with figures right above and below it is part of a sum written in columns."""
    if "-" not in rule[0] and "=" not in rule[0] and "_" not in rule[0]:
        return False
    above = source[max(0, rule.start() - 80) : rule.start()].removesuffix("\n").rpartition("\n")[2]
    below = source[rule.end() + 1 : rule.end() + 80].partition("\n")[0]
    return bool(_FIGURES.fullmatch(above) and _FIGURES.fullmatch(below))


def split(text: RawText, markers: tuple[str, ...]) -> list[Piece]:
    source = text.source
    present = tuple(marker for marker in markers if marker in source)
    found = [
        match
        for match in _pattern(present).finditer(source if present else "")
        if not text.region_at(match.start())
        and text.may_cut(match.end())
        and not _underlines_a_sum(source, match)
    ]
    tags = [match[0] for match in found if match[0] in (THINK, END_THINK)]
    thinking = tags[:1] == [END_THINK]
    ends_left = tags.count(END_THINK)
    pieces = []
    start = 0
    for match in (*found, None):
        if span := text.trim(start, match.start() if match else len(source)):
            answering = bool(tags) and tags[-1] == END_THINK and not ends_left
            pieces.append(
                Piece(Step(*span, Kind.ANSWER if answering else Kind.REASONING), thinking)
            )
        if match:
            start = match.end()
            thinking = match[0] == THINK or (thinking and match[0] != END_THINK)
            ends_left -= match[0] == END_THINK
    return pieces
