"""Another copy takes the place of the project, and another program holds it."""

import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from PySide6.QtWidgets import QPushButton

from leading import erase, note
from making import make_project, stored_labels, stored_sheet, working
from steprail.project import Project
from steprail.store.file import database, turns
from steprail.system.jobs import Errand
from steprail.ui.widgets.offer import Offer
from systems import WINDOWS, moves_open_files

GOOD, BAD = (1, "typed"), (-1, "typed")
WAYS = pytest.mark.parametrize(
    "put", [shutil.copyfile, pytest.param(Path.replace, marks=moves_open_files)]
)
put_over = shutil.copyfile if WINDOWS else Path.replace


def answer(expert, words):
    def found():
        return [it for it in expert.workspace.findChildren(QPushButton) if it.text() == words]

    expert.qtbot.waitUntil(lambda: bool(found()))
    found()[0].click()


@pytest.fixture
def older(tmp_path):
    path = make_project(tmp_path)
    return path, shutil.copy(path, tmp_path / "older.steprail")


def test_opening_an_older_copy_puts_labels_back_says_so_and_can_be_undone(sit, older):
    path, copy = older
    with working(path) as session:
        session.press(1, 0, 1)
        session.press(1, 1, -1)
    shutil.copy(copy, path)
    expert = sit(path)
    assert "lacked 2 changes" in expert.workspace.findChild(Offer).accessibleName()
    assert expert.workspace.status.progress.text() == "2 of 3 verified"
    answer(expert, "Undo")
    assert expert.labels(1) == [None] * 3
    assert expert.workspace.status.progress.text() == "0 of 3 verified"


@WAYS
def test_an_older_copy_over_the_open_file_costs_no_label_and_no_key(sit, older, put):
    path, copy = older
    expert = sit(path)
    expert.press("1 3")
    expert.saved()
    put(copy, path)
    expert.press("1")
    assert expert.labels(1) == [GOOD, BAD, GOOD]
    assert not expert.workspace.alarm.text()


@WAYS
def test_a_newer_copy_is_on_screen_before_a_key_acts_on_it(sit, older, put):
    path, copy = older
    with working(copy) as session:
        session.press(1, 1, -1)
    expert = sit(path)
    put(copy, path)
    expert.press("1")
    assert expert.workspace.status.progress.text() == "2 of 3 verified"
    assert expert.labels(1) == [GOOD, BAD, None]


def test_a_newer_copy_comes_on_screen_with_no_key(sit, older, qtbot):
    path, copy = older
    with working(copy) as session:
        session.press(1, 1, -1)
    expert = sit(path)
    put_over(copy, path)
    qtbot.waitUntil(lambda: expert.workspace.status.progress.text() == "1 of 3 verified")


@moves_open_files
def test_after_a_rename_what_waits_is_offered(sit, tmp_path, qtbot):
    path = make_project(tmp_path)
    with working(path) as session:
        session.snapshot()
        moved = path.rename(tmp_path / "moved.steprail")
        assert not session.press(1, 0, -1)
    expert = sit(moved)
    qtbot.waitUntil(lambda: bool(expert.workspace.findChild(Offer)))
    assert expert.labels(1)[0] is None
    answer(expert, "Add them here")
    assert expert.labels(1)[0] == BAD


def test_a_comment_is_saved_while_the_typing_goes_on(sit, tmp_path, qtbot):
    path = make_project(tmp_path)
    expert = sit(path)
    expert.press("C")
    for _ in range(300):
        expert.type("a")
        qtbot.wait(50)
        if stored_sheet(path, 1).note(0).comment:
            return
    pytest.fail("It is saved only in a pause.")


@pytest.fixture
def waits(monkeypatch):
    """Each time that the window's thread was ready to wait for the file."""
    found, take = [], turns.Turns.take

    def spy(self):
        if threading.current_thread() is threading.main_thread() and not self._hurried:
            found.append(self)
        return take(self)

    monkeypatch.setattr(turns.Turns, "take", spy)
    return found


