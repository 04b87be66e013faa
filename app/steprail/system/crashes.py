"""Why a process ended, in the same words whether a signal or a Windows status says so."""

import ctypes
import signal
import sys

KILLED = "it was killed, perhaps for lack of memory."
_LACKS_AN_INSTRUCTION = "this processor lacks an instruction that llama.cpp was built to use."
_BAD_ADDRESS = "it crashed on memory that was not its own."
_UNREADABLE = "a file that it was using could not be read. Was its drive taken away?"
_ABORTED = "it gave up on an error of its own."
_BAD_ARITHMETIC = "it crashed on a division by zero or the like."
_NO_MEMORY = "it ran out of memory."
_NO_LIBRARY = "a library that it needs is missing or does not fit this computer."

_BY_SIGNAL = {
    "SIGKILL": KILLED,
    "SIGILL": _LACKS_AN_INSTRUCTION,
    "SIGSEGV": _BAD_ADDRESS,
    "SIGBUS": _UNREADABLE,
    "SIGABRT": _ABORTED,
    "SIGFPE": _BAD_ARITHMETIC,
}
_BY_WINDOWS_STATUS = {
    0xC000001D: _LACKS_AN_INSTRUCTION,  # ILLEGAL_INSTRUCTION
    0xC0000005: _BAD_ADDRESS,  # ACCESS_VIOLATION
    0xC00000FD: _BAD_ADDRESS,  # STACK_OVERFLOW
    0xC0000006: _UNREADABLE,  # IN_PAGE_ERROR
    0xC0000409: _ABORTED,  # STACK_BUFFER_OVERRUN, which is how `abort` ends
    0x40000015: _ABORTED,  # FATAL_APP_EXIT
    0xC0000374: _ABORTED,  # HEAP_CORRUPTION
    0xE06D7363: _ABORTED,  # A C++ exception that nothing caught
    0xC0000094: _BAD_ARITHMETIC,  # INTEGER_DIVIDE_BY_ZERO
    0xC0000017: _NO_MEMORY,  # NO_MEMORY
    0xC000012D: _NO_MEMORY,  # COMMITMENT_LIMIT
    0xC0000135: _NO_LIBRARY,  # DLL_NOT_FOUND
    0xC0000139: _NO_LIBRARY,  # ENTRYPOINT_NOT_FOUND
    0xC0000142: _NO_LIBRARY,  # DLL_INIT_FAILED
    0xC000007B: _NO_LIBRARY,  # INVALID_IMAGE_FORMAT
}
_NO_ERROR_BOXES = 0x1 | 0x2
"""SEM_FAILCRITICALERRORS and SEM_NOGPFAULTERRORBOX."""


def in_words(code: int) -> str:
    """Of a `Popen.returncode`."""
    if code < 0:
        name = next((it.name for it in signal.Signals if it == -code), f"signal {-code}")
        return _BY_SIGNAL.get(name, f"it was ended by {name}.")
    if code > 0xFFFF:
        return _BY_WINDOWS_STATUS.get(code, f"it crashed with Windows status 0x{code:08X}.")
    if code == 1 and sys.platform == "win32":  # Task Manager and `taskkill` leave this too.
        return "it was killed, or it failed with exit status 1."
    return f"exit status {code}."


def end_without_a_dialog() -> None:
    """Windows would keep a crashed helper alive behind a box, with its caller still waiting."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetErrorMode(_NO_ERROR_BOXES)
