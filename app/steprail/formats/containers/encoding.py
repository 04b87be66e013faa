"""Telling a text file's encoding."""

import codecs
from contextlib import suppress
from typing import IO

from steprail.formats.records import UNDECODABLE

ERRORS = "steprail"
"""The error handler to decode with."""

_BLOCK, _SAMPLE = 1024, 32_768
# Not UTF-7, HZ or ISO-2022, which plain ASCII can pass for, nor the old Mac and DOS code pages.
_CANDIDATES = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258",
    "cp874", "koi8-r", "gb18030", "big5", "cp932", "euc-jp", "cp949",
)  # fmt: skip


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    """Leave a mark for the record to be refused by, so that the error can name its line."""
    assert isinstance(error, UnicodeDecodeError)
    with suppress(UnicodeError):  # A lone surrogate is not worth a refusal.
        return "\ufffd", codecs.lookup_error("surrogatepass")(error)[1]
    return UNDECODABLE, error.end


codecs.register_error(ERRORS, _mark_undecodable)


def detect(stream: IO[bytes]) -> str:
    """A codec's name. chardet has none for text full of control codes, such as a coloured log."""
    import chardet

    found = chardet.detect(_sample(stream), include_encodings=_CANDIDATES, compat_names=False)
    return found["encoding"] or "utf-8"


def _sample(stream: IO[bytes]) -> bytes:
    """The file's start, and the blocks that are not plain ASCII, however late they come."""
    sample = stream.read(_BLOCK)
    while len(sample) < _SAMPLE and (block := stream.read(_BLOCK)):
        if not (sample[-1:] + block).isascii():  # A character may end in the next block.
            sample += block
    return sample
