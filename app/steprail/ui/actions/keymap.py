"""Which key runs which action: the defaults, with the user's own changes on top."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeyEvent

from steprail.system.preferences import Preferences
from steprail.ui.actions.keyboard_layouts import as_printed, names_of


class Keymap(QObject):
    changed = Signal()

    def __init__(self, defaults: Mapping[str, tuple[str, ...]], parent: QObject) -> None:
        super().__init__(parent)
        self._defaults = defaults
        stored: dict[str, list[str]] = Preferences().get("keys", {})
        self._own = {a: tuple(map(str, k)) for a, k in stored.items() if isinstance(k, list)}
        self._owners = self._find_owners()

    def keys(self, action: str) -> tuple[str, ...]:
        """A key that the user chose stays theirs when a new version makes it another's default."""
        if action in self._own:
            return self._own[action]
        taken = {key for it, keys in self._own.items() if it in self._defaults for key in keys}
        return tuple(key for key in self._defaults[action] if key not in taken)

    def shown(self, action: str, every: bool = False) -> str:
        keys = [key.lower() if len(key) == 1 else as_printed(key) for key in self.keys(action)]
        return "  or  ".join(keys if every else keys[:1])

    def action_for(self, event: QKeyEvent) -> str | None:
        return next(filter(None, map(self.owner, names_of(event))), None)

    def owner(self, key: str) -> str | None:
        return self._owners.get(key)

    def bind(self, action: str, key: str) -> None:
        """The key becomes this action's only one, and is taken from whichever had it."""
        if other := self.owner(key):
            self._own[other] = tuple(k for k in self.keys(other) if k != key)
        self._own[action] = (key,)
        self._store()

    def reset(self) -> None:
        self._own.clear()
        self._store()

    def _find_owners(self) -> dict[str, str]:
        """Of two actions that claim a key, the first has it."""
        return {key: action for action in reversed([*self._defaults]) for key in self.keys(action)}

    def _store(self) -> None:
        self._owners = self._find_owners()
        Preferences().set(keys=self._own)
        self.changed.emit()
