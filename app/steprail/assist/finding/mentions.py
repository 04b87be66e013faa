"""The numbers and identifiers in a text. One reader serves a step and the places it draws on."""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from typing import NamedTuple

from steprail.assist.finding import numerals
from steprail.assist.finding.folding import fold


class Sort(Enum):
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    CLAUSE = auto()
    CODE = auto()
    """An id, a file, an address, a name in a program, or a drug."""
    CASE = auto()
    VARIABLE = auto()
    """A letter, which may have an index: x_1, x1 and x_{1} are one."""


class Mention(NamedTuple):
    sort: Sort
    key: str
    """The same however it is spelt. A date's is `MM-DD`, and a time's `HH:MM`."""
    start: int
    end: int
    value: Decimal | None = None
    percent: bool = False
    year: str = ""
    doubtful: bool = False
    """It may be common knowledge or newly coined, so coming from nowhere says nothing."""


MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"(?:3[01]|[12][0-9]|0?[1-9])(?:st|nd|rd|th)?\b"
_CLAUSE = r"[0-9]{1,4}(?:[.-][0-9]{1,4})*[A-Z]?(?:\(\w{1,4}\))*(?!\w)"
CLAUSE_WORD = (
    r"(?i:\b(?:sub-?)?(?:clause|section|article|paragraph|schedule)s?|\b(?:cl|sec|art|para)\.|§)"
)
_NOT_A_PARTY = r"(?!(?:See|In|Cf|Under|Per|The|As|But|Also|Following|Compare|And)\b)"
_PARTY = r"[A-Z][\w'&-]{0,30}"
# The stems of international non-proprietary names, where no ordinary word ends the same way.
_DRUG = (
    "(?<!a)pril|[aiou]lol|edilol|sartan|statin|dipine|[cr]illin|m[yi]cin|cycline|oxacin|azole"
    "|oprim|formin|gliptin|gliflozin|glutide|olactone|semide|thiazide|parin|farin|xaban|gatran"
    "|grel|[iu]mab|tinib|[oai]vir|azepam|azolam|oxetine|triptan|setron|[ao]sone|solone|caine"
    "|profen|coxib|tidine|darone|goxin|platin|taxel|rubicin|trexate|penem|codone|triaxone"
)
_TOKEN = re.compile(
    "|".join(
        (
            r"(?P<skip>(?i:\bsteps? ?#?)[0-9]+(?:(?: and |-)[0-9]+\b)?|第 ?[0-9]+ ?步"
            r"|^(?:Thought|Action|Observation) [0-9]+(?=:)"
            r"|^[ \t>#*]{0,8}\(?[0-9]{1,3}[.)](?=\**[ \t]+\S)"
            r"|[\^_]\{?-?[0-9]\}?(?!\.?[0-9])|\*\*[0-9](?![0-9*.])(?<=[\w)]\*\*.)"
            r'|"[\w-]{1,40}"(?=: ?["\[{0-9tfn-])|\\n(?=[A-Z0-9])|\\[A-Za-z]+)',
            r"(?P<iso>[0-9]{4}-(?:0[1-9]|1[0-2])-[0-3][0-9](?![0-9])T?)",
            rf"(?P<date>(?:{_MONTH}\.? {_DAY}|{_DAY} (?:of )?{_MONTH})(?:,? [12][0-9]{{3}}\b)?)",
            r"(?P<time>[0-2]?[0-9](?::[0-5][0-9](?::[0-5][0-9])?(?![0-9])(?: ?[AaPp]\.?[Mm]\b)?"
            r"| ?(?:[AP]M\b|[ap]\.m\.|am\b)))",
            rf"{CLAUSE_WORD} ?(?P<clause>{_CLAUSE})",
            rf"(?P<case>{_NOT_A_PARTY}(?:{_PARTY}(?:(?<=Co)\.|(?<=Inc|Ltd)\.|(?<=Corp)\.)? ){{1,4}}"
            rf"v\.? {_PARTY}(?: (?:of )?{_PARTY}){{0,3}})",
            r"(?P<code>https?://[^\s\"'<>)\]]{1,200}(?<![.,;:])"
            r"|[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})+"
            r"|(?:[\w-]{1,64}/){0,8}[\w-]{1,64}\.(?:py|[jt]sx?|jsonl?|txt|md|csv|tsv|ya?ml|toml|cfg"
            r"|html|css|cpp|java|rs|sh|sql|xml|pdf|docx?|xlsx?|png|jpe?g|log|zip)\b"
            r"|[0-9]{1,3}(?:\.[0-9]{1,3}){2,3}\b"
            r"|(?=[0-9]{1,12}[A-Z]{1,12}[0-9]|[0-9][A-Z]{5}|[0-9a-f]{0,30}[a-f][0-9]+[a-f])"
            r"[0-9][0-9A-Za-z]{5,}+)",
            rf"(?P<number>{numerals.IN_DIGITS})",
            rf"(?P<spelt>{numerals.IN_WORDS})",
            r"(?P<indexed>[A-Za-z]_(?:\{[\w+-]{1,12}\}|[A-Za-z0-9](?!\w)))",
            r"(?P<word>[A-Z]{2,5}-[0-9]{1,6}\b(?!\.[0-9])|[A-Za-z](?:[0-9]+\.[0-9]+|\w*+))",
        )
    ),
    re.ASCII | re.M,
)
_IS_DRUG = re.compile(rf"[a-z]{{2,}}(?:{_DRUG})")
_IS_PRODUCT = re.compile(r"x[0-9]{2,}|x[0-9]+\.[0-9]+")
_IS_CAMEL = re.compile(r"[a-z]{2,}(?:[A-Z][a-z]+)+")
_BESIDE_A_SIGN = re.compile(
    r"(?<=\$).(?=\$)|(?:(?<=\\\()|(?<=\\\( )).|.(?= ?[=<>])|[b-z](?= [-+] |\^[{0-9])"
)
_REACH = 60
_USUAL = ("2", "1E+2%")
_SHOUTED = frozenset(("AND", "NOT", "THE", "ALL", "YES", "FOR", "YOU"))


