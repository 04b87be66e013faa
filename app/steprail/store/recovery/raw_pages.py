"""Reading rows straight from a file's pages, for when SQLite gives up on it.

A leaf page describes itself, so its rows survive the loss of the header, of the list of tables
and of any other page. The layout is that of https://sqlite.org/fileformat.html.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH = 13, 10, 2
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)
_USUAL_SIZE = 4096
_BAD = (ValueError, IndexError, struct.error, OSError)

Record = tuple[int | None, list[Any]]
"""The rowid, which a row of an index or of a table WITHOUT ROWID lacks, and the values."""


class Pages:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size, header = _USUAL_SIZE, b""
        with suppress(OSError):
            header = file.read(100)
        ours = len(header) == 100 and header.startswith(b"SQLite format 3\0")
        stated = int.from_bytes(header[16:18]) if ours else 0
        if stated == 1 or (stated >= 512 and stated.bit_count() == 1):
            self._size = 65536 if stated == 1 else stated
        self.count = -(-file.seek(0, 2) // self._size)
        self._taken = self._free(int.from_bytes(header[32:36])) if ours else set()

    def records(self, on_step: Callable[[float], None]) -> Iterator[Record]:
        for number in range(2, self.count + 1):
            if number % 64 == 0:
                on_step(number / self.count)
            page = b"" if number in self._taken else self._page(number)
            if page and page[0] in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH):
                first = 12 if page[0] == _INDEX_BRANCH else 8
                cells = min(int.from_bytes(page[3:5]), self._size // 6)
                for at in range(first, first + 2 * cells, 2):
                    try:
                        record = self._cell(page, int.from_bytes(page[at : at + 2]))
                    except _BAD:
                        continue
                    yield record

    def _page(self, number: int) -> bytes:
        with suppress(OSError):  # A bad sector.
            self._file.seek((number - 1) * self._size)
            return self._file.read(self._size)
        return b""

    def _free(self, trunk: int) -> set[int]:
        """Pages that were given up may still hold rows that were since changed or undone."""
        free: set[int] = set()
        while 1 < trunk <= self.count and trunk not in free:
            page = self._page(trunk)
            try:
                following, length = struct.unpack_from(">II", page)
                leaves = struct.unpack_from(f">{length}I", page, 8)
            except struct.error:
                break
            if max((following, *leaves)) > 2 * self.count:  # Not a list of pages after all.
                break
            free.update((trunk, *leaves))
            trunk = following
        return free

    def _cell(self, page: bytes, at: int) -> Record:
        length, at = _varint(page, at + 4 if page[0] == _INDEX_BRANCH else at)
        rowid, most = None, (self._size - 12) * 64 // 255 - 23
        if page[0] == _TABLE_LEAF:
            (rowid, at), most = _varint(page, at), self._size - 35
        here = length
        if length > most:
            least = (self._size - 12) * 32 // 255 - 23
            here = least + (length - least) % (self._size - 4)
            here = here if here <= most else least
        payload = bytearray(page[at : at + here])
        following = int.from_bytes(page[at + here : at + here + 4])
        while len(payload) < length:
            if not 1 < following <= self.count or following in self._taken:
                raise ValueError("the rest of the row is lost")
            overflow = self._page(following)
            if overflow[0]:  # The top byte of a page's number: this page is not one of a chain.
                raise ValueError("the rest of the row is lost")
            self._taken.add(following)
            following = int.from_bytes(overflow[:4])
            payload += overflow[4:]
        return rowid, _values(bytes(payload[:length]))


def _values(payload: bytes) -> list[Any]:
    end, at = _varint(payload, 0)
    values: list[Any] = []
    start = end
    while at < end:
        kind, at = _varint(payload, at)
        if kind >= 12:
            data = payload[start : (start := start + (kind - 12) // 2)]
            values.append(data.decode() if kind % 2 else data)
        elif kind in (0, 8, 9):
            values.append(kind - 8 if kind else None)
        elif kind == 7:
            values += struct.unpack(">d", payload[start : (start := start + 8)])
        else:
            data = payload[start : (start := start + _INTEGER_BYTES[kind])]
            values.append(int.from_bytes(data, signed=True))
    if start != len(payload):
        raise ValueError("the row's length does not match its columns")
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Steprail writes no length or rowid that needs the ninth byte."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 127
        if data[end] < 128:
            return value, end + 1
    raise ValueError("the number is too long")
