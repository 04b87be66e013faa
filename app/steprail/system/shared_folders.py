"""Telling a folder like /tmp or C:\\ProgramData, where any user could leave a model for another."""

import ctypes
import stat
import struct
import sys
from pathlib import Path

_MAY_ADD = 0x2 | 0x4 | 0x1000_0000 | 0x4000_0000
"""The rights to add a file, to add a folder, to do anything and to write."""
_ALL_USERS = {(1, 0), (5, 4), (5, 11), (5, 32, 545)}
"""Everyone, Interactive, Authenticated Users and Users: S-1-1-0 and so on."""
_ALLOWS, _FOR_CHILDREN_ONLY = 0, 0x08


def is_shared(folder: Path, app: Path) -> bool:
    """Whether others may add to the folder, though they may not change the app that is in it.

    Where they may change the app too, as on any stick, a model is no further way in.
    """
    if sys.platform == "win32":
        return open_to_all(_security_of(folder)) and not open_to_all(_security_of(app))
    return bool(folder.stat().st_mode & stat.S_ISVTX)


def open_to_all(descriptor: bytes) -> bool:
    """Whether every user may add to a folder with this self-relative SECURITY_DESCRIPTOR."""
    start = int.from_bytes(descriptor[16:20], "little")
    if not start:  # It has no list of rights, as on FAT.
        return True
    (count,) = struct.unpack_from("<4xH", descriptor, start)
    at = start + 8
    for _ in range(count):
        kind, flags, size, rights = struct.unpack_from("<BBHI", descriptor, at)
        if kind == _ALLOWS and not flags & _FOR_CHILDREN_ONLY and rights & _MAY_ADD:
            parts, authority = struct.unpack_from("<xB5xB", descriptor, at + 8)
            if (authority, *struct.unpack_from(f"<{parts}I", descriptor, at + 16)) in _ALL_USERS:
                return True
        at += size
    return False


def _security_of(folder: Path) -> bytes:
    """Empty if the drive keeps none."""
    descriptor = b""
    if sys.platform == "win32":
        ask, list_of_rights, size = ctypes.windll.advapi32.GetFileSecurityW, 4, ctypes.c_ulong(0)
        ask(str(folder), list_of_rights, None, 0, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        if ask(str(folder), list_of_rights, buffer, size.value, ctypes.byref(size)):
            descriptor = buffer.raw
    return descriptor
