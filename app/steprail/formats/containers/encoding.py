"""Telling a text file's encoding."""

import codecs
import re
from contextlib import suppress
from typing import IO

from steprail.formats.records import UNDECODABLE

ERRORS = "steprail"
"""The error handler to decode with."""

_CHUNK = 1 << 20
_SAMPLE = 200_000
_ENOUGH_UTF8 = 1000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_HIGH_BYTES = re.compile(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff])++")
_HAN = re.compile("[\u4e00-\u9fff]")
_HAN_IN_A_LATIN_WORD = re.compile("(?<=[A-Za-z]{2})[\u4e00-\u9fff](?![^\0-\x7f])")


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    """Leave a mark for the record to be refused by, so that the error can name its line."""
    assert isinstance(error, UnicodeDecodeError)
    with suppress(UnicodeError):  # A lone surrogate is not worth a refusal.
        return "\ufffd", codecs.lookup_error("surrogatepass")(error)[1]
    return UNDECODABLE, error.end


codecs.register_error(ERRORS, _mark_undecodable)


def detect(stream: IO[bytes]) -> str | None:
    """The name of a Unicode encoding starts with "utf"; any other is a guess."""
    head = stream.read(4096)
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    even, odd = head[0::2].count(0), head[1::2].count(0)
    fewer, more = sorted((even, odd))
    if more > max(2, len(head) / 16) and fewer < more / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    stream.seek(0)
    sample = _not_utf8(stream)
    return _legacy(sample) if sample else "utf-8"


def _not_utf8(stream: IO[bytes]) -> bytes | None:
    """Bytes from where the file turns out not to be UTF-8. A few bad ones are only damage."""
    decoder = codecs.getincrementaldecoder("utf-8")(ERRORS)
    valid = 0
    while valid < _ENOUGH_UTF8 and (chunk := stream.read(_CHUNK)):
        text = decoder.decode(chunk)
        invalid = text.count(UNDECODABLE)
        valid += len(text) - len(text.encode("ascii", "ignore")) - invalid * len(UNDECODABLE)
        if invalid > valid:
            first = _HIGH_BYTES.search(chunk)
            start = max(0, first.start() - 100) if first else 0
            return chunk[start : start + _SAMPLE]
    return None


def _legacy(sample: bytes) -> str | None:
    as_chinese = codecs.getincrementaldecoder("gb18030")("replace").decode(sample)
    han = "".join(_HAN.findall(as_chinese))
    if _is_western(sample) or len(_HAN_IN_A_LATIN_WORD.findall(as_chinese)) > len(han) / 2:
        return "Windows-1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    # Korean and Japanese bytes are valid GB18030 too, but take some length to tell apart.
    other_script = guess and guess.language in ("Korean", "Japanese") and len(han) > 50
    everyday = len(han.encode("gb2312", "ignore")) / 2
    if "\ufffd" not in as_chinese and everyday >= 0.9 * len(han) and not other_script:
        return "GB18030"
    return guess.encoding if guess else None


def _is_western(sample: bytes) -> bool:
    """Western text has its accents and quotes one at a time; other scripts come in runs."""
    lengths = [len(run) for run in _HIGH_BYTES.findall(sample)]
    odd, long = sum(length % 2 for length in lengths), sum(length > 3 for length in lengths)
    return odd > len(lengths) / 2 > long
