"""What belongs to this user on this machine: name, theme, keys, model, and each project's place.

A sync folder and a model's path are kept here and never in a project, so that a project from
someone else cannot make Steprail write or load anything.
"""

import json
from pathlib import Path
from typing import Any, TypeVar

from steprail.system.atomic import WriteError, write_text
from steprail.system.lock import taking_turns
from steprail.system.paths import home
from steprail.system.presets import preset

T = TypeVar("T")


class Preferences:
    """A small JSON file. Each write reads it afresh, since other windows share it."""

    def __init__(self, section: str = "user") -> None:
        self._path = home() / "preferences.json"
        self._section = section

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
        try:
            with taking_turns(self._path):
                stored = self._read()
                stored[self._section] = {**stored.get(self._section, {}), **values}
                write_text(self._path, json.dumps(stored, indent=1))
        except OSError as error:
            raise WriteError(self._path, error.strerror) from error

    def _read(self) -> dict[str, dict[str, Any]]:
        try:
            stored = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return {}
        sections = stored.items() if isinstance(stored, dict) else ()
        return {name: values for name, values in sections if isinstance(values, dict)}
