"""Taking an image from a record, or from a file under the record's own folder."""

import base64
import binascii
import hashlib
import io
import re
import warnings
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from steprail.domain.trace import Image
from steprail.formats import limits
from steprail.formats.records import BadRecord

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_BASE64_STARTS = ("iVBORw0KGg", "/9j/", "_9j_", "R0lGOD", "UklGR", "SUkqA", "TU0AK")
_ADDRESS = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://|@@@|file[-_]\w{16}|<base64", re.I)
_REMEMBERED = 10_000


def is_image(value: Any) -> bool:
    """Whether it is one by its own look, whatever its field is called."""
    if isinstance(value, dict):
        return any(is_image(value.get(name)) for name in ("bytes", "data", "path", "url"))
    if not isinstance(value, str):
        return False
    if value.startswith(("data:image/", "data:;")):
        return True
    if len(value) > 60 and value.startswith(_BASE64_STARTS):
        return True
    named = len(value) < 2000 and value.partition("?")[0].strip().lower().endswith(SUFFIXES)
    return named and "\n" not in value.strip()


def can_be_one(value: Any) -> bool:
    """In a field whose name says that it holds images."""
    if isinstance(value, dict) and (value.keys() == {"name"} or value.keys() & {"data", "bytes"}):
        return True
    return is_image(value) or is_address(value)


def is_address(value: Any) -> bool:
    return isinstance(value, str) and _ADDRESS.match(value) is not None


def is_embedded(value: Any) -> bool:
    inner = value.get("bytes") or value.get("data") if isinstance(value, dict) else value
    return isinstance(inner, str) and inner.startswith(("data:", *_BASE64_STARTS))


class ImageReader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._checked: dict[str, str] = {}
        """The media types of some images that were found sound, by their hash."""
        self.addresses = 0
        self.files: set[Path] = set()

    def read(self, value: Any, number: int) -> Image:
        """Raises BadRecord. An address is kept as a name, and never fetched."""
        name = f"Image {number}"
        if isinstance(value, dict):
            name = str(value.get("name") or value.get("path") or value.get("url") or name)
            if not (data := value.get("bytes") or value.get("data")):
                return self.read(name, number) if "name" not in value else Image(name)
            return self._checked_image(name, _decoded(str(data), name))
        if not isinstance(value, str):
            raise BadRecord(f"image {number} should be a path, a data URL or base64")
        if is_embedded(value) or (len(value) > 2000 and not is_address(value)):
            return self._checked_image(name, _decoded(value, name))
        if is_address(value):
            self.addresses += 1
            return Image(value)
        path = value.strip().replace("\\", "/")
        if path.startswith("file://"):
            path = re.sub("^/(?=[A-Za-z]:/)", "", unquote(path.removeprefix("file://")))
        return replace(self._checked_image(path, self._file(path)), name=PurePosixPath(path).name)

    def read_if_there(self, link: str, number: int) -> Image:
        """For a link in a text, which was often copied without its image."""
        try:
            return self.read(link, number)
        except BadRecord:
            self.addresses += 1
            return Image(link[:2000])

    def _file(self, name: str) -> bytes:
        outside = BadRecord(
            f"the image '{name[:200]}' is outside the folder of this file; put it there, "
            "and give its path from there"
        )
        if name.startswith("//"):  # On Windows even looking at such a path uses the network.
            raise outside
        try:
            path = (self._folder / name).resolve()
            if not path.is_relative_to(self._folder):
                raise outside
            if not path.is_file():
                raise BadRecord(f"the image '{name[:200]}' is missing from the file's folder")
            self.files.add(path)
            with path.open("rb") as file:
                return file.read(limits.IMAGE_BYTES + 1)
        except BadRecord:
            raise
        except (OSError, ValueError, RuntimeError) as error:
            raise BadRecord(f"the image '{name[:200]}' cannot be read ({error})") from None

    def _checked_image(self, name: str, data: bytes) -> Image:
        if len(data) > limits.IMAGE_BYTES:
            raise BadRecord(f"the image '{name[:200]}' is {limits.IMAGE_TOO_LARGE}")
        sha256 = hashlib.sha256(data).hexdigest()
        if sha256 not in self._checked:
            if len(self._checked) == _REMEMBERED:
                self._checked.clear()
            self._checked[sha256] = _media_type(data, name[:200])
        return Image(name, self._checked[sha256], sha256, data)


def _decoded(text: str, name: str) -> bytes:
    if text.startswith("data:"):
        text = text.partition(",")[2]
    try:
        return base64.b64decode(text + "==", altchars=b"-_")
    except (binascii.Error, ValueError):
        raise BadRecord(f"the image '{name[:200]}' is damaged: it is not valid base64") from None


def _media_type(data: bytes, name: str) -> str:
    """All of the image is decoded, since one that is cut short has a sound header."""
    from PIL import Image as Pillow
    from PIL import UnidentifiedImageError

    too_large = BadRecord(f"the image '{name}' has {limits.TOO_MANY_PIXELS}")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Pillow.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height <= limits.IMAGE_PIXELS:
                image.draft(None, (1, 1))
                image.load()
                return "image/jpeg" if image.format == "MPO" else Pillow.MIME[str(image.format)]
    except Pillow.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        cause = f"is damaged, or is none of {', '.join(_FORMATS)}"
        raise BadRecord(f"the image '{name}' {cause}") from None
    except Exception as error:  # Each of Pillow's decoders has errors of its own.
        raise BadRecord(f"the image '{name}' is damaged ({str(error)[:80]})") from None
    raise too_large
