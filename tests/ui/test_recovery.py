import os
import shutil
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from making import make_project, stored_labels
from steprail.domain.work import Sheet
from steprail.project.recovery import snapshots
from steprail.system import support_log
from steprail.ui.error_dialog import ErrorDialog
from steprail.ui.recovery import recovery_actions
from steprail.ui.recovery.doctor_dialog import DoctorDialog
from steprail.ui.recovery.restore_dialog import RestoreDialog
from systems import moves_open_files

GOOD, BAD = (1, "typed"), (-1, "typed")


@pytest.fixture(autouse=True)
def _tidy(sit, monkeypatch):
    """The hooks are put back, and a test that fails unsaved is not asked about it on closing."""
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    yield
    monkeypatch.setattr(recovery_actions, "may_leave_unsaved", lambda _: True)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "stick").mkdir()
    return make_project(tmp_path / "stick")


@pytest.fixture
def new(tmp_path, monkeypatch):
    """The name that is given to the system's file dialog."""
    chosen = tmp_path / "new.steprail"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(chosen), ""))
    return chosen


def click(words, seen=None):
    def act(box):
        if seen is not None:
            seen.append(box.text())
        next(it for it in box.buttons() if words in it.text()).click()

    return QMessageBox, act


def pull(expert, path):
    expert.saved()
    away = path.parent.rename(path.parent.with_name("away"))
    expert.qtbot.waitUntil(expert.workspace.alarm.isVisible)  # Before any key is pressed.
    return away


@moves_open_files
def test_a_pulled_stick_names_the_key_that_saves_elsewhere(sit, path, new):
    expert = sit(path)
    expert.press("1")
    pull(expert, path)
    assert "Ctrl+Shift+S" in expert.workspace.alarm.text()
    expert.press("3 3 1")
    done = expert.in_dialog(click("OK"))
    expert.press("Ctrl+Shift+S")
    done()
    assert (expert.window.state.project.path, expert.place) == (new, (2, 1))
    expert.press("3")
    expert.saved()
    assert stored_labels(new, 1) + stored_labels(new, 2) == [GOOD, BAD, BAD, GOOD, BAD]
    assert not expert.workspace.alarm.isVisible()


@moves_open_files
def test_closing_unsaved_asks_and_the_next_window_saves_it(sit, path):
    expert, seen = sit(path), []
    away = pull(expert, path)
    expert.press("1 3")
    escape = QMessageBox, lambda _: expert.press("Esc")
    for answer, still_open in ((escape, True), (click("Close anyway", seen), False)):
        expert.in_dialog(answer)
        expert.press("Ctrl+W")
        assert bool(expert.window.opened) == still_open
    assert "2 actions could not be saved" in seen[0] and "This computer keeps" in seen[0]
    away.rename(path.parent)
    again = sit(path)
    assert (again.place, again.labels(1)) == ((1, 2), [GOOD, BAD, None])
    assert "Saved 2 actions" in again.workspace.status.message.text()


def test_a_file_that_cannot_be_read_any_more_opens_no_dialog_under_the_keys(sit, path, new, qtbot):
    expert = sit(path)
    qtbot.waitUntil(lambda: bool(snapshots.snapshots_of(path)))
    expert.press("1")
    expert.saved()
    ErrorDialog(expert.window).install()
    os.truncate(path, 0)
    expert.press("3 3 ] ] ] n")
    qtbot.waitUntil(expert.workspace.alarm.isVisible)
    assert not expert.window.findChildren(QMessageBox)
    done = expert.in_dialog(click("OK"))
    expert.press("Ctrl+Shift+S")
    done()
    assert stored_labels(new, 1) == [GOOD, BAD, BAD]


