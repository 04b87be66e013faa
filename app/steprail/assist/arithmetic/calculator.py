"""The expert's calculator. Unlike the checker it takes sines, and says how it read a line."""

import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from steprail.assist.arithmetic import units
from steprail.assist.arithmetic.chains import OPERATORS, find_chains
from steprail.assist.arithmetic.conversion import cancelled, measures_in, quantity, spell_powers
from steprail.assist.arithmetic.expression import KNOWN, Node, Unreadable, nodes, parse
from steprail.assist.arithmetic.phrases import read_words
from steprail.assist.arithmetic.sides import bare
from steprail.assist.arithmetic.spelling import in_words, spell, with_unit
from steprail.assist.arithmetic.tokens import LETTER, NUMBER, UNIT, Measure, Token, plain, scan
from steprail.assist.arithmetic.values import FLOAT_ERROR, Range, Value, evaluate, middle

LONGEST_LINE = 2000
MOST_RESULTS = 4
_MOST_TOKENS = 200
_OF_ANGLES = {"sin": math.sin, "cos": math.cos, "tan": math.tan}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    **_OF_ANGLES,
    **{"arcsin": math.asin, "arccos": math.acos, "arctan": math.atan},
}


class Result(NamedTuple):
    expression: str
    """As it was read."""
    value: str
    """Empty if it has none, or is too large to work out."""
    remarks: tuple[str, ...]


def one_line(text: str) -> str:
    """The numbers of two lines must not run together."""
    return " ; ".join(filter(None, map(str.strip, text.splitlines())))


def calculate(text: str) -> list[Result]:
    """Each sum that stands alone or beside an equals sign. No line takes long."""
    if len(text) > LONGEST_LINE:
        return []
    return list(islice(filter(None, map(_result, _sides(one_line(text)))), MOST_RESULTS))


def _sides(line: str) -> Iterator[list[Token]]:
    # The line is the side of an equation, so that a leading minus is no bullet.
    line = f"= {plain(line).rstrip(' .=?')} ="
    for chain in find_chains(read_words(scan(line, 0, len(line)))):
        first, *rest = chain.sides
        unfinished = any(it.kind in OPERATORS for it in chain.before[-2:])  # 2 * (3 + 4
        if len(first) > 1 and not unfinished and chain.starts_cleanly():
            yield first
        yield from rest[:-1]
        if rest[-1] and chain.ends_cleanly():
            yield rest[-1]


def _result(tokens: list[Token]) -> Result | None:
    try:
        tree, ambiguous = parse(tokens if len(tokens) <= _MOST_TOKENS else [])
    except Unreadable:
        return None
    parts = nodes(tree)
    if bare(tree)[0] in (NUMBER, LETTER) or any(it[0] == LETTER and it[1] != "e" for it in parts):
        return None
    calls = [it for it in parts if it[0] == "call"]
    in_degrees = [it for it in calls if it[1] in _OF_ANGLES and _is_in_degrees(it[2])]
    in_radians = [it for it in calls if it[1].removeprefix("arc") in _OF_ANGLES]
    in_radians = [it for it in in_radians if it not in in_degrees]
    measures = measures_in(tree)
    if in_radians and any(it.known == ["°"] for it in measures):  # `sin 30°` is not in radians.
        return None
    if any(it.glued for it in measures) and all(it.letters for it in measures):  # 2m × 3
        return None
    converted, unit = _in_one_unit(tree)
    remarks = {
        "could be read another way": ambiguous,
        "units left out": unit is None,
        "log to base 10": any(it[1] == "log" for it in calls),
        "in degrees": in_degrees,
        "in radians": in_radians,
    }
    try:
        decimals = bool(unit) or any(it[0] == NUMBER and "." in it[1] for it in parts)
        value = _in_words(_value(converted), decimals)
        value = with_unit(value, Measure((), unit)) if unit else value
    except Unreadable:
        value = ""
    return Result(spell(tree, longest=200), value, tuple(it for it in remarks if remarks[it]))


def _in_one_unit(tree: Node) -> tuple[Node, str | None]:
    """The expression with its units converted, and the unit of its value. None if it has none."""
    try:
        found = quantity(tree, {})
    except Unreadable:
        return tree, None
    scales = {name for it in measures_in(tree) for name in it.known if name in units.ZEROS}
    if len(scales) > 1 or (scales and found.powers.keys() == scales and tree[0] in ("+", "-")):
        return tree, None  # A temperature and a difference of two are converted differently.
    factors, rest = cancelled(found.powers, {})
    whole = units.combined(rest.items())
    if not whole.dimensions:
        factors, rest = [*factors, whole.size], {}
    return ("*", found.tree, (KNOWN, math.prod(factors))), spell_powers(rest)


def _in_words(value: Value, of_decimals: bool) -> str:
    """Decimals give a decimal, and a long row of zeros is a power of ten."""
    words = in_words(value)
    if of_decimals and "/" in words:
        return words.partition("(")[2].rstrip(")")
    if zeros := re.fullmatch(r"(−?\d)(\d*?)0{9,}", words):
        digits = f"{zeros[1]}.{zeros[2]}".rstrip(".")
        return f"{digits} × 10^{len(words.lstrip('−')) - 1}"
    return words


def _is_in_degrees(angle: Node) -> bool:
    while angle[0] in ("group", "negative"):
        angle = angle[1]
    return bool(angle[0] == UNIT and angle[2].known == ["°"])


def _value(tree: Node) -> Value:
    """Exact where the checker is, and otherwise to the precision of a float."""
    if tree[0] == LETTER:
        return _about(math.e)
    known = tuple((KNOWN, _value(it)) if type(it) is tuple else it for it in tree)
    try:
        return evaluate(known)
    except Unreadable:
        operands = [it[1] for it in known if type(it) is tuple]
    try:
        return _about(_in_floats(tree, [float(middle(it)) for it in operands]))
    except (ArithmeticError, ValueError):
        raise Unreadable from None


def _in_floats(tree: Node, operands: list[float]) -> float:
    if tree[0] in ("^", "root") and operands[0]:
        value = math.pow(operands[0], operands[1] if tree[0] == "^" else 1 / operands[1])
    elif tree[0] == "call" and tree[1] in _FUNCTIONS and len(operands) == 1:
        if tree[1] in _OF_ANGLES:
            angle = math.radians(operands[0]) if _is_in_degrees(tree[2]) else operands[0]
            return _of_angle(tree[1], angle)
        value = _FUNCTIONS[tree[1]](operands[0])
    else:
        raise Unreadable
    if not value and tree[0] != "call":
        raise Unreadable  # Too small for a float, which is not zero.
    return value


def _of_angle(name: str, angle: float) -> float:
    """A float only nears a right angle, at which the value is zero or there is none."""
    value = _OF_ANGLES[name](angle)
    if abs(angle) > 1e6 or abs(value) > 1e12:
        raise Unreadable
    return 0.0 if abs(value) < 1e-14 * abs(angle) else value


def _about(number: float) -> Value:
    exact = Fraction(number)
    error = abs(exact) * FLOAT_ERROR
    return Range(exact - error, exact + error) if exact else 0
