"""The dashboard and the report."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from steprail.domain.scope import Scope
from steprail.ui.action import Action, Needs
from steprail.ui.dialogs.progress import in_process

if TYPE_CHECKING:
    from steprail.ui.window import Window


OWN_RECORD = "What is recorded about me"


def show(window: Window, tab_title: str = "Progress") -> None:
    from steprail.ui.dialogs.dashboard import Dashboard

    window.work.flush()
    Dashboard(window, tab_title).ask()


def save_report(
    window: Window,
    parent: QWidget | None = None,
    by: str | None = None,
    scope: Scope | None = None,
    internal: bool = False,
) -> str:
    """Returns what it did, in words."""
    project, parent = window.desk.project, parent or window
    kind = "internal-report" if internal else "report"
    start = project.path.with_name(f"{project.path.stem}-{kind}.html")
    title = "Save an internal report" if internal else "Save a report for the client"
    name, _ = QFileDialog.getSaveFileName(parent, title, str(start), "HTML (*.html)")
    if not name:
        return ""
    window.work.flush()
    writer, job = (
        "steprail.ui.report_writer:ReportWriter",
        (project.path, Path(name), by, scope or Scope(), internal),
    )
    return in_process(parent, "Writing the report", writer, *job, name="report's writer") or ""


ACTIONS: tuple[Action, ...] = (
    Action("team.dashboard", "Dashboard", show, ("Ctrl+D",), Needs.PROJECT),
    Action(
        "team.report",
        "Save a report for the client…",
        lambda w: w.desk.said.emit(save_report(w)),
        (),
        Needs.PROJECT,
    ),
    Action(
        "team.internal_report",
        "Save an internal report, with names and pace…",
        lambda w: w.desk.said.emit(save_report(w, internal=True)),
        (),
        Needs.PROJECT,
    ),
    Action("team.own_record", OWN_RECORD, partial(show, tab_title=OWN_RECORD), (), Needs.PROJECT),
)
