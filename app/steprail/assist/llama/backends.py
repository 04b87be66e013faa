"""Starting llama.cpp with the fastest code that this processor can run, and with a GPU or none."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp as llama

from steprail.domain.errors import SteprailError
from steprail.system import cpu

PATIENCE_SECONDS = 120
_SLOWEST_BYTES_A_SECOND = 20_000_000
_GPU_KINDS = (1, 2)
"""With memory of its own, and integrated."""
_FOLDER = Path(llama.llama_cpp._lib._name).parent
_gpu_allowed = True


def ggml(name: str, result: Any, *arguments: Any, library: str = "ggml-base") -> Any:
    """One of the functions that llama-cpp-python does not wrap."""
    loaded = llama.llama_cpp._lib
    if sys.platform == "win32":  # There a library does not answer for those that it links to.
        loaded = ctypes.CDLL(str(_FOLDER / f"{library}.dll"))
    return ctypes.CFUNCTYPE(result, *arguments)((name, loaded))


def _load(function: str, path: Path) -> None:
    load = ggml(function, None, ctypes.c_char_p, library="ggml")
    load(str(path).encode(errors="surrogateescape"))


@cache
def start() -> None:
    """A bundle's build has a library for each kind of processor; a native one is linked to its own.

    Left with none, llama.cpp would look for one in the working folder, which may be a stick.
    """
    cpu.require_for_llama()
    count = ggml("ggml_backend_reg_count", ctypes.c_size_t, library="ggml")
    if not count():
        _load("ggml_backend_load_all_from_path", _FOLDER)
    if not count():
        raise SteprailError(f"{_FOLDER}: none of llama.cpp's libraries runs on this processor.")
    llama.llama_backend_init()


def description() -> bytes:
    start()
    return bytes(llama.llama_print_system_info())


def add(library: Path) -> None:
    """A back end that lacks its driver adds no GPU."""
    start()
    with watched():
        _load("ggml_backend_load", library)


def forbid_gpu() -> None:
    global _gpu_allowed
    _gpu_allowed = False


def gpus() -> list[str]:
    """The names of those that a model in this process may use."""
    start()
    if not _gpu_allowed:
        return []
    count = ggml("ggml_backend_dev_count", ctypes.c_size_t, library="ggml")
    get = ggml("ggml_backend_dev_get", ctypes.c_void_p, ctypes.c_size_t, library="ggml")
    kind = ggml("ggml_backend_dev_type", ctypes.c_int, ctypes.c_void_p)
    name = ggml("ggml_backend_dev_description", ctypes.c_char_p, ctypes.c_void_p)
    found = (it for it in map(get, range(count())) if kind(it) in _GPU_KINDS)
    return [name(it).decode(errors="replace").strip() for it in found]


def vulkan_drivers() -> list[bytes]:
    """For each device: its driver's version, its name and the id of the driver's own build."""
    vulkan = ctypes.CDLL("vulkan-1.dll" if sys.platform == "win32" else "libvulkan.so.1")
    instance, count, devices = ctypes.c_void_p(), ctypes.c_uint32(16), (ctypes.c_void_p * 16)()
    create_info = (ctypes.c_uint64 * 8)(1)  # Only its type is given.
    found = []
    with watched():
        if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)):
            return []
        vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices)
        for device in filter(None, devices):
            properties = ctypes.create_string_buffer(1024)
            vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
            version, name, build = properties.raw[4:8], properties.raw[20:], properties.raw[276:292]
            found.append(version + name.partition(b"\0")[0] + build)
    return sorted(found)


@contextmanager
def watched(model_bytes: int = 0) -> Iterator[None]:
    """Ends this process if a driver hangs. A large model gets longer, as it may be on a stick."""
    seconds, done = PATIENCE_SECONDS + model_bytes // _SLOWEST_BYTES_A_SECOND, threading.Event()

    def watch() -> None:
        # A second at a time, so that a laptop's sleep counts as one.
        if not any(done.wait(1) for _ in range(seconds)):
            print(f"The GPU gave no answer in {seconds} seconds.", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
