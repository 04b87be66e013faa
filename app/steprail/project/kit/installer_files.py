"""Finding installers, and reading the licences and list of components that each one carries."""

import json
import lzma
import platform
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from steprail import __version__
from steprail.domain.errors import InputError
from steprail.system.paths import app_folder, bundled

LICENCES, COMPONENTS = "Licences", "components.cdx.json"
SUFFIXES = (".deb", ".tar.xz", ".tar.gz", ".exe", ".dmg")
_OWN = ("Licences", "_internal", "steprail")
"""A Linux bundle's own files, without what a vendor or a user has put among them."""
_MOST_BYTES = 20 << 20
_UNPACKING_ERRORS = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError)
_IN_LICENCES = re.compile(rf"(?:\./opt/)?(?:steprail/)?{LICENCES}/(.+)")
_PLAIN_PATH = re.compile(r"(\w[\w .+-]*/)*\w[\w .+-]*")


class Notices(NamedTuple):
    target: str
    """Such as linux-x86_64."""
    version: str
    components: list[dict[str, Any]]
    texts: dict[str, bytes]


def find() -> list[Path]:
    """This version's: beside the app, or where `make dist` leaves them."""
    app = app_folder()
    found = (app.parent if app else bundled("dist")).glob(f"steprail[-_]{__version__}[-_]*")
    return sorted(path for path in found if path.name.endswith(SUFFIXES))


def archive_this_app(folder: Path) -> Path | None:
    """An installed Linux bundle is its own portable archive, once it is packed again."""
    app = app_folder()
    if app is None or sys.platform != "linux":
        return None
    target = folder / f"steprail-{__version__}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(target, "w:gz", compresslevel=3) as archive:
        for name in _OWN:
            archive.add(app / name, f"steprail/{name}")
    return target


def notices(installer: Path) -> Notices:
    if not installer.name.endswith(SUFFIXES):
        raise InputError(installer, None, f"an installer's name ends in {', '.join(SUFFIXES)}.")
    try:
        with installer.open("rb") as file:
            texts = _read_texts(installer, _files(installer, file))
        bill = json.loads(texts[COMPONENTS])
        app = bill["metadata"]["component"]
        components = [{**it, "bom-ref": str(it["bom-ref"])} for it in bill["components"]]
        if not re.fullmatch(r"[\w-]+", app["description"]):
            raise ValueError(app["description"])
        return Notices(app["description"], str(app["version"]), components, texts)
    except OSError as error:
        cause = f"it cannot be read: {error.strerror or error}."
        raise InputError(installer, None, cause) from error
    except (*_UNPACKING_ERRORS, KeyError, TypeError, ValueError) as error:
        raise InputError(installer, None, "this is not a whole Steprail installer.") from error


def _read_texts(installer: Path, files: Iterator[tuple[str, IO[bytes]]]) -> dict[str, bytes]:
    texts: dict[str, bytes] = {}
    room = _MOST_BYTES
    for name, file in files:
        if inside := _IN_LICENCES.fullmatch(name):
            texts[inside[1]] = file.read(room + 1)
            room -= len(texts[inside[1]])
            if room < 0 or not _PLAIN_PATH.fullmatch(inside[1]):
                raise InputError(installer, name, "this is no licence text of Steprail's.")
        elif texts:  # They come together, and first.
            break
    return texts


def _files(installer: Path, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    if installer.suffix in (".exe", ".dmg"):
        beside = installer.with_name(f"{installer.name}.licences.zip")
        if not beside.exists():
            raise InputError(installer, None, f"it needs {beside.name}, built with it, beside it.")
        with zipfile.ZipFile(beside) as zipped:
            yield from (
                (it.filename, zipped.open(it)) for it in zipped.infolist() if not it.is_dir()
            )
        return
    if installer.suffix == ".deb":
        _seek_data(file)
    with tarfile.open(fileobj=file, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content


def _seek_data(deb: IO[bytes]) -> None:
    """A .deb is an ar archive: 8 bytes, then members that each have a header of 60."""
    deb.seek(8)
    while not (header := deb.read(60)).startswith(b"data.tar"):
        size = abs(int(header[48:58]))
        deb.seek(size + size % 2, 1)
