"""Opens the window and every dialog on this display, and prints what is out of reach, as JSON.

Run as `small_screen.py FOLDER [THEME]`. With a theme, it also saves a picture of each in FOLDER.
"""

import inspect
import json
import pkgutil
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QPushButton,
    QScrollArea,
    QTabWidget,
)

import leading
import steprail.ui
import teams
import trials
from reviewing import queue_of, review
from steprail.domain.settings import Settings
from steprail.project.audit.auditor import Auditor
from steprail.project.audit.queues import Sampling
from steprail.project.demo import prepare_demo
from steprail.project.qualification.practice_key import PracticeKey
from steprail.project.ranking.ranker import Ranker
from steprail.project.recovery.doctor import Finding
from steprail.project.team import conflicts, held_back
from steprail.project.team.adjudication import Adjudicator, open_disputes
from steprail.system.jobs import Errand
from steprail.ui.batches.withdraw_dialog import may_erase
from steprail.ui.main_window import MainWindow
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.fitting import room_for, show_fitted
from steprail.ui.widgets.plain_text import tell
from steprail.ui.widgets.scope_fields import ScopeChoices

FOLDER, THEME = Path(sys.argv[1]), "".join(sys.argv[2:])
LONG = "A long line of words, such as a real message may have. " * 5
QUESTIONS = [
    {"name": "harm", "prompt": LONG[:110], "choices": [f"choice number {n}" for n in range(9)]},
    {"name": "field", "on": "trace", "choices": [f"field {n}" for n in range(40)]},
]
faults, opened = [], []


def dialog_classes():
    for module in pkgutil.walk_packages(steprail.ui.__path__, "steprail.ui."):
        for name, kind in vars(import_module(module.name)).items():
            own = inspect.isclass(kind) and kind.__module__ == module.name
            if own and issubclass(kind, QDialog) and kind is not Dialog and name[0] != "_":
                yield kind


def arguments(window, merged, finished):
    """By a parameter's name, what any dialog is given. A new name has to be added here."""
    state, project = window.state, window.state.project
    people = [f"Annotator number {n}" for n in range(30)]
    judge = Adjudicator(project, "ann", open_disputes(project, False))
    return {
        "parent": window,
        "window": window,
        "project": project,
        "settings": project.settings,
        "questions": Settings().updated({"questions": "medicine"}).questions,
        "save": print,
        "look": window.look,
        "keymap": window.keymap,
        "runner": window.workspace.background.runner,
        "groups": {
            menu.replace("&", ""): {it.id: it.title for it in actions}
            for menu, actions in window.menus.items()
        },
        "title": "A title",
        "what": "this trace",
        "people": people,
        "names": people,
        "number": state.number,
        "numbers": [state.number],
        "trace": state.sheet.trace,
        "example": state.sheet.trace,
        "current": project.path,
        "model": Path("model.gguf"),
        "paths": [Path(__file__).parents[1] / "fixtures" / "imports" / "clinical.jsonl"],
        "held": held_back.find(project),
        "judge": judge,
        "first": judge.case(0),
        "auditor": Auditor(project, "ann", queue_of(project, "ann")),
        "parts": ScopeChoices.read(project),
        "last": Sampling(),
        "ranker": Ranker(state.labeller, project.numbers()[:4]),
        "screen": window.workspace,
        "sheet": state.sheet,
        "key": PracticeKey({}, LONG, "42", LONG),
        "found": conflicts.find(project),
        "preview": merged,
        "findings": [Finding("Topic", "note", LONG)] * 12,
        "errand": Errand(lambda _: finished.wait()),
    }


def wait(seconds, until=lambda: False):
    """Unlike QTest.qWait, it lets the other threads run."""
    end = time.monotonic() + seconds
    while time.monotonic() < end and not until():
        time.sleep(0.005)
        QApplication.processEvents()


