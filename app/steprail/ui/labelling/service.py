"""Background work that belongs to an open project."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from steprail.ui.labelling.screen import Screen


class Service(QObject):
    """Built with the workspace, before the first step is on screen: keep that instant."""

    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self.screen, self.state, self.runner = screen, screen.state, screen.background.runner

    def trouble_notice(self, subject: str, lead: str) -> Callable[[str], None]:
        """A job's `on_trouble`: a line in the banner for as long as the trouble lasts."""
        self.screen.notify(subject, "")
        return lambda words: self.screen.notify(subject, f"{lead} {words}" if words else "")

    def start(self) -> None:
        """Called once the first step is on screen, and again after each `stop` but the last."""

    def stop(self) -> None:
        """Leave the project alone: it is about to change or close. It may not have started."""
