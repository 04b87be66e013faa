"""Background work that belongs to an open project."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from steprail.ui.workspace import Workspace


class Service(QObject):
    """Built with the workspace, before the first step is on screen: keep that instant."""

    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        self.work, self.desk = work, work.desk

    def start(self) -> None:
        """Called once the first step is on screen, and again after each `stop` but the last."""

    def stop(self) -> None:
        """Leave the project alone: it is about to change or close. It may not have started."""
