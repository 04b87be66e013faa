"""Finds chains such as `a = b = c` among tokens, and how sure their two ends are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from steprail.assist.arithmetic import units
from steprail.assist.arithmetic.tokens import (
    LINE,
    NUMBER,
    RELATION,
    STOP,
    WORD,
    Measure,
    Token,
    words,
)

_EDGE = "edge"
"""A bracket round prose or round a whole claim, which is no part of an expression."""
_BREAKS = frozenset({WORD, STOP, LINE, _EDGE, "gap"})
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
OPERATORS = frozenset("+-*/÷^")
_LOOK = 6

# Words that act on the expression beside them, which is then only a part of what is claimed.
_ACTS_ON_NEXT = words(
    """times plus minus twice thrice half double triple doubled negative root square cube over
    than less add adds adding added subtract subtracts subtracting per power base choose
    average mean reciprocal factorial another extra additional remainder point into"""
)
_ACTS_ON_LAST = words(
    """times plus minus squared cubed factorial over divided multiplied raised doubled halved
    choose base half halve third fourth quarter fifth sixth eighth tenth hundredth
    thousandth pair score gross lakh crore grand point root out"""
)
_NAMES_A_RESULT = words(
    """total sum cost price profit loss value result distance length time amount difference
    product probability speed rate weight height width given calculated computed found
    dose mass volume concentration energy force pressure area temperature interest damages fee
    payment award balance fever bolus flow velocity current voltage"""
)
_NUMBERED = words(
    """case day week month year step option part page age grade level round item question problem
    equation chapter stage phase figure table row column term line group game"""
)
_INTRODUCES = words(
    """so then since because thus hence therefore have get gives that and as write now also but
    obtain yields see find"""
)
_PREPOSITIONS = words("for in on at per each every after before from within by with to over and")
_CHINESE_BEFORE = re.compile(r"(?:的|[加减乘除][上去以]?|根号|负|分之|倍|比|与|和|第)$")
_CHINESE_AFTER = re.compile(r"的|[加减乘除倍折成又半比]|分之|个?[十百千万亿]|平方$|次方")


@dataclass(slots=True)
class Chain:
    sides: list[list[Token]]
    relations: list[Token]
    before: list[Token]
    """The few tokens that lead up to it."""
    after: list[Token]
    bulleted: bool = False
    """It starts a line after a dash, which may have been a minus sign."""

    def starts_cleanly(self) -> bool:
        """Whether the first side is all that the writer put on that side."""
        first, before = self.sides[0][0], self.before
        if first.kind == "+" or (first.kind == "-" and self.sides[0][1].start > first.end):
            return False
        if not before:
            return True
        last = before[-1]
        if last.measure and last.measure.known:  # 5 ft 3 in
            return False
        if last.kind in (LINE, "gap"):
            earlier = [it for it in before if it.kind not in (LINE, "gap")]
            continued = first.kind == "-" and last.text != "\n"
            return not (continued or (earlier and earlier[-1].kind in OPERATORS))
        if last.kind == _EDGE:
            glued = len(before) > 1 and before[-2].end == last.start and before[-2].kind != LINE
            return last.text in "([" and not glued
        if len(before) > 1 and _is_ratio_sign(before[-2], last):
            return False
        if last.kind != WORD:
            return (
                last.text not in ".,:"
                or last.end < first.start
                or len(before) < 2
                or before[-2].kind != NUMBER
            )
        word = last.text.lower()
        if not word.isascii() and word[0] > "\u3000":
            return not _CHINESE_BEFORE.search(word)
        capitals = last.text.isupper() and len(word) > 1
        if last.end == first.start or word in _ACTS_ON_NEXT or capitals:
            return False
        earlier_word = before[-2].text.lower() if len(before) > 1 else ""
        if word in ("of", "by"):
            return earlier_word in _NAMES_A_RESULT
        if word in ("in", "on", "from"):  # zeros in 25! = 6
            return earlier_word.startswith("result")
        if word == "for" and earlier_word in _NAMES_A_RESULT:
            return False
        dashed = [it.kind for it in self.sides[0][1:2]] == ["-"]
        if units.stem(word) in _NUMBERED and (last.text.istitle() or dashed):
            return False  # Day 1 - 5 * 2 = 10
        if word in ("and", "to", "with") and any(it.kind == NUMBER for it in before[-4:]):
            return word == "and" and any(it.kind == RELATION for it in before)
        return True

    def starts_a_statement(self) -> bool:
        """Whether a lone number here is a value, and not a name as in `Day 2 = 3 + 4`."""
        last = self.before[-1] if self.before else None
        if last is None or last.kind in (STOP, LINE, "gap"):
            return True
        return last.text.lower() in _INTRODUCES or last.end + 1 < self.sides[0][0].start

    def follows_a_preposition(self) -> bool:
        """`Salt in 1 kg = 100 g` says nothing of a kilogram."""
        return any(it.text.lower() in _PREPOSITIONS for it in self.before[-2:] if it.kind == WORD)

    def names_a_result(self) -> bool:
        """`d = 10 × 4 = 40 m`, which is not an equation to be solved for m."""
        return len(self.relations) > 1 and not any(it.kind == NUMBER for it in self.sides[0][:1])

    @property
    def last_unit(self) -> Measure | None:
        """The unit after the last number."""
        return self.after[0].measure if self.after else None

    def ends_cleanly(self) -> bool:
        last, after = self.sides[-1][-1], self.after
        if not after:
            return True
        following = after[0]
        if following.kind in (LINE, "gap"):
            later = [it for it in after if it.kind not in (LINE, "gap")]
            if len(later) < 2 or later[0].kind not in OPERATORS:
                return True
            listed = later[0].kind in "-*" and following.text == "\n"
            return listed and (later[1].kind == WORD or len(self.sides[-1]) == 1)
        if following.kind == _EDGE:
            return following.text in ")]" or (following.text != "}" and following.start > last.end)
        if following.kind != WORD:
            return not _is_ratio_sign(last, following)
        word = units.stem(following.text)
        if word[0] > "\u3000" and _CHINESE_AFTER.match(word):
            return False
        rest = [it.text for it in after[1:]]
        acts = word in _ACTS_ON_LAST or following.text in _ACTS_ON_LAST
        if acts or "than" in rest[:2] or "power" in rest or rest[:1] == ["square"]:
            return False
        if following.measure and following.measure.known:
            return not _another_amount(following.measure, after[1:])
        if word == "of" and len(self.sides[-1]) > 1:
            return False  # 1/2 of the rest
        if word in ("and", "to", "or", "in"):
            claims = any(it.kind == RELATION or it.kind in "+-*" for it in after)
            return claims or not (rest[:1] == ["a"] or any(it.kind == NUMBER for it in after[1:4]))
        return True


def _another_amount(unit: Measure, after: list[Token]) -> bool:
    """`1 hour and 30 minutes`, or `30 mg to 40 mg`."""
    rest = [it for it in after if it.text not in ("and", ",", "to", "or")]
    if not rest or rest[0].kind != NUMBER:
        return False
    other = rest[1].measure if len(rest) > 1 else None
    if other is None or not other.known:
        return after[0].text != ","
    return units.combined(other.parts).dimensions == units.combined(unit.parts).dimensions


def _is_ratio_sign(before: Token, token: Token) -> bool:
    """The colon of `1/2 : 1/5`. One that only punctuates has no space before it."""
    return token.text == ":" and before.kind in (NUMBER, ")", "}") and before.end < token.start


def find_chains(tokens: list[Token]) -> Iterator[Chain]:
    _mark_edges(tokens)
    sides: list[list[Token]] = [[]]
    relations: list[Token] = []
    first = 0
    for at, token in enumerate(tokens):
        kind = token.kind
        if kind == RELATION:
            relations.append(token)
            sides.append([])
        elif kind not in _BREAKS:
            sides[-1].append(token)
        elif (kind == LINE or kind == "gap") and _goes_on(tokens, at, sides):
            continue
        else:
            if relations:
                yield _chain(sides, relations, tokens, first, at)
                sides, relations = [[]], []
            elif sides[0]:
                sides = [[]]
            first = at + 1
    if relations:
        yield _chain(sides, relations, tokens, first, len(tokens))


def _goes_on(tokens: list[Token], at: int, sides: list[list[Token]]) -> bool:
    """Whether a chain continues over a line break: the next line starts with `=` or a modulus."""
    later = [it for it in tokens[at + 1 : at + _LOOK] if it.kind not in (LINE, "gap")]
    if not later or not sides[-1]:
        return False
    return later[0].text in ("=", "≈", "≡", "pmod") or (
        tokens[at].kind == "gap" and "mod" in [it.kind for it in later[:2]]
    )


def _chain(
    sides: list[list[Token]], relations: list[Token], tokens: list[Token], first: int, end: int
) -> Chain:
    chain = Chain(
        sides, relations, tokens[max(0, first - _LOOK) : first], tokens[end : end + _LOOK]
    )
    head = sides[0]
    starts_line = first == 0 or tokens[first - 1].text == "\n"
    if starts_line and len(head) > 1 and head[0].kind in "-*+" and head[0].end < head[1].start:
        chain.bulleted = head.pop(0).kind == "-"
    return chain


def _mark_edges(tokens: list[Token]) -> None:
    """Turn what only punctuates into breaks: brackets that hold no expression, and commas."""
    opened: list[Token] = []
    commas: list[Token] = []
    for token in tokens:
        kind = token.kind
        if kind in _OPENERS:
            opened.append(token)
        elif kind in _CLOSERS:
            if not opened:
                token.kind = _EDGE
                continue
            start = opened.pop().start
            while commas and commas[-1].start > start:
                commas.pop()
        elif kind == ",":
            if opened:
                commas.append(token)
            else:
                token.kind = STOP
        elif opened and (kind in (RELATION, WORD, STOP)):
            _give_up(opened, commas)
    _give_up(opened, commas)


def _give_up(opened: list[Token], commas: list[Token]) -> None:
    while opened:
        opened.pop().kind = _EDGE
    while commas:
        commas.pop().kind = STOP
