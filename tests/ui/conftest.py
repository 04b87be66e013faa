import os
import subprocess
from functools import partial

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from making import stored_labels, stored_sheet
from steprail.ui.main_window import MainWindow
from systems import WINDOWS


class Expert:
    """Works a real window by keys alone. Each key goes to whatever has the keyboard."""

    def __init__(self, qtbot, path, annotator):
        self.qtbot, self.path, self.annotator = qtbot, path, annotator
        self.window = MainWindow(annotator)
        self.window.resize(1366, 768)
        self.window.open(path) if path else self.window.show_start()
        self.window.show()
        self.window.activateWindow()
        qtbot.waitUntil(self.window.isActiveWindow)

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def place(self):
        return self.window.state.number, self.window.state.index

    @property
    def target(self):
        top = QApplication.activeModalWidget() or self.window
        return top.focusWidget() or top

    def press(self, keys):
        for name in keys.split():
            chord = QKeySequence(name.replace("Enter", "Return"))[0]
            QTest.keyClick(self.target, chord.key(), chord.keyboardModifiers())
            self.arrived()

    def arrived(self):
        """A move waits a moment if it meets a commit."""
        while self.window.opened and self.window.state.reading.waiting:
            self.qtbot.wait(2)

    def look(self):
        """Let the window paint. Keys that come without this outrun the screen."""
        QApplication.processEvents()
        self.workspace.steps.viewport().repaint()

    def read(self, keys):
        """As `press`, at the pace of someone who looks at what each key shows."""
        for name in keys.split():
            self.look()
            self.press(name)
        self.look()

    def type(self, text):
        for character in text:
            if character.isascii():
                QTest.keyClick(self.target, character)
            else:
                action, none = QTest.KeyAction.Click, Qt.KeyboardModifier.NoModifier
                QTest.sendKeyEvent(action, self.target, Qt.Key.Key_unknown, character, none)

    def command(self, words):
        self.press("Ctrl+K")
        self.type(words)
        self.press("Enter")

    def in_dialog(self, *steps):
        """Run each (kind of dialog, what to do in it) as that dialog comes up."""
        waiting = list(steps)
        timer = QTimer(self.window, interval=20)

        def look():
            dialog = QApplication.activeModalWidget()
            if waiting and isinstance(dialog, waiting[0][0]):
                act = waiting.pop(0)[1]
                QTimer.singleShot(0, lambda: run(act, dialog))

        def run(act, dialog):
            try:
                act(dialog)
            except BaseException:
                dialog.done(0)
                raise

        timer.timeout.connect(look)
        timer.start()
        return lambda: self.qtbot.waitUntil(
            lambda: not waiting and not QApplication.activeModalWidget()
        )

    def saved(self):
        self.qtbot.waitUntil(lambda: self.workspace.status.saved.text() == "Saved")

    def labels(self, number):
        self.saved()
        return stored_labels(self.path, number, self.annotator)

    def sheet(self, number):
        self.saved()
        return stored_sheet(self.path, number, self.annotator)


@pytest.fixture
def sit(qtbot, monkeypatch):
    monkeypatch.setattr(qtbot, "waitUntil", partial(qtbot.waitUntil, timeout=120_000))
    experts = []

    def at(path, annotator="ann"):
        experts.append(Expert(qtbot, path, annotator))
        return experts[-1]

    yield at
    for expert in experts:
        expert.window.unattended = True
        expert.window.close()
        expert.window.deleteLater()


@pytest.fixture
def display():
    """The environment of a real X server with a small laptop's screen."""
    if WINDOWS:
        pytest.skip("Windows has no X server")
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1366x768x24", "-noreset"]
    with subprocess.Popen([*command, "-nolisten", "tcp"], pass_fds=[write]) as server:
        os.close(write)
        with os.fdopen(read) as number:
            yield {
                **os.environ,
                "DISPLAY": f":{number.readline().strip()}",
                "QT_QPA_PLATFORM": "xcb",
            }
        server.terminate()
