"""Errors whose message is written for the user."""

from pathlib import Path


class SteprailError(Exception):
    """Something the user can understand and act on; shown without a traceback."""


class InputError(SteprailError):
    """Bad input, with the file, the place in it and the cause."""

    def __init__(self, path: Path | str, place: str | None, cause: str) -> None:
        super().__init__(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
        self.path, self.place, self.cause = path, place, cause


class Cancelled(SteprailError):
    """Raised by a progress callback to stop the work that called it."""

    def __init__(self) -> None:
        super().__init__("Cancelled.")
