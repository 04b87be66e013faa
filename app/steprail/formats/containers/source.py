"""A file's bytes and text, whatever its packing and encoding."""

import codecs
import gzip
import io
import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.formats.records import UNDECODABLE

_CHUNK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    """Leave a mark for the record to be refused by, so that the error can name its line."""
    assert isinstance(error, UnicodeDecodeError)
    with suppress(UnicodeError):
        return "\ufffd", codecs.lookup_error("surrogatepass")(error)[1]
    return UNDECODABLE, error.end


codecs.register_error("steprail", _mark_undecodable)


class Source:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.notices: list[str] = []
        self.wanted: frozenset[str] = frozenset()
        """Names of fields that help to tell a table's header row from a title."""
        self._stack = stack
        self._raw: IO[bytes] = stack.enter_context(path.open("rb"))
        if not self._raw.seekable():  # A pipe.
            self._raw = self._spooled(self._raw)
        self.size = self._raw.seek(0, io.SEEK_END)
        self._raw.seek(0)
        self._bytes = self._raw
        self.name = Path(path.name)
        if self.head(2) == b"\x1f\x8b":
            self._bytes = stack.enter_context(gzip.GzipFile(fileobj=self._raw))  # type: ignore[arg-type]
            self.name = Path(path.stem if path.suffix.lower() == ".gz" else path.name)
            while self._bytes.read(_CHUNK):
                self.check_unpacked(self._bytes.tell())
        self._encoding: str | None = None

    @property
    def fraction_read(self) -> float:
        return self._raw.tell() / max(self.size, 1)

    def check_unpacked(self, size: int) -> None:
        if size > limits.most_unpacked(self.size):
            raise InputError(self.path, None, limits.TOO_LARGE_UNPACKED)

    def head(self, size: int) -> bytes:
        self._bytes.seek(0)
        data = self._bytes.read(size)
        self._bytes.seek(0)
        return data

    def head_text(self, size: int) -> str:
        return self.head(size).decode(self.encoding, errors="ignore")

    def binary(self) -> IO[bytes]:
        """A stream that seeks cheaply."""
        self._bytes.seek(0)
        return self._bytes if self._bytes is self._raw else self._spooled(self._bytes)

    def text(self, newline: str | None = None) -> IO[str]:
        encoding = self.encoding
        self._bytes.seek(0)
        stream = io.TextIOWrapper(self._bytes, encoding, errors="steprail", newline=newline)
        return self._stack.enter_context(stream)

    def _spooled(self, stream: IO[bytes]) -> IO[bytes]:
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        return copy

    @property
    def encoding(self) -> str:
        if self._encoding is None:
            self._encoding = self._detect()
        return self._encoding

    def _detect(self) -> str:
        head = self.head(4096)
        for mark, name in _MARKS:
            if head.startswith(mark):
                return name
        even, odd = head[0::2].count(0), head[1::2].count(0)
        if max(even, odd) > len(head) / 16 and min(even, odd) < max(even, odd) / 8:
            return "utf-16-be" if even > odd else "utf-16-le"
        valid = 0
        decoder = codecs.getincrementaldecoder("utf-8")("steprail")
        while chunk := self._bytes.read(_CHUNK):
            text = decoder.decode(chunk)
            invalid = text.count(UNDECODABLE)
            valid += len(text) - len(text.encode("ascii", "ignore")) - invalid
            if invalid > valid:  # Fewer would mean damage to a UTF-8 file.
                name = self._legacy_encoding(chunk)
                self.notices.append(f"It is not UTF-8, and was read as {name}.")
                return name
            if valid > 1000:
                break
        return "utf-8"

    def _legacy_encoding(self, sample: bytes) -> str:
        sample = (
            sample[: sample.rfind(b"\n") + 1]
            if b"\n" in sample[-_CHUNK // 2 :] and len(sample) == _CHUNK
            else sample
        )
        runs = re.findall(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff])+", sample)
        # Western text has its accents and quotes one at a time; other scripts come in runs.
        if sum(len(run) % 2 for run in runs) > len(runs) / 2 > sum(len(run) > 3 for run in runs):
            return "Windows-1252"
        from charset_normalizer import from_bytes

        guess = from_bytes(sample[:200_000]).best()
        wide = "".join(c for c in sample.decode("gb18030", "replace")[:-1] if c > "\x7f")
        han = [c for c in wide if c >= "\u4e00"]
        common = len("".join(han).encode("gb2312", "ignore")) / 2
        other_script = guess and guess.language in ("Korean", "Japanese") and len(han) > 50
        if wide.count("\ufffd") <= 1 and common >= 0.9 * len(han) and not other_script:
            return "GB18030"
        if not guess:
            raise InputError(
                self.path, None, "it is not text in any known encoding. Save it as UTF-8."
            )
        return guess.encoding
