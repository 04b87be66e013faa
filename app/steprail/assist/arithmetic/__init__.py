"""The arithmetic checker: finds claims about numbers alone and recomputes them exactly.

It stays silent on rounding, significant figures and running totals (`3 + 4 = 7 * 2 = 14`); on
notation with two meanings (`6/2(1+2)`); on a letter that may be a variable, and one thing that
stands for another (`1 cm = 5 km`); on what another base, a modulus or a new operator would explain;
and on algebra, trigonometry, sums with dots, code and tool calls.

Where some numbers have no unit, a conversion may have gone unsaid. So `50 x 4.18 x 10 = 2.09 kJ`
passes, and so would a real slip by a thousand there. Currencies are never converted.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from steprail.assist.arithmetic.chains import find_chains
from steprail.assist.arithmetic.claims import check_chain
from steprail.assist.arithmetic.letters import Letters
from steprail.assist.arithmetic.phrases import read_words
from steprail.assist.arithmetic.tokens import plain, scan
from steprail.assist.arithmetic.wording import Wording
from steprail.domain.proofs import Check

__all__ = ["Check", "check", "check_steps"]

MAX_READ = 20_000
"""Characters of a step that are read. Sentences that hold no claim do not count."""
MAX_CHECKS = 200
MAX_CONTEXT = 20_000
"""Characters of the problem and its documents that are read."""

_CLAIM = re.compile(
    r"(?:[=<>≤≥≠≈≡]|\\(?:[lg]eq?(?:slant)?|[lg]t|neq?|approx|simeq|equiv)(?![a-z]))"
    r"(?:[-\s$&*(\[{|.€£¥₹]|\\(?:left|boxed|mathbf|text|[$(,; ])"
    r"|about|approximately|roughly){0,24}+"
    r"(?:[0-9√∛π⌊⌈½-¾¼⅐-⅞]|<<|\\[dtc]?(?:frac|binom)|\\(?:sqrt|pi|gcd|lfloor|lceil|operatorname)"
    r"|sqrt|gcd|lcm|C\(|\\(?:SI|qty|num|pu)\{)"
)
_CLAIM_IN_WORDS = re.compile(
    r" (?:is(?: equal to| equivalent to)?|equals|gives|yields|totals|(?:comes|amounts|out) to|be)"
    r"(?: about| approximately| roughly)? \\?[$€£¥₹]?\d"
)
_SUBJECT = re.compile(r"\d[%)]?(?: ?[\w/°]++){0,4}$")
_SENTENCE = re.compile(r"[.:!?]\s+(?=[A-Z][a-z])|。|\n(?=[A-Z][a-z]+ )")
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`[^`\n]+`|https?://\S+", re.DOTALL)
_NOTE = re.compile(r"<<([^<>\n]{1,300})>>")


def check_steps(texts: Sequence[str], problem: str = "") -> list[list[Check]]:
    """As `check`, for the steps of one trace, in which a letter keeps the value it was given."""
    letters = Letters()
    return [check(text, problem, after, letters) for text, after in pairwise((*texts, ""))]


def check(
    text: str, problem: str = "", following: str = "", letters: Letters | None = None
) -> list[Check]:
    """The claims in a step that could be recomputed, in order.

    The problem and the next step, where given, can only make the checker more careful: they may
    set another base or a modulus, or call the step's result a contradiction.
    """
    text = plain(text)
    if not _may_claim(text, 0, len(text)):
        return []
    wording = Wording(text, problem[:MAX_CONTEXT], following)
    prose = _CODE.sub(lambda it: "@" * len(it[0]), text)
    return sorted(islice(_checks(prose, wording, letters or Letters()), MAX_CHECKS))


def _may_claim(text: str, start: int, end: int) -> bool:
    if _CLAIM.search(text, start, end):
        return True
    verbs = (it.start() for it in _CLAIM_IN_WORDS.finditer(text, start, end))
    return any(_SUBJECT.search(text, max(start, it - 40), it) for it in verbs)


def _checks(text: str, wording: Wording, letters: Letters) -> Iterator[Check]:
    left = MAX_READ
    for start, end in _passages(text):
        if end - start <= left:
            left -= end - start
            for chain in find_chains(read_words(scan(text, start, end))):
                yield from check_chain(chain, wording, letters)


def _passages(text: str) -> Iterator[tuple[int, int]]:
    """The sentences that may hold a claim, and the calculator notes."""
    start = 0
    for end in (*(it.end() for it in _SENTENCE.finditer(text)), len(text)):
        if _may_claim(text, start, end):
            yield start, end
            yield from (it.span(1) for it in _NOTE.finditer(text, start, end))
        start = end
