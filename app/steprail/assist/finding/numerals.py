"""The ways to spell a number, and its value. A sign is no part of it: 5 - 3 holds a 3.

Nor is a unit. A fraction is two numbers, and a comma is never a decimal point.
"""

import re
from collections.abc import Iterator
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from steprail.assist.number_words import WORD_VALUES

_UNITS = [word for word, value in WORD_VALUES.items() if value < 20]
_TENS = [word for word, value in WORD_VALUES.items() if value >= 20]
_WORDS = WORD_VALUES | {"twice": 2, "thrice": 3, "dozen": 12}
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "万": 4, "亿": 8}
_EXACT = Context(prec=200)

THOUSANDS = r"(?:,(?:\\!)?|\{,\}|\\,|[\u2009\u202f])"
_SCALE = "(?:hundred|thousand|million|billion)"
_POWER = (
    r"[eE][-+]?[0-9]{1,3}\b"
    r"| ?(?:\\times|\\cdot|[×x*]) ?10\^(?:\{ ?-?[0-9]{1,3} ?\}|\(-?[0-9]{1,3}\)|-?[0-9]{1,3})"
)
_PERCENT = r"(?: ?\\?%| per ?cent\b)?"
IN_DIGITS = (
    rf"(?:[1-9][0-9]{{0,2}}(?:{THOUSANDS}[0-9]{{3}})+(?![0-9])(?:\.[0-9]+)?"
    r"|[0-9]+(?:\.[0-9]+)?|(?<![\w.)\]}])\.[0-9]+)"
    rf"(?:{_POWER}| {_SCALE}\b|[万亿])?{_PERCENT}"
)
_BELOW_100 = (
    f"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_UNITS[1:10])}))?|{'|'.join(_UNITS[::-1])})"
)
IN_WORDS = (
    rf"(?i:(?:{_BELOW_100}(?: hundred(?: (?:and )?{_BELOW_100})?)?(?: {_SCALE})?"
    rf"|{_SCALE}|twice|thrice|dozen)\b){_PERCENT}"
)
_PARTS = re.compile(r"([0-9.]+)(?:(?:e|[^^]*\^[{( ]*)([-+]?[0-9]+))?")


def value_of(spelt: str) -> Decimal:
    spelt = re.sub(THOUSANDS, "", spelt.lower())
    scale = sum(power for word, power in _SCALES.items() if word in spelt)
    if parts := _PARTS.match(spelt):
        return shifted(Decimal(parts[1]), int(parts[2] or 0) + scale)
    total = 0
    for word in re.findall("[a-z]+", spelt):
        total = (
            (total or 1) * 10 ** _SCALES[word] if word in _SCALES else total + _WORDS.get(word, 0)
        )
    return Decimal(total)


def shifted(value: Decimal, places: int) -> Decimal:
    return value.scaleb(places, _EXACT)


def rounds_to(value: Decimal, short: Decimal) -> bool:
    """Only decimals are taken to be rounded: 1,230 is no form of 1,234."""
    digits = len(short.as_tuple().digits)
    if digits < 3 or short == short.to_integral_value():
        return False
    return any(Context(digits, way).plus(value) == short for way in (ROUND_HALF_UP, ROUND_DOWN))


def key_of(value: Decimal) -> str:
    return str(value.normalize(_EXACT))


def digits_of(value: Decimal) -> str:
    """Without the zeros at either end. Every spelling in digits holds these."""
    return "".join(map(str, value.as_tuple().digits)).strip("0")


def words_in(value: Decimal) -> Iterator[str]:
    """Every spelling in words holds one of these."""
    if value != value.to_integral_value() or not 0 < value < 10**12:
        return
    number = int(value)
    while number % 1000 == 0:
        number //= 1000
    if number >= 1000:
        return
    if number >= 100:
        yield "hundred"
    elif number == 1:
        yield from (word for word, power in _SCALES.items() if 10**power == value)
    else:
        lead = number if number < 20 else number - number % 10
        yield from (word for word, it in _WORDS.items() if it == lead)
