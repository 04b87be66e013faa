"""The dashboard and the sync folder through a real window, by keys."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QMessageBox

import trials
from formats.writers.workbench import build, pseudonym, record_of, trace_of
from making import make_project, steprail, stored_labels
from steprail.domain.people import rulings_of
from steprail.project import Project
from steprail.project.sync import background as sync_service
from steprail.render.terminal import page_as_text
from steprail.ui.reports.dashboard import TABS, Dashboard
from steprail.ui.reports.figure_tables import GridView
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from systems import freeze


@pytest.fixture
def path(tmp_path):
    given = {"<b>a": [1, -1, 1], "bo": [1, 1, 1], "cy": [1, 1, 0]}
    traces = (trace_of(id=name, meta={"subject": name}) for name in ("algebra", "logic"))
    return build(tmp_path, *(record_of(trace, **given) for trace in traces))


def visit(person, act, *more, command=""):
    def run(dashboard):
        dashboard.activateWindow()
        person.qtbot.waitUntil(dashboard.isActiveWindow)
        act(dashboard)
        person.press("Esc")

    done = person.in_dialog((Dashboard, run), *more)
    person.command(command) if command else person.press("Ctrl+D")
    done()


def read(person, dashboard, keys=""):
    person.press(keys)
    person.qtbot.waitUntil(lambda: dashboard.loaded)
    return page_as_text(dashboard.views[dashboard.title].page)


def test_every_page_opens_by_keys_and_no_key_reaches_the_steps(sit, path):
    lead = sit(path, "lead")

    def look(dashboard):
        assert not dashboard.loaded  # It is up, and takes keys, before anything is measured.
        lead.press("Ctrl+6 Ctrl+5 1 3 Enter")
        pages = {title: read(lead, dashboard, f"Ctrl+{n}") for n, title in enumerate(TABS, 1)}
        assert "2 of 2 (100%)" in pages["Progress"]
        assert "labelled 6 steps in 2 traces, and differ on 4" in pages["Agreement"]
        assert "<b>a" in pages["Annotators"]
        assert "By subject" in read(lead, dashboard, "Ctrl+2 Alt+B Down")
        assert "By subject" in [it.text() for it in dashboard.findChildren(QLabel)]

    visit(lead, look)
    assert lead.labels(1) == [None] * 3


def test_the_tenth_page_has_a_key_too(sit, tmp_path):
    path = trials.job(tmp_path, golds=2, rules="# None yet.")
    trials.deal_trial(path, trials.PRACTICE, "ann")
    lead = sit(path, "lead")

    def look(dashboard):
        lead.press("Ctrl+0")
        assert (dashboard.tabs.count(), dashboard.title) == (10, "Qualification")

    visit(lead, look)


def test_a_cell_leads_to_its_steps_and_a_ruling_there_is_counted(sit, path):
    lead, seen = sit(path, "lead"), []

    def rule(dialog):
        seen.append(dialog.heading.text())
        lead.press("3 Esc")

    def follow(dashboard):
        read(lead, dashboard, "Ctrl+2")
        lead.press("Tab Right Down")
        assert isinstance(lead.target, GridView)
        assert "They differ on 2 of 6 steps" in dashboard.status.text()
        lead.press("Enter")
        lead.qtbot.waitUntil(lambda: bool(seen) and dashboard.loaded)
        assert "Of those, 1 has a ruling" in read(lead, dashboard)
        assert (lead.target.currentRow(), lead.target.currentColumn()) == (1, 2)

    visit(lead, follow, (AdjudicationDialog, rule))
    assert "bo and cy: 1 of 2" in seen[0] and "algebra, step 3" in seen[0]
    assert stored_labels(path, 1, rulings_of("lead")) == [None, None, (-1, "adjudicated")]


def test_steps_that_the_viewer_has_yet_to_label_are_held_back(sit, tmp_path):
    record = record_of(trace_of(), bo=[1, 1, 1], cy=[1, -1, 0])
    expert = sit(build(tmp_path, record))
    expert.press("1")

    def follow(dashboard):
        read(expert, dashboard, "Ctrl+2")
        expert.press("Tab Enter")
        expert.qtbot.waitUntil(lambda: "2 steps held back" in dashboard.status.text())
        assert QApplication.activeModalWidget() is dashboard

    visit(expert, follow)


def test_a_person_is_left_out_and_taken_back(sit, path):
    lead = sit(path, "lead")

    def toggle(dashboard):
        menu = dashboard.people.menu()
        menu.popup(dashboard.pos())
        for key in (*[Qt.Key.Key_Down] * 3, Qt.Key.Key_Return):
            lead.qtbot.keyClick(menu, key)
        dashboard.activateWindow()
        lead.qtbot.waitUntil(lambda: QApplication.activeWindow() is dashboard)
        with Project(path) as project:
            return project.settings.excluded_annotators

    def leave_out(dashboard):
        read(lead, dashboard, "Ctrl+3")
        assert toggle(dashboard) == ("cy",)
        assert "cy (left out)" in read(lead, dashboard)
        assert "differ on 2" in read(lead, dashboard, "Ctrl+2")
        assert toggle(dashboard) == ()
        assert "differ on 4" in read(lead, dashboard)

    visit(lead, leave_out)


def test_a_report_is_saved_from_the_window(sit, path, tmp_path, monkeypatch):
    out = tmp_path / "for the client.html"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out), ""))
    lead = sit(path, "lead")
    lead.command("save a report")
    assert "Saved the report" in lead.workspace.status.message.text()
    html = out.read_text("utf-8")
    assert pseudonym(path, "<b>a") in html and "&lt;b&gt;a" not in html and "<b>a" not in html
    lead.command("save an internal report")
    assert "&lt;b&gt;a" in out.read_text("utf-8")


def test_a_pack_shows_its_annotator_only_their_own_work(sit, path, tmp_path):
    steprail("pack", path, "--annotators", "ann,dee", "--overlap", "1", "--out", tmp_path / "packs")
    expert = sit(tmp_path / "packs" / "ann.steprail")
    expert.press("1 3")

    def look(dashboard):
        assert list(dashboard.views) == ["Progress", "Judges", "What is recorded about me", "Hours"]
        words = " ".join(read(expert, dashboard, f"Ctrl+{n}") for n in (1, 2, 3, 4)).split()
        assert "ann" in words and not {"<b>a", "bo", "cy", "dee"} & set(words)

    visit(expert, look)


def test_an_expert_sees_what_is_recorded_about_them(sit, path):
    expert = sit(path)
    expert.press("1 3")

    def look(dashboard):
        assert len(dashboard.views) == 1
        assert "ann has 2 labels in 1 trace" in read(expert, dashboard)

    visit(expert, look, command="what is recorded")


@pytest.fixture
def syncing(sit, tmp_path, monkeypatch):
    monkeypatch.setattr(sync_service, "_SYNC_RETRY_SECONDS", 0.2)
    path, folder = make_project(tmp_path), tmp_path / "stick" / "labels"
    steprail("sync", path, "--to", folder)
    expert = sit(path)
    expert.qtbot.waitUntil(lambda: expert.workspace.status.synced.text() == "Synced")
    return expert, folder


def test_a_missing_sync_folder_stops_nothing_and_catches_up(syncing, tmp_path):
    expert, folder = syncing
    folder.parent.rename(tmp_path / "pulled")
    expert.press("1")
    expert.qtbot.waitUntil(lambda: "the folder is not there" in expert.workspace.banner.text())
    expert.press("3")
    assert expert.labels(1) == [(1, "typed"), (-1, "typed"), None]
    assert not folder.parent.exists()
    (tmp_path / "pulled").rename(folder.parent)
    expert.qtbot.waitUntil(lambda: expert.workspace.status.synced.text() == "Synced")
    assert json.loads((folder / "manifest.json").read_text("utf-8"))["labels"] == 2
    assert "sync folder" not in expert.workspace.banner.text()


def test_a_sync_that_never_answers_stops_neither_labelling_nor_closing(syncing, monkeypatch):
    expert, folder = syncing
    sync = expert.workspace.sync
    monkeypatch.setattr(sync_service, "_CLOSING_SECONDS", 0.2)
    freeze(sync.tool.pid)
    expert.press("1")
    assert expert.labels(1) == [(1, "typed"), None, None]
    told = []
    done = expert.in_dialog((QMessageBox, lambda box: told.append(box.text()) or box.accept()))
    assert expert.window.close()
    done()
    assert f"the sync folder is behind. {folder} does not answer." in told[0]
