"""Compares two answers by their shape: choices, lists, tuples, intervals and equations."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from steprail.assist.answers.extraction import LONGEST, final_answer, unwrapped
from steprail.assist.answers.quantities import same_equation, same_quantity
from steprail.assist.arithmetic.tokens import plain

_MOST_ITEMS = 24
_MOST_DEPTH = 4

_STYLED = re.compile(r"\\(?:text(?:bf|it|rm)?|math(?:rm|bf|it)|mbox)\s*\{([^{}]*)\}")
_REWRITES = [
    (re.compile(pattern), by)
    for pattern, by in (
        (r"(?<=\d),\\! *(?=\d{3}(?!\d))", ","),
        (r"\\(?:left|right|displaystyle)(?![a-z])|\\[()!]|(?<!\\)\$(?![0-9.])|\\,(?=\d{3})", ""),
        (r"(?<!\\)\\[,;: ]|\\q?quad|~", " "),
        (r"\\[dt]frac", r"\\frac"),
        (r"\{,\}", ","),
        (r"\\infty|\binfinity\b|\binf\b", "∞"),
        (r"\+ ?∞", "∞"),
        (r"\\cup|(?<=[)\]]) ?U ?(?=[(\[])", "∪"),
        (r"\\pm", "±"),
        (r"\\(?:emptyset|varnothing)|\\\{ *\\\}", "∅"),
        (r"\\leq?(?:slant)?(?![a-z])|<=", "≤"),
        (r"\\geq?(?:slant)?(?![a-z])|>=", "≥"),
        (r"\\begin\{[pb]matrix\}", "⟦"),
        (r"\\end\{[pb]matrix\}", "⟧"),
        (r"\s+", " "),
    )
]
_CHOICE = re.compile(
    r"(?:(?i:option|choice) )?(?:\(([A-Ja-j])\)(?!.*\([A-Ja-j]\))(?: .*)?|([A-J])(?:[.):] .*|\))?)"
)
_YES_OR_NO = re.compile(r"(?i)(?:(yes|true)|no|false)(?:[,.!].*)?")
_NAMED = re.compile(
    r"(\\?[A-Za-z]+(?:_\{?\w+\}?)?(?:\([\w, ]+\))?|\([a-z, ]+\)) ?(?:=|\\in(?![a-z])|∈) ?([^=]+)"
)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?!000)(?=\d)")
_PARTS = re.compile(r"[(\[{⟦]|[)\]}⟧]|,? (?:and|or) |[,;，∪]")
_BRACKETED = re.compile(r"(\\\{|[(\[{])(.*?)(\\\}|[)\]}])")
_NO_VALUE = ("∞", "-∞", "∅")


class _Group(NamedTuple):
    brackets: str
    """Such as `[)`; empty for a set or a bare list, whose order does not count."""
    items: Sequence[str]


@lru_cache(maxsize=4096)
def same_answer(a: str, b: str) -> bool | None:
    """Whether two answers have one value. None where that cannot be told for sure."""
    if a.strip() == b.strip():
        return True if a.strip() else None
    a, b = _tidy(a), _tidy(b)
    if not a or not b or max(len(a), len(b)) > LONGEST:
        return None
    same = _same(a, b, 0)
    if same is False and (a + b).count(",") == 1:
        decimals = [_DECIMAL_COMMA.sub(".", it) for it in (a, b)]
        if decimals != [a, b] and (other_way := _same(decimals[0], decimals[1], 0)) is not False:
            # 1,500 is more often a thousand and a half than one and a half.
            return None if _THOUSANDS.search(f"{a} {b}") else other_way
    return same


def _tidy(answer: str) -> str:
    """A reference may be a whole worked solution."""
    if len(answer) > LONGEST or re.search(r"\\boxed|####|answer is|\n", answer):
        answer = final_answer(answer) or answer[: LONGEST + 1]
    answer = _STYLED.sub(r" \1 ", unwrapped(plain(answer)))
    for pattern, by in _REWRITES:
        answer = pattern.sub(by, answer)
    return answer.strip().rstrip(". ")


def _same(a: str, b: str, depth: int) -> bool | None:
    a, b = a.strip(), b.strip()
    if _spelling(a) == _spelling(b):
        return True
    if depth > _MOST_DEPTH:
        return None
    choices = _CHOICE.fullmatch(a), _CHOICE.fullmatch(b)
    if choices[0] and choices[1]:
        return len({(it[1] or it[2]).upper() for it in choices if it}) == 1
    words = _YES_OR_NO.fullmatch(a), _YES_OR_NO.fullmatch(b)
    if words[0] and words[1]:
        return bool(words[0][1]) == bool(words[1][1])
    groups = _group(a), _group(b)
    if groups[0] or groups[1]:
        return _same_groups(groups[0] or _Group("", [a]), groups[1] or _Group("", [b]), depth)
    if "=" in a and "=" in b:
        named = _NAMED.fullmatch(a), _NAMED.fullmatch(b)
        if named[0] and named[1] and _spelling(named[0][1]) == _spelling(named[1][1]):
            return _same(named[0][2], named[1][2], depth + 1)
        return same_equation(a, b)
    if (values := (_unnamed(a), _unnamed(b))) != (a, b):
        return _same(*values, depth + 1)
    if a in _NO_VALUE or b in _NO_VALUE:
        return False if all(it in _NO_VALUE or re.search(r"\d", it) for it in (a, b)) else None
    return same_quantity(a, b)


def _spelling(answer: str) -> str:
    """Case counts in a formula and not in words. Spaces count only between digits."""
    if re.fullmatch(r"(?:[^\W\d]|[ '-]){2,}", answer):
        answer = re.sub(r"^(?:the|an?) ", "", answer.casefold())
    return re.sub(r"(?<!\d) | (?!\d)", "", answer)


def _unnamed(answer: str) -> str:
    named = _NAMED.fullmatch(answer)
    return named[2] if named else answer


def _group(answer: str) -> _Group | None:
    if answer[:1] + answer[-1:] == "⟦⟧" and answer.count("⟦") == 1:
        rows = [row.split("&") for row in answer[1:-1].split("\\\\") if row.strip()]
        shape = "()" if len(rows) == 1 or all(len(it) == 1 for it in rows) else f"{len(rows)} rows"
        return _Group(shape, [cell for row in rows for cell in row])
    items = _split(_THOUSANDS.sub(lambda it: it[0].replace(",", ""), answer))
    if len(items) > 1:
        return _Group("", [value for it in items for value in _both_signs(it)])
    bracketed = _BRACKETED.fullmatch(answer)
    if bracketed and (items := _split(bracketed[2])):
        if bracketed[1] == "\\{" or (bracketed[1] == "{" and len(items) > 1):
            return _Group("", [value for it in items for value in _both_signs(it)])
        if len(items) > 1:
            return _Group(bracketed[1] + bracketed[3], items)
    return _Group("", _both_signs(answer)) if answer.count("±") == 1 else None


def _both_signs(item: str) -> list[str]:
    return [item.replace("±", sign) for sign in "+-"] if item.count("±") == 1 else [item]


def _split(answer: str) -> list[str]:
    """At the commas outside all brackets. Empty if a bracket closes that was not opened."""
    items, depth, start = [], 0, 0
    for part in _PARTS.finditer(answer):
        if part[0] in "([{⟦":
            depth += 1
        elif part[0] in ")]}⟧":
            depth -= 1
        if depth < 0:
            return []
        if not depth and part[0] not in ")]}⟧":
            items.append(answer[start : part.start()])
            start = part.end()
    return [it for it in (*items, answer[start:]) if it.strip()]


def _same_groups(a: _Group, b: _Group, depth: int) -> bool | None:
    if max(len(a.items), len(b.items)) > _MOST_ITEMS >> depth:
        return None
    if bool(a.brackets) != bool(b.brackets):  # `x = 1, y = 2` or `(x, y) = (1, 2)` for `(1, 2)`
        bare, other = (b, a) if a.brackets else (a, b)
        if len(bare.items) == 1 and (inner := _group(_unnamed(bare.items[0].strip()))):
            return _same_groups(inner, other, depth + 1)
        return _in_order(a, b, depth) or None
    if a.brackets:
        same = _in_order(a, b, depth)
        if same and a.brackets != b.brackets:  # `[1, 2, 3]` is no interval
            return False if len(a.items) == 2 or "rows" in a.brackets + b.brackets else None
        return same
    table = [[_same(x, y, depth + 1) for y in b.items] for x in a.items]
    found = _all(_any(line) for line in (*table, *zip(*table, strict=True)))
    if len(a.items) != len(b.items) and found is not None:  # A sentence has commas too.
        prose = any(re.search(r"(?<![\\a-z])[a-z]{3}", it) for it in (*a.items, *b.items))
        return None if found or prose else False
    return found


def _in_order(a: _Group, b: _Group, depth: int) -> bool | None:
    if len(a.items) != len(b.items):
        return False
    return _all(_same(x, y, depth + 1) for x, y in zip(a.items, b.items, strict=True))


def _all(findings: Iterable[bool | None]) -> bool | None:
    found = set(findings)
    return False if False in found else None if None in found else True


def _any(findings: Iterable[bool | None]) -> bool | None:
    found = set(findings)
    return True if True in found else None if None in found else False
