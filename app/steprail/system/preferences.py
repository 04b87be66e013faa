"""What belongs to this user on this machine: name, theme, keys, model, and each project's place.

A sync folder and a model's path are kept here and never in a project, so that a project from
someone else cannot make Steprail write or load anything.
"""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from steprail.domain.errors import SteprailError
from steprail.system import atomic, support_log
from steprail.system.lock import taking_turns
from steprail.system.paths import home
from steprail.system.presets import preset

T = TypeVar("T")
_Sections = dict[str, dict[str, Any]]
_Change = tuple[str, dict[str, Any]]
"""A section's name, and new values in it."""

_unwritten: dict[Path, list[_Change]] = {}
"""What the window's thread has set, until another thread has written it."""
_last_read: dict[Path, _Sections] = {}


class Preferences:
    """A small JSON file. Each write reads it afresh, since other windows share it."""

    def __init__(self, section: str = "user") -> None:
        self._path = home() / "preferences.json"
        self._section = section
        self._unwritten = _unwritten.setdefault(self._path, [])

    @classmethod
    def of_project(cls, path: Path, project_id: str) -> "Preferences":
        return cls(f"{project_id} {path.resolve()}")

    @classmethod
    def everywhere(cls, project_id: str, key: str) -> list[str]:
        """The key's values at all the paths that the project has had."""
        sections = cls()._read().items()
        return [it[key] for name, it in sections if name.startswith(project_id) and it.get(key)]

    def get(self, key: str, default: T) -> T:
        value = self._read().get(self._section, {}).get(key)
        if value is None and self._section == "user":
            value = preset(key)
        return value if isinstance(value, type(default)) else default

    def all(self) -> dict[str, Any]:
        return self._read().get(self._section, {})

    def set(self, **values: Any) -> None:
        change = self._section, json.loads(json.dumps(values))
        if atomic.may_wait():
            self._write(change)
        else:
            self._unwritten.append(change)
            # No job, since a job is dropped when the program ends.
            threading.Thread(target=self._settle_or_log, name="preferences").start()

    def settle(self) -> None:
        """Write what still waits, for another process to read."""
        if self._unwritten:
            self._write()

    def _settle_or_log(self) -> None:
        try:
            self.settle()
        except SteprailError as error:  # It stays in force, and goes with the next write.
            support_log.record(error)

    def _write(self, *changes: _Change) -> None:
        with atomic.writing(self._path), taking_turns(self._path):
            waiting = list(self._unwritten)
            sections = _changed(self._stored(), [*waiting, *changes])
            atomic.write_text(self._path, json.dumps(sections, indent=1))
            _last_read[self._path] = sections
            del self._unwritten[: len(waiting)]

    def _read(self) -> _Sections:
        waiting = list(self._unwritten)
        with suppress(OSError):
            _last_read[self._path] = self._stored()
        return _changed(_last_read.get(self._path, {}), waiting)

    def _stored(self) -> _Sections:
        """Raises if the file is there but cannot be read: writing would lose all that it holds."""
        try:
            stored = json.loads(atomic.read(self._path))
        except (FileNotFoundError, ValueError):
            return {}
        sections = stored.items() if isinstance(stored, dict) else ()
        return {name: values for name, values in sections if isinstance(values, dict)}


def _changed(sections: _Sections, changes: Iterable[_Change]) -> _Sections:
    for name, values in changes:
        sections = sections | {name: sections.get(name, {}) | values}
    return sections
