"""A job's round trip through real windows. Only the system's file pickers are answered for them."""

import json
import shutil

import pytest
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QPushButton, QTextBrowser

from making import make_project, read_lines, steprail
from steprail.project.labelling import queue
from steprail.ui.files.file_actions import take_files
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from steprail.ui.team.deal_dialog import DealDialog
from steprail.ui.team.merge_dialog import ConflictsDialog, MergeDialog
from steprail.ui.team.send_back_dialog import SendBackDialog
from teams import copy, deal, ids, label, merge, records, rewards


@pytest.fixture
def pick(monkeypatch):
    def choose(*paths):
        names = [str(it) for it in paths]
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: names[0])
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))

    return choose


def through(person, start, *dialogs):
    """Start a command by keys and work its dialogs. Returns what the last one said."""
    said = []

    def close(box):
        said.append(box.text())
        person.press("Enter")

    done = person.in_dialog(*(it if it is not QMessageBox else (it, close) for it in dialogs))
    (person.press if "+" in start else person.command)(start)
    done()
    person.window.activateWindow()
    person.qtbot.waitUntil(person.window.isActiveWindow)
    return "".join(said)


def words_of(dialog):
    page = (dialog.preview if isinstance(dialog, DealDialog) else dialog.view).page
    return str(page.blocks) if page else ""


def test_the_whole_round(sit, pick, tmp_path):
    path = make_project(tmp_path, records(2), guidelines="Check each sum.")
    lead = sit(path, "lead")

    def share_out(dialog):
        lead.type("ann, bob, cy")
        lead.press("Tab Tab Tab")  # Past the batch and the number of new traces.
        lead.type("100")
        lead.qtbot.waitUntil(lambda: "['cy', '2', '4', '2']" in words_of(dialog))
        lead.press("Enter")

    pick(tmp_path / "out")
    assert "3 packs" in through(lead, "Deal packs", (DealDialog, share_out), QMessageBox)
    lead.window.close()

    pick(tmp_path / "stick")
    (tmp_path / "stick").mkdir()
    for name, keys in {"ann": "1 1 1 3", "bob": "1 1 3 3", "cy": "1 3 2"}.items():
        expert = sit(tmp_path / "out" / f"{name}.steprail", None)
        expert.press(keys)
        assert ("Hand in" in expert.workspace.status.message.text()) is (name != "cy")
        said = through(expert, "Ctrl+Shift+H", QMessageBox)
        assert ("Still to finish: 1 trace" if name == "cy" else "Every trace is finished") in said
        expert.window.close()

    lead = sit(path, "lead")

    def review(dialog):
        assert "Merging 3 files would bring 11 new labels." in words_of(dialog)
        assert rewards(path, "ann") == {}
        lead.press("Enter")

    def rule(dialog):
        assert dialog.step.toPlainText().startswith("Step 0 of t1")
        lead.press("3")
        assert dialog.step.toPlainText().startswith("Step 1 of t0")
        lead.press("Enter Esc")

    pick(*(tmp_path / "stick").iterdir())
    through(lead, "Ctrl+Shift+M", (MergeDialog, review))
    assert rewards(path, "cy") == {"t0": [1, -1], "t1": [0, None]}
    through(lead, "Ctrl+Shift+A", (AdjudicationDialog, rule))
    lead.window.close()

    out = tmp_path / "train.jsonl"
    steprail("export", path, "--format", "trl", "--out", out)
    assert [it["labels"] for it in read_lines(out)] == [[True, True], [False, False]]
    assert json.loads(steprail("status", path, "--json").stdout)["annotators"] == [
        "ann",
        "bob",
        "cy",
    ]


def test_work_goes_back_with_a_comment_in_a_top_up(sit, pick, tmp_path, qtbot):
    path = make_project(tmp_path, records(3))
    pack = deal(path, ["ann"], limit=2)[1]["ann"]
    label(pack, "ann", 1, 1, 1)
    merge(path, pack)
    lead = sit(path, "lead")

    def comment(dialog):
        lead.type("Is <b>step 2</b> right?")
        lead.press("Tab Enter")

    through(lead, "Send this trace back", (SendBackDialog, comment))
    lead.window.state.project.configure({"guidelines": "Mind the signs."})
    pick(tmp_path)
    through(lead, "Deal packs", (DealDialog, lambda _: lead.press("Enter")), QMessageBox)
    lead.window.close()

    expert = sit(pack, "someone who opened another project before")
    pick(*tmp_path.glob("ann-top-up-*.steprail"))
    through(expert, "Ctrl+Shift+M", (MergeDialog, lambda _: expert.press("Enter")))
    workspace = expert.workspace
    qtbot.waitUntil(lambda: "sent back 1 trace" in workspace.banner.text())
    assert (expert.place, len(expert.window.state.queue)) == ((2, 0), 3)
    expert.press("Ctrl+Shift+B")
    assert expert.place == (1, 0) and "Is <b>step 2</b> right?" in workspace.banner.text()
    assert "Is <b>step 2</b> right?" in workspace.details.view.toPlainText()
    expert.press("J 3")
    assert expert.place == (2, 0) and not workspace.banner.isVisible()
    button(workspace, "Read them").click()
    assert "Mind the signs." in workspace.reading.text.text_in_view()
    expert.window.close()
    assert merge(path, pack).summary == "Merged 1 file: 1 changed label, 1 trace looked at again."


