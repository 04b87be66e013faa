import sqlite3

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from making import TRACES, make_project, suggest
from steprail.domain.labels import Reward, Suggestion
from steprail.project.labelling import focus_badge
from systems import WINDOWS

NONE, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def path(tmp_path):
    path = make_project(tmp_path)
    suggest(path, 1, [1, 1, -1])
    return path


def send(expert, text, modifiers=NONE, scan_code=0, key=None, repeat=False):
    key = key or ord(text.upper())
    if scan_code and WINDOWS:
        scan_code -= 8  # These are X's codes, which add 8 to the keyboard's own.
    event = QKeyEvent(QEvent.Type.KeyPress, key, modifiers, scan_code, 0, 0, text, repeat)
    QApplication.sendEvent(expert.target, event)


def test_each_key_records_how_the_label_came_to_be(sit, path):
    expert = sit(path)
    expert.press("Enter 3 3 2 Enter")
    assert expert.labels(1) == [(1, "confirmed"), (-1, "overridden"), (-1, "confirmed")]
    assert expert.labels(2) == [(0, "typed"), None]
    assert expert.place == (2, 1)
    assert expert.workspace.status.progress.text() == "1 of 2 verified"
    assert expert.sheet(1).label(1).shown.reward == 1


def test_looking_at_suggestions_labels_nothing(sit, path):
    expert = sit(path)
    expert.press("j j k ] [ n e u o Enter Shift+A 0 1")
    assert expert.labels(1) == [None] * 3


def test_accept_all_keeps_a_persons_label_and_is_one_undo(sit, path):
    expert = sit(path)
    expert.press("3 Shift+A")
    assert expert.labels(1) == [(-1, "overridden"), (1, "accepted_all"), (-1, "accepted_all")]
    expert.press("] Ctrl+Z")
    assert expert.labels(1) == [(-1, "overridden"), None, None]
    assert expert.place == (1, 1)
    expert.press("Ctrl+Shift+Z")
    assert expert.labels(1)[2] == (-1, "accepted_all")


def test_b_goes_back_to_the_error_across_traces(sit, path):
    expert = sit(path)
    expert.press("End 3 b t 1 2 Enter")
    assert expert.sheet(1).note(2).tags == ("arithmetic", "algebra")
    assert expert.labels(1)[2] == (-1, "confirmed")


def test_enter_does_not_take_back_an_override(sit, path):
    expert = sit(path)
    expert.press("3 k Enter")
    assert (expert.labels(1)[0], expert.place) == ((-1, "overridden"), (1, 1))


def test_first_error_mode(sit, tmp_path):
    expert = sit(make_project(tmp_path, mode="first_error"))
    expert.press("1")
    assert expert.labels(1) == [None] * 3
    expert.press("3")
    assert expert.labels(1) == [(1, "implied"), (-1, "typed"), (-1, "implied")]
    expert.press("Home 3")
    assert expert.labels(1) == [(-1, "typed"), (-1, "implied"), (-1, "implied")]
    expert.read("Ctrl+Z n 0")
    assert expert.labels(1)[:2] == [(1, "implied"), (-1, "typed")]
    assert expert.labels(2) == [(1, "implied")] * 2


def test_first_error_mode_leaves_no_trace_or_step_behind(sit, tmp_path):
    expert = sit(make_project(tmp_path, mode="first_error"))
    expert.press("1 1 1 1")
    assert expert.place == (1, 2)
    expert.press("3 n")
    assert expert.place == (2, 0)
    expert.press("[ Backspace")
    assert expert.labels(1) == [(1, "implied"), (1, "implied"), (-1, "typed")]


def test_confirming_an_error_in_the_last_step_leaves_no_step_behind(sit, tmp_path):
    path = make_project(tmp_path, mode="first_error")
    suggest(path, 1, [1, 1, -1])
    expert = sit(path)
    expert.press("End Enter n")
    assert expert.place == (2, 0)


def test_neutral_can_be_turned_off(sit, tmp_path):
    expert = sit(make_project(tmp_path, allow_neutral=False))
    expert.press("2")
    assert (expert.labels(1), expert.place) == ([None] * 3, (1, 0))
    assert "no neutral" in expert.workspace.status.message.text()


@pytest.mark.parametrize(("required", "place"), [(True, (1, 1)), (False, (2, 0))])
def test_a_trace_with_unverified_suggestions_is_unfinished_if_so_set(
    sit, tmp_path, required, place
):
    path = make_project(tmp_path, require_verification=required)
    suggest(path, 1, [1, 1, 1])
    expert = sit(path)
    expert.press("Enter")
    expert.window.close()
    assert sit(path).place == place


