"""A project file from someone else is data."""

import json
import pickle
import sqlite3
from contextlib import closing

import pytest

from making import make_project, steprail, stored_labels
from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.prelabel import model_choice
from steprail.project.recovery import restoring, snapshots
from systems import needs_symlinks


def sql(path, script, *values):
    with closing(sqlite3.connect(path, isolation_level=None)) as raw:
        raw.execute(script, values) if values else raw.executescript(script)


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


FORGER = """CREATE TRIGGER forge AFTER INSERT ON progress BEGIN INSERT INTO events VALUES
    (NULL, 9, randomblob(16), 1, 'ann', 'label', 0, 10, 1, 'typed', NULL, NULL); END"""


@pytest.mark.parametrize(
    ("script", "culprit"),
    [
        (FORGER, "trigger 'forge' is not Steprail's"),
        ("DROP TRIGGER events_refuse_delete", "trigger 'events_refuse_delete' is missing"),
        ("CREATE VIEW v AS SELECT load_extension('x')", "view 'v'"),
        (
            "DROP TABLE properties; CREATE VIEW properties AS WITH RECURSIVE n(name, value) AS "
            "(SELECT 1, 1 UNION ALL SELECT 1, 1 FROM n) SELECT * FROM n",
            "'properties'",
        ),
        ("ALTER TABLE traces ADD COLUMN x DEFAULT 1 CHECK (x > 0)", "table 'traces'"),
        ("CREATE VIRTUAL TABLE more USING fts5(a)", "table 'more'"),
        ("CREATE INDEX i ON events (length(annotator))", "index 'i'"),
    ],
)
def test_someone_elses_sql_is_refused_and_left_behind_by_a_salvage(tmp_path, script, culprit):
    path = make_project(tmp_path)
    sql(path, script)
    before = files(tmp_path)
    for write in (False, True):
        with pytest.raises(SteprailError, match=f"another program changed.*{culprit}"):
            Project(path, write=write)
    assert files(tmp_path) == before
    rescued = restoring.salvage(path)
    assert rescued.traces == 3 and stored_labels(rescued.path, 1) == [None] * 3


def test_paths_in_the_file_are_never_followed(tmp_path, steprail_home):
    folder = tmp_path / "a" / "b"
    folder.mkdir(parents=True)
    path, elsewhere = make_project(folder), str(tmp_path / "elsewhere")
    wishes = {"sync_folder": elsewhere, "model": elsewhere, "endpoint": elsewhere}
    for name, value in {**wishes, "settings": wishes, "project_id": "../../../elsewhere"}.items():
        sql(path, "INSERT OR REPLACE INTO properties VALUES (?, ?)", name, json.dumps(value))
    with Project(path, write=True) as project:
        assert project.local.get("sync_folder", "") == "" and not model_choice.chosen_model(project)
        taken = snapshots.take_snapshot(project, "merge")
    assert taken.parent.parent == steprail_home / "snapshots" == taken.resolve().parent.parent
    assert {file.parent for file in files(tmp_path)} == {folder}


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("column", ["traces SET meta", "traces SET extras", "properties SET value"])
def test_a_pickle_is_only_a_malformed_row(tmp_path, column):
    path = make_project(tmp_path)
    sql(path, f"UPDATE {column} = ?", pickle.dumps(Toucher(tmp_path / "touched")))
    with pytest.raises(SteprailError, match="damaged"):
        Project(path)
    assert not (tmp_path / "touched").exists()


@needs_symlinks
@pytest.mark.parametrize("ending", [".lock", "-journal", "-wal", "-shm"])
def test_a_link_beside_the_project_is_not_written_through(tmp_path, ending):
    path, precious = make_project(tmp_path), tmp_path / "precious.txt"
    precious.write_text("mine")
    path.with_name(path.name + ending).symlink_to(precious)
    with pytest.raises(SteprailError, match="not an ordinary file"):
        Project(path, write=True)
    assert precious.read_text() == "mine"


def test_a_journal_cannot_name_a_file_to_delete(tmp_path):
    path, precious = make_project(tmp_path), tmp_path / "precious.txt"
    precious.write_text("mine")
    name, magic = bytes(precious), bytes.fromhex("d9d505f920a163d7")
    ending = name + len(name).to_bytes(4) + sum(name).to_bytes(4) + magic
    path.with_name(f"{path.name}-journal").write_bytes(magic.ljust(1024, b"\0") + ending)
    assert "did not write this journal" in steprail("status", path, ok=False).stderr
    assert precious.read_text() == "mine"


def test_a_file_left_in_wal_mode_is_one_file_again_once_opened(tmp_path):
    path = make_project(tmp_path)
    sql(path, "PRAGMA journal_mode=WAL")
    with Project(path, write=True) as project:
        project.configure({"seed": 5})
        assert not path.with_name(f"{path.name}-wal").exists()
    assert path.read_bytes()[18:20] == b"\1\1"
