"""Files that Excel, a virus scanner or a sync tool has open."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from making import make_project
from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.exporting import ExportOptions, export
from steprail.project.team import dealing, packing
from steprail.system import atomic
from steprail.system.preferences import Preferences
from systems import held, only_on_windows

CLOSE_IT = ": cannot be written: it is open in another program, such as Excel. Close it there."


@pytest.fixture
def pauses(monkeypatch):
    """The waits that were asked for. None is made."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def files(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text("old")
    return [tmp_path / name for name in "abc"]


def contents(folder):
    return {it.name: it.read_bytes() for it in folder.iterdir()}


def as_the_window(act):
    with ThreadPoolExecutor(1, initializer=atomic.never_wait_on_this_thread) as thread:
        return thread.submit(act).result()


@pytest.mark.parametrize(
    "change",
    [
        lambda path: atomic.write_text(path, "new"),
        lambda path: atomic.rename(path, path.with_name("other")),
        atomic.remove,
    ],
)
def test_a_moments_hold_is_waited_out(files, monkeypatch, change):
    with ExitStack() as scanner:
        scanner.enter_context(held(files[0]))
        waited = []
        monkeypatch.setattr(time, "sleep", lambda it: (waited.append(it), scanner.close()))
        change(files[0])
    assert waited and contents(files[0].parent).get("a") != b"old"


def test_a_long_hold_is_named_within_two_seconds(files, pauses):
    with held(files[0]), pytest.raises(SteprailError) as refusal:
        atomic.write_text(files[0], "new")
    assert str(refusal.value) == f"{files[0]}{CLOSE_IT}"
    assert 1 < sum(pauses) < 2
    assert contents(files[0].parent) == dict.fromkeys("abc", b"old")


def test_the_windows_thread_never_waits_for_one(files, pauses):
    with held(files[0]), pytest.raises(SteprailError, match="Close it"):
        as_the_window(lambda: atomic.write_text(files[0], "new"))
    assert not pauses


@only_on_windows("elsewhere a read-only file can be replaced")
def test_a_read_only_file_is_not_taken_for_an_open_one(files, pauses):
    assert atomic._is_a_hold(PermissionError(), files[0])
    files[0].chmod(0o444)
    assert not atomic._is_a_hold(PermissionError(), files[0])


@pytest.mark.parametrize("which", range(3))
def test_no_work_is_done_for_files_of_which_one_is_held(files, pauses, which):
    with (
        held(files[which]),
        pytest.raises(SteprailError, match=files[which].name + CLOSE_IT),
        atomic.replacing_together(files),
    ):
        pytest.fail("the work began")
    assert contents(files[0].parent) == dict.fromkeys("abc", b"old")


@pytest.mark.parametrize("links", [True, False], ids=["NTFS", "FAT"])
def test_a_hold_that_begins_at_the_last_instant_undoes_the_rest(files, pauses, monkeypatch, links):
    def refuse(*_, **__):
        raise PermissionError

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    files[0].unlink()
    monkeypatch.setattr(atomic, "_refuse_held", lambda _: None)
    with (
        held(files[2]),
        pytest.raises(SteprailError, match="c" + CLOSE_IT),
        atomic.replacing_together(files) as drafts,
    ):
        for draft in drafts.values():
            draft.write_text("new")
    assert contents(files[0].parent) == dict.fromkeys("bc", b"old")


@pytest.mark.parametrize("name", ["out.train.csv", "out.test.csv", "out.csv.card.md"])
def test_an_export_replaces_all_of_its_files_or_none(tmp_path, pauses, name):
    options, out = ExportOptions("csv", test_share=0.5, card=True), tmp_path / "out" / "out.csv"
    with Project(make_project(tmp_path)) as project:
        for file in export(project, out, options).files:
            file.write_text("old")
        with held(out.with_name(name)), pytest.raises(SteprailError, match=name + CLOSE_IT):
            export(project, out, options)
    assert list(contents(out.parent).values()) == [b"old"] * 3


def test_a_held_pack_is_named_and_nothing_is_dealt(tmp_path, pauses):
    def deal():
        plan = dealing.plan(project, dealing.DealOptions(annotators=["ann", "bo"]))
        return plan.round, packing.write_packs(project, plan, tmp_path / "packs")

    with Project(make_project(tmp_path), write=True) as project:
        _, (_, second) = deal()
        before = contents(second.parent)
        with held(second), pytest.raises(SteprailError, match=second.name + CLOSE_IT):
            deal()
        assert contents(second.parent) == before
        assert deal()[0] == 2


def test_the_windows_preferences_hold_at_once_and_are_written_when_they_can_be(
    steprail_home, pauses
):
    def stored():
        for thread in threading.enumerate():
            if thread.name == "preferences":
                thread.join()
        return json.loads(file.read_bytes())["user"]

    file, user = steprail_home / "preferences.json", Preferences()
    as_the_window(lambda: user.set(zoom=100, theme="dark"))
    assert stored() == {"zoom": 100, "theme": "dark"}
    with held(file):
        for zoom in (110, 120):
            as_the_window(lambda zoom=zoom: user.set(zoom=zoom))
        assert (Preferences().get("zoom", 0), stored()["zoom"]) == (120, 100)
        with pytest.raises(SteprailError, match="Close it"):
            user.settle()
    user.set(theme="light")
    assert stored() == {"zoom": 120, "theme": "light"}


def test_preferences_that_cannot_be_read_just_now_are_not_lost(monkeypatch):
    def refuse(path):
        raise atomic.Held(path)

    Preferences().set(theme="dark")
    with monkeypatch.context() as patch:
        patch.setattr(atomic, "read", refuse)
        assert Preferences().get("theme", "") == "dark"
        with pytest.raises(SteprailError, match="Close it"):
            Preferences().set(zoom=120)
    assert Preferences().all() == {"theme": "dark"}
