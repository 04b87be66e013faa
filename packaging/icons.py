"""The app's icon in the containers that Windows and macOS want, drawn from its SVG."""

import struct
from pathlib import Path

from places import ROOT

SVG = ROOT / "resources" / "icons" / "steprail.svg"
_ICO_SIZES = (16, 24, 32, 48, 64, 256)
_ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}


def write(folder: Path, system: str) -> str | None:
    if system == "linux":  # Its desktops take the SVG.
        return None
    suffix, make = (".ico", _ico) if system == "windows" else (".icns", _icns)
    path = folder / f"steprail{suffix}"
    path.write_bytes(make())
    return str(path)


def _ico() -> bytes:
    directory, pictures = struct.pack("<3H", 0, 1, len(_ICO_SIZES)), b""
    for size in _ICO_SIZES:
        picture, start = _png(size), 6 + 16 * len(_ICO_SIZES) + len(pictures)
        directory += struct.pack("<4B2H2I", *[size % 256] * 2, 0, 0, 1, 32, len(picture), start)
        pictures += picture
    return directory + pictures


def _icns() -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(data)) + data

    return chunk(b"icns", b"".join(chunk(kind, _png(size)) for kind, size in _ICNS_SIZES.items()))


def _png(size: int) -> bytes:
    from PySide6.QtCore import QBuffer
    from PySide6.QtGui import QImage, QImageWriter, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(SVG)).render(painter)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
