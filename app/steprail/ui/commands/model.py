"""Choosing and running the judge."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from steprail.project import models
from steprail.ui.action import Action, Needs

if TYPE_CHECKING:
    from steprail.ui.window import Window


def choose_model(window: Window) -> None:
    name, _ = QFileDialog.getOpenFileName(window, "Choose a model", "", "GGUF models (*.gguf)")
    if name:
        use_model(window, Path(name))


def get_starter(window: Window) -> None:
    from steprail.ui.dialogs.progress import in_process

    if path := in_process(window, "Downloading the starter model (270 MB)", models.DOWNLOADER):
        use_model(window, path)


def use_model(window: Window, model: Path) -> None:
    models.choose_model(window.desk.project, model)
    window.work.starter_seen = False
    prelabel(window)


def prelabel(window: Window, whole_queue: bool = True) -> None:
    project = window.desk.project
    model = models.chosen_model(project)
    if not model:
        window.desk.said.emit("There is no model yet. Choose or download one in the Model menu.")
        return
    if whole_queue:
        project.local.set(model=str(model), model_paused=False)
    window.work.model.start(model, whole_queue)


def stop_model(window: Window) -> None:
    window.desk.project.local.set(model_paused=True)
    window.work.model.stop()


ACTIONS = (
    Action("model.choose", "Choose a model…", choose_model, (), Needs.PROJECT),
    Action("model.starter", "Download the starter model", get_starter, (), Needs.PROJECT),
    Action(
        "model.trace",
        "Pre-label this trace",
        partial(prelabel, whole_queue=False),
        ("P",),
        Needs.TRACE,
    ),
    Action("model.queue", "Pre-label the queue", prelabel, ("Shift+P",), Needs.TRACE),
    Action("model.stop", "Stop pre-labelling", stop_model, ("Ctrl+.",), Needs.PROJECT),
)
