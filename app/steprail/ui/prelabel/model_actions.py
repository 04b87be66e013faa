"""Choosing and running the judge."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from steprail.assist.judges.evidence import CANNOT_SEE, can_judge
from steprail.assist.models import catalogue
from steprail.assist.models.listed import Listed
from steprail.domain.label_actions import Refused
from steprail.domain.progress import OnProgress
from steprail.project.prelabel import model_choice
from steprail.ui.actions.action import in_project, on_steps, on_trace
from steprail.ui.critic.critic_actions import offer_hiding
from steprail.ui.window import Window


def show_models(window: Window) -> None:
    from steprail.ui.prelabel.models_dialog import ModelsDialog

    project = window.state.project
    dialog = ModelsDialog(window, project)
    if not dialog.ask():
        return
    project.local.set(profile=dialog.profile.currentData(), cascade=dialog.cascade.isChecked())
    dialog.gpu.save()
    if dialog.checkpoint:
        _add(window, dialog.checkpoint)
    elif isinstance(choice := dialog.choice, Listed):
        _download(window, choice, dialog.folder)
    else:
        _adopt(window, choice)


def choose_model(window: Window) -> None:
    name, _ = QFileDialog.getOpenFileName(window, "Choose a model", "", "Models (*.gguf)")
    if name:
        use_model(window, Path(name))


def use_model(window: Window, model: Path) -> None:
    model = catalogue.parts_of(model)[0]
    adopt = partial(window.attempt, partial(_adopt, window, model))
    if warning := catalogue.memory_warning(model):
        words = f"{model.name}: {warning}"
        window.workspace.offer(words, {"Use it anyway": adopt, "Cancel": lambda: None})
    else:
        adopt()


def _adopt(window: Window, model: model_choice.Model) -> None:
    model_choice.choose_model(window.state.project, model)
    window.workspace.starter_seen = False
    window.workspace.model.stop()
    prelabel(window)
    offer_hiding(window)


def _download(window: Window, model: Listed, folder: Path | None) -> None:
    from steprail.ui.prelabel.download_bar import ModelDownload

    workspace = window.workspace

    def arrived(path: Path) -> None:
        if workspace is not window.opened:
            return
        if folder:
            workspace.state.said.emit(f"The model is at {path}.")
        else:
            window.attempt(partial(_adopt, window, path))

    getting = partial(catalogue.get, model, folder)
    workspace.show_above(ModelDownload(f"Getting {model.title}", getting, arrived))


def _add(window: Window, checkpoint: Path) -> None:
    """The lead is told how it will be read before it is used, since a PRM's may be a guess."""
    from steprail.ui.prelabel.download_bar import ModelDownload

    workspace = window.workspace

    def convert(on_progress: OnProgress) -> tuple[Path, list[str]]:
        from steprail.assist.models.adding import add

        return add(checkpoint, on_progress=on_progress)

    def added(result: tuple[Path, list[str]]) -> None:
        path, notes = result
        if workspace is window.opened:
            words, use = " ".join([f"Added {path.name}.", *notes]), partial(use_model, window, path)
            workspace.offer(words, {"Use it": use, "Not now": lambda: None})

    workspace.show_above(ModelDownload(f"Adding {checkpoint.name}", convert, added))


def _model(window: Window, prm: bool | None = None) -> model_choice.Model:
    if not (model := model_choice.chosen(window.state.project, prm)):
        raise Refused(
            f"There is no model yet. Choose one with {window.workspace.key_of('model.list')}."
        )
    return model


def prelabel(window: Window, whole_queue: bool = True) -> None:
    if not whole_queue and not can_judge(window.state.sheet.trace):
        raise Refused(CANNOT_SEE)
    project, model = window.state.project, _model(window)
    if whole_queue:
        project.local.set(model_paused=False)
        if isinstance(model, Path):
            project.local.set(model=str(model))
    window.workspace.model.start(model, whole_queue)
    # A model that was found beside the app is never chosen, so the offer is made here too.
    if not model_choice.is_starter(model.name):
        offer_hiding(window)


def deliberate(window: Window) -> None:
    state = window.state
    if state.sheet.blind:
        raise Refused("This trace shows no suggestions, on purpose.")
    if not can_judge(state.sheet.trace):
        raise Refused(CANNOT_SEE)
    if not state.sheet.steps[state.index].graded:
        raise Refused("This step is context, and is not judged.")
    window.workspace.model.deliberate(_model(window, prm=False))


def stop_model(window: Window) -> None:
    window.state.project.local.set(model_paused=True)
    window.workspace.model.stop()


ACTIONS = (
    in_project("model.list", "Models…", show_models, "Ctrl+M"),
    in_project("model.choose", "Choose a model file…", choose_model),
    on_trace("model.trace", "Pre-label this trace", partial(prelabel, whole_queue=False), "P"),
    on_trace("model.queue", "Pre-label the queue", prelabel, "Shift+P"),
    on_steps("model.deliberate", "Deliberate on this step", deliberate, "D"),
    in_project("model.stop", "Stop pre-labelling", stop_model, "Ctrl+."),
)
