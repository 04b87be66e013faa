"""Exact values of expressions. An irrational one is a narrow range that is sure to hold it."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, cast

from steprail.assist.arithmetic import units
from steprail.assist.arithmetic.expression import KNOWN, Node, Unreadable, nodes
from steprail.assist.arithmetic.tokens import NUMBER, UNIT

Exact = int | Fraction

MAX_BITS = 4096
"""Nothing larger, about 1,200 digits, is computed."""
MAX_FACTORIAL = 500
MAX_ROOT = 12
_RISING: dict[str, Callable[[float], float]] = {"ln": math.log, "exp": math.exp}
_RISING |= {"log": math.log10, "lg": math.log10}
_DIGITS = 10**40
FLOAT_ERROR = Fraction(1, 10**14)


class Range(NamedTuple):
    low: Exact
    high: Exact


Value = Exact | Range

_PI = Fraction(31415926535897932384626433832795028841971, _DIGITS)
_ENGLISH = re.compile(r"([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.(\d+))?")
_REPEATING = re.compile(r"(\d*)\.(\d*)\\\w+\{(\d+)\}")
_BASED = re.compile(r"(\w+?)_\{?(\d+)\}?")
_LOWERED = {0x2080 + digit: str(digit) for digit in range(10)}
_SWAPPED = str.maketrans(".,", ",.")


class Reading(NamedTuple):
    """A way to understand what is written. The default is the plain one."""

    european: bool = False
    """`1.500` is fifteen hundred, and `1,5` one and a half."""
    rounded: bool = False
    """A decimal such as 1.41 stands for anything that rounds to it."""
    base: int = 10
    measured: bool = False
    """So does any decimal of two digits or more, such as 2.5."""
    left_to_right: bool = False
    """`1/2.5 × 10^3` is four hundred."""
    bare_percent: bool = False
    """`25%` is 25."""
    bare_scale: bool = False
    """`7 dozen` is 7."""
    products: bool = False
    """`2\\frac{1}{2}` is 1."""


PLAIN = Reading()


def evaluate(tree: Node, reading: Reading = PLAIN) -> Value:
    operation = tree[0]
    if operation == NUMBER:
        text = tree[1]
        if reading.base == 10 and text.isdigit() and len(text) < 400:
            return int(text)
        return _literal(text, reading)
    if operation == KNOWN:
        return cast(Value, tree[1])
    if operation == "π":
        if reading.rounded:
            return Range(Fraction(314, 100), Fraction(22, 7))
        return Range(_PI, _PI + Fraction(1, _DIGITS))
    if operation == "call":
        return _call(tree[1], [evaluate(it, reading) for it in tree[2:]])
    if type(tree[1]) is not tuple:
        raise Unreadable
    if operation == "^" and reading.rounded and _is_compounded(tree):
        reading = reading._replace(rounded=False, measured=False)
    left = evaluate(tree[1], reading)
    if operation == "group" or operation == UNIT:
        return left
    if binary := _BINARY.get(operation):
        return binary(left, evaluate(tree[2], reading))
    if operation == "negative":
        return Range(-left.high, -left.low) if isinstance(left, Range) else -left
    if operation == "scientific":  # a divisor
        return (divide if reading.left_to_right else multiply)(left, evaluate(tree[2], reading))
    if operation == "%":
        return left if reading.bare_percent else divide(left, 100)
    if operation == "scale":
        return left if reading.bare_scale else multiply(left, units.SCALES[tree[2]])
    if operation == "mixed":
        return (multiply if reading.products else add)(left, evaluate(tree[2], reading))
    return math.factorial(_whole(left, MAX_FACTORIAL))


def _is_compounded(power: Node) -> bool:
    """`1.04^10`, in which the rate is exact."""
    base, periods = ([it[1] for it in nodes(part) if it[0] == NUMBER] for part in power[1:])
    many = len(periods) == 1 and periods[0].isdigit() and periods[0] not in "01234"
    return many and all(places(it) < 3 for it in base)


def places(literal: str) -> int:
    """How many decimal places a number is written with; negative for `1e3`."""
    digits, _, exponent = literal.lower().partition("e")
    shift = int(exponent) if exponent.lstrip("+-").isdigit() else 0
    return len(digits.partition(".")[2]) - shift


def _literal(text: str, reading: Reading) -> Value:
    if len(text) > 400:
        raise Unreadable
    try:
        if reading.base != 10:
            return int(text, reading.base)
        if text.startswith(("0x", "0b")):
            return int(text, 0)
        if not text.isascii():
            text = re.sub("(?=[₀-₉])", "_", text, count=1).translate(_LOWERED)
        if based := _BASED.fullmatch(text):
            return int(based[1], int(based[2]))
    except ValueError:
        raise Unreadable from None
    if repeating := _REPEATING.fullmatch(text):
        whole, fixed, cycle = repeating.groups()
        tail = Fraction(int(cycle), 10 ** len(cycle) - 1)
        return _small((int(whole + fixed or "0") + tail) / 10 ** len(fixed))
    text = text.replace(" ", "").lower()
    digits, _, exponent = (text.translate(_SWAPPED) if reading.european else text).partition("e")
    match = _ENGLISH.fullmatch(digits)
    if not match or len(exponent.lstrip("+-")) > 3:
        raise Unreadable
    decimals = match[2] or ""
    unit = Fraction(10) ** (int(exponent or "0") - len(decimals))
    value = int(match[1].replace(",", "") + decimals) * unit
    measured = reading.measured and decimals and len((match[1] + decimals).lstrip("0")) > 1
    if measured or (reading.rounded and _looks_rounded(match[1], decimals)):
        return Range(value - unit / 2, value + (unit if decimals[-1] == "6" else unit / 2))
    return _small(value)


def _looks_rounded(whole: str, decimals: str) -> bool:
    if len(decimals) == 1:
        return whole[-1:] + decimals in ("33", "67", "66")
    return len(decimals) > 2 or (len(decimals) == 2 and decimals[-1] not in "05")


def _small(value: Exact) -> Exact:
    if value.numerator.bit_length() > MAX_BITS or value.denominator.bit_length() > MAX_BITS:
        raise Unreadable
    return value.numerator if value.denominator == 1 else value


def _whole(value: Value, most: int | None = None) -> int:
    if not isinstance(value, int) or (most is not None and not 0 <= value <= most):
        raise Unreadable
    return value


def bounds(value: Value) -> Range:
    return value if isinstance(value, Range) else Range(value, value)


def _spanning(*ends: Exact) -> Range:
    """The range of these values, rounded outwards so that its fractions stay short."""
    low, high = min(ends), max(ends)
    size = max(-low, high)
    bits = size.numerator.bit_length() - size.denominator.bit_length()
    if abs(bits) > MAX_BITS // 2:
        raise Unreadable
    grain = Fraction(2) ** (bits - 160)
    return Range(math.floor(low / grain) * grain, math.ceil(high / grain) * grain)


def add(a: Value, b: Value) -> Value:
    if isinstance(a, Range) or isinstance(b, Range):
        a, b = bounds(a), bounds(b)
        return _spanning(a.low + b.low, a.high + b.high)
    return a + b if type(a) is type(b) is int else _small(a + b)


def subtract(a: Value, b: Value) -> Value:
    return add(a, Range(-b.high, -b.low) if isinstance(b, Range) else -b)


def multiply(a: Value, b: Value) -> Value:
    if isinstance(a, Range) or isinstance(b, Range):
        return _spanning(*(x * y for x in bounds(a) for y in bounds(b)))
    return _small(a * b)


def divide(a: Value, b: Value) -> Value:
    low, high = bounds(b)
    if low <= 0 <= high:
        raise Unreadable
    inverse = Fraction(1, high)
    return multiply(a, inverse if low == high else Range(inverse, Fraction(1, low)))


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(exponent, Range) or exponent.denominator > MAX_ROOT:
        return _monotonic(math.exp, multiply(_monotonic(math.log, base), exponent))
    if base == 0 and exponent <= 0:
        raise Unreadable
    if exponent.denominator > 1:
        if bounds(base).low < 0:
            raise Unreadable
        return _power(_root(base, exponent.denominator), exponent.numerator)
    count = exponent.numerator
    if count < 0:
        return divide(1, _power(base, -count))
    if base in (0, 1, -1):
        count = min(count, 2 + count % 2)
    low, high = bounds(base)
    bits = max(max(it.numerator.bit_length(), it.denominator.bit_length()) for it in (low, high))
    if (bits - 1) * count > MAX_BITS * (4 if low != high else 1):
        raise Unreadable
    if low == high:
        return _small(low**count)
    return _spanning(low**count, high**count, *([0] if low < 0 < high else []))


def _monotonic(function: Callable[[float], float], value: Value) -> Range:
    """A rising function, to the precision of a float."""
    try:
        low, high = (Fraction(function(float(it))) for it in bounds(value))
    except (ArithmeticError, ValueError):
        raise Unreadable from None
    if function is math.exp and not low:  # too small for a float
        raise Unreadable
    error = (max(-low, high) + (function is not math.exp)) * FLOAT_ERROR
    return _spanning(low - error, high + error)


def _whole_root(number: int, degree: int) -> int:
    if degree == 2 or number == 0:
        return math.isqrt(number)
    root: int = 1 << -(-number.bit_length() // degree)
    while (lower := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = lower
    return root


def _root(value: Value, order: Value) -> Value:
    degree = _whole(order, MAX_ROOT)
    if isinstance(value, Range):
        return _spanning(*(end for it in value for end in bounds(_root(it, degree))))
    if degree < 2 or (value < 0 and degree % 2 == 0):
        raise Unreadable
    if value < 0:
        return subtract(0, _root(-value, degree))
    top, bottom = _whole_root(value.numerator, degree), _whole_root(value.denominator, degree)
    if (top**degree, bottom**degree) == (value.numerator, value.denominator):
        return _small(Fraction(top, bottom))
    scale = _DIGITS * (bottom + 1)
    root = _whole_root(math.floor(value * scale**degree), degree)
    return Range(Fraction(root, scale), Fraction(root + 1, scale))


def _choices(count: Callable[[int, int], int], total: Value, chosen: Value) -> Value:
    n, k = _whole(total, 10**12), _whole(chosen, 10**12)
    factors = min(k, n - k) if count is math.comb else k
    if factors * n.bit_length() > 4 * MAX_BITS:
        raise Unreadable
    return _small(count(n, k))


def _call(name: str, arguments: list[Value]) -> Value:
    if len(arguments) == 1:
        low, high = bounds(arguments[0])
        if name == "abs" and (low >= 0 or high <= 0):
            return arguments[0] if low >= 0 else subtract(0, arguments[0])
        if name in _RISING:
            return (
                0 if name != "exp" and low == high == 1 else _monotonic(_RISING[name], arguments[0])
            )
        whole = {"floor": math.floor, "ceil": math.ceil}.get(name)
        if whole and whole(low) == whole(high):
            return int(whole(low))
    elif name in ("gcd", "gcf", "hcf"):
        return math.gcd(*map(_whole, arguments))
    elif name == "lcm":
        common = 1
        for it in arguments:
            common = _whole(_small(math.lcm(common, _whole(it))))
        return common
    elif name in ("C", "P") and len(arguments) == 2:
        return _choices(math.comb if name == "C" else math.perm, *arguments)
    elif name in ("max", "min") and not any(isinstance(it, Range) for it in arguments):
        return (max if name == "max" else min)(bounds(it).low for it in arguments)
    raise Unreadable


_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "frac": divide,
    "^": _power,
    "root": _root,
    "binom": lambda total, chosen: _choices(math.comb, total, chosen),
}


def middle(value: Value) -> Exact:
    return Fraction(value.low + value.high, 2) if isinstance(value, Range) else value


def magnitude(value: Value) -> Exact:
    number = middle(value)
    return max(number, -number)


def gap(a: Value, b: Value) -> Exact:
    """The least distance that there can be between two values."""
    a, b = bounds(a), bounds(b)
    return max(a.low - b.high, b.low - a.high, 0)
