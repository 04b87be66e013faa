"""How many threads a model gets: one for each physical performance core, as in llama.cpp.

Its threads wait for each other after every operation, so a second thread on a core, or one on a
slow core, holds all the others up. No library tells performance cores apart on every system.
"""

import ctypes
import math
import os
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from steprail.system.cpu import macos_number

_AS_FAST = 0.6
"""Of the fastest core's capacity. Arm's efficiency cores have under half."""
_asked_for = ContextVar[int | None]("threads", default=None)


class Cores(NamedTuple):
    """Those that this process may use."""

    fast: int
    logical: int


class _Core(NamedTuple):
    speed: float
    logical: int


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Models that are started inside get this many, if it is given."""
    token = _asked_for.set(count)
    try:
        yield
    finally:
        _asked_for.reset(token)


def model_threads(background: bool = False) -> int:
    """Behind the window a processor stays free. A slow one, or a core's second thread, will do."""
    fast, logical = cores()
    return _asked_for.get() or max(1, min(fast, logical - background))


def cores() -> Cores:
    logical = os.cpu_count() or 1
    if sys.platform == "win32":
        found = windows_cores(*_ask_windows())
    elif sys.platform == "darwin":
        fast = macos_number("hw.perflevel0.physicalcpu") or macos_number("hw.physicalcpu")
        found = Cores(fast, logical)
    else:
        found = linux_cores(Path("/"), os.sched_getaffinity(0))
    return found if found.fast else Cores(logical, logical)


def linux_cores(root: Path, allowed: set[int]) -> Cores:
    efficient = _numbers_in(_text(root / "sys/devices/cpu_atom/cpus"))
    by_core: dict[str, list[float]] = {}
    for number in allowed:
        folder = root / f"sys/devices/system/cpu/cpu{number}"
        core = _text(folder / "topology/thread_siblings_list") or str(number)
        speed = 0 if number in efficient else float(_text(folder / "cpu_capacity") or 1)
        by_core.setdefault(core, []).append(speed)
    found = _counted([_Core(max(speeds), len(speeds)) for speeds in by_core.values()])
    quota = min(_quotas(root), default=found.logical)
    return Cores(min(found.fast, quota), min(found.logical, quota))


def windows_cores(records: bytes, allowed: int) -> Cores:
    """From a PROCESSOR_RELATIONSHIP for each core, and the affinity mask if there is one."""
    found, at = [], 0
    while at < len(records):
        size, efficiency_class, mask = struct.unpack_from("<4xIxB22xQ", records, at)
        if usable := (mask & allowed if allowed else mask).bit_count():
            found.append(_Core(2.0**efficiency_class, usable))
        at += size
    return _counted(found)


def _counted(found: Sequence[_Core]) -> Cores:
    fastest = max((core.speed for core in found), default=0)
    fast = sum(core.speed >= _AS_FAST * fastest for core in found)
    return Cores(fast, sum(core.logical for core in found))


def _quotas(root: Path) -> Iterator[int]:
    """In whole processors, of this process's control groups and of those above them."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / controllers / it for it in (group, *group.parents)):
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            quota, _, period = " ".join(_text(folder / file) for file in files).partition(" ")
            if quota.isdigit() and period.isdigit():
                yield max(1, math.floor(int(quota) / int(period)))


def _numbers_in(listed: str) -> set[int]:
    """As in 0-3,8."""
    spans = (it.split("-") for it in listed.split(",") if it)
    return {number for span in spans for number in range(int(span[0]), int(span[-1]) + 1)}


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text("utf-8", "replace").strip()
    return ""


def _ask_windows() -> tuple[bytes, int]:
    records, allowed = b"", 0
    if sys.platform == "win32":
        kernel, size, of_cores = ctypes.windll.kernel32, ctypes.c_ulong(0), 0
        kernel.GetLogicalProcessorInformationEx(of_cores, None, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        if kernel.GetLogicalProcessorInformationEx(of_cores, buffer, ctypes.byref(size)):
            records = buffer.raw
        this_process, own, system = ctypes.c_void_p(-1), ctypes.c_size_t(0), ctypes.c_size_t(0)
        kernel.GetProcessAffinityMask(this_process, ctypes.byref(own), ctypes.byref(system))
        allowed = own.value if own.value != system.value else 0
    return records, allowed
