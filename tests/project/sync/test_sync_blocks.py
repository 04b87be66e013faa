"""A sync that copies what has not changed writes the same folder as one that starts afresh."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import leading
import teams
from steprail.domain import label_actions
from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.project.recovery import snapshots
from steprail.project.sync import blocks as sync_blocks
from steprail.project.sync.folder import LABELS, NAMES, TRAINING, SyncOptions, sync
from steprail.project.team import dealing
from steprail.store.recovery.snapshots import SYNC_CACHE, root
from steprail.store.team import deals

PEOPLE = ("ann", "bo", "Ann", "cy")
COUNT = 8


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(sync_blocks, "BLOCK_TRACES", 3)


def start(folder):
    path = folder / "job.steprail"
    Project(path, create=True).close()
    teams.add(path, teams.records(COUNT - 2, labels=[1, -1], subject="sums"), "bo")
    teams.add(path, teams.records(2, prefix="u"))
    for number in (1, 4, 7):
        teams.label(path, "ann", number, 1, 0)
    return path


@pytest.fixture
def path(tmp_path):
    return start(tmp_path)


def synced(path, options=SyncOptions(), to="out"):  # noqa: B008
    with Project(path) as project:
        report = sync(project, path.with_name(to), options=options)
    return report, {name: (path.with_name(to) / name).read_bytes() for name in NAMES}


def afresh(path, options=SyncOptions()):  # noqa: B008
    """In one block, on a computer that has never synced."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPRAIL_HOME", home)
        patch.setattr(sync_blocks, "BLOCK_TRACES", 1000)
        return synced(path, options, "afresh")


def spoil(file, how):
    """Changing a byte leaves the size and the time as they were."""
    if file.exists():
        data, before = file.read_bytes(), file.stat()
        middle = len(data) // 2
        changed = data[:middle] + b"#" + data[middle + 1 :]
        file.write_bytes([changed, data[:middle], data + b"{}\n", b""][how % 4])
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


class Changes:
    """Each method takes a person and a trace's number, which also picks among its variants."""

    def __init__(self, path):
        self.path, self.options = path, SyncOptions()
        self._older = teams.copy(path, "older")

    def is_erased(self, number):
        return teams.rows(self.path, "SELECT text FROM traces WHERE number = ?", number) == [("",)]

    def _id(self, number):
        return teams.ids(self.path)[number - 1]

    def _record(self, number, **fields):
        return [teams.records(number + 1, **fields)[number - 1]]

    def label(self, name, number):
        teams.label(self.path, name, number, *[(1, -1), (None, 0), (-1,)][number % 3])

    def clear(self, name, number):
        leading.act(self.path, name, number, lambda it, rule: label_actions.clear(it, 0, rule))

    def recut(self, name, number):
        leading.act(self.path, name, number, lambda it, rule: label_actions.merge(it, 0, rule))
        teams.label(self.path, name, number, 1)

    def note(self, name, number):
        leading.note(self.path, name, number, 0, tags=("logic",), comment=name)

    def flag(self, name, number):
        leading.flag(self.path, name, number, ("flagged", "skipped", "")[number % 3])

    def release(self, name, number):
        leading.flag(self.path, name, number)
        synced(self.path, self.options)
        leading.release(self.path, self._id(number))

    def withdraw(self, name, number):
        leading.withdraw(self.path, self._id(number))

    def put_back(self, name, number):
        leading.put_back(self.path, *teams.ids(self.path))

    def erase(self, name, number):
        leading.erase(self.path, self._id(number))

    def rename(self, name, number):
        leading.rename(self.path, name, ("dee", "bo")[number % 2])

    def import_traces(self, name, number):
        teams.add(self.path, teams.records(number, prefix="new", labels=[1, 1]), name)

    def import_gold(self, name, number):
        teams.add(self.path, self._record(number, labels=[-1, -1]), "key", gold=True)

    def take_back(self, name, number):
        with Project(self.path) as project:
            batch = project.batches()[-1].name
        leading.withdraw(self.path, batch=[batch])

    def send_back(self, name, number):
        with Project(self.path, write=True) as project:
            dealing.send_back(project, [name], [number], "Look again.")

    def merge(self, name, number):
        teams.label(self._older, name, number, 0, 1)
        teams.merge(self.path, self._older)

    def replace_project(self, name, number):
        newer = teams.copy(self.path, "newer")
        teams.label(self._older, name, number, -1)
        shutil.copyfile(self._older, self.path)
        newer.replace(self._older)

    def configure(self, name, number):
        changes = {"mode": "first_error"}, {"excluded_annotators": [name]}, {"mode": "per_step"}
        with Project(self.path, write=True) as project:
            project.configure(changes[number % 3])

    def choose(self, name, number):
        scope = Scope.of(where=["subject=sums"] if name == "bo" else [])
        self.options = SyncOptions(scope, with_gold=number % 2 == 0, internal=number > 4)

    def spoil_rows(self, name, number):
        spoil(self.path.with_name("out") / (LABELS, TRAINING)[number > 4], number)

    def lose_a_file(self, name, number):
        (self.path.with_name("out") / NAMES[number % len(NAMES)]).unlink(missing_ok=True)

    def spoil_cache(self, name, number):
        for file in root().rglob(SYNC_CACHE):
            spoil(file, number)


