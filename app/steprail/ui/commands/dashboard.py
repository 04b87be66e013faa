"""The dashboard and the report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from steprail.ui.action import Action, Needs
from steprail.ui.dialogs.progress import with_progress

if TYPE_CHECKING:
    from steprail.ui.window import Window


def show(window: Window, tab_title: str = "Progress") -> None:
    from steprail.ui.dialogs.dashboard import Dashboard

    window.desk.saver.flush()
    Dashboard(window, tab_title).ask()


def show_own_record(window: Window) -> None:
    from steprail.ui.dialogs.dashboard import OwnRecord

    window.desk.saver.flush()
    OwnRecord(window).ask()


def save_report(window: Window, parent: QWidget | None = None, by: str | None = None) -> str:
    """Returns what it did, in words."""
    from steprail.project import report

    project, parent = window.desk.project, parent or window
    start = project.path.with_name(f"{project.path.stem}-report.html")
    name, _ = QFileDialog.getSaveFileName(parent, "Save a report", str(start), "HTML (*.html)")
    if not name:
        return ""
    from steprail.render.report import write_report

    window.desk.saver.flush()
    report.check_target(project, Path(name))
    found = with_progress(parent, "Measuring", lambda told: report.gather(project, by, told))
    if not found:
        return ""
    write_report(Path(name), found.name, found.pages)
    return f"Saved the report as {name}."


ACTIONS: tuple[Action, ...] = (
    Action("team.dashboard", "Dashboard", show, ("Ctrl+D",), Needs.PROJECT),
    Action(
        "team.report",
        "Save a report…",
        lambda w: w.desk.said.emit(save_report(w)),
        (),
        Needs.PROJECT,
    ),
    Action("team.own_record", "What is recorded about me", show_own_record, (), Needs.PROJECT),
)
