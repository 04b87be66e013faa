"""Projects wherever people keep them."""

import os
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import pytest

from making import make_project, stored_labels, working
from steprail.project import Project
from steprail.project.recovery import restoring
from steprail.project.sync.folder import sync
from steprail.project.team import packing
from steprail.store.file.connecting import uri_of
from steprail.system.atomic import scratch_folder
from systems import WINE, needs_odd_names, only_on_windows


def work_in(folder):
    """Everything that opens an SQLite file by its path."""
    folder.mkdir(parents=True, exist_ok=True)
    path = make_project(folder)
    with working(path) as session:
        assert session.press(1, 0, -1)
        session.snapshot()
        handed_in = packing.hand_in(session.project, folder / "stick")
    with Project(path, write=True) as project:
        project.db.compact()
        assert sync(project, folder / "sync").manifest["labels"] == 1
    for file in (path, handed_in, restoring.restore(path).path):
        assert stored_labels(file, 1)[0] == (-1, "typed")


@pytest.mark.parametrize(
    "name", ["100% %41 #1 a&b=c; Пётр 数", pytest.param("why?mode=ro", marks=needs_odd_names)]
)
def test_signs_that_mean_something_in_a_uri(tmp_path, name):
    work_in(tmp_path / name)
    assert [it.name for it in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    "name", [r"\\server\share\a.steprail", r"\\?\UNC\server\share\a#1", r"\\?\C:\a", r"C:\50%\a"]
)
def test_sqlite_is_given_no_server_and_the_name_as_windows_spells_it(name):
    uri = urlsplit(uri_of(PureWindowsPath(name)))
    assert (uri.netloc, unquote(uri.path), uri.query, uri.fragment) == ("", name, "", "")


@only_on_windows("only there has a path a prefix that lifts the limit of 260 characters")
def test_a_long_path(tmp_path, monkeypatch):
    if WINE:  # It cannot resolve a path of over 260 characters.
        monkeypatch.setattr(Path, "resolve", Path.absolute)
    work_in(Path(rf"\\?\{tmp_path}", "a" * 120, "b" * 120))


@only_on_windows("only there is a share a kind of path")
def test_a_share(tmp_path, monkeypatch):
    """Wine leads a share to a folder of its prefix, which the test makes."""
    if not (prefix := os.environ.get("WINECONFIGDIR")):
        pytest.skip("only under Wine can a test make a share of its own")
    top = Path(prefix.removeprefix("\\??\\"), "dosdevices", "unc", "steprail-test", "share")
    top.mkdir(parents=True, exist_ok=True)
    # Wine resolves it to that folder, where Windows resolves even a mapped drive to the share.
    monkeypatch.setattr(Path, "resolve", Path.absolute)
    with scratch_folder(inside=top) as folder:
        work_in(Path(r"\\steprail-test\share", folder.name))
