"""The window on Windows and macOS. A Mac is played, with the events that Qt sends there."""

import json

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from making import make_project, steprail
from steprail.project.sync import background
from steprail.ui.actions import keyboard_layouts
from steprail.ui.actions.keyboard_layouts import names_of
from steprail.ui.help.key_names import with_keys
from systems import held, only_on_windows

Modifier = Qt.KeyboardModifier
_FLAGS_OF_ANY_REAL_KEY = 0x100


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(keyboard_layouts, "SYSTEM", "darwin")


def on_a_mac(character, key_code, held=Modifier.NoModifier, flags=_FLAGS_OF_ANY_REAL_KEY):
    key = ord(character.upper())
    return names_of(QKeyEvent(QEvent.Type.KeyPress, key, held, 0, key_code, flags, character))


@pytest.mark.parametrize(
    ("character", "key_code", "name"),
    [("+", 18, "1"), ("ě", 19, "2"), ("š", 20, "3"), ("ξ", 38, "J"), ("α", 0, "A"), ("a", 12, "A")],
)
def test_a_macs_keys_are_found_by_their_place(mac, character, key_code, name):
    assert on_a_mac(character, key_code)[-1] == name


def test_an_event_from_no_keyboard_is_not_taken_for_a(mac):
    assert on_a_mac("о", 0, flags=0)[-1] == "J"


def test_command_and_option_with_a_digit_is_no_label(mac):
    assert "1" not in on_a_mac("1", 18, Modifier.ControlModifier | Modifier.AltModifier)


@pytest.mark.parametrize("name", ["Alt+1", "Ctrl+0", "Ctrl+,", "Ctrl+-", "Ctrl+Shift+Z", "1"])
def test_a_chord_keeps_its_modifiers_on_this_system(name):
    chord = QKeySequence(name)[0]
    held = chord.keyboardModifiers() | Modifier.KeypadModifier
    assert names_of(QKeyEvent(QEvent.Type.KeyPress, chord.key(), held))[0] == name


def test_a_mac_is_shown_its_own_names_for_keys(mac, sit, tmp_path):
    expert = sit(make_project(tmp_path))
    window = expert.window
    assert with_keys("{edit.undo}, {queue.review}", window, str) == "Cmd+Z, Option+9"
    menus = window.menuBar().findChildren(QMenu)
    menus[0].aboutToShow.emit()
    shown = [item.text() for menu in menus for item in menu.actions()]
    assert "Undo\tCmd+Z" in shown and not [it for it in shown if "Ctrl" in it or "Alt" in it]
    expert.press("1 Ctrl+Z")
    assert expert.labels(1)[0] is None


def test_menus_lists_and_boxes_keep_the_font_in_either_theme(sit, tmp_path, qapp, monkeypatch):
    def as_on_windows(sheet):
        QApplication.setStyleSheet(qapp, sheet)
        for kind in kinds:
            QApplication.setFont(QFont("MS Shell Dlg"), kind)

    kinds = ("QMenu", "QMenuBar", "QMessageBox", "QAbstractItemView")
    monkeypatch.setattr(qapp, "setStyleSheet", as_on_windows)
    window = sit(make_project(tmp_path)).window
    for theme in ("dark", "light"):
        window.look.set_theme(theme)
        fonts = [QToolTip.font(), *map(QApplication.font, kinds)]
        assert {(it.family(), it.pixelSize()) for it in fonts} == {("Inter", 13)}


@only_on_windows("only there can a test hold a file against the sync's own process")
def test_the_sync_catches_up_once_excel_lets_go(sit, tmp_path, monkeypatch):
    monkeypatch.setattr(background, "_SYNC_RETRY_SECONDS", 0.2)
    path, folder = make_project(tmp_path), tmp_path / "labels"
    steprail("sync", path, "--to", folder)
    expert = sit(path)
    banner, status = expert.workspace.banner, expert.workspace.status
    with held(folder / "agreement.csv"):
        expert.press("1 3")
        expert.qtbot.waitUntil(lambda: "agreement.csv" in banner.text())
        assert "Close it" in banner.text() and expert.labels(1)[1] == (-1, "typed")
        assert (folder / "prm_training_data.jsonl").read_bytes() == b""
    expert.qtbot.waitUntil(lambda: status.synced.text() == "Synced")
    assert json.loads((folder / "manifest.json").read_bytes())["labels"] == 2
