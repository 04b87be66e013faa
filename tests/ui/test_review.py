"""The second tier by real keys. Only the system's folder picker is answered for the person."""

import sqlite3
import traceback
from contextlib import closing

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from answering import answer
from leading import act, labels
from making import make_project
from reviewing import deal_review, figures, waiting
from steprail.domain.labels import Answers, Note, Review
from steprail.domain.work import WHOLE, Event, Topic
from steprail.project import Project
from steprail.ui.audit.audit_dialog import AuditDialog
from steprail.ui.audit.sample_dialog import SampleDialog
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from teams import deal, label, merge, records, rows

QUESTIONS = [
    {"name": "needed", "on": "step", "choices": ["yes", "no"]},
    {"name": "quality", "on": "trace", "scale": [1, 5]},
]


def job(tmp_path):
    traces = records(2)
    traces[0]["steps"][1] = "So 2 + 3 = 6."
    path = make_project(tmp_path, traces, questions=QUESTIONS)
    ann = deal(path, ["ann"])[1]["ann"]
    for number in (1, 2):
        label(ann, "ann", number, 1, 1)
    note = Note(comment="Plain enough", answers=Answers(needed="yes"))
    whole = Event(Topic.REVIEW, WHOLE, Review(answers=Answers(quality=4)))
    act(ann, "ann", 1, lambda it, _: [Event(Topic.NOTE, it.steps[1].span, note), whole])
    merge(path, ann)
    return path


def through(person, start, *dialogs):
    done = person.in_dialog(*dialogs)
    (person.press if "+" in start else person.command)(start)
    done()
    person.window.activateWindow()
    person.qtbot.waitUntil(person.window.isActiveWindow)


