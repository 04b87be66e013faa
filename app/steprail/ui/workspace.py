"""One open project: the labelling screen, with each feature's service."""

from collections.abc import Callable

from steprail.project import Project
from steprail.ui.checking.service import CheckerService
from steprail.ui.critic.service import CriticService
from steprail.ui.importance.service import ImportanceService
from steprail.ui.labelling.screen import Screen
from steprail.ui.look import Look
from steprail.ui.recovery.service import RecoveryService
from steprail.ui.team.service import PackService


class Workspace(Screen):
    def __init__(
        self, project: Project, annotator: str, look: Look, key_of: Callable[[str], str]
    ) -> None:
        super().__init__(project, annotator, look, key_of)
        self.checker, self.critic = CheckerService(self), CriticService(self)
        self.packs, self.recovery = PackService(self), RecoveryService(self)
        self.importance = ImportanceService(self)
        self._services = self.checker, self.critic, self.packs, self.recovery, self.importance
