"""Decides each link of a chain: true, false, or better left alone.

A link is true when a usual way of reading it makes it so. It is false only when every reading
fails, both of its ends are sure, and the step asserts it.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from steprail.assist.arithmetic import units
from steprail.assist.arithmetic.chains import Chain
from steprail.assist.arithmetic.expression import Node, nodes
from steprail.assist.arithmetic.letters import Letters
from steprail.assist.arithmetic.sides import EUROPEAN, Side, bare, read_side, value_of
from steprail.assist.arithmetic.spelling import spell
from steprail.assist.arithmetic.tokens import NUMBER
from steprail.assist.arithmetic.values import (
    PLAIN,
    Exact,
    Range,
    Reading,
    Value,
    bounds,
    gap,
    in_words,
    magnitude,
    middle,
    multiply,
)
from steprail.assist.arithmetic.wording import Wording
from steprail.domain.proofs import Check

_ORDERS = {"<": operator.lt, ">": operator.gt, "≤": operator.le, "≥": operator.ge}
_READINGS = (EUROPEAN, Reading(converted=True), Reading(products=True), Reading(bare_scale=True))
_ROUNDED = Reading(rounded=True)
_BARE_PERCENT = Reading(bare_percent=True)
_FLOAT_NOISE = Fraction(1, 10**12)


def check_chain(chain: Chain, wording: Wording, letters: Letters) -> Iterator[Check]:
    sides = [read_side(it) for it in chain.sides]
    if slip := letters.slip(chain, sides[1], wording):
        yield slip
    letters.learn(chain, sides[-1])
    for at, relation in enumerate(chain.relations):
        left, right = sides[at], sides[at + 1]
        if left and right:
            link = _Link(left, relation.text, right, chain, at, wording)
            moduli = [it.modulus for it in sides[at:] if it and it.modulus]
            congruent = relation.text == "≡" or (moduli and relation.text == "=")
            if found := link.congruence(moduli) if congruent else link.decide():
                yield found


@dataclass(slots=True)
class _Link:
    left: Side
    relation: str
    right: Side
    chain: Chain
    at: int
    wording: Wording

    @property
    def last(self) -> bool:
        return self.at == len(self.chain.relations) - 1

    @property
    def span(self) -> tuple[int, int]:
        return self.left.start, self.right.end

    def written(self, side: Side) -> str:
        return self.wording.text[side.start : side.end]

    def true(self, how: str = "", end: int | None = None) -> Check:
        detail = how or f"Both sides are {in_words(self.left.value)}."
        return Check(self.left.start, end or self.right.end, True, detail)

    def false(self, detail: str, end: int | None = None) -> Check | None:
        """The proof, unless the claim may be only part of one, or is not asserted."""
        chain, left, right = self.chain, self.left, self.right
        unsure = (
            left.ambiguous
            or right.ambiguous
            or any(
                (len(it) > 1 and it[0] == "0" and it[1].isdigit()) or " " in it
                for it in left.numbers + right.numbers
            )
            or (self.at == 0 and not chain.starts_cleanly())
            or (self.last and end is None and not chain.ends_cleanly())
            or self.wording.redefines
            or self.wording.disowns(left.start, end or right.end)
        )
        return None if unsure else Check(left.start, end or right.end, False, detail)

    def decide(self) -> Check | None:
        left, right = self.left, self.right
        if left.modulus or right.modulus:
            return None
        if self.relation not in "=≈":
            return self.comparison()
        if left.value == right.value:
            return self.true()
        if (
            left.core[0] in ("/", "frac")
            and right.lone
            and (stated := self.wording.remainder(right.end))
        ):
            return self.division(*stated)
        if found := self.equal_in_some_reading():
            return found
        if (
            self.is_no_claim()
            or self.is_near()
            or self.units_may_explain()
            or self.follows_other_rules()
        ):
            return None
        return self.false(self.correction())

    def correction(self) -> str:
        left, right = self.left, self.right
        if left.grain and not right.grain:
            left, right = right, left
        if not right.grain:
            return (
                ", but ".join(f"{spell(it.tree)} is {in_words(it.value)}" for it in (left, right))
                + "."
            )
        value = in_words(left.value)
        if right.core[0] == "%":
            value = f"{in_words(multiply(left.value, 100))}%"
        return f"{spell(left.tree)} is {value}, not {spell(right.tree)}."

    # True

    def equal_in_some_reading(self) -> Check | None:
        left, right = self.left, self.right
        if gap(left.value, right.value) == 0:
            return self.true()
        if self.rounds_to(left.value, right.value):
            exact = right if left.grain and not right.grain else left
            return self.true(f"Holds as rounded: {spell(exact.tree)} is {in_words(exact.value)}.")
        pairs = [(left.read(it), right.read(it)) for it in _READINGS]
        if right.core[0] == "%" and "100" in left.numbers:  # 15/60 × 100 = 25%
            pairs.append((left.value, right.read(_BARE_PERCENT)))
        if right.tree[0] == "!" and self.last:  # an exclamation mark
            pairs.append((left.value, value_of(right.tree[1], PLAIN)))
        if self.at == 0 and self.chain.bulleted:
            pairs.append((value_of(_negated(left.tree), PLAIN), right.value))
        for a, b in pairs:
            if a is not None and b is not None and gap(a, b) == 0:
                return self.true("Both sides are equal.")
        if not self.last and any(gap(left.value, it) == 0 for it in self.beginnings()):
            return self.true(
                f"Holds as a running total: {spell(left.tree)} is {in_words(left.value)}."
            )
        return None

    def rounds_to(self, a: Value, b: Value) -> bool:
        """Whether a decimal on one side is the other side, rounded or cut short."""
        for written, side, exact in ((b, self.right, a), (a, self.left, b)):
            grain = side.grain
            if grain is None or (self.left.lone and self.right.lone and self.relation == "="):
                continue
            if grain == 1 and self.relation == "=" and not self.wording.rounds(*self.span):
                continue
            error = magnitude(exact) - magnitude(written)
            if middle(exact) * middle(written) >= 0 and -grain / 2 <= error < grain:
                return True
        return False

    def beginnings(self) -> Iterator[Value]:
        """The values that the right side passes through, read from its start."""
        tree = self.right.tree
        while tree[0] in ("+", "-", "*", "/", "^") or (tree[0] == "frac" and not self.last):
            tree = tree[1]
            for reading in (PLAIN, _BARE_PERCENT):
                if (value := value_of(tree, reading)) is not None:
                    yield value

    # Neither

    def is_no_claim(self) -> bool:
        """A name and its value, a correspondence, or a contradiction that was arrived at."""
        left, right = self.left, self.right
        if left.lone and right.lone:
            return True
        if left.lone or left.core[0] == "scale":
            named = self.at == 0 and not self.chain.starts_a_statement()
            return named or bool(set(left.units) - {"dollar"}) or self.wording.tests(*self.span)
        share = (
            left.core[0] in ("/", "frac") and len(left.numbers) == 2 and 0 < middle(left.value) < 1
        )
        if self.at == 0 and (share or (left.core[0] == "%" and left.grain)):  # 20% = 50 pupils
            return right.core[0] != "%" and magnitude(right.value) >= 1
        tight_range = (
            left.tree[0] == "-" and len(left.numbers) == 2 and " " not in self.written(left)
        )
        return tight_range and right.value == 1 - middle(left.value)  # pages 10-20 = 11

    def is_near(self) -> bool:
        """Whether rounding on the way, or a total that runs on, could explain the difference."""
        left, right = self.left, self.right
        if any(
            left.has("%")
            and it[0] in "+-"
            and (bare(it[1])[0] == "%") != (bare(it[2])[0] == "%")
            and not _is_one(it)
            for it in nodes(left.tree)
        ):
            return True  # 80 + 10% = 88
        a, b = left.read(_ROUNDED) or left.value, right.read(_ROUNDED) or right.value
        if right.grain:
            b = right.value
        pairs: list[tuple[Value | None, Value | None]] = [(a, it) for it in (b, *self.beginnings())]
        pairs += [(left.read(it), right.read(it)) for it in (*_READINGS, _BARE_PERCENT)]
        if right.core[0] == "%" and not left.has("%"):
            pairs.append((a, right.read(_BARE_PERCENT)))
        if left.has("%") and "100" in left.numbers:
            pairs.append((left.read(_BARE_PERCENT), b))
        slack, size = self.slack(), middle(right.value)
        return any(  # The slack is in the right side's last place, however that side is read.
            gap(x, y) == 0 or gap(x, y) < slack * (abs(Fraction(middle(y), size)) if size else 1)
            for x, y in pairs
            if x is not None and y is not None
        )

    def slack(self) -> Exact:
        """How far apart the sides may be before the claim is false."""
        left, right = self.left, self.right
        size = max(magnitude(left.value), magnitude(right.value))
        grain = right.grain or left.grain
        if self.relation == "≈" or self.wording.rounds(*self.span):
            if grain is None or grain >= 1:
                zeros = len(digits := str(abs(int(middle(right.value))))) - len(digits.rstrip("0"))
                return max(size * Fraction(15, 100), Fraction(10**zeros, 2) + 1 if grain else 0)
            return max(size * Fraction(2, 100), 2 * grain)
        slack: Exact = grain or 0
        if isinstance(left.value, Range) or isinstance(right.value, Range):
            decimals = any("." in it for it in left.numbers + right.numbers)
            slack = max(slack, Fraction(size, 100) if decimals else 0)  # √2 was taken as 1.41
        elif grain and grain < 1 and len(left.numbers) > 2 and 10**12 % left.value.denominator:
            slack = 2 * grain  # a quotient was rounded on the way
        elif not right.grain:  # 10/3 + 1 = 3.3 + 1
            decimals_at = [len(it.partition(".")[2]) for it in right.numbers if "." in it]
            if decimals_at and (100 % left.value.denominator or left.has("/", "frac")):
                slack = max(slack, Fraction(size, 50), Fraction(1, 10 ** max(decimals_at)))
        return max(slack, size * _FLOAT_NOISE if any("." in it for it in right.numbers) else 0)

    def units_may_explain(self) -> bool:
        left, right = self.left, self.right
        trailing = self.chain.trailing_words() if self.last else []
        on_left = {name for it in left.units for name in it.split()} - {"/", "of"}
        on_right = {name for it in right.units for name in it.split()} | set(trailing)
        if units.mixes_measures(on_left | on_right):
            return True
        if any(len(it) == 1 and it.isascii() and it != "a" for it in (on_left ^ on_right) - {"/"}):
            return True  # the letter may be a variable
        a, b = middle(left.value), middle(right.value)
        ratio = abs(Fraction(a, b)) if a and b else Fraction(1)
        radians = left.has("π") != right.has("π") and units.are_radians(ratio)
        if radians or units.converts(on_left ^ on_right, ratio):
            return True
        counted = [it for it in left.units if it != "dollar"]
        if not counted:
            return bool(set(right.units) - {"dollar"}) and not right.lone
        if left.has("+", "-"):  # 3 pens + 2 books = $16
            return (
                len(set(left.units)) > 1
                or (bool(on_right) and not on_left & on_right)
                or (not on_right and len(left.units) < len(left.numbers))
            )
        if on_left & on_right and len(set(left.units)) == 1:
            return False
        whole_ratio = max(ratio, 1 / ratio).denominator == 1  # 4 cars × 2 = 32 wheels
        return whole_ratio or not (
            on_left & on_right
            or len(left.units) == len(left.numbers)
            or all(map(units.dimension, on_left))
        )

    def follows_other_rules(self) -> bool:
        left, right, wording = self.left, self.right, self.wording
        subscripted = [
            not it.replace(".", "").replace(",", "").isdigit()
            for it in left.numbers + right.numbers
        ]
        if wording.bases and not all(subscripted):
            if 0 in wording.bases:
                return True
            for base in wording.bases & set(range(2, 37)):
                readings = (Reading(base=base), PLAIN)
                if {left.read(it) for it in readings} & {right.read(it) for it in readings} - {
                    None
                }:
                    return True
        a, b = left.value, right.value
        if left.tree[0] == "^" and len(left.numbers) == 2 and all(map(str.isdigit, left.numbers)):
            first, second = map(int, left.numbers)
            if first ^ second == b and " ^ " in self.written(left):
                return True
        if isinstance(a, int) and isinstance(b, int):
            return any(
                (a - b) % it == 0 and (it == 1 or min(abs(a), abs(b)) <= 2 * it)
                for it in wording.moduli
            )
        return 1 in wording.moduli or (bool(wording.moduli - {10, 12, 360}) and isinstance(b, int))

    # Other kinds of claim

    def division(self, remainder: int, end: int) -> Check | None:
        dividend, divisor = (value_of(it, PLAIN) for it in self.left.core[1:])
        quotient = self.right.value
        if not (
            isinstance(dividend, int) and isinstance(divisor, int) and isinstance(quotient, int)
        ):
            return None
        if min(dividend, divisor, middle(self.left.value)) <= 0 or self.wording.bases:
            return None
        whole, rest = divmod(dividend, divisor)
        fact = f"{spell(self.left.tree)} is {in_words(whole)} remainder {in_words(rest)}"
        if quotient * divisor + remainder == dividend:
            return self.true(f"{fact}.", end) if remainder == rest else None
        return self.false(f"{fact}, not {quotient} remainder {remainder}.", end)

    def comparison(self) -> Check | None:
        left, right = self.left, self.right
        a, b = left.value, right.value
        apart = gap(a, b) > 0
        if not apart and (isinstance(a, Range) or isinstance(b, Range)):
            return None
        order = (
            "equal to"
            if not apart
            else "less than"
            if bounds(a).high < bounds(b).low
            else "more than"
        )
        detail = f"{in_words(a)} is {order} {in_words(b)}."
        detail = detail[0].upper() + detail[1:]
        holds = apart if self.relation == "≠" else _ORDERS[self.relation](middle(a), middle(b))
        if holds:
            return self.true(detail)
        rounded = (left.read(_ROUNDED) or a, right.read(_ROUNDED) or b)
        trailing = self.chain.trailing_words() if self.last else []
        unsure = (
            (self.at == 0 and left.lone and not self.chain.starts_a_statement())
            or len({*left.units, *right.units} - {"dollar"}) > 0
            or any(map(units.dimension, trailing))
            or left.has("%") != right.has("%")
            or (rounded != (a, b) and gap(*rounded) == 0)
            or (
                any("," in it for it in left.numbers + right.numbers)
                and left.read(EUROPEAN) != a
                and "." in "".join(right.numbers)
            )
            or self.wording.tests(*self.span)
            or self.wording.bases
        )
        return None if unsure else self.false(detail)

    def congruence(self, moduli: list[int]) -> Check | None:
        left, right = self.left, self.right
        a, b = left.value, right.value
        if not moduli or not isinstance(a, int) or not isinstance(b, int):
            return self.true() if a == b else None
        modulus = moduli[0]
        if len(set(moduli)) > 1:
            return None
        modulo = f"modulo {in_words(modulus)}"
        if (a - b) % modulus == 0:
            unreduced = (
                left.reduces and not right.modulus and self.relation == "=" and b != a % modulus
            )
            return (
                None
                if unreduced
                else self.true(f"Both sides are {in_words(a % modulus)} {modulo}.")
            )
        if (
            (left.lone and right.lone and self.wording.tests(*self.span))
            or self.wording.bases
            or left.has("/", "frac")
        ):
            return None
        if (left.reduces and left.tree[0] in "+-*") or any(
            it % modulus == a % modulus
            for it in self.beginnings()
            if isinstance(it, int) and not self.last
        ):
            return None
        named = spell(left.tree)
        return self.false(
            f"{named} is {in_words(a % modulus)} {modulo}, not {in_words(b % modulus)}."
        )


def _negated(tree: Node) -> Node:
    """The expression with a minus sign before its first term."""
    return (tree[0], _negated(tree[1]), tree[2]) if tree[0] in ("+", "-") else ("negative", tree)


def _is_one(addition: Node) -> bool:
    """Whether a percentage is added to 1, as in `200 × (1 + 5%)`."""
    return (NUMBER, "1") in addition[1:]
