"""What a bundle runs first: it mends what freezing changes, and then starts Steprail."""

import os
import sys
from pathlib import Path


class DesktopLibraries:
    """Just before Qt loads, loads the bundle's spare of each desktop library that is missing.

    The system's own come first, since they match its display, its fonts and their cache.
    """

    def find_spec(self, name: str, *_: object) -> None:
        if name == "PySide6":
            import json

            self._folder = Path(__file__).parent / "spare"
            plan = json.loads((self._folder / "spare.json").read_bytes())
            self._needs: dict[str, list[str]] = plan["needs"]
            for library in plan["wanted"]:
                self._load(library)

    def _load(self, library: str) -> None:
        import ctypes

        try:
            ctypes.CDLL(library)
        except OSError:
            for needed in self._needs[library]:
                self._load(needed)
            ctypes.CDLL(str(self._folder / library))


def prepare_linux() -> None:
    # A browser that Steprail opens must not get the bundle's libraries. Its own helper processes
    # are told to start afresh, and so find them again.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
    os.environ.pop("QT_PLUGIN_PATH", None)  # The desktop's plugins are for another Qt.
    sys.meta_path.insert(0, DesktopLibraries())


def prepare_windowed() -> None:
    """A program with no console has no standard streams."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115


if __name__ == "__main__":
    if sys.platform == "linux":
        prepare_linux()
    else:
        import multiprocessing

        prepare_windowed()
        multiprocessing.freeze_support()  # The download's progress bars take one of its locks.
    from steprail.__main__ import main

    main()