def button(widget, words):
    return next((it for it in widget.findChildren(QPushButton) if it.text() == words), None)


def test_a_top_up_that_is_opened_by_itself_offers_to_join_the_pack_in_use(sit, tmp_path, qtbot):
    path = make_project(tmp_path, records(2))
    pack = deal(path, ["ann"], limit=1)[1]["ann"]
    expert = sit(pack, None)
    expert.press("3")
    expert.workspace.start_services()
    qtbot.waitUntil(lambda: expert.workspace.background.idle)
    expert.window.close()
    expert = sit(deal(path, ["ann"], top_up=True)[1]["ann"], None)
    qtbot.waitUntil(lambda: bool(button(expert.workspace, "Add this file to that pack")))
    done = expert.in_dialog((MergeDialog, lambda _: expert.press("Enter")))
    button(expert.workspace, "Add this file to that pack").click()
    done()
    qtbot.waitUntil(lambda: len(expert.window.state.queue) == 2)
    assert expert.window.state.project.path == pack
    assert rewards(pack, "ann") == {"t0": [-1, None]}


def test_moving_on_passes_over_reassigned_traces(sit, tmp_path, qtbot):
    path = make_project(tmp_path, records(3))
    pack = deal(path, ["ann"], limit=2)[1]["ann"]
    deal(path, ["bob"], again=["ann"], limit=0)
    merge(pack, deal(path, ["ann"], top_up=True)[1]["ann"])
    expert = sit(pack, None)
    assert (ids(pack)[2], expert.place) == ("t2", (3, 0))
    expert.press("[")
    qtbot.waitUntil(lambda: "reassigned" in expert.workspace.banner.text())
    expert.press("] 1 1")
    assert expert.place[0] == 3 and "Nothing is left" in expert.workspace.status.message.text()


def test_a_dropped_pack_is_previewed_with_its_conflicts(sit, tmp_path):
    path = make_project(tmp_path, records(1))
    office = deal(path, ["ann"])[1]["ann"]
    home = copy(office, "home")
    label(office, "ann", 1, 1)
    label(home, "ann", 1, -1)
    lead = sit(path, "lead")
    for key, merged in (("Esc", False), ("Enter", True)):

        def answer(dialog, key=key):
            assert "1 conflict" in words_of(dialog)
            lead.press(key)

        lead.in_dialog((MergeDialog, answer))
        take_files(lead.window, [office, home])
        assert bool(rewards(path, "ann")) is merged

    def read(dialog):
        assert "'ann', 't0', '1', 'label'" in words_of(dialog)
        lead.press("Esc")

    through(lead, "List conflicts", (ConflictsDialog, read))


def test_labelling_shows_nothing_of_anyone_else(sit, tmp_path, qtbot):
    """The window is the same, pixel for pixel, with other people's work and without it."""
    plain = records(2)
    said = {
        "labels": [{"annotator": "bob", "reward": -1}, {"annotator": "x (rulings)", "reward": 0}],
        "notes": [{"annotator": "bob", "comment": "zebra", "tags": ["zebra"], "important": True}],
    }
    review = {"annotator": "bob", "verdict": "fail", "flag": "flagged", "outcome": "wrong"}
    worked = [
        {**it, "steps": [{"text": text, **said} for text in it["steps"]], "reviews": [review]}
        for it in plain
    ]
    seen = []
    for made in (plain, worked):
        shutil.rmtree(tmp_path / "job", ignore_errors=True)
        (tmp_path / "job").mkdir()
        expert = sit(make_project(tmp_path / "job", made))
        workspace, project = expert.workspace, expert.window.state.project
        assert project.annotators() == (["bob"] if made is worked else [])
        views = [[list(queue.select(project, "ann", "", show)) for show in queue.Show]]
        views.append(queue.select(project, "ann", "zebra"))
        for keys in ("", "J", "I", "I ]", "O"):
            expert.press(keys)
            workspace.details.refresh()
            views.append([it.toPlainText() for it in workspace.findChildren(QTextBrowser)])
            views.append([it.text() for it in workspace.problem.findChildren(QLabel)])
            views += [
                pane.grab().toImage() for pane in (workspace.queue, workspace.steps.parentWidget())
            ]
        seen.append([*views, workspace.status.progress.text()])
        expert.window.close()
    assert seen[0] == seen[1]
