import errno
import os
import threading
from pathlib import Path

import pytest

from making import make_project
from steprail.system.preferences import Preferences


@pytest.fixture
def recent(tmp_path):
    """Three projects, the newest first, in folders with these names."""
    paths = {}
    for name in ("share", "stick", "disk"):
        (tmp_path / name).mkdir()
        paths[name] = make_project(tmp_path / name)
    Preferences().set(recent=[str(path) for path in paths.values()])
    return paths


def before_each_look_at(path, act, monkeypatch):
    real = os.stat

    def stat(asked, **options):
        if str(asked) == str(path):
            act()
        return real(asked, **options)

    monkeypatch.setattr(os, "stat", stat)


@pytest.fixture
def share_answers(recent, monkeypatch):
    """Until it is set, a look at the project on the share hangs."""
    answers = threading.Event()

    def hang():
        assert threading.current_thread() is not threading.main_thread()
        answers.wait()

    before_each_look_at(recent["share"], hang, monkeypatch)
    yield answers
    answers.set()


def wait_for_list(expert, folders):
    listing = expert.window.centralWidget().recent

    def listed():
        lines = (listing.item(row).text() for row in range(listing.count()))
        return [Path(line.partition("\n")[2]).name for line in lines]

    expert.qtbot.waitUntil(lambda: listed() == folders)


def test_an_unreachable_share_holds_up_neither_the_window_nor_the_other_projects(
    sit, recent, share_answers
):
    expert = sit(None)
    wait_for_list(expert, ["stick", "disk"])
    expert.press("Enter")
    assert expert.window.state.project.path == recent["stick"]
    assert expert.window.close()


@pytest.mark.parametrize(("keys", "opened"), [("", "share"), ("Down", "disk")])
def test_a_slow_share_takes_its_place_and_leaves_a_choice_alone(
    sit, recent, share_answers, monkeypatch, keys, opened
):
    expert = sit(None)
    wait_for_list(expert, ["stick", "disk"])
    expert.press(keys)
    share_answers.set()
    wait_for_list(expert, ["share", "stick", "disk"])
    chosen = []
    monkeypatch.setattr(expert.window, "open", chosen.append)
    expert.press("Enter")
    assert chosen == [recent[opened]]


def test_a_project_that_is_gone_or_may_not_be_read_is_not_listed(sit, recent, monkeypatch):
    def refuse():
        raise PermissionError(errno.EACCES, "Permission denied")

    recent["stick"].unlink()
    before_each_look_at(recent["share"], refuse, monkeypatch)
    wait_for_list(sit(None), ["disk"])
