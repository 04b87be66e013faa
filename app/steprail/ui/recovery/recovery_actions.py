"""Saving in another place, restoring, the doctor, and the way out of a project's troubles."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox

from steprail.domain.errors import SteprailError
from steprail.domain.words import counted
from steprail.project.project import SUFFIX, OnProgress
from steprail.store.file.connecting import Damaged, NotAProject, StoreError
from steprail.system.lock import NotWritable
from steprail.ui.actions.action import always, in_project
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.progress import with_progress
from steprail.ui.widgets.project_paths import ask_project_path
from steprail.ui.window import Window

if TYPE_CHECKING:
    from steprail.project.recovery.restoring import Recovery

_Button, _Role = QMessageBox.StandardButton, QMessageBox.ButtonRole


def save_elsewhere(window: Window) -> None:
    from steprail.project.recovery import restoring

    state = window.state
    project, saver, place = state.project, state.saver, (state.number, state.index)
    if not saver.error:
        window.workspace.flush()
    out = _ask_where(window, "Save in another place", project.path, "copy", bool(saver.error))
    write = partial(restoring.save_elsewhere, project, saver)
    moved = _write_and_open(window, "Saving", out, write)
    if moved and place[0] in window.state.queue:
        window.state.go(*place)


def restore(window: Window) -> None:
    from steprail.project.recovery import restoring
    from steprail.ui.recovery.restore_dialog import RestoreDialog

    if window.opened:
        window.workspace.flush()
    dialog = RestoreDialog(window, window.state.project.path if window.opened else None)
    if dialog.ask():
        out = _ask_where(window, "Restore as", dialog.path, "restored")
        write = partial(restoring.restore, dialog.path, dialog.number)
        _write_and_open(window, "Restoring", out, write)


def doctor(window: Window) -> None:
    from steprail.project.recovery.doctor import examine
    from steprail.ui.recovery.doctor_dialog import DoctorDialog

    workspace = window.opened
    project = workspace.state.project if workspace else None
    # The model in the background would spoil the timing.
    with workspace.changing_project() if workspace and workspace.flush() else nullcontext():
        findings = with_progress(window, "Checking", partial(examine, project, None))
    if findings:
        DoctorDialog(window, findings).ask()


def explain(window: Window, error: SteprailError) -> None:
    """Say what went wrong, with the way out if there is one."""
    if window.opened and _is_behind_the_alarm(window, error):
        window.state.changed.emit()
        window.state.said.emit(str(error))
    elif isinstance(error, NotWritable) and error.path.exists():
        words = f"{error}\n\nYou can work on a copy of it in another folder."
        _offer(window, words, "Work on a copy…", partial(_copy, window, error.path)).open()
    elif isinstance(error, Damaged | NotAProject) and Path(error.path).suffix == SUFFIX:
        words = (
            f"{error.path}: {error.verdict}.\n\nIt was left as it is. What can be read of it, and "
            "what this computer's snapshots hold, can be salvaged into a new file."
        )
        _offer(window, words, "Salvage…", partial(_salvage, window, Path(error.path))).open()
    else:
        tell(window, "Steprail", str(error))


def may_leave_unsaved(window: Window) -> bool:
    saver = window.state.saver
    outlook = (
        "This computer keeps that work, and saves it when you next open the project here."
        if saver.kept_aside
        else "If you close now, that work is lost."
    )
    words = f"{counted(len(saver.pending), 'action')} could not be saved. {saver.error}"
    save = partial(save_elsewhere, window)
    box = _offer(window, f"{words}\n\n{outlook}", "Save in another place…", save)
    leave = box.addButton("Close anyway", _Role.DestructiveRole)
    left: list[bool] = []
    leave.clicked.connect(lambda: left.append(True))
    box.exec()
    return bool(left)


def _is_behind_the_alarm(window: Window, error: SteprailError) -> bool:
    """The next trace cannot be read. No labelling key opens a dialog, and the alarm tells more."""
    saver, db = window.state.saver, window.state.project.db
    about_it = isinstance(error, StoreError | NotAProject) and str(error).startswith(f"{db.path}:")
    return about_it and bool(saver.error or db.damage or not db.holds_our_work())


def _offer(window: Window, words: str, verb: str, act: Callable[[], object]) -> QMessageBox:
    """Not shown yet: once it is, Esc is bound to a button, and crashes if that one is removed."""
    box = QMessageBox(window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle("Steprail")
    box.setText(words)
    box.setEscapeButton(box.addButton(_Button.Cancel))
    box.finished.connect(box.deleteLater)
    button = box.addButton(verb, _Role.AcceptRole)
    box.setDefaultButton(button)
    # Later, so that this box is gone before the next dialog comes.
    button.clicked.connect(lambda: QTimer.singleShot(0, window, partial(window.attempt, act)))
    return box


def _copy(window: Window, path: Path) -> None:
    from steprail.project.recovery import restoring

    out = _ask_where(window, "Work on a copy", path, "copy", away=True)
    _write_and_open(window, "Copying", out, partial(restoring.copy, path))


def _salvage(window: Window, path: Path) -> None:
    from steprail.project.recovery import restoring

    out = _ask_where(window, "Salvage into", path, "salvaged")
    _write_and_open(window, "Salvaging", out, partial(restoring.salvage, path))


def _ask_where(
    window: Window, title: str, path: Path, word: str, away: bool = False
) -> Path | None:
    """`away`: the project's own folder is no good."""
    from steprail.project.recovery.restoring import free_name

    start = free_name(path, word, Path.home() if away or not path.parent.is_dir() else None)
    return ask_project_path(window, title, start)


def _write_and_open(
    window: Window, title: str, out: Path | None, write: Callable[[Path, OnProgress], Recovery]
) -> bool:
    report = with_progress(window, title, partial(write, out)) if out else None
    if not report:
        return False
    opened = window.close_project() and window.open(report.path)
    now = " You are now working in this file." if opened else ""
    tell(window, "Steprail", "\n\n".join([report.summary + now, *report.notices]))
    return opened


ACTIONS = (
    in_project("project.elsewhere", "Save in another place…", save_elsewhere, "Ctrl+Shift+S"),
    always("project.restore", "Restore a snapshot…", restore),
    in_project(
        "project.undo_put_back", "Undo putting labels back", lambda w: w.workspace.recovery.undo()
    ),
)
HELP_ACTIONS = (always("help.doctor", "Check this computer…", doctor),)