def test_the_lead_reviews_and_a_reviewer_does_the_rest(sit, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    path = job(tmp_path)
    order, lead, said = waiting(path), sit(path, "lead"), []

    def choose(_):
        lead.type("100")
        lead.press("Enter")

    def work(dialog):
        assert "1 of 4" in dialog.heading.text() and "ann" in dialog.opinions.toPlainText()
        lead.press("Enter 3 K")
        assert dialog.standing.text() == "You corrected it to Incorrect"
        lead.press("J F Ctrl+Z")
        assert (dialog.at, dialog.standing.text()) == (2, "Not reviewed")
        lead.press("Esc")

    def close(box):
        said.append(box.text())
        box.accept()

    def name(_):
        lead.type("rev")
        lead.press("Enter")

    through(lead, "Ctrl+Shift+R", (SampleDialog, choose), (AuditDialog, work))
    through(lead, "Deal review packs", (SampleDialog, name), (QMessageBox, close))
    assert "2 sampled labels" in said[0] and waiting(path) == order[2:]
    lead.window.close_project()
    _, corrected, step = order[1]
    assert labels(path)[corrected][step] is False

    pack = (tmp_path / "out" / "rev-review.steprail").rename(tmp_path / "mine.steprail")
    rev = sit(pack, None)
    rev.read("1 Shift+T 1 Esc Ctrl+T 3 Esc C A Enter T 1 Esc F 1 Esc")
    assert not rev.workspace.prompt.isVisible()
    rev.saved()
    assert not rows(pack, "SELECT * FROM events")
    assert rev.workspace.questions.strip.isHidden() and not rev.workspace.status.progress.text()

    def rest(_):
        rev.press("C")
        rev.type("See rule 3.")
        rev.press("Enter F 1 Esc")

    through(rev, "Ctrl+Shift+R", (AuditDialog, rest))
    through(rev, "Ctrl+Shift+H", (QMessageBox, close))
    assert "All is reviewed" in said[1]
    assert "reviews of 2 steps" in merge(path, tmp_path / "out").summary
    found = figures(path)
    assert [found[it] for it in ("accepted", "corrected", "sent_back")] == [2, 1, 1]
    [sent] = [it for it in deal(path, ["ann"], top_up=True)[0].changes if it.comment]
    assert sent.comment == f"Step {order[2][2] + 1}: See rule 3."


def test_a_lead_who_has_reviewed_a_trace_cannot_then_label_it(sit, tmp_path):
    path = job(tmp_path)
    number = 1 + int(waiting(path)[0][1][1:])
    lead = sit(path, "lead")

    def choose(_):
        lead.type("100")
        lead.press("Enter")

    accept_one = AuditDialog, lambda _: lead.press("Enter Esc")
    through(lead, "Ctrl+Shift+R", (SampleDialog, choose), accept_one)
    for _ in ("in this sitting", "in the next"):
        lead.qtbot.waitUntil(lambda: bool(lead.window.state.labeller.reviewed))
        lead.window.state.visit(number)
        lead.read("1")
        assert "no second opinion" in lead.workspace.status.message.text()
        lead.read("Ctrl+T 3 Esc")
        assert lead.labels(number) == [None, None] and not lead.sheet(number).work.review.answers
        lead.window.close_project()
        lead.window.open(path)
    lead.read(f"{']' if number == 1 else '['} 1")
    assert lead.labels(3 - number)[0] == (1, "typed")


def test_a_lead_who_has_ruled_on_a_trace_cannot_then_label_it(sit, tmp_path):
    path = make_project(tmp_path, records(2))
    for number in (1, 2):
        label(path, "ann", number, 1, 1)
        label(path, "bob", number, 1, -1)
    label(path, "lead", 2, 1)
    lead = sit(path, "lead")

    def rule(dialog):
        assert (
            "(1 step held back, which you have yet to label): 1 of 1 · t0" in dialog.heading.text()
        )
        lead.press("3 Esc")

    through(lead, "Ctrl+Shift+A", (AdjudicationDialog, rule))
    for _ in ("in this sitting", "in the next"):
        lead.qtbot.waitUntil(lambda: bool(lead.window.state.labeller.reviewed))
        lead.window.state.visit(1)
        lead.read("1")
        assert "no second opinion" in lead.workspace.status.message.text()
        assert lead.labels(1) == [None, None]
        lead.window.close_project()
        lead.window.open(path)


def test_opening_the_review_reads_nothing_on_the_windows_thread(sit, tmp_path, monkeypatch):
    lead, readers = sit(job(tmp_path), "lead"), []
    database = lead.window.state.project.db
    read = database.read

    def noted():
        """What a dialog's own event loop runs is not part of opening it."""
        calls = [it.name for it in traceback.extract_stack()]
        if "review" in calls and "ask" not in calls:
            readers.append(calls[calls.index("review") :])
        return read()

    def choose(_):
        lead.type("100")
        lead.press("Enter")

    monkeypatch.setattr(database, "read", noted)
    leave = AuditDialog, lambda _: lead.press("Esc")
    through(lead, "Ctrl+Shift+R", (SampleDialog, choose), leave)
    assert readers == []


def test_an_answer_is_never_shown_beside_words_that_it_was_not_given_to(sit, tmp_path):
    old, new = (QUESTIONS[1] | {"prompt": f"How {it} is it?"} for it in ("long", "good"))
    path = make_project(tmp_path, records(1, 1), questions=[old])
    ann = deal(path, ["ann"])[1]["ann"]
    label(ann, "ann", 1, 1)
    answer(ann, "ann", 1, quality=5)
    with Project(path, write=True) as project:
        project.configure({"questions": [new]})
    merge(path, ann)
    rita = sit(deal_review(path, ["rita"])[0], "rita")

    def look(dialog):
        words = dialog.opinions.toPlainText()
        assert "quality (not as it is asked now): 5" in words and "How good" not in words
        rita.press("Esc")

    through(rita, "Ctrl+Shift+R", (AuditDialog, look))


def test_the_second_queue_shows_the_reason_and_all_that_was_said(sit, tmp_path):
    path = job(tmp_path)
    lead = sit(path, "lead")
    with lead.workspace.changing_project():
        lead.window.state.project.configure({"auto_check": True})

    def work(dialog):
        words = dialog.opinions.toPlainText()
        assert all(it in words for it in ("false claim", "Plain enough", "Needed", "Quality: 4"))
        assert "Step 0 of t0" in dialog.earlier.toPlainText()
        lead.press("3 Esc")

    through(lead, "Ctrl+Shift+W", (AuditDialog, work))
    assert labels(path)["t0"] == [True, False] and not figures(path)["reviewed"]


def test_keys_wait_their_turn_while_the_file_is_busy(sit, tmp_path, qtbot):
    path = job(tmp_path)
    order, [pack] = waiting(path), deal_review(path, ["rev"])
    other_trace = next(at for at, it in enumerate(order) if it[1] != order[0][1])
    rev = sit(pack, None)

    def work(dialog):
        with closing(sqlite3.connect(pack, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            for key in "j" * other_trace + "3":
                QTest.keyClick(dialog, key)
            qtbot.wait(50)
            assert dialog.at == other_trace - 1 and dialog.standing.text() == "Not reviewed"
        rev.arrived()
        rev.press("Esc")

    through(rev, "Ctrl+Shift+R", (AuditDialog, work))
    rev.saved()
    merge(path, pack)
    _, corrected, step = order[other_trace]
    assert figures(path)["reviewed"] == 1 and labels(path)[corrected][step] is False