def mentions(text: str) -> Iterator[Mention]:
    return filter(None, map(_read, _TOKEN.finditer(text)))


def mention_at(text: str, at: int, end: int) -> Mention | None:
    """Reading starts at a word's start, far enough back for "Step 3" and "twenty one"."""
    start = max(0, at - _REACH)
    line, word = text.rfind("\n", start, at), text.rfind(" ", start, max(0, at - _REACH // 3))
    for token in _TOKEN.finditer(text, max(line + 1, word + 1, start), min(end, at + _REACH)):
        if token.end() > at:
            return _read(token) if token.start() <= at else None
    return None


def _read(token: re.Match[str]) -> Mention | None:
    kind = token.lastgroup or ""
    words, (start, end) = token[kind], token.span(kind)
    match kind:
        case "number" | "spelt":
            return _number(words, start, end, doubtful=kind == "spelt")
        case "iso":
            return Mention(Sort.DATE, words[5:10], start, start + 10, year=words[:4])
        case "date":
            day, *year = re.findall("[0-9]+", words)
            month = next(n for n, name in enumerate(MONTHS, 1) if name in words.lower())
            return Mention(Sort.DATE, f"{month:02}-{int(day):02}", start, end, year="".join(year))
        case "time":
            return Mention(Sort.TIME, _time(words), start, end)
        case "clause":
            return Mention(Sort.CLAUSE, words.lower(), start, end)
        case "case":
            return Mention(Sort.CASE, fold(words).replace(".", ""), start, end)
        case "code":
            return Mention(Sort.CODE, words.lower(), start, end)
        case "indexed":
            return Mention(Sort.VARIABLE, re.sub("[_{}]", "", words), start, end, doubtful=True)
        case "word":
            return _word(token)
    return None


def _number(words: str, start: int, end: int, doubtful: bool) -> Mention:
    value = numerals.value_of(words)
    percent = words.endswith(("%", "cent"))
    key = numerals.key_of(value) + ("%" if percent else "")
    return Mention(Sort.NUMBER, key, start, end, value, percent, doubtful=doubtful or key in _USUAL)


def _time(words: str) -> str:
    hour, minute = [*map(int, re.findall("[0-9]+", words)), 0][:2]
    if "m" in words.lower():
        hour = hour % 12 + (12 if "p" in words.lower() else 0)
    return f"{hour:02}:{minute:02}"


def _word(token: re.Match[str]) -> Mention | None:
    word, (start, end), text = token[0], token.span(), token.string
    if len(word) == 1:
        is_variable = _BESIDE_A_SIGN.match(text, start)
        return Mention(Sort.VARIABLE, word, start, end, doubtful=True) if is_variable else None
    if _IS_PRODUCT.fullmatch(word) or "." in word:  # As in 3 x12, or R4.50.
        return _number(word[1:], start + 1, end, doubtful=False)
    if word[1:].isdigit() and len(word) <= 3:
        return Mention(Sort.VARIABLE, word, start, end, doubtful=True)
    if not word.isalpha():
        is_id = len(word) >= 5 and sum(map(str.isdigit, word)) >= 3
        return Mention(Sort.CODE, word.lower(), start, end, doubtful=not is_id)
    if _IS_DRUG.fullmatch(word.lower()):
        return Mention(Sort.CODE, word.lower(), start, end)
    if re.fullmatch(r"[A-Z]{6}", word) and text[start - 1 : start] == '"':  # A booking's code.
        return Mention(Sort.CODE, word.lower(), start, end)
    is_acronym = word.isupper() and len(word) >= 3 and word not in _SHOUTED
    if is_acronym or _IS_CAMEL.fullmatch(word) or text[start - 1 : end + 1] == f"`{word}`":
        return Mention(Sort.CODE, word.lower(), start, end, doubtful=True)
    return None
