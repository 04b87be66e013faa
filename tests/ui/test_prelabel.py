"""The outcome view, the order by doubt, hidden suggestions and adjudication, by keys."""

from making import make_project, stored_labels
from steprail.domain.people import rulings_of
from steprail.project import Project
from steprail.project.labelling import queue
from steprail.project.prelabel.prelabeller import Prelabeller
from steprail.system import support_log
from steprail.ui.team.adjudication_dialog import AdjudicationDialog


def answered(name, answer):
    steps = ["Think.", f"The answer is {answer}."]
    return {"id": name, "problem": "Halve 1.", "reference_answer": "1/2", "steps": steps}


def test_the_answer_is_graded_before_the_steps_are_seen(sit, tmp_path):
    expert = sit(make_project(tmp_path, [answered("a", "0.5"), answered("b", "2")]))
    workspace = expert.workspace
    expert.press("O")
    assert not workspace.steps.isVisible()
    assert "equals the reference" in workspace.outcome.toPlainText()
    assert "Think." not in workspace.outcome.toPlainText()
    expert.press("Shift+A 0 Enter")
    assert workspace.steps.isVisible()
    assert (expert.sheet(1).work.review.outcome, expert.labels(1)) == ("right", [None, None])
    expert.press("1 1")
    assert expert.place == (2, 0) and not workspace.steps.isVisible()
    assert "differs" in workspace.outcome.toPlainText()
    expert.press("1")
    assert (expert.sheet(2).work.review.outcome, expert.labels(2)) == ("right", [None, None])
    assert expert.sheet(2).work.review.outcome_shown == "wrong"
    expert.press("Ctrl+Z")
    assert not workspace.steps.isVisible() and not expert.sheet(2).work.review.outcome
    expert.press("O")
    assert workspace.steps.isVisible()


def suggested(name, *confidences, reward=1):
    steps = [
        {
            "text": f"{name} {n}",
            "suggestions": [{"judge": "quick", "reward": reward, "confidence": it}],
        }
        for n, it in enumerate(confidences)
    ]
    return {"id": name, "problem": name, "steps": steps}


def test_the_queue_by_doubt_is_worked_from_its_top(sit, tmp_path, qtbot):
    records = [
        *(suggested("sure", 0.99), {"id": "none", "problem": "p", "steps": ["Unjudged."]}),
        *(suggested("some", 0.7), suggested("most", 0.95, 0.51)),
    ]
    expert = sit(make_project(tmp_path, records))
    expert.press("Alt+5")
    qtbot.waitUntil(lambda: expert.place == (4, 0))
    assert expert.window.state.queue == [4, 3, 1, 2]
    expert.press("Enter Enter")
    assert expert.place == (3, 0)
    expert.press("] [ [")
    assert expert.place[0] == 4
    expert.saved()
    assert queue.select(expert.window.state.project, "ann", "", queue.Show.DOUBT) == [3, 1, 2, 4]


def test_a_seeded_share_of_traces_gives_no_suggestion_away(sit, tmp_path):
    records = [suggested(f"t{n}", 0.6, reward=-1) for n in range(200)]
    path = make_project(tmp_path, records, hide_suggestions=25)
    with Project(path) as project:
        blind = [n for n, it in project.numbered() if project.settings.hides(it.trace)]
        suspects = queue.select(project, "ann", "", queue.Show.SUSPECT)
        by_doubt = queue.select(project, "ann", "", queue.Show.DOUBT)
    assert 30 < len(blind) < 70
    assert sorted([*blind, *suspects]) == list(range(1, 201))
    assert by_doubt[-len(blind) :] == blind
    expert = sit(path)
    expert.window.state.go(blind[0])
    expert.press("Enter Shift+A")
    assert expert.labels(blind[0]) == [None]
    expert.press("3")
    assert expert.labels(blind[0]) == [(-1, "typed")]


def test_disputes_are_ruled_on_by_keys(sit, tmp_path):
    def step(text, **rewards):
        labels = [{"annotator": name, "reward": it} for name, it in rewards.items()]
        notes = [{"annotator": "y", "comment": "<b>off by one</b>"}]
        return {"text": text, "labels": labels, "notes": notes}

    steps = [step("One.", x=1, y=-1), step("Two.", x=1, y=1), step("Three.", x=1, y=0, z=0)]
    path = make_project(tmp_path, [{"id": "t", "problem": "p", "steps": steps}])
    expert = sit(path, "lead")

    def rule(dialog):
        assert "<b>off by one</b>" in dialog.opinions.toPlainText()
        assert dialog.step.toPlainText() == "One."
        expert.press("Enter")
        assert dialog.at == 0 and dialog.error.text() == "This step has no majority to uphold."
        expert.press("C")
        expert.type("see rule 3")
        expert.press("Enter 1 Ctrl+Z")
        assert dialog.at == 0
        expert.press("3")
        assert dialog.step.toPlainText() == "Three."
        expert.press("Enter Esc")

    done = expert.in_dialog((AdjudicationDialog, rule))
    expert.press("Ctrl+Shift+A")
    done()
    assert expert.labels(1) == [None] * 3
    assert stored_labels(path, 1, rulings_of("lead")) == [
        (-1, "adjudicated"),
        None,
        (0, "adjudicated"),
    ]
    notes = expert.window.state.project.record(1).works[rulings_of("lead")].notes
    assert [note.comment for note in notes.values()] == ["see rule 3"]


def test_a_ruling_is_made_beside_the_step_before_with_all_earlier_ones_in_reach(
    sit, tmp_path, qtbot
):
    labels = [{"annotator": "x", "reward": 1}, {"annotator": "y", "reward": -1}]
    steps = [{"text": f"Thought {n}.", "labels": labels * (n >= 30)} for n in range(32)]
    expert = sit(make_project(tmp_path, [{"id": "t", "problem": "p", "steps": steps}]), "lead")

    def read(dialog):
        earlier, bar = dialog.earlier, dialog.earlier.verticalScrollBar()
        expert.press("J")
        qtbot.wait(50)
        assert bar.value() == bar.maximum() > 0
        assert earlier.toPlainText().startswith("Press PgUp for the 19 steps before.")
        assert earlier.toPlainText().endswith("Thought 30.")
        assert not dialog.step.verticalScrollBar().maximum()
        for _ in range(20):
            if bar.value() or "Thought 0." not in earlier.toPlainText():
                expert.press("PgUp")
        assert not bar.value() and earlier.toPlainText().startswith("Step 1\nThought 0.")
        expert.press("K")
        qtbot.wait(50)
        assert bar.value() == bar.maximum() and earlier.toPlainText().endswith("Thought 29.")
        expert.press("Esc")

    done = expert.in_dialog((AdjudicationDialog, read))
    expert.press("Ctrl+Shift+A")
    done()


def test_a_bug_in_the_judges_job_stops_it_in_plain_sight(
    sit, tmp_path, qtbot, starter_model, monkeypatch
):
    monkeypatch.setattr(Prelabeller, "unjudged", lambda *_: {}["5 + 4"])
    expert = sit(make_project(tmp_path))
    expert.workspace.model.start(starter_model)
    qtbot.waitUntil(lambda: "unexpected error (KeyError)" in expert.workspace.banner.text())
    assert expert.workspace.status.judging.text() == "Model stopped"
    assert "KeyError" in support_log.recent()
