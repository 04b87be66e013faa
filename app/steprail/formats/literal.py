"""Lists and dictionaries as Python and NumPy print them, which is how pandas saves them in a cell.

`ast.literal_eval` will not do: NumPy leaves out the commas, so `['a' 'b']` would be one step.
"""

import ast
import re
import warnings
from typing import Any

from steprail.formats import limits

_TOKEN = re.compile(
    r"""[\s,:]*+(?:
        (?P<text>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<wrapper>(?:array|np\.\w++)\()
      | (?P<open>[\[{(])
      | (?P<close>[\]})])
      | (?P<skipped>dtype=(?:'[^']*+'|\w++))
      | (?P<word>[\w.+-]++)
    )""",
    re.S | re.X,
)
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_WORDS = {"true": True, "false": False, "none": None, "null": None, "nan": None}


def parse(text: str) -> Any:
    """Raises ValueError unless all of the text is one value."""
    opened: list[tuple[str, list[Any]]] = []
    items: list[Any] = []
    at = 0
    while token := _TOKEN.match(text, at):
        at, kind = token.end(), token.lastgroup or ""
        if kind in ("open", "wrapper"):
            if len(opened) == limits.DEPTH:
                raise ValueError(limits.TOO_DEEP)
            opened.append((token[kind], items))
            items = []
        elif kind == "close":
            if not opened or _CLOSERS[opened[-1][0][-1]] != token[kind]:
                raise ValueError("the brackets do not match")
            opener, outer = opened.pop()
            outer.append(_collection(opener, items))
            items = outer
        elif kind != "skipped":
            items.append(_text(token[kind]) if kind == "text" else _word(token[kind]))
    if opened or at < len(text) or len(items) != 1:
        raise ValueError("this is not one value")
    return items[0]


def _collection(opener: str, items: list[Any]) -> Any:
    if opener == "{":
        return dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if opener in ("[", "("):
        return items
    (wrapped,) = items
    return wrapped


def _text(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    one_line = quoted.replace("\n", "\\n").replace("\r", "\\r").replace("\0", "\\x00")
    try:
        with warnings.catch_warnings(action="ignore"):  # LaTeX is full of unknown escapes.
            return str(ast.literal_eval(one_line))
    except SyntaxError as error:
        raise ValueError(error.msg) from None


def _word(word: str) -> Any:
    if word.lower() in _WORDS:
        return _WORDS[word.lower()]
    return int(word) if word.lstrip("+-").isdecimal() else float(word)
