"""The demo's tour and the manual."""

import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

import teams
from making import make_project
from steprail.project import Project
from steprail.project.demo import TourProgress, prepare_demo, prepare_tour
from steprail.system.paths import bundled
from steprail.ui.actions.menus import ACTIONS
from steprail.ui.help.manual_dialog import ManualDialog, topics
from steprail.ui.help.stops import ENDING, STOPS
from steprail.ui.help.tour import Tour


@pytest.fixture
def visitor(sit):
    return sit(prepare_demo())


def tour_of(expert):
    return expert.workspace.findChild(Tour)


def saying(expert):
    return re.sub("<[^>]+>|&nbsp;", "", tour_of(expert).words.text())


def test_the_whole_tour_by_the_keys_that_it_names(visitor, tmp_path, qtbot):
    tour, state, stick = tour_of(visitor), visitor.window.state, tmp_path / "stick"
    stick.mkdir()

    def at(name, keys):
        assert tour.stop.name == name and tour.stop.case in ("", state.sheet.trace.id)
        for key in keys.split():
            qtbot.wait(40)  # A step has to be painted before it counts as seen.
            visitor.press(key)

    def choose_the_stick(dialog):
        visitor.target.setText(str(stick))
        dialog.accept()

    qtbot.waitUntil(lambda: state.sheet.suggestion(2).judge == "checker")
    at("label", "1 1")
    at("confirm", "Enter")
    assert -1 not in map(state.sheet.verdict, (3, 4, 5))  # The tour has them called correct.
    at("range", "Shift+Down Shift+Down 1")
    at("image", "+")
    at("wrong words", "1 Shift+W 1 6 . 2 Enter")
    at("clinical", "3 3 1")
    at("find", "Ctrl+F")
    visitor.type("by email")
    at("find", "Escape 1")
    at("legal", "3 1 3")
    at("where from", "1 1 W")
    at("agent", "Escape 3 3")
    done = visitor.in_dialog((QFileDialog, choose_the_stick), (QMessageBox, QMessageBox.accept))
    at("hand in", "Ctrl+Shift+H")
    done()
    assert tour.stop is None and "whole job" in saying(visitor)
    handed_in = teams.rewards(stick / "demo.steprail", "ann")
    assert handed_in["gcd"] == [1, 1, -1, 1, 1, 1] and handed_in["legal"] == [1, -1, 1, -1]
    assert handed_in["clinical"] == [1, -1, -1, 1]
    qtbot.waitUntil(lambda: visitor.workspace.background.idle)
    visitor.command("Take the tour")
    assert visitor.window.state.project.path.name == "demo-2.steprail"
    assert tour_of(visitor).stop is STOPS[0]
    assert teams.rewards(visitor.path, "ann") == handed_in


def test_a_cancelled_hand_in_does_not_end_it(visitor):
    for _ in range(2 * len(STOPS)):
        if tour_of(visitor).stop is not STOPS[-1]:
            visitor.press("F2")
    done = visitor.in_dialog((QFileDialog, QFileDialog.reject))
    visitor.press("Ctrl+Shift+H")
    done()
    assert tour_of(visitor).stop is STOPS[-1] and not any(visitor.labels(1))


def test_it_names_the_persons_own_keys_and_follows_them_about(visitor):
    assert "press 1 twice" in saying(visitor)
    visitor.window.keymap.bind("label.correct", "F7")
    assert "press F7 twice" in saying(visitor)
    visitor.window.keymap.bind("label.neutral", "F7")
    assert "press Label > Correct twice" in saying(visitor).replace("&gt;", ">")
    visitor.press("] ]")
    assert tour_of(visitor).stop.case == "legal"
    visitor.press("] ] ]")
    assert "goes on in “gcd”" in saying(visitor)
    QTest.mouseClick(tour_of(visitor).onward, Qt.MouseButton.LeftButton)
    visitor.arrived()
    visitor.press("3")
    assert visitor.labels(1)[0] == (-1, "overridden")


def test_it_can_be_left_for_good_and_taken_up_again(visitor, sit, qtbot):
    visitor.press("1 1 Shift+F2")
    assert tour_of(visitor).isHidden()
    qtbot.waitUntil(lambda: visitor.workspace.background.idle)
    visitor.window.close()
    again = sit(prepare_demo())
    assert tour_of(again).isHidden()
    again.command("Take the tour")
    assert tour_of(again).isVisible() and tour_of(again).stop.name == "confirm"


def test_no_other_project_has_one_and_a_demo_from_before_is_kept(sit, tmp_path, steprail_home):
    (steprail_home / "demo").mkdir()
    old = make_project(tmp_path).rename(steprail_home / "demo" / "demo.steprail")
    assert prepare_demo(old) == old and not tour_of(sit(old))
    with Project(prepare_tour()) as project:
        assert project.path != old and TourProgress.of(project) == TourProgress()
        cases = {it.trace.id: it.trace for it in project.records()}
    assert all("invented" in cases[it].problem for it in ("clinical", "legal", "agent"))
    assert cases["clinical"].images[0].sha256 and cases["legal"].documents


def test_the_manual_and_the_tour_name_only_actions_that_exist_and_no_key():
    text = "\n".join([*topics().values(), ENDING, *(it.words for it in STOPS)])
    named = {*re.findall(r"\{(.*?)\}", text), *(name for it in STOPS for name in it.actions)}
    assert len(named) > 30 and named - ACTIONS.keys() == set()
    assert not re.search(r"Ctrl\+|Shift\+|Alt\+|`", text)


def test_the_manual_opens_with_no_project_and_is_read_by_keys(sit):
    expert, pages = sit(None), []
    expert.window.keymap.bind("view.guidelines", "F9")

    def read(dialog):
        for _ in topics():
            pages.append(dialog.page.toPlainText())
            expert.press("Down")
        expert.press("Escape")

    done = expert.in_dialog((ManualDialog, read))
    expert.press("Shift+F1")
    done()
    assert [it.split("\n")[0] for it in pages] == list(topics())
    assert "pressing F9" in " ".join(pages[0].split())
    assert not re.search(r"[{}`*]|!\[", "".join(pages))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_manual_shows_its_pictures_in_the_windows_theme(sit, theme):
    window = sit(None).window
    window.look.set_theme(theme)
    dialog, seen = ManualDialog(window), set()
    dialog.show()
    for row, text in enumerate(topics().values()):
        dialog.contents.setCurrentRow(row)
        document = dialog.page.document()
        assert document.toPlainText().count("\ufffc") == text.count("![")
        for name in re.findall(r"pictures/(.+)\.png", text):
            picture = document.resource(QTextDocument.ResourceType.ImageResource, QUrl(name))
            assert 200 < picture.width() <= dialog.page.viewport().width()
            assert (picture.scaled(1, 1).pixelColor(0, 0).lightness() < 128) == (theme == "dark")
            seen.add(name)
    dialog.reject()
    assert seen == {
        it.stem.removesuffix("-dark") for it in bundled("resources", "pictures").iterdir()
    }


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "“Neutral” means: harmless, but it moves nothing forward. A valid step that builds"),
        ({"neutral_meaning": "<b>true</b> but idle"}, "means: <b>true</b> but idle."),
        ({"carried_error": "incorrect", "reward_labels": "Ok,Idle,Bad"}, "error is “Bad”."),
        ({"mode": "first_error", "allow_neutral": False}, "^Mark only the first error"),
    ],
)
def test_the_projects_own_rules_are_in_view(sit, tmp_path, settings, words):
    line = sit(make_project(tmp_path, **settings)).workspace.reminder
    assert line.isVisible() and re.search(words, " ".join(line.text().split()))
