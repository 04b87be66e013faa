"""Fetching one large file: resumable, and in its place only once its checksum is right."""

import errno
import hashlib
import os
import shutil
import time
from pathlib import Path
from typing import BinaryIO

import httpx2 as httpx
from huggingface_hub import get_session
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from steprail.domain.errors import SteprailError
from steprail.domain.progress import OnProgress
from steprail.domain.words import size_in_words
from steprail.system.atomic import WriteError, flush, remove, rename
from steprail.system.lock import try_lock

_RETRIES, _FIRST_WAIT = 3, 1.0
_TIMEOUT = 30
_CHUNK = 1 << 18
_GIT = 40
"""The length of its hashes."""


class _Dropped(Exception):
    """Trouble that may pass."""


def fetch(url: str, target: Path, size: int, checksum: str, on_progress: OnProgress) -> None:
    """Whatever stops it, the next call goes on from the bytes that have arrived.

    `checksum` is a SHA-256, or the SHA-1 by which Git knows a file.
    """
    partial = partial_of(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        need_room(target.parent, size - (partial.stat().st_size if partial.exists() else 0))
        with partial.open("a+b") as file:
            if not try_lock(file.fileno(), where_unsupported=True):
                raise SteprailError(f"{target}: it is being downloaded already.")
            _complete(url, file, size, on_progress)
            file.flush()
            flush(file.fileno())
            whole = _checksum(file, size, len(checksum) == _GIT, on_progress) == checksum
        if not whole:
            remove(partial)
            raise SteprailError(f"{target.name}: the checksum is wrong, so it was thrown away.")
        rename(partial, target)
    except OSError as error:
        cause = "it is too large for this drive" if error.errno == errno.EFBIG else error
        raise WriteError(target, cause) from error


def partial_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.partial")


def cause_of(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def need_room(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size:
        raise SteprailError(
            f"{folder}: the model needs {size_in_words(size)}, and {size_in_words(free)} is free."
        )


def _complete(url: str, file: BinaryIO, size: int, on_progress: OnProgress) -> None:
    failures = furthest = 0
    while file.seek(0, os.SEEK_END) < size:
        try:
            _append(url, file, size, on_progress)
        except (_Dropped, httpx.HTTPError) as error:
            failures = 1 if file.tell() > furthest else failures + 1
            furthest = max(furthest, file.tell())
            if failures > _RETRIES:
                cause = cause_of(error)
                raise SteprailError(
                    f"The model could not be downloaded: {cause}. Another try goes on from here."
                ) from error
            on_progress(file.tell() / size, "trying again")
            time.sleep(_FIRST_WAIT * 2 ** (failures - 1))


def _append(url: str, file: BinaryIO, size: int, on_progress: OnProgress) -> None:
    headers = build_hf_headers(token=False) | {"Accept-Encoding": "identity"}
    if have := file.tell():
        headers["Range"] = f"bytes={have}-"
    with get_session().stream(
        "GET", url, headers=headers, timeout=_TIMEOUT, follow_redirects=True
    ) as response:
        status = response.status_code
        if status in (408, 429) or status >= 500:
            raise _Dropped(f"the server answered {status}")
        if status not in (200, 206):
            raise SteprailError(f"The model could not be downloaded: {url} answered {status}.")
        if status == 200:  # The server sends it all, from the start.
            if response.headers.get("Content-Length", str(size)) != str(size):
                raise SteprailError(
                    f"{url} did not send the model. Does this network want a login?"
                )
            file.truncate(file.seek(0))
        for chunk in response.iter_bytes():
            file.write(chunk)
            if (have := file.tell()) > size:
                return
            on_progress(have / size, f"{size_in_words(have)} of {size_in_words(size)}")
    if file.tell() < size:
        raise _Dropped("the connection ended early")


def _checksum(file: BinaryIO, size: int, as_git: bool, on_progress: OnProgress) -> str:
    sha = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False) if as_git else hashlib.sha256()
    file.seek(0)
    while chunk := file.read(_CHUNK):
        sha.update(chunk)
        on_progress(min(1, file.tell() / size), "checking")
    return sha.hexdigest()