def test_keys_go_on_while_a_reader_holds_the_file_and_the_late_save_says_so(
    sit, tmp_path, qtbot, waits, steprail_home
):
    path = make_project(tmp_path)
    expert = sit(path)
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM traces").fetchall()
        waits.clear()
        expert.press("1 ] ] 3 Ctrl+Z 3 [ 1 1")
        qtbot.waitUntil(lambda: "another program" in expert.workspace.alarm.text())
        assert not waits and expert.place == (3, 1)
        assert list(steprail_home.rglob("unsaved-*.json"))
    assert [expert.labels(n)[0] for n in (1, 2, 3)] == [GOOD, GOOD, BAD]
    qtbot.waitUntil(lambda: not list(steprail_home.rglob("unsaved-*.json")))


@contextmanager
def stuck_in_a_commit(db):
    began, may_end = threading.Event(), threading.Event()

    def commit():
        with db.write():
            began.set()
            may_end.wait()

    thread = threading.Thread(target=commit)
    thread.start()
    began.wait()
    try:
        yield
    finally:
        may_end.set()
        thread.join()


def test_keys_that_follow_a_move_that_waits_act_where_it_leads(sit, tmp_path, qtbot, monkeypatch):
    path = make_project(tmp_path)
    expert = sit(path)
    state, arrived = expert.window.state, expert.arrived
    monkeypatch.setattr(expert, "arrived", lambda: None)
    with stuck_in_a_commit(state.project.db):
        state.labeller._sheets.pop(2, None)
        expert.press("1 ] C")
        expert.type("13")
        expert.press("Enter 3")
        assert expert.place == (1, 1)
        qtbot.waitUntil(lambda: "keeps your labels" in expert.workspace.status.message.text())
        assert expert.workspace.status.saved.text() == "Save is late" and state.saver.kept_aside
    arrived()
    assert expert.sheet(2).note(0).comment == "13"
    assert (stored_labels(path, 1), stored_labels(path, 2)) == ([GOOD, None, None], [BAD, None])


def test_a_copy_that_arrives_during_a_search_makes_no_label_of_its_words(sit, older, qtbot):
    path, copy = older
    with working(copy) as session:
        session.press(1, 1, -1)
    expert = sit(path)
    expert.press("/")
    put_over(copy, path)
    qtbot.wait(1200)
    expert.type("18")
    expert.press("Enter 3")
    assert (expert.labels(1), expert.labels(2)) == ([None, BAD, None], [BAD, None])
    assert list(expert.window.state.queue) == [2]


@WAYS
def test_a_copy_in_which_only_the_lead_has_decided_something_is_shown(sit, older, put, qtbot):
    path, copy = older
    erase(copy, "sum")
    expert = sit(path)
    put(copy, path)
    expert.press("1")
    assert expert.place == (2, 0) and expert.labels(2) == [None, None]


def test_an_open_list_of_tags_keeps_the_note_of_a_newer_copy(sit, older):
    path, copy = older
    note(copy, "ann", 1, 0, comment="Kept", tags=("own",))
    expert = sit(path)
    expert.press("T")
    put_over(copy, path)
    expert.press("2 Esc")
    saved = expert.sheet(1).note(0)
    assert (saved.comment, saved.tags[0], len(saved.tags)) == ("Kept", "own", 2)


def test_closing_does_not_wait_for_a_program_that_has_locked_the_file(
    sit, tmp_path, qtbot, monkeypatch
):
    monkeypatch.setattr(database, "BUSY_SECONDS", 3600)
    expert = sit(make_project(tmp_path, auto_check=True))
    expert.workspace.start_services()
    with closing(sqlite3.connect(expert.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        qtbot.wait(1200)
        assert expert.window.close()


def test_a_snapshot_that_waits_for_such_a_program_can_be_stopped(tmp_path, qtbot, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 120)
    with (
        Project(make_project(tmp_path), write=True) as project,
        closing(sqlite3.connect(project.path, isolation_level=None)) as other,
        closing(sqlite3.connect(":memory:", check_same_thread=False)) as target,
    ):
        project.trace(1)
        other.execute("BEGIN EXCLUSIVE")
        copying = Errand(lambda _: project.db.copy_to(target, lambda _: None))
        assert not copying.join(0.3)
        copying.cancel()
        assert copying.join(60)
