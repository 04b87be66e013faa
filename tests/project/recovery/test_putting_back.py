"""An older copy takes the project's place."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from leading import erase, labels
from making import TRACES, make_project, steprail, stored_labels, working, write_lines
from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.recovery import putting_back, restoring
from steprail.store.file.connecting import Replaced
from systems import moves_open_files
from teams import deal

GOOD, BAD = (1, "typed"), (-1, "typed")


def label(path, *keys, name="ann"):
    with working(path, name) as session:
        assert all(session.press(*key) for key in keys)
        session.snapshot()


def opened(path):
    with Project(path, write=True) as project:
        return putting_back.on_opening(project).changes


@pytest.fixture
def older(tmp_path):
    """The project, and a copy that has only its first label."""
    path = make_project(tmp_path)
    label(path, (1, 0, 1))
    copy = shutil.copy(path, tmp_path / "older")
    label(path, (1, 0, -1), (1, 1, 1), (1, 2, 1), (1, 2, -1))
    return path, copy


def test_labels_are_put_back_once_and_that_can_be_undone(older):
    path, copy = older
    shutil.copy(copy, path)
    assert "It is an older copy, without 4 changes" in steprail("doctor", path, ok=False).stdout
    assert (opened(path), opened(path)) == (4, 0)
    assert stored_labels(path, 1) == [BAD, GOOD, BAD]
    label(path, (1, 1, -1))
    with Project(path, write=True) as project:
        putting_back.undo(project)
        with pytest.raises(SteprailError, match="No labels were put back"):
            putting_back.undo(project)
        project.db.verify(every_row=True)
    assert not opened(path)
    assert stored_labels(path, 1) == [GOOD, BAD, None]


def test_an_export_from_the_command_line_has_them_and_says_so(older, tmp_path):
    path, copy = older
    whole = labels(path)
    shutil.copy(copy, path)
    done = steprail("export", path, "--format", "trl", "--out", tmp_path / "train.jsonl")
    assert "was an older copy" in done.stderr
    assert json.loads((tmp_path / "train.jsonl").read_text("utf-8"))["labels"] == whole["sum"]


def test_a_label_given_in_the_older_copy_outranks_those_that_it_lacks(older):
    path, copy = older
    shutil.copy(copy, path)
    label(path, (1, 2, 1))
    with Project(path, write=True) as project:
        putting_back.put_back(project, putting_back.waiting_here(project))
    assert stored_labels(path, 1) == [BAD, GOOD, GOOD]


def test_a_logbook_of_format_0002_is_read(older, steprail_home):
    path, copy = older
    (log,) = steprail_home.rglob("recent.jsonl")
    log.write_text(
        "".join(
            f"\n{json.dumps(json.loads(it)[:2])}" for it in log.read_text("utf-8").split("\n")[1:]
        )
    )
    shutil.copy(copy, path)
    assert opened(path) == 4


def test_a_restored_file_gets_back_only_what_was_saved_in_it(older, tmp_path):
    path, _ = older
    restored = restoring.restore(path).path
    label(path, (2, 0, 1))
    shutil.copy(restored, path)
    assert not opened(path) and stored_labels(path, 2) == [None, None]
    label(path, (2, 1, -1))
    shutil.copy(restored, path)
    assert opened(path) == 1 and stored_labels(path, 2) == [None, BAD]


def test_what_was_erased_stays_erased(older):
    path, copy = older
    label(path, (2, 0, 1))
    erase(path, "sum")
    shutil.copy(copy, path)
    assert opened(path) == 1
    assert stored_labels(path, 1) == [GOOD, None, None]


def test_labels_wait_for_traces_that_the_older_copy_lacks(tmp_path):
    path = make_project(tmp_path, TRACES[:1])
    copy, more = (
        shutil.copy(path, tmp_path / "older"),
        write_lines(tmp_path / "b.jsonl", TRACES[1:]),
    )
    steprail("import", path, more)
    label(path, (2, 0, -1))
    shutil.copy(copy, path)
    assert "lacks traces that were labelled" in steprail("status", path).stderr
    with Project(path, write=True) as project:
        import_files(project, [more])
    assert opened(path) == 1 and stored_labels(path, 2) == [BAD, None]


@pytest.fixture
def packs(tmp_path):
    lead = make_project(tmp_path)
    return lead, deal(lead, ["ann", "bob"], overlap=1)[1]


def test_one_persons_labels_never_enter_another_file_of_the_job(packs, tmp_path):
    lead, packs = packs
    path = shutil.copy(packs["ann"], tmp_path / "mine.steprail")
    with working(path) as session:
        assert session.press(1, 0, -1)
        session.snapshot()
        shutil.copy(packs["bob"], path)
        assert not session.press(1, 1, -1) and session.saver.kept_aside
    for other in (packs["bob"], lead):
        shutil.copy(other, path)
        with Project(path, write=True) as project:
            assert not any(putting_back.on_opening(project))
    path.unlink()
    with Project(packs["bob"]) as project:
        assert not putting_back.waiting_elsewhere(project)
    shutil.copy(packs["ann"], path)
    assert opened(path) == 1 and stored_labels(path, 1)[:2] == [BAD, BAD]


def test_at_another_path_labels_are_only_offered(older, tmp_path):
    path, copy = older
    moved = copy.rename(tmp_path / "moved.steprail")
    with Project(moved, write=True) as project:
        assert not putting_back.waiting_elsewhere(project)  # It is a copy, and the other is there.
        path.unlink()
        assert not any(putting_back.on_opening(project))
        waiting = putting_back.waiting_elsewhere(project)
        assert (waiting.count, waiting.path) == (4, path)
        putting_back.decline(project, waiting)
        assert not putting_back.waiting_elsewhere(project)
    assert stored_labels(moved, 1) == [GOOD, None, None]


def test_a_copy_that_sqlite_cannot_tell_from_the_open_file_does_not_corrupt_it(tmp_path):
    """Both have had as many commits, so SQLite would go on with the pages that it remembers."""
    path = make_project(tmp_path)
    twin = shutil.copy(path, tmp_path / "twin.steprail")
    with working(twin, "bob") as session:
        session.press(2, 0, -1)
    with working(path) as session:
        session.press(1, 0, 1)
        assert path.read_bytes()[24:28] == twin.read_bytes()[24:28]
        shutil.copyfile(twin, path)
        assert not session.press(1, 1, 1)
        with pytest.raises(Replaced):
            session.project.db.confirm()
    assert path.read_bytes() == twin.read_bytes()
    assert opened(path) == 1
    assert stored_labels(path, 1) == [GOOD, GOOD, None] and stored_labels(path, 2, "bob")[0] == BAD
    with closing(sqlite3.connect(path)) as raw:
        assert raw.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_file_that_is_only_touched_is_no_new_copy(tmp_path):
    path = make_project(tmp_path)
    with working(path) as session:
        os.utime(path, (1, 1))
        assert session.press(1, 0, 1) and not session.project.db.arrivals


def test_undoing_does_not_follow_the_person_into_the_whole_file(older, tmp_path):
    path, copy = older
    whole = shutil.copy(path, tmp_path / "whole")
    shutil.copy(copy, path)
    assert opened(path)
    with Project(path, write=True) as project:
        putting_back.undo(project)
    shutil.copy(whole, path)
    assert not opened(path) and stored_labels(path, 1) == [BAD, GOOD, BAD]


@moves_open_files
def test_unsaved_actions_are_only_offered_to_a_restored_file(older, tmp_path):
    path, _ = older
    restored = restoring.restore(path).path
    with working(path) as session:
        path.unlink()
        assert not session.press(2, 0, -1)
    restored.rename(path)
    with Project(path, write=True) as project:
        assert not any(putting_back.on_opening(project))
        assert putting_back.waiting_elsewhere(project).count == 1


def test_merging_an_older_copy_of_a_pack_says_what_it_lacks(packs, tmp_path):
    lead, packs = packs
    copy = shutil.copy(packs["ann"], tmp_path / "older")
    label(packs["ann"], (1, 0, -1))
    assert "lacks labels" not in steprail("merge", lead, packs["ann"], "--dry-run").stderr
    shutil.copy(copy, packs["ann"])
    assert "lacks labels" in steprail("merge", lead, packs["ann"]).stderr