def test_no_key_is_dropped_however_fast(sit, tmp_path):
    records = [{"id": str(n), "problem": "p", "steps": ["a", "b", "c"]} for n in range(40)]
    expert = sit(make_project(tmp_path, records))
    expert.press("1 2 3 " * 40)
    expected = [(1, "typed"), (0, "typed"), (-1, "typed")]
    assert [expert.labels(n) for n in range(1, 41)] == [expected] * 40


def test_a_held_key_moves_but_never_labels(sit, path):
    expert = sit(path)
    send(expert, "1", repeat=True)
    send(expert, "\r", key=Qt.Key.Key_Return, repeat=True)
    send(expert, "j", repeat=True)
    assert (expert.labels(1), expert.place) == ([None] * 3, (1, 1))


def test_a_badge_in_focus_is_never_replaced_and_a_new_one_must_be_seen(sit, path, monkeypatch):
    monkeypatch.setattr(focus_badge, "GLANCE_SECONDS", 3600)
    expert = sit(path)
    state = expert.window.state
    state.take_suggestions(1, [(state.sheet.steps[0].span, Suggestion("critic", Reward.INCORRECT))])
    expert.press("Enter ]")
    state.take_suggestions(2, [(state.sheet.steps[0].span, Suggestion("quick", Reward.CORRECT))])
    expert.press("Enter 1")
    assert (expert.labels(1)[0], expert.labels(2)) == ((1, "confirmed"), [(1, "typed"), None])


def test_context_is_passed_over(sit, tmp_path):
    kinds = ["user", "tool_call", "observation", "answer"]
    steps = [{"text": f"the {kind}", "kind": kind} for kind in kinds]
    expert = sit(make_project(tmp_path, [{"problem": "p", "steps": steps}, TRACES[0]]))
    expert.press("1 3")
    assert expert.labels(1) == [None, (1, "typed"), None, (-1, "typed")]


@pytest.mark.parametrize("scan_codes", [True, False])
def test_azerty_and_cyrillic(sit, path, scan_codes):
    expert = sit(path)
    send(expert, "&", scan_code=10 * scan_codes)
    send(expert, "3", SHIFT, scan_code=12 * scan_codes)
    send(expert, "Q", SHIFT, scan_code=38 * scan_codes)  # Where a US keyboard has A.
    assert expert.labels(1) == [(1, "confirmed"), (-1, "overridden"), None]
    send(expert, "Ф", SHIFT, scan_code=38 * scan_codes)
    send(expert, "ъ", scan_code=35 * scan_codes)
    send(expert, "о", scan_code=44 * scan_codes)
    assert (expert.labels(1)[2], expert.place) == ((-1, "accepted_all"), (2, 1))


def test_the_mouse_can_label_and_hover_gives_the_reasons(sit, path):
    expert = sit(path)
    steps = expert.workspace.steps
    top = QPointF(0, dict(steps.in_view())[2])
    tip = steps.tip_at(steps.card(2).badge.center() + top)
    assert tip == "Suggested: Incorrect, 90% confident\n<b>why</b>"
    button = steps.card(2).buttons[Reward.NEUTRAL].center() + top
    QTest.mouseClick(steps.viewport(), Qt.MouseButton.LeftButton, pos=button.toPoint())
    assert expert.labels(1) == [None, None, (0, "overridden")]


def test_a_failed_write_says_so_and_is_saved_later(sit, path, qtbot):
    expert = sit(path)
    outside = sqlite3.connect(path, isolation_level=None)
    outside.execute(
        "CREATE TRIGGER x BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'no room'); END"
    )
    expert.press("1 3")
    qtbot.waitUntil(lambda: expert.workspace.status.saved.text() == "NOT SAVED")
    assert (
        expert.workspace.alarm.isVisible()
        and "Your labels are kept" in expert.workspace.alarm.text()
    )
    outside.execute("DROP TRIGGER x")
    outside.close()
    assert expert.labels(1) == [(1, "confirmed"), (-1, "overridden"), None]
    qtbot.waitUntil(expert.workspace.alarm.isHidden)


def test_another_persons_labels_are_not_shown(sit, path):
    first = sit(path, "first")
    first.press("3 3 3")
    first.window.close()
    second = sit(path, "second")
    assert (second.place, second.window.state.sheet.work.labels) == ((1, 0), {})
