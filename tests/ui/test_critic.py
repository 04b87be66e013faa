"""The critic, the judges' standing and hidden suggestions, in the window."""

import shutil

from PySide6.QtWidgets import QPushButton

from making import make_project, suggest, sums
from steprail.project import Project
from steprail.project.critic.background import CriticJob
from steprail.project.prelabel import model_choice
from steprail.ui.critic.critic_actions import offer_hiding
from steprail.ui.widgets.offer import Offer
from systems import kill


def test_the_critic_takes_over_in_the_background_but_not_under_the_finger(
    sit, read_sums, tmp_path, qtbot
):
    path = shutil.copy(read_sums, tmp_path / "work.steprail")
    suggest(path, 1, [1, 1], judge="deliberate")
    expert = sit(path)
    state, details = expert.window.state, expert.workspace.details
    before = state.suggestion(0)
    qtbot.waitUntil(lambda: any(it.judge == "critic" for it in state.sheet.suggestions[0, 12]))
    assert state.suggestion(0) == before and before.judge != "critic"
    right = [it for it in range(2) if state.sheet.trace.meta["rewards"][it] > 0]
    expert.press("J" if right[0] else "J K")
    assert state.suggestion(state.index).judge == "critic"
    qtbot.waitUntil(lambda: "The critic has taken over" in details.view.toPlainText())
    assert expert.labels(1) == [None, None]


def test_an_unproven_judge_says_so_beside_its_suggestion(sit, tmp_path, qtbot):
    path = make_project(tmp_path)
    suggest(path, 1, [1, 1, 1])
    expert = sit(path)
    qtbot.waitUntil(
        lambda: "unproven on this project" in expert.workspace.details.view.toPlainText()
    )


def test_hiding_is_offered_once_and_a_hidden_suggestion_gives_a_typed_label(sit, tmp_path):
    path = make_project(tmp_path)
    suggest(path, 1, [1, 1, 1])
    expert = sit(path)
    for _ in range(2):
        offer_hiding(expert.window)
    (offer,) = expert.workspace.findChildren(Offer)
    offer.findChildren(QPushButton)[0].click()
    assert expert.window.state.settings.hide_suggestions == 20
    expert.command("hide suggestions")
    expert.press("Down Down Enter")
    assert expert.window.state.settings.hide_suggestions == 100
    expert.press("Enter 1 3")
    assert expert.labels(1) == [(1, "typed"), (-1, "typed"), None]
    assert "why" not in expert.workspace.details.view.toPlainText()


def test_a_model_chosen_late_reads_finished_traces_for_the_critic(
    sit, tmp_path, starter_model, qtbot
):
    path = make_project(tmp_path, sums()[30:41])
    with Project(path) as project:
        model_choice.choose_model(project, starter_model)
    expert = sit(path, "teacher")
    assert expert.place == (11, 0)
    qtbot.waitUntil(lambda: "there are 10 problems" in expert.workspace.critic.review.words)


def test_a_critic_whose_process_dies_says_so_and_comes_back(
    sit, read_sums, tmp_path, qtbot, monkeypatch
):
    monkeypatch.setattr(CriticJob, "retry_seconds", 0.5)
    expert = sit(shutil.copy(read_sums, tmp_path / "work.steprail"), "teacher")
    service, banner = expert.workspace.critic, expert.workspace.banner
    qtbot.waitUntil(lambda: bool(service.review.words))
    dead = service._job.tool.pid
    kill(dead)
    expert.press("1 1")
    qtbot.waitUntil(lambda: "The critic will try again" in banner.text())
    assert "withdrawn" not in expert.workspace.status.message.text()
    qtbot.waitUntil(lambda: "try again" not in banner.text())
    assert service._job.tool.pid != dead
