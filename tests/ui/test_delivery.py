"""The lead's decisions in the window, and a whole job by real keys."""

import json

import pytest
from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QMessageBox

from leading import flag, holding, labels
from making import make_project, read_lines, steprail, suggest, write_lines
from steprail.ui.batches.withdraw_dialog import WithdrawDialog
from steprail.ui.files.export_dialog import ExportDialog
from steprail.ui.files.file_actions import take_files
from steprail.ui.files.import_dialog import ImportDialog
from steprail.ui.files.sync_dialog import SyncDialog
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from steprail.ui.team.held_back_dialog import HeldBackDialog
from steprail.ui.team.merge_dialog import MergeDialog
from steprail.ui.team.rename_dialog import RenameDialog
from steprail.ui.widgets.offer import Offer
from teams import add, label, records, rewards

TEAM = "Quenby", "Xiomara", "Zoltan"


@pytest.fixture
def pick(monkeypatch):
    def choose(*paths):
        names = [str(it) for it in paths]
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: names[0])
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (names[0], ""))

    return choose


def work(person, start, *dialogs):
    """Start a command by keys, and press the keys given for each dialog as it comes up."""
    steps = [
        (kind, act if callable(act) else lambda _, keys=act: person.press(keys))
        for kind, act in dialogs
    ]
    done = person.in_dialog(*steps)
    (person.press if "+" in start else person.command)(start)
    done()
    person.window.activateWindow()
    person.qtbot.waitUntil(person.window.isActiveWindow)


def confirm_erasure(box):
    assert "for good" in box.text() and box.defaultButton().text().replace("&", "") == "Cancel"
    next(it for it in box.buttons() if "Erase" in it.text()).click()


def go_to(person, trace_id):
    person.press("/")
    person.type(trace_id)
    person.press("Enter Home")
    assert person.window.state.sheet.trace.id == trace_id


def trace(name, *steps, **fields):
    return {"id": name, "problem": f"Problem {name}.", "steps": list(steps), **fields}


def test_a_whole_job_by_keys_ends_in_exactly_the_right_delivery(sit, pick, tmp_path):
    path, out = tmp_path / "job.steprail", tmp_path / "delivery"
    may = [
        trace("case1", "Take ten.", "Add two.", "That is twelve."),
        trace("case2", "Halve it. Then lose the sign.", "Report it."),
        trace("case3", "Guess.", "Check the guess."),
    ]
    june = [
        trace("case4", "Ring patient Wolstenholme.", "Wait."),
        trace("case5", "Round up.", "Stop."),
    ]
    gold = [trace("case6", "A golden start.", "A golden slip.", labels=[1, -1])]
    for name, new, flags in (("may", may, ()), ("june", june, ()), ("key", gold, ("--gold",))):
        steprail("import", path, write_lines(tmp_path / f"{name}.jsonl", new), *flags)
    for number in range(1, 7):
        suggest(path, number, [1, 1, 1])
    steprail(
        "pack", path, "--annotators", ",".join(TEAM), "--overlap", "1", "--out", tmp_path / "packs"
    )

    keys = {
        "Quenby": ["1 1 1", "3 1", "1 3", None, "3 1", "1 3"],
        "Xiomara": ["Shift+A"] * 6,
        "Zoltan": ["Enter Enter Enter", "S Enter 1 3 1", "1 1", "1 1", "", "1 1"],
    }
    pick(tmp_path / "stick")
    for name in TEAM:
        expert = sit(tmp_path / "packs" / f"{name}.steprail", None)
        for number, pressed in enumerate(keys[name], 1):
            go_to(expert, f"case{number}")
            expert.press("F 2" if pressed is None else pressed)
            if pressed is None:
                expert.type("It names a patient.")
                expert.press("Enter")
        work(expert, "Ctrl+Shift+H", (QMessageBox, "Enter"))
        expert.window.close()

    lead = sit(path, "Ignatius")
    pick(out)
    out.mkdir()
    lead.command("Choose the sync folder")
    pick(*(tmp_path / "stick").iterdir())
    work(lead, "Ctrl+Shift+M", (MergeDialog, "Enter"))
    assert "1 trace held back" in lead.workspace.status.message.text()

    def rule(dialog):
        assert dialog.step.toPlainText() == "Check the guess."
        lead.press("3 Esc")

    def decide(dialog):
        assert dialog.reasons.toPlainText() == "Skipped by Quenby: It names a patient."
        lead.press("Shift+E")
        assert "erased" in dialog.last.text()
        lead.press("Esc")

    work(lead, "Ctrl+Shift+A", (AdjudicationDialog, rule))
    assert any(it.isVisible() for it in lead.workspace.findChildren(Offer))
    work(lead, "Ctrl+Shift+L", (HeldBackDialog, decide), (QMessageBox, confirm_erasure))
    assert not any(it.isVisible() for it in lead.workspace.findChildren(Offer))
    lead.window.close()

    steprail("export", path, "--format", "trl", "--card", "--out", out / "train.jsonl")
    steprail("report", path, "--out", out / "report.html")
    verdicts = [[True, True, True], [False, True], [True, False], [False, True]]
    rows = [
        {"id": it["id"], "prompt": it["problem"], "completions": it["steps"], "labels": said}
        for it, said in zip([*may, june[1]], verdicts, strict=True)
    ]
    assert read_lines(out / "train.jsonl") == read_lines(out / "resolved_trl.jsonl") == rows
    assert len(read_lines(out / "prm_training_data.jsonl")) == 3 + 3 + 4 + 2
    for secret in (*TEAM, "Ignatius", "golden", "case6", "Wolstenholme", "names a patient"):
        assert holding(secret, out) == [], secret
    assert holding("Wolstenholme", path) == []
    assert list(labels(path, batch="june")) == ["case5"]