KINDS = [name for name in vars(Changes) if not name.startswith(("_", "is_"))]
CHANGE = st.tuples(st.sampled_from(KINDS), st.sampled_from(PEOPLE), st.integers(1, COUNT))


@settings(max_examples=12, phases=[Phase.generate])  # Shrinking would take minutes.
@given(st.lists(st.lists(CHANGE, min_size=1, max_size=3), min_size=3, max_size=6))
def test_after_any_changes_the_folder_is_that_of_a_full_sync(rounds):
    with tempfile.TemporaryDirectory() as folder:
        changes = Changes(start(Path(folder)))
        synced(changes.path)
        for between_syncs in rounds:
            for kind, name, number in between_syncs:
                if not changes.is_erased(number):
                    with suppress(SteprailError):
                        getattr(changes, kind)(name, number)
            assert synced(changes.path, changes.options) == afresh(changes.path, changes.options)


@pytest.mark.parametrize("kind", KINDS)
def test_each_change_is_noticed_by_itself(path, kind):
    changes = Changes(path)
    synced(path)
    getattr(changes, kind)("ann", 4)
    assert synced(path, changes.options) == afresh(path, changes.options)


def test_one_label_has_one_block_read_and_no_change_has_nothing_written(path, monkeypatch):
    def identities():
        return [(it.stat().st_ino, it.stat().st_mtime_ns) for it in path.with_name("out").iterdir()]

    def read(project, numbers):
        numbers_read.extend(numbers)
        return real_read(project, numbers)

    first, before = synced(path), identities()
    numbers_read, real_read = [], Project.read
    monkeypatch.setattr(Project, "read", read)
    assert synced(path) == first and identities() == before
    teams.label(path, "a newcomer", 5, 1)
    synced(path)
    assert numbers_read == [4, 5, 6]


def test_a_copy_with_as_many_events_and_the_same_last_one_is_told_apart(path):
    other = teams.copy(path, "other")
    for file, reward in ((path, 1), (other, -1)):
        teams.add(file, teams.records(1, labels=[reward, 1]), "cy")
        teams.add(file, teams.records(1, prefix="last", labels=[1, 1]), "cy")
    synced(path)
    shutil.copyfile(other, path)
    assert synced(path) == afresh(path)


def test_what_changes_during_a_sync_and_changes_back_leaves_no_stale_row(path, monkeypatch):
    def deal(state):
        [(key,)] = teams.rows(path, "SELECT key FROM traces WHERE number = 1")
        with Project(path, write=True) as project, project.db.write() as connection:
            deals.save(connection, [deals.Deal("ann", key, 1, state)])

    def read(project, numbers):
        deal(deals.State.SENT_BACK)
        return real_read(project, numbers)

    real_read = Project.read
    with monkeypatch.context() as patch:
        patch.setattr(Project, "read", read)
        synced(path)
    deal(deals.State.ANSWERED)
    assert synced(path) == afresh(path)


def test_the_cache_holds_no_text_and_goes_with_an_erasure_or_when_forgotten(path):
    leading.note(path, "ann", 1, 0, comment="A private remark")
    leading.flag(path, "ann", 4, reason="A private reason")
    synced(path)
    [cache] = root().rglob(SYNC_CACHE)
    assert not any(leading.holding(it, cache) for it in ("private", "Problem", "two sentences"))
    leading.erase(path, "t0")
    assert not cache.exists()
    synced(path)
    assert cache.exists()
    snapshots.forget(path)
    assert not cache.exists()


def test_syncing_a_moved_project_does_not_hide_its_snapshots(path):
    with Project(path, write=True) as project:
        snapshots.take_snapshot(project, "merge")
    before = snapshots.snapshots_of(path)
    (path.parent / "moved").mkdir()
    moved = path.rename(path.parent / "moved" / path.name)
    synced(moved)
    assert snapshots.snapshots_of(moved) == before != []
