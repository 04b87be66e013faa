"""Wrong words, links, the unsure mark, tags and the rewrite's preview, by keys and mouse."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

import teams
from making import make_project
from steprail.domain.labels import Link
from steprail.project import Project
from steprail.project.importing import import_files
from steprail.project.team.adjudication import Adjudicator, open_disputes
from steprail.ui.notes.rewrite_preview import RewritePreview
from steprail.ui.team.adjudication_dialog import AdjudicationDialog

CASES = Path(__file__).parents[1] / "fixtures" / "imports"
STEPS = [
    "Let 𝑥 😀 be the dose.\r\nGive **350 mg** now, then 35 mg. Check it.",
    "- The mass is $m = 2 \\times 21 = 44$ grams\n- So 44 it is",
    "Wait. It is 42. That is the mass.",
    "So 42.",
]
RECORDS = [{"id": "a", "problem": "How much?", "steps": STEPS}, *teams.records(1)]


@pytest.fixture
def expert(sit, tmp_path):
    return sit(make_project(tmp_path, RECORDS))


def wrong(expert, index):
    sheet = expert.sheet(1)
    text = sheet.trace.text_of(sheet.steps[index])
    return [text[start:end] for start, end in sheet.note(index).spans]


def drawn_wrong(expert, index):
    """What has a wavy line on the card, with formulas as their source."""
    document = expert.workspace.steps.card(index).document
    cursor, marked = QTextCursor(document), []
    while cursor.movePosition(QTextCursor.MoveOperation.NextCharacter):
        if cursor.charFormat().underlineStyle() == QTextCharFormat.UnderlineStyle.WaveUnderline:
            marked.append(cursor.position())
    return document.copy(marked[0] - 1, marked[-1]) if marked else ""


def typeset(expert, index):
    expert.qtbot.waitUntil(lambda: not expert.workspace.steps.card(index).document.waiting)


def test_typed_words_are_marked_as_the_error_in_one_undo(expert):
    expert.press("Shift+W")
    expert.type("350 MG")
    expert.press("Enter")
    assert wrong(expert, 0) == ["350 mg"] and drawn_wrong(expert, 0) == "350 mg"
    assert expert.labels(1) == [(-1, "typed"), None, None, None] and expert.place == (1, 0)
    expert.press("Ctrl+Z")
    assert (wrong(expert, 0), drawn_wrong(expert, 0), expert.labels(1)[0]) == ([], "", None)
    expert.press("Ctrl+Y Shift+W Enter")  # It opens on the mark, and Enter takes that away.
    assert wrong(expert, 0) == [] and expert.labels(1)[0] == (-1, "typed")


@pytest.mark.parametrize(
    ("typed", "keys", "words"),
    [
        ("", "Right Shift+Right Shift+Right Shift+Right Shift+Left", "𝑥 😀 be"),
        ("", "Tab Tab Tab", "Check it."),
        ("35", "Tab Shift+Right", "35 mg"),
        ("now, thex", "Backspace", "now, the"),
        ("dose", "Shift+Left", "the dose"),
    ],
)
def test_words_are_picked_by_keys(expert, typed, keys, words):
    expert.press("Shift+W")
    expert.type(typed)
    expert.press(f"{keys} Enter")
    assert wrong(expert, 0) == [words]


def test_words_that_are_not_there_mark_nothing_and_no_key_leaks(expert):
    expert.press("Shift+W")
    expert.type("3501")
    expert.press("Enter")
    assert expert.workspace.prompt.isVisible()
    expert.press("Esc 1")
    assert wrong(expert, 0) == [] and expert.labels(1) == [(1, "typed"), None, None, None]


def test_a_number_inside_a_formula_is_stored_alone_and_drawn_on_its_picture(expert):
    expert.press("j Shift+W")
    expert.type("44")
    expert.press("Enter")
    typeset(expert, 1)
    assert wrong(expert, 1) == ["44"] and expert.sheet(1).note(1).spans[0][0] == STEPS[1].find("44")
    assert "44$" in drawn_wrong(expert, 1) and "grams" not in drawn_wrong(expert, 1)


def drag(expert, index, first, last):
    steps = expert.workspace.steps
    steps.viewport().repaint()
    card, top = steps.card(index), dict(steps.in_view())[index]

    def point(position):
        block = card.document.findBlock(position)
        line = block.layout().lineForTextPosition(position - block.position())
        x = block.layout().position().x() + line.cursorToX(position - block.position())[0]
        y = block.layout().position().y() + line.y() + line.height() / 2
        return (card.body.topLeft() + QPointF(x, y + top)).toPoint()

    QTest.mousePress(steps.viewport(), Qt.MouseButton.LeftButton, pos=point(first))
    QTest.mouseMove(steps.viewport(), point(last))
    QTest.mouseRelease(steps.viewport(), Qt.MouseButton.LeftButton, pos=point(last))


def test_a_selection_by_mouse_is_found_in_the_source(expert):
    found = expert.workspace.steps.card(0).document.find("mg now")
    drag(expert, 0, found.selectionStart(), found.selectionEnd())
    expert.press("Shift+W")
    assert wrong(expert, 0) == ["mg** now"] and drawn_wrong(expert, 0) == "mg now"
    typeset(expert, 1)
    document = expert.workspace.steps.card(1).document
    drag(expert, 1, document.find("is").selectionStart(), document.find("So").selectionEnd())
    expert.press("Shift+W")
    assert wrong(expert, 1) == ["is $m = 2 \\times 21 = 44$ grams\n- So"]


def test_an_argument_of_a_tool_call_is_drawn_and_context_takes_no_mark(sit, tmp_path):
    call = 'pay({"note": "first\\nsecond", "sum": 70, "to": "second"})'
    steps = [{"kind": "user", "text": "Pay 7."}, {"kind": "tool_call", "text": call}]
    expert = sit(make_project(tmp_path, [{"problem": "P", "steps": steps}]))
    expert.press("Shift+W")
    expert.type("70")
    expert.press("Enter Home Shift+W y l")
    assert drawn_wrong(expert, 1) == "70" and len(expert.sheet(1).work.notes) == 1
    assert not expert.workspace.prompt.isVisible()


def footer(expert, index):
    return expert.workspace.steps.card(index).footnote


def test_a_link_points_at_the_same_text_after_splits_and_merges(expert):
    expert.press("j l 2 3 Enter")
    trace = expert.sheet(1).trace
    link = Link("corrected_by", *trace.steps[2].span)
    assert expert.sheet(1).note(1).links == (link,) and footer(expert, 1) == "Corrected by step 3"
    expert.press("Home s Enter")
    assert footer(expert, 2) == "Corrected by step 4"
    expert.press("End k s Enter")
    assert footer(expert, 2) == "Corrected by steps 4 to 5"
    expert.press("m m")
    assert footer(expert, 2) == "Corrected by “Wait. It is 42. That is the mass.” in step 4"
    expert.press("k k m")  # The step that has the link is merged too.
    assert expert.sheet(1).note(1).links == (link,)
    expert.press("l 3")
    assert expert.place == (1, 2)
    expert.press("k l 4")
    assert not expert.sheet(1).work.notes


def test_follows_from_offers_the_step_before_and_finds_others_by_their_words(expert):
    expert.press("End l 1 Enter l 1")
    expert.type("dose")
    expert.press("Enter")
    assert footer(expert, 3) == "Follows from step 3 · Follows from step 1"


def test_wrong_words_and_doubt_follow_their_text_through_a_split(expert):
    expert.press("Shift+W")
    expert.type("Check")
    expert.press("Enter y k s Enter")
    assert (wrong(expert, 0), wrong(expert, 1)) == ([], ["Check"])
    assert expert.sheet(1).unsure() == [0, 1]
    expert.press("Ctrl+Z")
    assert wrong(expert, 0) == ["Check"] and len(expert.sheet(1).work.notes) == 1


def test_a_step_that_is_then_called_correct_has_no_wrong_words(expert):
    expert.press("Shift+W")
    expert.type("Check")
    expert.press("Enter 1")
    assert (wrong(expert, 0), expert.sheet(1).label(0).reward) == ([], 1)
    expert.press("Ctrl+Z")
    assert (wrong(expert, 0), expert.sheet(1).label(0).reward) == (["Check"], -1)


def test_an_unsure_step_keeps_its_trace_open_until_it_is_labelled(expert):
    expert.press("1 1 k y 1 1")
    assert expert.place == (2, 0) and expert.sheet(1).unsure() == [1]
    expert.press("1 1")
    assert expert.place == (1, 1) and "Unsure" in footer(expert, 1)
    assert not expert.window.state.progress.finished
    expert.press("3")
    assert expert.window.state.progress.finished and not expert.sheet(1).work.notes
    expert.press("Ctrl+Z")
    assert expert.sheet(1).unsure() == [1] and expert.labels(1)[1] == (1, "typed")
    expert.press("y")
    assert expert.window.state.progress.finished and expert.place == (1, 1)


def test_marks_come_back_in_a_pack_and_show_in_adjudication(sit, tmp_path):
    path = make_project(tmp_path, RECORDS[:1])
    _, packs = teams.deal(path, ["ann"])
    ann = sit(packs["ann"])
    ann.press("j Shift+W")
    ann.type("44")
    ann.press("Enter l 2 Enter y")
    ann.window.close()
    teams.merge(path, packs["ann"])
    lead = sit(path, "lead")
    places = open_disputes(lead.window.state.project)
    assert len(places) == 1  # Her label is no vote while she is unsure, and nobody else has one.
    judge = Adjudicator(lead.window.state.project, "lead", places)
    dialog = AdjudicationDialog(lead.window, judge, judge.case(0), "Disputes")
    shown = dialog.opinions.toPlainText()
    assert "underline" in dialog.step.toHtml()
    for words in ("Unsure, come back", "Wrong: “44”", "Corrected by step 3", "not counted"):
        assert words in shown


def test_handing_in_says_that_a_step_is_unsure(sit, tmp_path, monkeypatch):
    path = make_project(tmp_path, RECORDS[:1])
    expert = sit(teams.deal(path, ["ann"])[1]["ann"])
    (stick := tmp_path / "stick").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(stick))
    expert.press("1 1 1 1 y Ctrl+Shift+H")
    told = expert.window.findChild(QMessageBox).text()
    assert "Still to finish: 1 trace. You are unsure of a step in 1 trace" in told
    assert len(list(stick.glob("*.steprail"))) == 1


def listed(expert):
    rows = expert.workspace.prompt.choices
    items = map(rows.topLevelItem, range(rows.topLevelItemCount()))
    return [[item.text(column) for column in range(3)] for item in items]


def test_tags_follow_the_trace_and_say_what_they_mean(sit, tmp_path):
    path = make_project(tmp_path, [])
    with Project(path, write=True) as project:
        import_files(project, [CASES / f"{name}.jsonl" for name in ("clinical", "legal", "chem")])
    expert = sit(path)
    for first in ("misread finding", "misread facts", "misread facts", "arithmetic"):
        expert.press("t")
        assert listed(expert)[3][:2] == ["1", first] and all(it[2] for it in listed(expert)[3:])
        expert.press("1 Enter")
        assert expert.sheet(expert.place[0]).note(0).tags == (first,)
        expert.press("]")
    expert.press("t")
    expert.type("wrong diag")
    expert.press("Enter Enter")
    assert expert.sheet(4).note(0).tags == ("arithmetic", "wrong diagnosis")


def test_a_long_tag_list_opens_at_its_top_with_a_key_for_every_severity(sit, tmp_path):
    own = {"tags": ["tone"], "tag_meanings": ["tone: It is rude"], "tag_sets": ["math", "agent"]}
    expert = sit(make_project(tmp_path, RECORDS, **own))
    expert.press("Ctrl+K Up Esc t")
    expert.qtbot.wait(20)
    assert expert.workspace.prompt.choices.verticalScrollBar().value() == 0
    assert [it[0] for it in listed(expert)[:3]] == ["Alt+1", "Alt+2", "Alt+3"]
    assert listed(expert)[3] == ["1", "tone", "It is rude"]
    expert.press("Alt+3 1 2 Enter")
    note = expert.sheet(1).note(0)
    assert (note.severity, note.tags) == ("critical", ("tone", "arithmetic"))
    assert len(expert.window.state.queue) == 2 and not expert.workspace.prompt.isVisible()


def test_a_rewrite_is_typeset_and_compared_while_it_is_typed(expert):
    expert.press("End r Backspace Backspace")
    expert.type("3, as $x^2$.")
    preview = expert.workspace.prompt.findChild(RewritePreview)
    expert.qtbot.waitUntil(lambda: preview.typeset.toPlainText() == "So 43, as \ufffc.")
    changes = preview.changes.document()
    assert changes.find("42").charFormat().fontStrikeOut()
    assert changes.find("43").charFormat().fontUnderline()
    expert.press("Enter c")
    assert expert.sheet(1).note(3).rewrite == "So 43, as $x^2$."
    assert not any(it.isVisible() for it in expert.workspace.prompt.findChildren(RewritePreview))


def test_a_double_click_selects_one_word_or_number_to_mark(sit, tmp_path):
    text = "5,250.75 is the profit."
    expert = sit(make_project(tmp_path, [{"problem": "What is the profit?", "steps": [text]}]))
    steps = expert.workspace.steps
    steps.viewport().repaint()
    body = steps.card(0).body.translated(0, dict(steps.in_view())[0]).toRect()
    in_the_number = body.topLeft() + QPoint(20, steps.cards.line // 2)
    QTest.mouseDClick(steps.viewport(), Qt.MouseButton.LeftButton, pos=in_the_number)
    expert.press("Shift+W")
    assert [text[a:b] for a, b in expert.window.state.sheet.note(0).spans] == ["5,250.75"]
