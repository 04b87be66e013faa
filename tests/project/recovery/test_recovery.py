import json
import random
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from making import TRACES, make_project, steprail, stored_labels, working, write_lines
from steprail.domain.errors import Cancelled, SteprailError
from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.recovery import putting_back, restoring, snapshots
from steprail.store.file import database
from steprail.store.recovery import snapshots as shelf
from systems import moves_open_files

PAGE = 4096
GOOD, BAD = (1, "typed"), (-1, "typed")


def everything(path):
    with Project(path) as project:
        project.db.verify(every_row=True)
        return {it.trace.key: (it.trace, it.works) for it in project.records()}


def labels_in(found):
    return {
        (key, name, span, label.reward)
        for key, (_, works) in found.items()
        for name, work in works.items()
        for span, label in work.labels.items()
    }


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Some of its traces span several pages."""
    chance = random.Random(0)
    records = [
        {
            "id": f"t{n}",
            "problem": f"Problem {n}",
            "steps": [f"步 {chance.random()} " * chance.choice([2, 2, 2, 200]) for _ in range(4)],
            "labels": [chance.choice([1, -1]) for _ in range(4)],
        }
        for n in range(120)
    ]
    return make_project(tmp_path_factory.mktemp("sound"), records, mode="per_step", seed=7)


@pytest.fixture
def large(sound, tmp_path):
    return Path(shutil.copy(sound, tmp_path))


def blank(path, pages):
    with path.open("rb+") as file:
        for page in pages:
            file.seek(page * PAGE)
            file.write(bytes(PAGE))


def page_with(path, words):
    return path.read_bytes().index(words.encode()) // PAGE


# Snapshots


def test_a_snapshot_is_taken_only_after_a_change(tmp_path):
    path = make_project(tmp_path)
    with working(path) as session:
        session.snapshot()
        session.snapshot()
        assert len(snapshots.snapshots_of(path)) == 1
        session.press(1, 0, 1)
        session.snapshot()
    newest, oldest = snapshots.snapshots_of(path)
    assert (stored_labels(newest.path, 1)[0], stored_labels(oldest.path, 1)[0]) == (GOOD, None)
    with pytest.raises(SteprailError, match="only read"):
        Project(newest.path, write=True)


def test_labels_are_saved_in_the_middle_of_a_snapshot_and_are_in_it(large):
    saved = []
    with working(large) as session:
        session.snapshot(lambda _: saved or saved.append(session.press(120, 0, 0)))
    assert saved == [True]
    assert stored_labels(snapshots.snapshots_of(large)[0].path, 120)[0] == (0, "typed")


def test_a_cancelled_snapshot_leaves_nothing(large, steprail_home):
    def cancel(_):
        raise Cancelled

    with working(large) as session, pytest.raises(Cancelled):
        session.snapshot(cancel)
    assert not [file for file in steprail_home.rglob("*") if file.is_file()]


@pytest.mark.parametrize(
    ("size", "most"), [(1, shelf.MOST), (shelf.MOST_BYTES // 5, 5), (2**40, 2)]
)
def test_snapshots_thin_out_with_age(size, most):
    kept = []
    for number in range(1, 301):
        reason = "merge" if number == 150 else shelf.ROUTINE
        kept.insert(0, shelf.Snapshot(number, reason, Path(), size, datetime.min))
        kept = [it for it in kept if it not in shelf.surplus(kept)]
    numbers = [it.number for it in kept]
    assert len(numbers) == most and numbers[0] == 300 and 150 in numbers
    if most == shelf.MOST:
        assert numbers[:3] == [300, 299, 298] and sum(it > 250 for it in numbers) >= 6


def test_without_a_data_folder_the_snapshot_before_a_merge_lies_beside_the_project(
    tmp_path, steprail_home
):
    path = make_project(tmp_path)
    (steprail_home / "snapshots").write_text("in the way")
    with Project(path, write=True) as project:
        taken = snapshots.take_snapshot(project, "merge")
    assert taken.parent == tmp_path and everything(taken) == everything(path)


# Restoring


def test_a_lost_file_comes_back_to_its_last_label(tmp_path):
    path = make_project(tmp_path)
    with working(path) as session:
        session.press(1, 0, 1)
        session.snapshot()
        for key in ((1, 0, -1), (2, 0, 1), (2, 1, 1)):
            session.press(*key)
    before = everything(path)
    path.unlink()
    report = json.loads(steprail("restore", path, "--json").stdout)
    assert (report["labeled_steps"], report["changes_filled_in"]) == (3, 3)
    assert everything(tmp_path / "work-restored.steprail") == before


def test_restoring_undoes_an_import_but_no_label(tmp_path):
    path = make_project(tmp_path, TRACES[:2])
    with working(path) as session:
        session.snapshot()
        import_files(session.project, [write_lines(tmp_path / "more.jsonl", TRACES[2:])])
        session.snapshot()
        session.press(1, 1, -1)
    before = path.read_bytes()
    assert [row.split()[0] for row in steprail("restore", path, "--list").stdout.splitlines()] == [
        "2",
        "1",
    ]
    report = restoring.restore(path, 1)
    assert report.traces == 2 and stored_labels(report.path, 1) == [None, BAD, None]
    assert path.read_bytes() == before


def test_only_a_file_that_has_all_the_work_takes_over_the_sync_folder(tmp_path):
    path = make_project(tmp_path)
    with working(path) as session:
        session.project.local.set(model="m.gguf", sync_folder="sync")
        session.snapshot()
    with Project(restoring.restore(path).path) as restored:
        assert restored.local.all() == {"model": "m.gguf"}
    with Project(restoring.salvage(path).path) as salvaged:
        assert salvaged.local.all() == {"model": "m.gguf", "sync_folder": "sync"}


def test_a_damaged_snapshot_is_passed_over(tmp_path):
    path = make_project(tmp_path)
    with working(path) as session:
        session.snapshot()
        session.press(1, 0, 1)
        session.snapshot()
    newest = snapshots.snapshots_of(path)[0].path
    blank(newest, [page_with(newest, "Halve")])
    report = restoring.restore(path)
    assert report.snapshot == 1 and everything(report.path) == everything(path)


def test_restoring_replaces_nothing_and_forgetting_deletes_all(tmp_path, steprail_home):
    path = make_project(tmp_path)
    with pytest.raises(SteprailError, match="no snapshot of it"):
        restoring.restore(path)
    with working(path) as session:
        session.snapshot()
    with pytest.raises(SteprailError, match="no snapshot 9, only 1"):
        restoring.restore(path, 9)
    with pytest.raises(SteprailError, match="never replaced"):
        restoring.restore(path, out=path)
    assert "Deleted 1 snapshot" in steprail("restore", path, "--forget").stdout
    assert not list((steprail_home / "snapshots").iterdir())


# Damage


def test_salvaging_a_sound_file_changes_nothing(large):
    report = restoring.salvage(large)
    assert "No trace or label is known to be lost." in report.notices
    assert everything(report.path) == everything(large)
    with Project(large) as old, Project(report.path) as new:
        assert (new.id, new.settings, new.status()) == (old.id, old.settings, old.status())


def test_a_file_without_its_first_page_is_salvaged_whole(large):
    before = everything(large)
    blank(large, [0])
    assert "start is damaged" in steprail("status", large, ok=False).stderr
    assert "120 traces and 480 labelled steps" in steprail("restore", large, "--salvage").stdout
    assert everything(large.with_name("work-salvaged.steprail")) == before


@pytest.mark.parametrize("seed", range(12))
def test_damage_is_refused_untouched_and_salvage_counts_what_it_lost(large, seed):
    chance, before, data = random.Random(seed), everything(large), bytearray(large.read_bytes())
    if seed % 3 == 0:
        del data[chance.randrange(len(data) // 2, len(data)) :]
    for page in chance.sample(range(len(data) // PAGE), 6) if seed % 3 else ():
        noise = chance.randbytes(PAGE) if seed % 3 == 1 else bytes(PAGE)
        data[page * PAGE : (page + 1) * PAGE] = noise
    large.write_bytes(data)
    with pytest.raises(SteprailError, match="damaged"):
        Project(large, write=True)
    report = restoring.salvage(large)
    after = everything(report.path)
    assert large.read_bytes() == data
    assert all(trace == before[key][0] for key, (trace, _) in after.items())
    assert labels_in(after) <= labels_in(before)
    assert report.traces_lost <= len(before) - len(after)
    assert report.changes_lost <= len(labels_in(before) - labels_in(after))
    if seed % 3:
        assert len(after) >= 100 and report.traces_lost == len(before) - len(after)


def test_one_changed_letter_is_found(large):
    data = large.read_bytes()
    large.write_bytes(data.replace(b"Problem 57", b"Problem 75"))
    with pytest.raises(SteprailError, match="its trace 58 has changed"):
        Project(large, write=True)
    assert restoring.salvage(large).traces_lost == 1


def test_a_snapshot_and_the_logbook_fill_the_gaps(large):
    with working(large) as session:
        session.snapshot()
        session.press(58, 0, 0)
    before = everything(large)
    blank(large, [page_with(large, "Problem 57"), page_with(large, "typed")])
    report = restoring.salvage(large)
    assert everything(report.path) == before
    assert report.traces_filled_in and (report.traces_lost, report.changes_lost) == (0, 0)


def test_a_large_project_opens_unchecked_but_is_never_written_to(large, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_CHECKED_ON_OPENING", 0)
    blank(large, [page_with(large, "Problem 57")])
    before = large.read_bytes()
    with working(large) as session:
        assert not session.press(1, 0, 0) and "damaged" in session.saver.error
        report = restoring.save_elsewhere(session.project, session.saver, tmp_path / "new.steprail")
    assert large.read_bytes() == before
    assert report.traces_lost and stored_labels(report.path, 1)[0] == (0, "typed")


# A file that goes away


@moves_open_files
def test_a_file_that_comes_back_gets_what_waited(tmp_path):
    path, away = make_project(tmp_path), tmp_path / "away"
    with working(path) as session:
        session.press(1, 0, 1)
        shutil.copy(path, away)
        path.unlink()
        assert not session.press(1, 1, -1) and "is gone" in session.saver.error
        away.rename(path)
        assert session.saver.flush() and not putting_back.may_lack_labels(session.project)
    assert stored_labels(path, 1) == [GOOD, BAD, None]


@pytest.mark.parametrize(
    "put_back", [shutil.copyfile, pytest.param(Path.replace, marks=moves_open_files)]
)
def test_an_older_copy_put_over_the_open_file_loses_nothing(tmp_path, put_back):
    path = make_project(tmp_path)
    older = Path(shutil.copy(path, tmp_path / "older"))
    with working(path) as session:
        session.snapshot()
        session.press(1, 0, 1)
        put_back(older, path)
        assert not session.press(1, 1, -1) and "replaced" in session.saver.error
        report = restoring.save_elsewhere(session.project, session.saver, tmp_path / "new.steprail")
    assert stored_labels(report.path, 1) == [GOOD, BAD, None]


def refusing(path, work):
    """A session whose writes fail, and which then ends."""
    with working(path) as session, closing(sqlite3.connect(path, isolation_level=None)) as raw:
        raw.execute("CREATE TRIGGER x BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'no'); END")
        assert not any(session.press(*key) for key in work) and session.saver.kept_aside
        raw.execute("DROP TRIGGER x")
        session.saver.stop()


def test_the_next_window_saves_what_earlier_ones_could_not_in_their_order(tmp_path):
    path = make_project(tmp_path)
    refusing(path, [(1, 0, 1), (1, 1, 1)])
    refusing(path, [(1, 1, -1)])
    with pytest.raises(SteprailError, match="never saved"):
        snapshots.forget(path)
    with Project(path, write=True) as project:
        assert (
            putting_back.on_opening(project).actions,
            putting_back.on_opening(project).actions,
        ) == (3, 0)
    assert stored_labels(path, 1) == [GOOD, BAD, None]


def test_a_label_that_waited_does_not_override_a_newer_one(tmp_path):
    path = make_project(tmp_path)
    refusing(path, [(1, 0, 1), (1, 1, 1)])
    with working(path) as session:
        session.press(1, 1, -1)
        putting_back.on_opening(session.project)
    assert stored_labels(path, 1) == [GOOD, BAD, None]
