"""Compares two numbers, which may have units, or two formulas, by trying values for the letters."""

import random
import re
from fractions import Fraction
from typing import NamedTuple

from steprail.assist.arithmetic import units
from steprail.assist.arithmetic.expression import Node, Unreadable, filled, nodes, parse
from steprail.assist.arithmetic.sides import Side, value_of
from steprail.assist.arithmetic.tokens import LETTER, NUMBER, WORD, Token, scan
from steprail.assist.arithmetic.values import (
    PLAIN,
    Range,
    Reading,
    Value,
    divide,
    gap,
    middle,
    multiply,
)

_TRIALS = 4
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_QUALIFIES = re.compile(
    r"(?i)\b(?:not?|never|than|least|most|under|over|above|below|between|times|twice|half|halves"
    r"|thirds?|fourths?|fifths?|negative|minus|plus|root|squared|cubed|base|multiples?|[ap]\.?m)\b|n't"
)
_RATIO = re.compile(r"(\d+) ?: ?(\d+)")


class _Quantity(NamedTuple):
    tree: Node
    words: tuple[str, ...]
    """Those that follow it, which may be its unit."""
    sure: bool

    @property
    def letters(self) -> set[str]:
        return {it[1] for it in nodes(self.tree) if it[0] == LETTER}


def same_quantity(a: str, b: str) -> bool | None:
    ratios = _RATIO.fullmatch(a), _RATIO.fullmatch(b)
    if ratios[0] and ratios[1]:  # or times of day, so 2:30 is not surely 1:15
        (p, q), (r, s) = (map(int, it.groups()) for it in ratios if it)
        return True if (p, q) == (r, s) else None if p * s == q * r else False
    left, right = _read(a), _read(b)
    if not left or not right:
        return None
    if left.letters or right.letters:
        same = _same_formula(left, right)
    else:
        same = _same_number(left, right)
    return same if same or (left.sure and right.sure) else None


def same_equation(a: str, b: str) -> bool | None:
    """True if one is a multiple of the other. They may have the same solutions otherwise too."""
    sides = [it.split("=") for it in (a, b)]
    left, right = (_read(f"({it[0]})-({it[1]})") if len(it) == 2 else None for it in sides)
    if not left or not right or not left.letters or left.letters != right.letters:
        return None
    try:
        ratios = [divide(x, y) for x, y in _trials(left, right) if gap(y, 0)]
    except Unreadable:
        return None
    return (len(ratios) > 2 and all(gap(it, ratios[0]) == 0 for it in ratios)) or None


def _read(answer: str) -> _Quantity | None:
    """One expression, with any words before and after it."""
    if _QUALIFIES.search(answer):
        return None
    first, _, rest = answer.partition(" ")
    if first.lower() in _SMALL_NUMBERS:
        answer = f"{_SMALL_NUMBERS.index(first.lower())} {rest}"
    tokens = scan(answer, 0, len(answer))
    tokens = [part for at in range(len(tokens)) for part in _as_letters(tokens, at)]
    start = next((at for at, it in enumerate(tokens) if it.kind != WORD), len(tokens))
    end = next((at for at in range(start, len(tokens)) if tokens[at].kind == WORD), len(tokens))
    after = re.sub(r"\^\{?[23]\}?", "", answer[tokens[end].start :]) if end < len(tokens) else ""
    if re.search(r"[\d=<>≤≥]", after):
        return None
    words = [units.stem(it.text) for it in tokens[end:] if it.kind in (WORD, LETTER, "/")]
    try:
        tree, ambiguous = parse(tokens[start:end])
    except Unreadable:
        return None
    while words and words[0] in units.SCALES:
        tree = ("scale", tree, words.pop(0))
    if start < end and tokens[start].money:
        words.insert(0, "dollar")
    found = _Quantity(tree, tuple("/" if it == "per" else it for it in words), not ambiguous)
    return None if start and found.letters else found


