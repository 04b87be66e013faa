"""What the packaging scripts share: where things are, and running a program."""

import hashlib
import os
import platform
import runpy
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
_OUTPUT = Path(os.environ.get("STEPRAIL_OUTPUT") or ROOT)
"""A build under Wine has a folder of its own, so that it leaves this system's alone."""
BUILD = _OUTPUT / "build"
DIST = _OUTPUT / "dist"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "steprail"
VERSION: str = runpy.run_path(str(ROOT / "app" / "steprail" / "__init__.py"))["__version__"]
MACHINE = {"amd64": "x86_64"}.get(platform.machine().lower(), platform.machine().lower())
SYSTEM: str = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
BUNDLE = DIST / ("Steprail.app" if SYSTEM == "macos" else "steprail")
OLDEST_MACOS = "14.0"


def say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)


def run(*command: str | Path, **variables: str) -> None:
    if status := subprocess.run(command, env={**os.environ, **variables}).returncode:
        sys.exit(f"{Path(command[0]).name} failed with exit status {status}.")


def output(*command: str | Path) -> str:
    english = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, env=english, capture_output=True, text=True).stdout


def digest(*ingredients: str) -> str:
    """For the name of something that is kept until one of its ingredients changes."""
    return hashlib.sha256(" ".join(ingredients).encode()).hexdigest()[:16]


def pinned(name: str) -> str:
    """The version of a Python package in constraints.txt."""
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    return next(line.partition("==")[2] for line in lines if line.startswith(f"{name}=="))
