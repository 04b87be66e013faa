"""What a GGUF says of itself, read without llama.cpp, which a damaged file can abort.

The `gguf` package's reader makes an array of every token, and takes seconds.
"""

import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from steprail.domain.errors import InputError

Value = bool | int | float | str | tuple[bool | int | float | str, ...]

_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9
_LONGEST_KEPT = 1024
_LARGEST_HEADER, _BLOCK = 1 << 28, 1 << 20
_MOST_DIMENSIONS = 4


@dataclass(frozen=True)
class Header:
    values: Mapping[str, Value]
    """By key. Long arrays, such as the vocabulary, are left out."""
    lengths: Mapping[str, int]
    """Of every array."""
    tensors: Mapping[str, tuple[int, ...]]
    """Each one's dimensions. A model in parts has only some of them in its first."""

    @property
    def architecture(self) -> str:
        return self.text("general.architecture")

    @property
    def vocabulary(self) -> int:
        return self.lengths.get("tokenizer.ggml.tokens", 0)

    def text(self, key: str) -> str:
        """Empty if there is no such text."""
        value = self.values.get(key)
        return value if isinstance(value, str) else ""

    def size(self, name: str) -> int:
        """One of the architecture's own counts, such as "block_count"; 0 if there is none."""
        value = self.values.get(f"{self.architecture}.{name}")
        return value if isinstance(value, int) else 0


def read_header(path: Path) -> Header:
    """Remembered until the file changes."""
    try:
        status = path.stat()
        return _read(path, status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise InputError(path, None, f"it cannot be read: {error.strerror or error}.") from error


@lru_cache(maxsize=32)
def _read(path: Path, _size: int, _changed: int) -> Header:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return _Reader(path, file).header()
    raise InputError(path, None, "this is not a GGUF model file.")


class _Reader:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._end = min(os.fstat(file.fileno()).st_size, _LARGEST_HEADER)

    def header(self) -> Header:
        version, tensor_count, key_count = self._numbers("IQQ")
        if version not in (2, 3):
            raise self._damaged(f"version {version} of GGUF is unknown")
        self._need(13 * key_count + 24 * tensor_count)
        values: dict[str, Value] = {}
        lengths = {}
        for _ in range(key_count):
            key, (kind,) = self._string(), self._numbers("I")
            if kind != _ARRAY:
                values[key] = self._scalar(kind)
                continue
            kind, lengths[key] = self._numbers("IQ")
            if lengths[key] <= _LONGEST_KEPT:
                values[key] = tuple(self._scalar(kind) for _ in range(lengths[key]))
            elif kind == _STRING:
                self._skip_strings(lengths[key])
            else:
                size = lengths[key] * struct.calcsize(self._code(kind))
                self._file.seek(self._need(size), os.SEEK_CUR)
        return Header(values, lengths, dict(self._tensor() for _ in range(tensor_count)))

    def _tensor(self) -> tuple[str, tuple[int, ...]]:
        name, (count,) = self._string(), self._numbers("I")
        if count > _MOST_DIMENSIONS:
            raise self._damaged(f"a tensor has {count} dimensions")
        return name, self._numbers(f"{count}QIQ")[:count]

    def _scalar(self, kind: int) -> Any:
        return self._string() if kind == _STRING else self._numbers(self._code(kind))[0]

    def _code(self, kind: int) -> str:
        if kind not in _NUMBERS:
            raise self._damaged(f"a value is of the unknown type {kind}")
        return _NUMBERS[kind]

    def _string(self) -> str:
        """A very long one, such as a reward model's head, is passed over."""
        if (size := self._need(*self._numbers("Q"))) > _BLOCK:
            self._file.seek(size, os.SEEK_CUR)
            return ""
        return self._file.read(size).decode(errors="replace")

    def _numbers(self, codes: str) -> tuple[Any, ...]:
        layout = struct.Struct(f"<{codes}")
        return layout.unpack(self._file.read(self._need(layout.size)))

    def _skip_strings(self, count: int) -> None:
        """A block at a time, since a tokenizer has hundreds of thousands."""
        length_at = struct.Struct("<Q").unpack_from
        while count:
            self._need(8 * count)
            start, block, at = self._file.tell(), self._file.read(_BLOCK), 0
            last = len(block) - 8
            while count and at <= last:
                at += 8 + length_at(block, at)[0]
                count -= 1
            self._file.seek(start)
            self._file.seek(self._need(at), os.SEEK_CUR)

    def _need(self, size: int) -> int:
        if self._file.tell() + size > self._end:
            raise self._damaged("its header runs past the end")
        return size

    def _damaged(self, cause: str) -> InputError:
        place = f"byte {self._file.tell():,}"
        return InputError(self._path, place, f"{cause}. The file is damaged or incomplete.")
