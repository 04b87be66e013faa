"""A file's bytes and text, whatever its packing and encoding."""

import gzip
import io
import shutil
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.formats.containers.encoding import ERRORS, detect

_CHUNK = 1 << 20
_HEAD = 1 << 16


class Source:
    def __init__(
        self, path: Path, stack: ExitStack, wanted: frozenset[str], encoding: str | None = None
    ) -> None:
        self.path = path
        self.wanted = wanted
        """Names of fields that help to tell a table's header row from a title."""
        self.notices: list[str] = []
        self.name = Path(path.name)
        """The name without .gz."""
        self._named_encoding = encoding
        self._stack = stack
        self._raw: IO[bytes] = stack.enter_context(path.open("rb"))
        if not self._raw.seekable():  # A pipe.
            self._raw = self._spooled(self._raw)
        self._size = self._raw.seek(0, io.SEEK_END)
        self._bytes = self._raw
        if self.head(2) == b"\x1f\x8b":
            self._unzip()

    def _unzip(self) -> None:
        """It is unpacked once for its size alone, so that a bomb is refused before any work."""
        self._bytes = cast(IO[bytes], self._stack.enter_context(gzip.GzipFile(fileobj=self._raw)))
        if self.name.suffix.lower() == ".gz":
            self.name = Path(self.name.stem)
        while self._bytes.read(_CHUNK):
            self.check_unpacked(self._bytes.tell())

    @property
    def fraction_read(self) -> float:
        return self._raw.tell() / max(self._size, 1)

    def check_unpacked(self, size: int) -> None:
        if size > limits.most_unpacked(self._size):
            raise InputError(self.path, None, limits.TOO_LARGE_UNPACKED)

    def head(self, size: int) -> bytes:
        self._bytes.seek(0)
        data = self._bytes.read(size)
        self._bytes.seek(0)
        return data

    @cached_property
    def head_text(self) -> str:
        return self.head(_HEAD).decode(self._encoding, errors="ignore").removeprefix("\ufeff")

    def binary(self) -> IO[bytes]:
        """A stream that seeks cheaply."""
        self._bytes.seek(0)
        return self._bytes if self._bytes is self._raw else self._spooled(self._bytes)

    def text(self, newline: str | None = None) -> IO[str]:
        name = self._encoding
        self._bytes.seek(0)
        stream = io.TextIOWrapper(self._bytes, name, errors=ERRORS, newline=newline)
        if stream.read(1) != "\ufeff":  # A byte-order mark is not part of the text.
            stream.seek(0)
        return self._stack.enter_context(stream)

    def _spooled(self, stream: IO[bytes]) -> IO[bytes]:
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        return copy

    @cached_property
    def _encoding(self) -> str:
        if self._named_encoding:
            return self._named_encoding
        self._bytes.seek(0)
        name = detect(self._bytes)
        if not name.startswith(("utf", "ascii")):
            advice = "If its letters look wrong, name the right encoding (--encoding)."
            self.notices.append(f"It is not UTF-8, and was read as {name}. {advice}")
        return name