def test_a_lost_project_is_restored_from_the_start_screen(sit, path, new, qtbot):
    expert = sit(path)
    qtbot.waitUntil(lambda: bool(snapshots.snapshots_of(path)))
    expert.press("1 3 Ctrl+W")
    shutil.rmtree(path.parent)

    def choose(dialog):
        assert "work (missing)" in dialog.projects.currentText()
        expert.press("Enter")

    done = expert.in_dialog((RestoreDialog, choose), click("OK"))
    expert.window.run("project.restore")
    done()
    assert expert.window.state.project.path == new
    assert stored_labels(new, 1) == [GOOD, BAD, None]


def test_opening_a_damaged_project_offers_its_salvage(sit, path, new):
    damaged = path.read_bytes().replace(b"Halve", b"Carve")
    path.write_bytes(damaged)
    expert, seen = sit(None), []
    done = expert.in_dialog(click("Salvage", seen), click("OK", seen))
    expert.window.attempt(lambda: expert.window.open(path))
    done()
    assert "is damaged" in seen[0] and "Lost: at least 1 trace" in seen[1]
    assert expert.window.state.project.trace_count() == 2 and path.read_bytes() == damaged


def test_a_read_only_project_offers_a_copy(sit, path, new, monkeypatch):
    access = os.access  # Root may write to any file, whatever its mode.
    monkeypatch.setattr(os, "access", lambda file, mode: file != path and access(file, mode))
    expert = sit(None)
    done = expert.in_dialog(click("Work on a copy"), click("OK"))
    expert.window.attempt(lambda: expert.window.open(path))
    done()
    expert.press("3")
    expert.saved()
    assert (stored_labels(new, 1)[0], stored_labels(path, 1)[0]) == (BAD, None)


def test_a_snapshot_that_fails_is_told_and_labelling_goes_on(sit, path, steprail_home, qtbot):
    (steprail_home / "snapshots").write_text("in the way")
    expert = sit(path)
    qtbot.waitUntil(lambda: "No snapshot could be taken" in expert.workspace.banner.text())
    expert.press("1")
    assert expert.labels(1)[0] == GOOD


def test_an_unexpected_error_shows_one_dialog_and_loses_nothing(sit, path, qtbot, monkeypatch):
    expert = sit(path)
    ErrorDialog(expert.window).install()
    expert.press("1")
    expert.workspace._read_ahead.pause(True)  # It would meet the same error in another place.
    with monkeypatch.context() as patch:
        patch.setattr(Sheet, "progress", lambda *_: {}["5 + 4 = 10."])
        for _ in range(2):  # From the event loop, as a real key comes.
            QTimer.singleShot(0, lambda: expert.press("3"))
        qtbot.waitUntil(lambda: bool(expert.window.findChildren(QMessageBox)))
    (box,) = expert.window.findChildren(QMessageBox)
    assert box.isVisible() and not QApplication.activeModalWidget()
    assert expert.window.state.sheet.label(1) is None  # The screen shows only what is saved.
    expert.press("3 1")
    assert expert.labels(1) == [GOOD, BAD, GOOD]
    assert support_log.recent().count("KeyError") == 1 and "5 + 4" not in support_log.recent()


def test_a_repaint_that_fails_leaves_no_painter_open(sit, path):
    expert = sit(path)
    ErrorDialog(expert.window).install()
    canvas = QImage(8, 8, QImage.Format.Format_RGB32)

    def paint():
        painter = QPainter(canvas)
        raise ValueError(painter.isActive())

    with pytest.raises(ValueError) as caught:
        paint()
    assert canvas.paintingActive()
    sys.excepthook(caught.type, caught.value, caught.tb)
    assert not canvas.paintingActive()


def test_the_doctor_is_in_the_help_menu(sit, path, tmp_path, monkeypatch):
    report = tmp_path / "report.txt"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(report), ""))
    expert = sit(path)
    expert.press("1")

    def read(dialog):
        assert dialog.verdict.text() == "Nothing is broken"
        dialog.save.click()
        dialog.reject()

    done = expert.in_dialog((DoctorDialog, read))
    expert.command("Check this computer")
    done()
    assert "3 traces, 1 labelled step" in report.read_text("utf-8")
