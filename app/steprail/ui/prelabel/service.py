"""The model, running in the background while the expert works."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QObject, Signal

from steprail.domain.judges import DELIBERATE
from steprail.domain.trace import Span
from steprail.project.prelabel import model_choice
from steprail.project.prelabel.background import Focus, ModelState, RunAhead
from steprail.system.jobs import Runner
from steprail.ui.labelling.state import Desk
from steprail.ui.widgets.plain_text import Markdown

_TITLE, _DELIBERATING = "The deliberate judge", "Deliberating…"


class ModelService(QObject):
    changed = Signal()
    answered = Signal()

    def __init__(self, desk: Desk, runner: Runner) -> None:
        super().__init__(desk)
        self.state = ModelState("", running=False)
        self.run: RunAhead | None = None
        self.model: model_choice.Model | None = None
        self.whole_queue = True
        self._desk, self._runner = desk, runner
        self._only: list[int] = []
        self._asked: dict[tuple[int, Span], str] = {}
        """For a step that the expert asked about and that has no answer, how it stands."""
        self._cut_unsaved = False
        desk.changed.connect(self._follow)
        desk.queue_changed.connect(self._follow)
        desk.trace_opened.connect(self._opened)
        desk.save_changed.connect(self._check_saved_cut)

    def resume(self) -> None:
        """Go on as this machine last did with the project."""
        project = self._desk.project
        model = model_choice.chosen_endpoint(project) or model_choice.remembered_model(project)
        if model and self._desk.number and not project.local.get("model_paused", False):
            self.start(model)

    def start(self, model: model_choice.Model, whole_queue: bool = True) -> None:
        """Judge the whole queue, or only the trace on screen."""
        self._only = [self._desk.number]
        if self._runs(model):
            self.whole_queue = self.whole_queue or whole_queue
            self._follow()
        else:
            self._launch(model, whole_queue)
        if self.run and not whole_queue:
            self.run.hurry()

    def deliberate(self, model: model_choice.Model) -> None:
        """Ask about the step in focus. A paused model does that and nothing else."""
        desk = self._desk
        if not self._runs(model):
            self._only = []
            self._launch(model, whole_queue=False)
        step = desk.number, desk.sheet.steps[desk.index].span
        if self.run and self._asked.get(step) != _DELIBERATING:
            self._asked[step] = _DELIBERATING
            self.run.ask(desk.number, desk.sheet, desk.index)
            self.answered.emit()

    def teach(self, numbers: Sequence[int]) -> None:
        if self.run and self.whole_queue:
            self.run.teach(numbers)

    def stop(self) -> None:
        if self.run:
            self.run.stop()
            self.run = None
            self._report(ModelState("Model is paused", running=False))

    def section(self) -> Iterator[tuple[str, str]]:
        """What the deliberate judge says of the step in focus, where the badge is another's."""
        desk = self._desk
        span, shown = desk.sheet.steps[desk.index].span, desk.suggestion(desk.index)
        found = [it for it in desk.sheet.suggestions.get(span, ()) if it.judge == DELIBERATE]
        if words := self._asked.get((desk.number, span)):
            yield _TITLE, words
        elif shown and found and found[-1] != shown:
            said = found[-1]
            sure = "" if said.confidence is None else f" · {said.confidence:.0%} confident"
            name = desk.settings.name_of(said.reward).strip()
            paragraphs = f"**{name}**{sure}", said.reasoning or "", said.note
            yield _TITLE, Markdown("\n\n".join(paragraphs))

    def _runs(self, model: model_choice.Model) -> bool:
        return bool(self.run) and self.state.running and model == self.model

    def _launch(self, model: model_choice.Model, whole_queue: bool) -> None:
        self.stop()
        self.model, self.whole_queue = model, whole_queue
        desk = self._desk
        self._report(ModelState("Loading the model…"))
        self.run = RunAhead(
            self._runner,
            desk.project,
            desk.labeller.annotator,
            model,
            self._focus(),
            on_saved=desk.take_suggestions,
            on_state=self._report,
            on_answered=self._take_answer,
        )

    def _focus(self) -> Focus:
        desk = self._desk
        if self.whole_queue:
            return Focus(desk.queue, desk.number, desk.index)
        number = self._only[0] if self._only else 0
        return Focus(self._only, number, desk.index if desk.number == number else 0)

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

    def _take_answer(self, number: int, span: Span, trouble: str) -> None:
        self._asked[number, span] = f"{trouble} Nothing was suggested." if trouble else ""
        self.answered.emit()

    def _report(self, state: ModelState) -> None:
        if state != self.state:
            self.state = state
            if not state.running and self._asked:
                self._asked.clear()
                self.answered.emit()
            self.changed.emit()
