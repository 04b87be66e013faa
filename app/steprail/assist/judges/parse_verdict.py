"""Reading a verdict, and its probability, out of a reply."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from steprail.assist.judges.replies import Reply, ReplyToken
from steprail.assist.judges.thinking import MARK

_GAP = r"[\W_]{0,12}?(?:(?:boxed|text|textbf|mathrm)\{\\?){0,2}(?:(?:b|i|em|strong|answer)>)?"
_END = r"(?=[^\w\n?]*$|[*_]*[.,;:!}`<\"”。，]|[*_]* [-–—(])"
"""Not the "No" of "No errors"."""
_MARKUP = re.compile(
    r"(?:[\s*_#`\"'“”>:$({-]|\\[a-z]*+|\[(?!\w)|<(?:b|i|em|strong|answer)?(?!\w))+"
)
_LEAD = re.compile(r"[\W_]*")
LEAST_SHARE = 0.05
"""Of the probability where a verdict goes, for yes and no together. With less, the model was
about to say something else, and their ratio is noise."""
MOST_MARKUP = 4
"""Tokens before a verdict, such as the stars of a bold word."""
NEITHER = "The model would not have answered yes or no."


class ParsedVerdict(NamedTuple):
    incorrect: bool
    p_incorrect: float | None
    start: int
    """Where it is stated in the text."""


class Words(NamedTuple):
    """The ways to say that a step is correct, and that it is not."""

    yes: Sequence[str]
    no: Sequence[str]

    def stated(self, marker: str, text: str, tokens: Sequence[ReplyToken]) -> ParsedVerdict | None:
        """The word that follows `marker` or, without one, that opens the text.

        None if there is no such word, or if the text states both verdicts.
        """
        words = "|".join(re.escape(word.strip()) for word in (*self.yes, *self.no))
        opening = re.escape(marker) or r"\A"
        pattern = re.compile(f"{opening}{_GAP}({words}){_END}", re.I | re.M)
        found = list(pattern.finditer(text))
        sides = {self._is_no(match[1]) for match in found}
        if len(sides) != 1:
            return None
        incorrect, p_incorrect = sides.pop(), None
        # The tokens may cover more than the text, such as the thinking.
        spelt = list(pattern.finditer("".join(token.text for token in tokens)))
        if spelt and self._is_no(spelt[-1][1]) == incorrect:
            ends = accumulate(len(token.text) for token in tokens)
            at = next(n for n, end in enumerate(ends) if end > spelt[-1].start(1))
            p_incorrect = self.weigh(tokens[at])[0]
        return ParsedVerdict(incorrect, p_incorrect, found[-1].start())

    def opening(self, reply: Reply) -> ParsedVerdict | None:
        """The verdict that a short reply opens with. One cut off at "No" might have gone on."""
        text = f"{reply.text}…more" if reply.cut_off else reply.text
        return self.stated("", text, reply.tokens)

    @staticmethod
    def first_word(tokens: Sequence[ReplyToken]) -> int | None:
        """The first token past any markup and any empty thinking."""
        text = ""
        for index, token in enumerate(tokens):
            text += token.text
            if (bare := MARK.sub("", text)) and not is_markup(bare):
                return index
        return None

    def weigh(self, token: ReplyToken) -> tuple[float | None, float]:
        """P(no) / (P(yes) + P(no)) among a token's rivals, and that sum.

        A side that is not among them is given the most that it could have.
        """
        chances = [(text, math.exp(min(0, logprob))) for text, logprob in token.rivals]
        yes, no = (
            sum(p for text, p in chances if _begins(text, own) and not _begins(text, other))
            for own, other in ((self.yes, self.no), (self.no, self.yes))
        )
        if not yes + no:
            return None, 0
        unseen = max(0, min(1 - sum(p for _, p in chances), *(p for _, p in chances)))
        return (no or unseen) / ((yes or unseen) + (no or unseen)), yes + no

    def _is_no(self, word: str) -> bool:
        return word.casefold() in (it.strip().casefold() for it in self.no)


def is_markup(text: str) -> bool:
    """Space, Markdown, LaTeX or a tag that may come before a word. Not the start of thinking."""
    return bool(_MARKUP.fullmatch(text))


def _begins(token: str, words: Sequence[str]) -> bool:
    start = _LEAD.sub("", token, count=1).rstrip(" .,}*").casefold()
    bare = (word.strip().casefold() for word in words)
    return any(word == start or (len(start) > 1 and word.startswith(start)) for word in bare)
