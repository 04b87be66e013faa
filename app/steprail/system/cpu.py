"""What this processor can do, asked before llama.cpp is loaded: it would crash instead."""

import ctypes
import platform
import sys
from importlib.util import find_spec
from pathlib import Path

from steprail.domain.errors import SteprailError

BUNDLE_NEEDS = ("sse4_2", "avx", "avx2", "fma", "f16c", "bmi2")
"""What the plainest of the x86 bundles' llama.cpp libraries is compiled to use."""

# For each feature: glibc's index of the CPUID leaf, the register (EAX is 0) and the bit.
_CPUID = {
    "sse4_2": (0, 2, 20),
    "avx": (0, 2, 28),
    "fma": (0, 2, 12),
    "f16c": (0, 2, 29),
    "avx2": (1, 1, 5),
    "bmi2": (1, 1, 8),
    "avx512f": (1, 1, 16),
}
# Windows has no question for FMA, F16C or BMI2, and every processor with AVX2 has them.
_WINDOWS = {
    19: ("neon",),
    38: ("sse4_2",),
    39: ("avx",),
    40: ("avx2", "fma", "f16c", "bmi2"),
    41: ("avx512f",),
}
_MACOS = {"avx": "avx1_0", "avx2": "avx2_0"}


def features() -> set[str]:
    """The vector instructions that matter to llama.cpp, under Linux's names for them."""
    if sys.platform == "win32":
        present = ctypes.windll.kernel32.IsProcessorFeaturePresent
        return {name for number, names in _WINDOWS.items() if present(number) for name in names}
    if sys.platform == "darwin":
        keys = {name: f"hw.optional.{_MACOS.get(name, name)}" for name in (*_CPUID, "neon")}
        return {name for name, key in keys.items() if macos_number(key)}
    return _from_glibc() or _from_kernel()


def missing_for_llama() -> list[str]:
    """Nothing is missing outside a bundle, where llama.cpp is compiled for this processor."""
    if not getattr(sys, "frozen", False) or platform.machine().lower() not in ("x86_64", "amd64"):
        return []
    present = features()
    return [name for name in BUNDLE_NEEDS if name not in present]


def why_no_model() -> str:
    """Empty if llama.cpp can run here."""
    if missing := missing_for_llama():
        names = ", ".join(name.upper().replace("_", ".") for name in missing)
        return (
            f"This processor cannot run a model: it lacks {names}. Labelling still works, "
            "and so do suggestions that were made on another machine."
        )
    if not find_spec("llama_cpp"):  # `make run` opens the window before it has built the judge.
        return (
            "No model can run until llama.cpp is built, which takes up to ten minutes after "
            "Steprail is first started from source."
        )
    return ""


def require_for_llama() -> None:
    if obstacle := why_no_model():
        raise SteprailError(obstacle)


def _from_glibc() -> set[str]:
    """What programs may really use. Under an emulator the kernel describes the host instead."""
    leaf = getattr(ctypes.CDLL(None), "__x86_get_cpuid_feature_leaf", None)
    if leaf is None:
        return set()
    leaf.restype = ctypes.POINTER(ctypes.c_uint * 8)  # Four registers as read, then as usable.
    return {
        name
        for name, (index, register, bit) in _CPUID.items()
        if leaf(index).contents[4 + register] >> bit & 1
    }


def _from_kernel() -> set[str]:
    try:
        words = set(Path("/proc/cpuinfo").read_text("ascii", "replace").split())
    except OSError:
        return set()
    return words & {*_CPUID, "asimd", "asimddp", "i8mm", "sve"}


def macos_number(key: str) -> int:
    """0 if the system does not know the key."""
    value, size = ctypes.c_int(0), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int))
    ctypes.CDLL(None).sysctlbyname(
        key.encode(), ctypes.byref(value), ctypes.byref(size), None, ctypes.c_size_t(0)
    )
    return value.value
