import csv
import subprocess
import sys

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from making import make_project, steprail
from steprail.project import Project
from steprail.project.hours import hours_page
from steprail.ui.reports.dashboard import Dashboard
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from teams import deal, label, merge, records, rows
from trials import hand_in

# Reads without labelling, and prints the seconds since it began.
READER = """
import sys, time
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from steprail.ui.main_window import MainWindow

app = QApplication([])
window = MainWindow("ann")
window.open(Path(sys.argv[1]))
window.show()
QTest.qWaitForWindowActive(window)
start = time.monotonic()

def read():
    QTest.keyClick(window.workspace.steps, "j")
    print(time.monotonic() - start, flush=True)

timer = QTimer(interval=100)
timer.timeout.connect(read)
timer.start()
app.exec()
"""


class Time:
    """Stands in for the monotonic clock."""

    def __init__(self, expert):
        self.hours = expert.workspace.hours
        self.now = self.hours.now() + 1000
        self.hours.now = lambda: self.now
        self.hours.tick()

    def passes(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.hours.tick()


def found(path, part, *fields):
    with Project(path) as project:
        lines = hours_page.page(project).data[part]
    return [(*(it[key] for key in fields), it["seconds"] // 10 * 10) for it in lines]


def test_what_counts_and_that_the_lead_gets_the_same_figure(tmp_path, sit, qtbot, monkeypatch):
    lead = make_project(tmp_path, records(3))
    ann = sit(deal(lead, ["ann"])[1]["ann"])
    ann.press("j k")
    time = Time(ann)
    time.passes(20)
    ann.read("1 c")
    time.passes(30)
    ann.type("hm")
    ann.press("Enter")
    time.passes(100)
    QTest.wheelEvent(ann.window.windowHandle(), QPointF(700, 400), QPoint(0, -120))
    time.passes(100)
    ann.read("0")
    time.passes(200)  # A break.
    ann.press("Ctrl+Z")
    time.now += 90  # Asleep.
    ann.press("Ctrl+Y")
    qtbot.addWidget(other := QWidget())
    other.show()
    other.activateWindow()
    qtbot.waitUntil(other.isActiveWindow)
    time.passes(60)
    QTest.keyClick(other, Qt.Key.Key_A)
    ann.window.activateWindow()
    qtbot.waitUntil(ann.window.isActiveWindow)
    time.passes(10)
    ann.press("k")
    qtbot.waitUntil(lambda: not time.hours.timesheet.unsaved)
    assert found(ann.path, "people", "traces", "steps") == [(1, 2, 260)]

    (stick := tmp_path / "stick").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(stick))
    told = []
    for keys in ("k", "n 1 1"):
        time.passes(40)
        ann.read(keys)
        done = ann.in_dialog((QMessageBox, lambda it: (told.append(it.text()), it.accept())))
        ann.press("Ctrl+Shift+H")
        done()
        ann.window.activateWindow()
        qtbot.waitUntil(ann.window.isActiveWindow)
        merge(lead, stick)
    assert found(lead, "hand_ins", "hand_in", "steps") == [(1, 2, 300), (2, 2, 40)]
    assert "so far: 5 min 4" in told[1]

    def save(dialog):
        qtbot.waitUntil(lambda: dialog.loaded)
        dialog.csv.click()
        dialog.reject()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "h.csv"), ""))
    done = ann.in_dialog((Dashboard, save))
    ann.command("Hours")
    done()
    lines = csv.DictReader((tmp_path / "h.csv").read_text("utf-8-sig").splitlines())
    assert sum(float(it["seconds"]) for it in lines) // 10 == 34


def test_time_is_in_the_file_before_a_kill(tmp_path, qtbot):
    path = make_project(tmp_path, records(1))
    with subprocess.Popen([sys.executable, "-c", READER, path], stdout=subprocess.PIPE) as reader:
        try:
            saved = "SELECT * FROM hours WHERE milliseconds > 1000"
            qtbot.waitUntil(lambda: bool(rows(path, saved)), timeout=120_000)
        finally:
            reader.kill()
        *_, worked = map(float, reader.stdout)
    with Project(path) as project:
        [person] = hours_page.page(project).data["people"]
    assert 1 < person["seconds"] < worked + 1 and len(rows(path, "SELECT * FROM hours")) == 1


def test_adjudicating_is_review_and_merely_opening_a_file_is_nothing(tmp_path, sit, qtbot):
    path = make_project(tmp_path, records(2))
    label(path, "ann", 2, 1)
    label(path, "bob", 2, -1)
    looker = sit(path, "cy")
    Time(looker).passes(20)
    looker.window.close()
    assert not rows(path, "SELECT * FROM hours")
    lead = sit(path, "lead")
    time = Time(lead)

    def rule(dialog):
        qtbot.waitUntil(dialog.isActiveWindow)
        time.passes(50)
        lead.press("3 Esc")

    done = lead.in_dialog((AdjudicationDialog, rule))
    lead.press("Ctrl+Shift+A")
    done()
    lead.window.close()
    fields = "annotator", "activity", "traces", "steps"
    assert ("lead", "review", 1, 1, 50) in found(path, "activities", *fields)


def test_a_review_pack_hands_in_review_time_under_the_reviewers_name(tmp_path, sit, qtbot):
    lead = make_project(tmp_path, records(2))
    label(lead, "ann", 1, 1, 1)
    steprail("pack", lead, "--annotators", "rev", "--review", "1", "--out", tmp_path / "out")
    reviewer = sit(tmp_path / "out" / "rev-review.steprail", "rev")
    time = Time(reviewer)

    def accept(dialog):
        qtbot.waitUntil(dialog.isActiveWindow)
        time.passes(30)
        reviewer.press("Enter Enter Esc")

    done = reviewer.in_dialog((AdjudicationDialog, accept))
    reviewer.press("Ctrl+Shift+R")
    done()
    reviewer.window.close()
    merge(lead, hand_in(reviewer.path, "stick"))
    fields = "annotator", "activity", "hand_in", "steps"
    assert found(lead, "hand_ins", *fields) == [("rev", "review", 1, 2, 30)]
    assert found(reviewer.path, "hand_ins", *fields) == found(lead, "hand_ins", *fields)
