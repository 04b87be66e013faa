import shutil
import sqlite3
from contextlib import closing

import pytest

from making import make_project, stored_labels
from steprail.domain import label_actions
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward
from steprail.project import Project
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.store.schema import tables


def label(labeller, index, reward):
    events = label_actions.mark(labeller.sheet(1), index, reward, labeller.project.settings)
    labeller.do(UndoEntry("label", 1, index, events))


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_the_migrations_build_the_declared_tables(tmp_path):
    with Project(tmp_path / "p.steprail", create=True) as project, project.db.read() as connection:
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%search%'"
        assert {it for (it,) in connection.execute(listed)} == {*tables.TABLES, "alembic_version"}
        for name, table in tables.TABLES.items():
            found = connection.execute(f"PRAGMA table_info({name})").fetchall()
            kinds = [
                (it[1], it[2].lower().replace("float", "real") + ("" if it[3] else "?"))
                for it in found
            ]
            assert kinds == list(table.columns.items())
            assert [it[1] for it in found if it[5]] == list(table.columns)[: table.key]


def test_events_are_only_appended_and_undo_is_one_more(tmp_path):
    path = make_project(tmp_path)
    with Project(path, write=True) as project:
        labeller = Labeller(project, "ann")
        label(labeller, 0, Reward.CORRECT)
        label(labeller, 0, Reward.INCORRECT)
        labeller.undo()
    assert sql(path, "SELECT counter, reward FROM events") == [(1, 1), (2, -1), (3, 1)]
    assert stored_labels(path, 1)[0] == (1, "typed")
    for statement in ("DELETE FROM events", "UPDATE events SET reward = 0"):
        with pytest.raises(sqlite3.IntegrityError, match="only ever appended"):
            sql(path, statement)


def test_a_copy_of_an_open_project_is_whole(tmp_path):
    path = make_project(tmp_path)
    with Project(path, write=True) as project:
        label(Labeller(project, "ann"), 1, Reward.INCORRECT)
        copy = shutil.copy(path, tmp_path / "stick.steprail")
    assert stored_labels(copy, 1) == [None, (-1, "typed"), None]


def test_one_writer_and_many_readers(tmp_path):
    path = make_project(tmp_path)
    with Project(path, write=True), Project(path) as reader:
        with pytest.raises(SteprailError, match="already open"):
            Project(path, write=True)
        with pytest.raises(SteprailError, match="readonly"):
            reader.configure({"mode": "first_error"})
    with Project(path, write=True) as project:
        assert project.settings.mode == "per_step"


def newer(path):
    sql(path, "UPDATE alembic_version SET version_num = '9999'")


def foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "newer Steprail"),
        (foreign, "not a Steprail project"),
        (lambda path: path.write_text("some notes\n" * 50), "not a Steprail project"),
        (lambda path: path.write_bytes(b""), "not a Steprail project"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
    ],
)
def test_what_is_not_ours_to_open_is_refused_untouched(tmp_path, spoil, message):
    path = make_project(tmp_path)
    spoil(path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(SteprailError, match=f"work.steprail.*{message}"):
        Project(path, create=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