def _as_letters(tokens: list[Token], at: int) -> list[Token]:
    """`2ab` is a product, and `2 m` a length."""
    token = tokens[at]
    before = tokens[at - 1] if at else None
    spaced = before is not None and before.end < token.start and before.kind in (NUMBER, "}")
    if token.kind == LETTER and spaced and token.text in "mgshLl":
        return [Token(WORD, token.text, token.start, token.end)]
    if token.kind != WORD or len(token.text) > 3 or not token.text.isascii():
        return [token]
    beside = {it.kind for it in tokens[max(at - 1, 0) : at + 2]}
    glued = before is not None and before.end == token.start
    measure = units.dimension(units.stem(token.text)) or token.text in ("st", "nd", "rd", "th")
    if measure or spaced or not (glued or beside & set("+*^{}")):
        return [token]
    return [Token(LETTER, it, token.start, token.end) for it in token.text]


def _trials(a: _Quantity, b: _Quantity) -> list[tuple[Value, Value]]:
    """Both values at a few points: whole ones, so that `2^n` and `n!` have a value."""
    chance, letters = random.Random(0), sorted(a.letters | b.letters)
    found = []
    for trial in range(2 * _TRIALS):
        values = {it: chance.randrange(2, 20) * 2 + trial % 2 for it in letters}
        x, y = (value_of(filled(it.tree, values), PLAIN) for it in (a, b))
        if x is not None and y is not None:
            found.append((x, y))
    return found


def _same_formula(a: _Quantity, b: _Quantity) -> bool | None:
    trials = _trials(a, b)
    if len(trials) < _TRIALS or a.words != b.words:
        return None
    if all(gap(x, y) == 0 for x, y in trials):
        # Only positive values were tried.
        kinds = [{it[:2] for it in nodes(side.tree) if it[0] == "call"} for side in (a, b)]
        return True if (("call", "abs") in kinds[0]) == (("call", "abs") in kinds[1]) else None
    constants = a.letters & {"i", "e"} and any(
        it[0] in ("^", "/", "frac") for it in (*nodes(a.tree), *nodes(b.tree))
    )
    return None if a.letters != b.letters or constants else False


def _same_number(a: _Quantity, b: _Quantity) -> bool | None:
    x, y = value_of(a.tree, PLAIN), value_of(b.tree, PLAIN)
    if x is None or y is None:
        return (a.tree, a.words) == (b.tree, b.words) or None
    left, right = Side(0, 0, a.tree, x, False), Side(0, 0, b.tree, y, False)
    kinds = [[kind for it in side.words if (kind := units.dimension(it))] for side in (a, b)]
    if all(kinds):
        if kinds[0] != kinds[1]:
            return None
        x, y = (multiply(v, units.size(" ".join(it.words))) for v, it in ((x, a), (y, b)))
    if gap(x, y) == 0:
        return bool(not a.words or not b.words or all(kinds) or {*a.words} & {*b.words}) or None
    if left.has("%") != right.has("%"):
        bare = [it.read(Reading(bare_percent=True)) for it in (left, right)]
        if bare[0] is not None and bare[1] is not None:
            if gap(bare[0], bare[1]) == 0:
                return True
            if _rounds(left, right, bare[0], bare[1], Fraction(100)):
                return None
    ratio = abs(Fraction(middle(x), middle(y))) if middle(x) and middle(y) else Fraction(1)
    unsaid = set(a.words) ^ set(b.words) if not all(kinds) else set()
    radians = "degree" in unsaid and units.are_radians(ratio)
    based = any("_" in it or not it.isascii() for it in left.numbers + right.numbers)
    scaled = (
        left.has("scale") != right.has("scale") and max(ratio, 1 / ratio) in units.SCALES.values()
    )
    if (
        radians
        or scaled
        or units.converts(unsaid, ratio)
        or _rounds(left, right, x, y, Fraction(1))
    ):
        return None
    if based:  # `101_2` for `101`
        digits = [re.split("[_₀-₉]", it)[0] for it in left.numbers + right.numbers]
        return None if len(set(digits)) == 1 else False
    return False


def _rounds(left: Side, right: Side, x: Value, y: Value, percent: Fraction) -> bool:
    """Whether a decimal is the other, more exact value rounded: 0.33 for 1/3."""
    for written, exact in ((left, right), (right, left)):
        if written.grain is None or "." not in "".join(written.numbers):
            continue
        finer = exact.grain is None or exact.grain < written.grain or percent > 1
        grain = written.grain * (percent if written.has("%") else 1)
        if finer and gap(x, y) < grain and (isinstance(exact.value, Range) or exact.value % 1):
            return True
    return False
