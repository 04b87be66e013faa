"""Finds claims that carry units, and plants slips in them, with none of the checker's code.

A number with a unit or a currency that a sum or a quantity equals is multiplied by 10, divided by
10, multiplied by 1,000, and has its first digit changed by 3. Slips go only into steps that people
passed, or of a trace that chose the right answer.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

_NUMBER = r"\d+(?:(?:,|\{,\})\d{3})*(?:\.\d+)?"
_POWER = r"(?: ?(?:\\times|[×x*]) ?10\^\{?-?\d+\}?|e-?\d+)?"
_GAP = r"(?:\s|\\[,;! )])*"
_UNIT = (
    r"(?:\\(?:text|mathrm)\{[^{}]*[^\s{}][^{}]*\}|\^\{?\\circ\}?|\\mu|\\Omega|\\?%"
    r"|(?!(?:x|and|or|is)\b)[A-Za-zμµΩÅ°][A-Za-z°]*)(?:\^\{?-?\d\}?|[²³])?"
)
_UNITS = rf"{_GAP}/?{_UNIT}(?:(?: |\\, ?| ?(?:[/·-]|\\cdot) ?)*{_UNIT}){{0,5}}"
_RESULT = re.compile(
    rf"(?:=|≈|\\approx){_GAP}(?P<money>\\?\$)?-?(?P<number>(?>{_NUMBER}))(?>{_POWER})"
    rf"(?P<unit>(?>{_UNITS}))?(?!{_GAP}(?:[-+*/×·^_(]\s*[\d\\(]|\\(?:times|cdot|left|frac|pi)|[_^]))"
)
_STARTS = re.compile(r"=|≈|\\approx|\n|[:;]|[.,] (?=[A-Za-z])|\\\[")
_AMOUNT = re.compile(rf"{_NUMBER}{_POWER}\)?(?:{_UNITS})?")
_NO_VARIABLE = re.compile(
    r"\\(?:left|right|frac|times|cdot|div|sqrt|pi)"
    r"|\\?\b(?:sqrt|ln|log|sin|cos|tan|exp|e(?=\^)|x(?= #))"
)
_PROSE = re.compile(r"^[\s*-]*(?:\d\. )?(?:[A-Za-z']{2,}[ ,]+)*")
SLIPS = {
    "×10": lambda it: it * 10,
    "÷10": lambda it: it / 10,
    "×1000": lambda it: it * 1000,
    "first digit": lambda it: (
        it + Decimal(3 if it.as_tuple().digits[0] < 7 else -3).scaleb(it.adjusted())
    ),
}


def results(step: str) -> Iterator[tuple[int, int]]:
    """Where a number with a unit or a currency is said to equal a sum of numbers, or a quantity."""
    for it in _RESULT.finditer(step):
        if not (it["money"] or it["unit"]) or not it["number"].strip("0.,"):
            continue
        before = [part for part in _STARTS.split(step[: it.start()]) if part.strip()][-1:]
        left = _PROSE.sub("", "".join(before))
        rest = _NO_VARIABLE.sub("", _AMOUNT.sub("#", left))
        if "#" in rest and not re.search(r"[^\W\d]|_", rest):
            is_sum = rest.count("#") > 1 or re.search(r"sqrt|pi|π|√", left)
            if is_sum or re.search(r"\d[^=]*[A-Za-z°]{1}[^=]*$", left.replace(r"\times", "")):
                yield it.span("number")


def slips(step: str, start: int, end: int) -> Iterator[tuple[str, str]]:
    """Each kind of slip, and the step with it."""
    written = step[start:end]
    value = Decimal(re.sub(r"[{,}]", "", written))
    for kind, slip in SLIPS.items():
        number = format(slip(value), ",f" if "," in written else "f")
        yield kind, step[:start] + number + step[end:]