def on_screen(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def scroll_to(button):
    """Only a tick box or a page's own button may need it."""
    holder = button.parentWidget()
    while holder:
        if isinstance(holder, QScrollArea):
            middle = button.mapTo(holder.widget(), button.rect().center())
            holder.ensureVisible(middle.x(), middle.y(), button.width() // 2, button.height())
        holder = holder.parentWidget()


def look_at(name, top, must_show=()):
    assert QTest.qWaitForWindowExposed(top), name
    wait(0.8 if THEME else 0.05)
    wait(10, until=lambda: not top.windowHandle().frameMargins().isNull())
    opened.append(name)
    screen = top.screen().availableGeometry()
    if THEME:
        top.screen().grabWindow(0).save(str(FOLDER / f"{name}.png"))
    if top.windowHandle().frameMargins().isNull():
        faults.append(f"{name}: no window manager has framed it")
    if not screen.contains(top.windowHandle().frameGeometry()):
        faults.append(f"{name}: {top.windowHandle().frameGeometry()} is not within {screen}")

    scrolls = isinstance(top, Dialog) and top.findChild(QScrollArea).verticalScrollBar().maximum()
    if scrolls and top.height() < room_for(top).height() - 1:  # One may be rounded away.
        faults.append(f"{name}: it scrolls, though the screen has room")

    def check(widget, words):
        whole = widget.visibleRegion().boundingRect() == widget.rect()
        if not (widget.isVisible() and whole and screen.contains(on_screen(widget))):
            faults.append(f"{name}: {words} is out of view")

    for widget in must_show:
        check(widget, widget.text())
    tabs = next((it for it in top.findChildren(QTabWidget) if it.window() is top), None)
    for page in range(tabs.count() if tabs else 1):
        if tabs:
            tabs.setCurrentIndex(page)
            wait(0.01)
            opened.append(tabs.tabText(page))
        for button in top.findChildren(QAbstractButton):
            if button.window() is top and button.isVisible() and button.text():
                if not isinstance(button, QPushButton):
                    scroll_to(button)
                check(button, button.text())
                if button.width() < button.minimumSizeHint().width():
                    faults.append(f"{name}: {button.text()} is squeezed")


def look_at_modal(name, run):
    def look():
        try:
            look_at(name, QApplication.activeModalWidget())
        finally:
            QApplication.activeModalWidget().reject()

    QTimer.singleShot(50, look)
    run()


def look_at_labelling(window):
    workspace = window.workspace
    for number in (1, 2, 3):
        window.state.go(number, 0)
        name = f"labelling-{window.state.sheet.trace.id}"
        look_at(name, window, [workspace.status.saved, workspace.reminder])
        least = {workspace.steps: (400, 150)}
        if window.state.sheet.trace.documents:
            least[workspace.reading.text] = (280, 70)
        for pane, (width, height) in least.items():
            if pane.width() < width or pane.height() < height:
                faults.append(f"{name}: {pane.accessibleName()} has only {pane.size()}")
    for action in (
        "note.tag",
        "note.comment",
        "note.rewrite",
        "note.words",
        "view.calculator",
        "help.palette",
    ):
        window.run(action)
        look_at(action, window, [workspace.status.saved])
        if workspace.steps.height() < 60:
            faults.append(f"{action}: it leaves no room for the step")
        workspace.prompt.finish()


def look_at_questions(window):
    """In the strip, and as a list."""
    workspace = window.workspace
    with workspace.changing_project():
        window.state.project.configure({"questions": QUESTIONS})
    window.state.go(1, 0)
    for action in ("", "questions.step", "questions.trace"):
        if action:
            window.run(action)
        look_at(action or "questions-at-rest", window, [workspace.status.saved])
        if workspace.steps.height() < 60:
            faults.append(f"{action or 'the strip'}: it leaves no room for the step")
        workspace.questions.turns.stop()
        workspace.prompt.finish()


def main():
    app = QApplication([])
    path = prepare_demo(FOLDER / "demo.steprail")
    teams.label(path, "bob", 3, 1)
    teams.label(path, "cy", 3, -1)
    review(path, name="lead")
    teams.label(path, "di", 3, 1)
    teams.add(path, trials.gold(2), "gold", gold=True)
    trials.deal_trial(path, trials.QUALIFY, "bob")
    leading.flag(path, "bob", 2, reason=LONG)
    merged = teams.merge(path, teams.copy(path, "returned"), dry_run=True)
    window = MainWindow("ann")
    window.look.set_theme(THEME or "light")
    window.show_start()
    show_fitted(window)
    look_at("start", window)
    window.open(path, with_model=False)
    look_at_labelling(window)
    finished = threading.Event()
    known = arguments(window, merged, finished)
    for kind in dialog_classes():
        needed = inspect.signature(kind.__init__).parameters.values()
        dialog = kind(*(known[it.name] for it in list(needed)[1:] if it.default is it.empty))
        dialog.open()
        look_at(kind.__name__, dialog)
        dialog.done(0)
    finished.set()
    look_at_questions(window)
    box = tell(window, "Steprail", "\n\n".join([LONG] * 12), LONG)
    look_at("message", box)
    next(it for it in box.buttons() if "Details" in it.text()).click()
    look_at("message-details", box)
    box.accept()
    look_at_modal("erase", lambda: may_erase(window, 1))
    look_at_modal("name", window.ask_annotator)
    look_at_modal("file", lambda: QFileDialog.getOpenFileName(window))
    window.unattended = True
    window.close()
    size = app.primaryScreen().size()
    print(json.dumps({"screen": size.toTuple(), "opened": opened, "faults": faults}))


if __name__ == "__main__":
    main()
