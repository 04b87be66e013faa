"""How much memory this machine has, and how large a file a drive can hold."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

MOST_ON_FAT = (1 << 32) - 1


def memory() -> int:
    """In bytes; 0 if the system does not say."""
    if sys.platform == "win32":
        kibibytes = ctypes.c_ulonglong(0)
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kibibytes))
        return kibibytes.value * 1024
    with suppress(ValueError, OSError):
        return max(0, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return 0


def largest_file(folder: Path) -> int:
    """The folder need not have been made yet."""
    folder = folder.resolve()
    nearest = next(filter(os.path.exists, (folder, *folder.parents)), folder)
    return MOST_ON_FAT if _is_fat(nearest) else sys.maxsize


def _is_fat(folder: Path) -> bool:
    if sys.platform == "win32":
        name = ctypes.create_unicode_buffer(32)
        ask = ctypes.windll.kernel32.GetVolumeInformationW
        ask(folder.anchor, None, 0, None, None, None, name, len(name))
        return name.value.startswith("FAT")
    with suppress(OSError, ValueError):
        if sys.platform == "darwin":
            return os.pathconf(folder, "PC_FILESIZEBITS") <= 33
        device = folder.stat().st_dev
        mounts = Path("/proc/self/mountinfo").read_text("utf-8", "replace")
        return file_system(mounts, f"{os.major(device)}:{os.minor(device)}") in ("vfat", "msdos")
    return False


def file_system(mountinfo: str, device: str) -> str:
    mounts = (line.split() for line in mountinfo.splitlines())
    return next((it[it.index("-") + 1] for it in mounts if it[2] == device), "")
