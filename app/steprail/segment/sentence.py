"""One step a sentence, or a fixed number of sentences.

The abbreviations are English. A sentence that starts in lower case on the same line joins the one
before.
"""

import re

from steprail.domain.trace import Span
from steprail.segment.text import RawText

_END = re.compile(
    r"(?P<stop>[.!?؟])(?:[\"'”’)\]*]|\$\$?|\\[)\]]){0,4}(?=\s+(?P<next>\S))"
    r"|[。！？](?![。！？])[”’」』）]{0,3}"
    r"|\n[^\S\n]*\n"
)
_WORD = re.compile(r"[A-Za-z.]+$")
_ITEM_NUMBER = re.compile(r"(?:^|\n)[ \t#*]*(?:[Ss]tep )?\d{1,3}$")
_ABBREVIATIONS = frozenset(
    {"mr", "mrs", "ms", "dr", "prof", "st", "vs", "i.e", "e.g", "cf", "approx", "resp", "w.l.o.g"}
)
_BEFORE_A_NUMBER = frozenset({"no", "eq", "eqn", "fig", "sec", "ch", "p", "pp", "vol", "rs"})


def split(text: RawText, span: Span, per_step: int = 1) -> list[Span]:
    ends = (m.end() for m in _END.finditer(text.source, *span) if _ends_sentence(text, span, m))
    sentences = text.glue(text.cut(span, ends))
    groups = (sentences[i : i + per_step] for i in range(0, len(sentences), per_step))
    return [(group[0][0], group[-1][1]) for group in groups]


def _ends_sentence(text: RawText, span: Span, match: re.Match[str]) -> bool:
    if not match["stop"]:
        return True
    following, stop = match["next"], match.start()
    before = text.source[max(span[0], stop - 16) : stop]
    new_line = text.source.find("\n", match.end(), match.start("next")) >= 0
    if not new_line and (following.islower() or following in "=+*/×·<>^,;)-"):
        return False
    if match["stop"] != ".":
        return True
    if _ITEM_NUMBER.search(before if stop - 16 <= span[0] else "_" + before):
        return new_line and not before.rstrip("0123456789").endswith(" ")
    found = _WORD.search(before)
    word = found[0].lower() if found else ""
    return word not in _ABBREVIATIONS and not (word in _BEFORE_A_NUMBER and following.isdigit())
