"""Edits as lines with a sign and a colour, so that neither is the only signal."""

from difflib import SequenceMatcher

from steprail.render.verbatim import monospace

_CLASSES = {"+": "added", "-": "removed", " ": "code"}
# Matching is cubic at worst; a longer edit shows all its old lines and then all its new ones.
_MOST_MATCHED_LINES = 150


def line(sign: str, text: str) -> str:
    return monospace(f"{sign} {text}", _CLASSES[sign])


def between(before: str, after: str) -> str:
    old, new = (text.split("\n") if text else [] for text in (before, after))
    if max(len(old), len(new)) > _MOST_MATCHED_LINES:
        return _lines("-", old) + _lines("+", new)
    return "".join(
        _lines(" ", old[a:b])
        if change == "equal"
        else _lines("-", old[a:b]) + _lines("+", new[c:d])
        for change, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    )


def patch(text: str) -> str:
    """A patch whose lines already start with their signs."""
    rows = text.removesuffix("\n").split("\n")
    return "".join(monospace(row or " ", _CLASSES.get(row[:1], "code")) for row in rows)


def _lines(sign: str, texts: list[str]) -> str:
    return "".join(line(sign, text) for text in texts)
