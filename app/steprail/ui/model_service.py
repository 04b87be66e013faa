"""The model, running in the background while the expert works."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from steprail.domain.errors import SteprailError
from steprail.project import models
from steprail.project.ahead import Focus, ModelState, RunAhead
from steprail.ui.desk import Desk


class ModelService(QObject):
    changed = Signal()
    _saved = Signal(int, object)
    _reported = Signal(object, object)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.state = ModelState("", running=False)
        self.run: RunAhead | None = None
        self.model: Path | None = None
        self.whole_queue = True
        self._desk = desk
        self._only: list[int] = []
        self._token = object()
        self._cut_unsaved = False
        self._saved.connect(desk.take_suggestions)
        self._reported.connect(self._report)
        desk.changed.connect(self._follow)
        desk.queue_changed.connect(self._follow)
        desk.trace_opened.connect(self._opened)
        desk.save_changed.connect(self._check_saved_cut)

    def resume(self) -> None:
        """Go on as this machine last did with the project."""
        project = self._desk.project
        model = models.remembered_model(project)
        if model and self._desk.number and not project.local.get("model_paused", False):
            self.start(model)

    def start(self, model: Path, whole_queue: bool = True) -> None:
        """Judge the whole queue, or only the trace on screen."""
        self._only = [self._desk.number]
        if self.run and self.state.running and model == self.model:
            self.whole_queue = self.whole_queue or whole_queue
            self._follow()
            return
        self.stop()
        self.model, self.whole_queue = model, whole_queue
        token = self._token = object()
        desk = self._desk
        try:
            self.run = RunAhead(
                *(desk.project, desk.labeller.annotator, model, self._focus()),
                on_saved=self._saved.emit,
                on_state=lambda state: self._reported.emit(token, state),
            )
            self._report(token, ModelState("Loading the model…"))
        except SteprailError as error:
            self._report(token, ModelState(str(error), running=False, failed=True))

    def stop(self) -> None:
        self._token = object()  # Whatever the old run still reports is out of date.
        if self.run:
            self.run.stop()
            self.run = None
            self._report(self._token, ModelState("Model is paused", running=False))

    def _focus(self) -> Focus:
        desk = self._desk
        if self.whole_queue:
            return Focus(desk.queue, desk.number, desk.index)
        return Focus(self._only, self._only[0], desk.index if desk.number in self._only else 0)

    def _follow(self) -> None:
        if self.run:
            self.run.follow(self._focus())

    def _check_saved_cut(self) -> None:
        """The judge reads steps from the file, so it sees a split only once that is saved."""
        if self._cut_unsaved and not self._desk.saver.pending:
            self._opened()

    def _opened(self) -> None:
        self._cut_unsaved = bool(self._desk.saver.pending)
        if self.run:
            self.run.follow(self._focus(), recut=True)

    def _report(self, token: object, state: ModelState) -> None:
        if token is self._token and state != self.state:
            self.state = state
            self.changed.emit()
