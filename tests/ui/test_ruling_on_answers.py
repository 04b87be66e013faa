from answering import QUESTIONS, answer
from leading import delivered
from making import make_project
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from teams import label, records


def test_labels_and_answers_are_ruled_on_by_keys_in_one_dialog(sit, tmp_path):
    path = make_project(tmp_path, records(1), questions=QUESTIONS)
    label(path, "ann", 1, 1, 1)
    label(path, "bob", 1, 0, 1)
    answer(path, "ann", 1, needed="yes", faults=("a", "b"), why="One", quality=2)
    answer(path, "bob", 1, needed="no", faults=("a",), why="Two", quality=5)
    lead = sit(path, "lead")

    def rule(dialog):
        lead.press("1")
        assert dialog.question.text() == "Needed" and "yes" in dialog.opinions.toPlainText()
        lead.press("Enter")
        assert "no majority" in dialog.error.text()
        lead.press("1 Ctrl+Z 9 2 3 Enter")
        assert dialog.question.text() == "Of the whole trace: Quality"
        assert dialog.heading.text().endswith(" · t0")
        lead.press("5 Backspace 4")
        assert dialog.standing.text().startswith("Your ruling: 4")
        lead.press("Esc")

    closed = lead.in_dialog((AdjudicationDialog, rule))
    lead.press("Ctrl+Shift+A")
    closed()
    lead.saved()
    [row] = delivered(path, "potato", resolved=True)
    assert row["answers"] == {"quality": 4} and row["steps"][0]["how"] == "adjudicated"
    assert row["steps"][0]["answers"] == {"needed": "no", "faults": ["a", "c"], "why": "One\n\nTwo"}
