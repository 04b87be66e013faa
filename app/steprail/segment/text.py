"""A text together with the places where it may be cut."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from steprail.domain.trace import Span, trimmed
from steprail.segment.regions import Form, Region, find_regions, find_tables

_HEADING = re.compile(
    r"#{1,6} [^\n]*|\*\*[^\n*=\d]{1,60}\*\*:?|\*\*Step \d+[^\n*=]{0,80}\*\*:?"
    r"|\*\*(?:(?:Sub-?c|C)ase|Part) \d[^\n*]{0,100}\*\*:?"
)
_PROSE = re.compile(r"[^\W\d_]{3,},? [^\W\d_]{3,}|[\u4e00-\u9fff]{3}|^\W*\d+[.)]\W*\s")
_OPERATION = re.compile(r"[=≈≡<>≤≥^]|\d ?[-+*/×] ?[\d(]")
_BLOCKS = (Form.DISPLAY_MATH, Form.FENCE, Form.TABLE)


class RawText:
    def __init__(self, source: str) -> None:
        self.source = source
        self._regions: list[Region] | None = None
        self._starts: list[int] = []

    def region_at(self, position: int) -> Region | None:
        """The math, code or table that holds the character at `position`."""
        if self._regions is None:  # Many short texts have no place where a cut is even tried.
            self._regions = _without_overlap(find_regions(self.source), find_tables(self.source))
            self._starts = [region.start for region in self._regions]
        index = bisect_right(self._starts, position) - 1
        return self._regions[index] if index >= 0 and position < self._regions[index].end else None

    def may_cut(self, position: int) -> bool:
        region = self.region_at(position)
        return region is None or region.start == position

    def in_closed_fence(self, position: int) -> bool:
        region = self.region_at(position)
        if not region or region.form is not Form.FENCE:
            return False
        return self.source.endswith(("```", "~~~"), 0, region.end)

    def trim(self, start: int, end: int) -> Span | None:
        start, end = trimmed(self.source, (start, end))
        return (start, end) if start < end else None

    def cut(self, span: Span, positions: Iterable[int]) -> list[Span]:
        """Cut `span` at those of the rising positions that are safe."""
        edges = [span[0], *filter(self.may_cut, positions), span[1]]
        return [piece for piece in map(self.trim, edges, edges[1:]) if piece]

    def glue(self, pieces: list[Span]) -> list[Span]:
        """Keep a heading with its body, and a lead-in with its formula, code or table."""
        glued: list[Span] = []
        before: Span | None = None
        for piece in pieces:
            if before and (self.is_heading(before) or self._leads_into(before, piece)):
                glued[-1] = (glued[-1][0], piece[1])
            else:
                glued.append(piece)
            before = piece
        return glued

    def is_heading(self, span: Span) -> bool:
        return _HEADING.fullmatch(self.source, *span) is not None

    def _leads_into(self, before: Span, piece: Span) -> bool:
        block = self.region_at(piece[0])
        if self.region_at(before[1] - 1):
            return False
        last = self.source[max(before[0], before[1] - 4) : before[1]].rstrip("*")[-1:]
        if not block or (block.form not in _BLOCKS and block.end < piece[1] - 1):
            return last in (":", "：") and _is_plain_formula(self.source[piece[0] : piece[1]])
        return last in (":", "：", ",", "，") or (last.isalpha() and block.form in _BLOCKS)


def _without_overlap(regions: list[Region], tables: list[Region]) -> list[Region]:
    if not tables:
        return regions
    joined: list[Region] = []
    for region in sorted(regions + tables, key=lambda it: it.start):
        if joined and region.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, region.end))
        else:
            joined.append(region)
    return joined


def _is_plain_formula(piece: str) -> bool:
    """Whether it opens with a line such as `a_n = 3 + 3*a_{n-1}`, typed without delimiters."""
    line = piece[:200].partition("\n")[0]
    return bool(_OPERATION.search(line)) and not _PROSE.search(line)
