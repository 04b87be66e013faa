from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest

from making import make_project, suggest
from steprail.ui.checking.calculator import Calculator

TRACE = {"problem": "Is 12 * 12 even?", "steps": ["Give 0.5 mg/kg x 70 kg = 350 mg.", "Done."]}


def answer(expert):
    calculator = expert.window.focusWidget().parent()
    assert isinstance(calculator, Calculator)
    return QTextDocumentFragment.fromHtml(calculator.answer.text()).toPlainText()


def test_it_works_out_the_step_and_then_what_is_typed_and_labels_nothing(sit, tmp_path):
    path = make_project(tmp_path, [TRACE])
    suggest(path, 1, [1, 1])
    expert = sit(path)
    untouched = expert.labels(1)
    expert.press("Shift+C")
    assert answer(expert) == "In this step:\n0.5 mg/kg × 70 kg is 35 mg"
    expert.type("1+2")
    expert.press("Tab")
    expert.type("*30")
    assert answer(expert) == "1 + 2 × 30 is 61"
    expert.press("Enter")
    assert expert.workspace.prompt.isHidden()
    assert (expert.labels(1), expert.place) == (untouched, (1, 0))
    expert.press("Shift+C Esc 3")
    assert expert.labels(1) != untouched


def test_it_starts_from_the_selection(sit, tmp_path):
    expert = sit(make_project(tmp_path, [TRACE]))
    steps = expert.workspace.steps
    steps.viewport().repaint()
    body = steps.card(0).body.translated(0, dict(steps.in_view())[0]).toRect()
    line = body.top() + steps.cards.line // 2
    QTest.mousePress(steps.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(body.left() + 1, line))
    QTest.mouseMove(steps.viewport(), QPoint(body.right(), line))
    QTest.mouseRelease(steps.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(body.right(), line))
    expert.press("Shift+C")
    assert expert.window.focusWidget().text() == TRACE["steps"][0]
    assert answer(expert) == "0.5 mg/kg × 70 kg is 35 mg"


def test_it_does_not_give_away_a_step_that_the_outcome_view_hides(sit, tmp_path):
    expert = sit(make_project(tmp_path, [TRACE]))
    expert.press("o Shift+C")
    assert answer(expert) == "Type a sum."
