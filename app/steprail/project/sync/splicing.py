"""Writing a file out of new bytes and pieces of an older one, while the caller works on."""

import hashlib
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from steprail.system.atomic import flush

_MOST_WAITING = 4
_BYTES_A_PIECE = 1 << 20
_BYTES_A_FLUSH = 8 << 20


class NotAsWritten(Exception):
    """The older file does not hold the piece that was wanted from it."""


class Splicer:
    def __init__(self, draft: Path, older: Path) -> None:
        self._file, self._older = draft.open("wb"), older
        self._sha256 = hashlib.sha256()
        self.size = 0
        self._gathered = bytearray()
        self._thread = ThreadPoolExecutor(1, "splicer")
        self._flusher = ThreadPoolExecutor(1, "flusher")
        self._unflushed = 0
        self._flushes: list[Future[None]] = []
        self._jobs: list[Future[None]] = []
        self._writes: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._flusher.shutdown(cancel_futures=True)
        self._file.close()

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._gathered += data
        if len(self._gathered) >= _BYTES_A_PIECE:
            self._hand_over()

    def _hand_over(self) -> None:
        if not self._gathered:
            return
        data, self._gathered = self._gathered, bytearray()
        self._jobs.append(self._thread.submit(self._append, data))
        self._writes.append(self._jobs[-1])
        if len(self._writes) > _MOST_WAITING:  # Or a slow drive would fill the memory.
            self._writes.pop(0).result()

    def copy(self, start: int, size: int, crc: int) -> None:
        self._hand_over()
        self.size += size
        self._jobs.append(self._thread.submit(self._copy, start, size, crc))

    def result(self) -> dict[str, Any]:
        """Waits for all that was asked, and raises what went wrong with it."""
        self._hand_over()
        for job in self._jobs:
            job.result()
        for flushing in self._flushes:
            flushing.result()
        return {"bytes": self.size, "sha256": self._sha256.hexdigest()}

    def _copy(self, start: int, size: int, crc: int) -> None:
        """A piece at a time, since rows with images are large. A failure spoils the draft."""
        found = 0
        for at in range(start, start + size, _BYTES_A_PIECE):
            try:
                with self._older.open("rb") as file:
                    file.seek(at)
                    data = file.read(min(_BYTES_A_PIECE, start + size - at))
            except OSError as error:
                raise NotAsWritten from error
            found = zlib.crc32(data, found)
            self._append(data)
        if found != crc:
            raise NotAsWritten

    def _append(self, data: bytes | bytearray) -> None:
        self._sha256.update(data)
        self._unflushed += self._file.write(data)
        if self._unflushed > _BYTES_A_FLUSH:  # The drive works while the rest is copied.
            self._unflushed = 0
            self._flushes.append(self._flusher.submit(flush, self._file.fileno()))
