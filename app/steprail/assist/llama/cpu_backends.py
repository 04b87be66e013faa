"""Starting llama.cpp with the fastest code that this processor can run."""

import ctypes
import sys
from functools import cache
from pathlib import Path

import llama_cpp as llama

from steprail.domain.errors import SteprailError
from steprail.system import cpu


@cache
def start() -> None:
    """A bundle's build has a library for each kind of processor; a native one is linked to its own.

    Left with none, llama.cpp would look for one in the working folder, which may be a stick.
    """
    cpu.require_for_llama()
    ggml = llama.llama_cpp._lib
    folder = Path(ggml._name).parent
    if sys.platform == "win32":  # There a library does not answer for those that it links to.
        ggml = ctypes.CDLL(str(folder / "ggml.dll"))
    if not ggml.ggml_backend_reg_count():
        ggml.ggml_backend_load_all_from_path(str(folder).encode(errors="surrogateescape"))
    if not ggml.ggml_backend_reg_count():
        raise SteprailError(f"{folder}: none of llama.cpp's libraries runs on this processor.")
    llama.llama_backend_init()


def description() -> bytes:
    start()
    return bytes(llama.llama_print_system_info())