def test_one_key_releases_or_withdraws_a_held_back_trace(sit, tmp_path):
    path = make_project(tmp_path, records(3))
    for number in (1, 2, 3):
        label(path, "ann", number, 1, 1)
        flag(path, "ann", number, reason="<b>Odd</b>")
    lead = sit(path, "lead")

    def decide(dialog):
        assert dialog.reasons.toPlainText() == "Flagged by ann: <b>Odd</b>"
        lead.press("W J R Esc")

    work(lead, "Ctrl+Shift+L", (HeldBackDialog, decide))
    assert (list(labels(path)), lead.place[0]) == (["t2"], 2)
    assert list(lead.window.state.queue) == [2, 3]


def test_a_person_lifts_their_own_skip(sit, tmp_path):
    path = make_project(tmp_path, records(1))
    ann = sit(path)
    ann.press("1 1 F 2 Esc")
    ann.saved()
    assert labels(path) == {}
    ann.press("F 3 C")
    ann.saved()
    assert labels(path) == {"t0": [True, True]}
    assert "delivered to the client" in ann.workspace.prompt.title.text()


def test_withdrawing_and_erasing_the_trace_on_screen_down_to_none(sit, tmp_path, qtbot):
    path = make_project(tmp_path, records(2))
    lead = sit(path, "lead")
    lead.press("1")
    work(lead, "Withdraw, erase", (WithdrawDialog, "Enter"))
    assert lead.place == (2, 0)
    lead.press("Alt+8")
    qtbot.waitUntil(lambda: list(lead.window.state.queue) == [1])
    lead.press("[")
    assert "withdrawn" in lead.workspace.banner.text()
    work(lead, "Withdraw, erase", (WithdrawDialog, "Enter"))
    lead.press("Alt+1")
    qtbot.waitUntil(lambda: list(lead.window.state.queue) == [1, 2])
    for _ in range(2):
        erase = (
            (WithdrawDialog, "End Enter"),
            (QMessageBox, confirm_erasure),
            (QMessageBox, "Enter"),
        )
        work(lead, "Withdraw, erase", *erase)
    lead.press("Ctrl+Z 1 N ]")
    assert lead.place == (0, 0) and holding("sentences.", path) == []


def test_a_lead_who_renames_themself_goes_on_under_the_new_name(sit, tmp_path):
    path = make_project(tmp_path, records(1))
    lead = sit(path, "ann")
    lead.press("1")

    def fill(_):
        lead.press("Tab")
        lead.type("Dr Ann")
        lead.press("Enter")

    work(lead, "Rename or join", (RenameDialog, fill))
    lead.press("3")
    lead.saved()
    assert rewards(path, "Dr Ann") == {"t0": [1, -1]}


def test_the_export_and_sync_dialogs_resolve_and_keep_to_a_batch(sit, pick, tmp_path):
    path = make_project(tmp_path, records(1, labels=[1, 1]))
    add(path, records(1, prefix="u", labels=[1, -1]))
    label(path, "ann", 2, 1, -1)
    lead = sit(path, "lead")

    def choose(dialog):
        if isinstance(dialog, ExportDialog):
            lead.press("Down")
        dialog.part.batch.setFocus()
        lead.press("End Enter")

    pick(tmp_path / "train.jsonl")
    work(lead, "Ctrl+E", (ExportDialog, choose), (QMessageBox, "Enter"))
    assert [(it["id"], it["labels"]) for it in read_lines(tmp_path / "train.jsonl")] == [
        ("u0", [True, False])
    ]
    work(lead, "Choose what is synced", (SyncDialog, choose))
    pick(tmp_path)
    lead.command("Choose the sync folder")
    lead.window.close()
    assert read_lines(tmp_path / "resolved_trl.jsonl") == read_lines(tmp_path / "train.jsonl")
    assert json.loads((tmp_path / "manifest.json").read_text("utf-8"))["traces"] == 1


def test_a_new_project_is_not_offered_on_the_clients_stick(sit, tmp_path, monkeypatch):
    lead, offered = sit(make_project(tmp_path, records(1))), []
    lead.window.close_project()
    stick, documents = tmp_path / "stick", tmp_path / "Documents"
    stick.mkdir()
    documents.mkdir()
    write_lines(stick / "cases.jsonl", records(2))

    def cancel(_parent, _title, start, *_, **__):
        offered.append(start)
        return "", ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", cancel)
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(documents))
    monkeypatch.setattr(ImportDialog, "ask", lambda _: True)
    take_files(lead.window, [stick / "cases.jsonl"])
    assert offered == [str(documents / "cases.steprail")]
