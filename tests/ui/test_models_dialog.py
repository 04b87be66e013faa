"""The Models dialog, the deliberate judge and the cascade, by keys."""

import math
import threading
from types import SimpleNamespace

from PySide6.QtWidgets import QPushButton

from making import TRACES, make_project, stored_sheet, suggest
from serving import completion, scripted_server
from steprail.assist.judges import profiles
from steprail.assist.llama import gpu_trials
from steprail.assist.models import catalogue
from steprail.project import Project
from steprail.project.prelabel import forecast, model_choice
from steprail.system import capacity
from steprail.ui.files.file_actions import take_files
from steprail.ui.prelabel.download_bar import ModelDownload
from steprail.ui.prelabel.models_dialog import ModelsDialog
from steprail.ui.widgets.offer import Offer

STEPS = ["Add them.", "That makes ten.", "So ten."]
WORDS = [{"id": "sum", "problem": "Add 2, 3 and 4.", "steps": STEPS}]


def with_endpoint(path, server, **preferences):
    with Project(path) as project:
        model_choice.choose_model(project, model_choice.Remote(server.url))
        project.local.set(**preferences)
    return path


def pane(expert):
    return expert.workspace.details.view.toPlainText()


def test_an_endpoint_is_set_tested_and_judges_the_queue(sit, tmp_path, qtbot, llama_server):
    expert = sit(make_project(tmp_path, TRACES[1:2]))

    def fill_in(dialog):
        dialog.pages.setCurrentIndex(1)
        dialog.url.setFocus()
        expert.type("somewhere")
        expert.press("Enter")
        assert "is a URL such as" in dialog.error.text()
        expert.press("Ctrl+A")
        expert.type(llama_server)
        dialog.test.click()
        qtbot.waitUntil(lambda: dialog.tested.text().endswith(".gguf replied."))
        expert.press("Enter")

    done = expert.in_dialog((ModelsDialog, fill_in))
    expert.press("Ctrl+M")
    done()
    qtbot.waitUntil(lambda: bool(expert.window.state.sheet.opinions(0)))
    assert "% confident" not in pane(expert)
    assert (
        "Hide suggestions on one trace in five?"
        in expert.workspace.findChild(Offer).accessibleName()
    )
    assert expert.labels(1) == [None, None]


def test_d_asks_about_one_step_and_leaves_the_badge_in_focus_alone(sit, tmp_path, qtbot):
    path, release = make_project(tmp_path, WORDS), threading.Event()
    suggest(path, 1, [1, 1, 1])

    def slowly(_):
        release.wait()
        return completion("It makes **nine**.\nVerdict: incorrect")

    with scripted_server(slowly) as server:
        expert = sit(with_endpoint(path, server, model_paused=True))
        expert.press("j D D")
        qtbot.waitUntil(lambda: "Deliberating…" in pane(expert))
        release.set()
        qtbot.waitUntil(lambda: "The deliberate judge\nIncorrect\nIt makes nine." in pane(expert))
    assert len(server.bodies) == 1
    assert expert.window.state.suggestion(1).judge == "quick"
    expert.press("j k")
    assert expert.window.state.suggestion(1).judge == "deliberate"
    assert expert.labels(1) == [None] * 3


def test_d_says_why_there_is_no_verdict(sit, tmp_path, qtbot):
    expert = sit(path := make_project(tmp_path, WORDS))
    expert.press("D")
    assert "no model yet. Choose one with Ctrl+M" in expert.workspace.status.message.text()
    with scripted_server(lambda _: completion("Verdict: correct", "length")) as server:
        with_endpoint(path, server)
        expert.press("D")
        qtbot.waitUntil(lambda: "cut off" in pane(expert))
    expert.press("Enter")
    assert expert.labels(1) == [None] * 3 and not stored_sheet(path, 1).suggestions


def test_d_gives_nothing_away_on_a_trace_that_hides_suggestions(sit, tmp_path):
    with scripted_server(None) as server:
        path = make_project(tmp_path, WORDS, hide_suggestions=100)
        expert = sit(with_endpoint(path, server, model_paused=True))
        expert.press("D")
        assert "shows no suggestions" in expert.workspace.status.message.text()
    assert not expert.workspace.model.run


def test_the_cascade_runs_in_the_background(sit, tmp_path, qtbot):
    def answer(body):
        prompt = body["messages"][-1]["content"]
        if "Step to check" in prompt:
            return completion("It is 9.\nVerdict: incorrect")
        sure = 0.6 if prompt.endswith("makes ten.\nIs this step correct?") else 0.95
        return completion("Yes", tokens=[{"Yes": math.log(sure), "No": math.log(1 - sure)}])

    with scripted_server(answer) as server:
        expert = sit(with_endpoint(make_project(tmp_path, WORDS), server, cascade=True))
        qtbot.waitUntil(lambda: "up to date" in expert.workspace.status.judging.text())
    judges = [{it.judge for it in expert.window.state.sheet.opinions(at)} for at in range(3)]
    assert judges == [{"quick"}, {"quick", "deliberate"}, {"quick"}]


def test_a_server_elsewhere_is_asked_only_about_the_next_few_traces(
    sit, tmp_path, qtbot, monkeypatch
):
    monkeypatch.setattr(model_choice, "is_elsewhere", lambda _: True)
    path = make_project(tmp_path, [{"problem": f"p{n}", "steps": ["A."]} for n in range(9)])
    with scripted_server(lambda _: completion("Yes")) as server:
        expert = sit(with_endpoint(path, server))
        qtbot.waitUntil(lambda: "up to date" in expert.workspace.status.judging.text())
    assert expert.window.state.project.status()["suggested_steps"] == 4


def test_the_status_says_how_long_the_queue_will_take(sit, tmp_path, qtbot, monkeypatch):
    clock, release = SimpleNamespace(now=0.0, monotonic=lambda: clock.now), threading.Event()
    monkeypatch.setattr(forecast, "time", clock)

    def in_a_minute(body):
        if "p5" in body["messages"][-1]["content"]:
            release.wait()
        clock.now += 60
        return completion("Yes")

    path = make_project(tmp_path, [{"problem": f"p{n}", "steps": ["A."]} for n in range(9)])
    with scripted_server(in_a_minute) as server:
        status = sit(with_endpoint(path, server)).workspace.status.judging
        try:
            qtbot.waitUntil(lambda: status.text().endswith("4 traces ahead, about 4 minutes to go"))
        finally:
            release.set()


def test_a_model_that_will_not_fit_is_warned_of_before_it_loads(
    sit, tmp_path, starter_model, monkeypatch
):
    monkeypatch.setattr(capacity, "memory", lambda: 2_000_000_000)
    expert = sit(make_project(tmp_path, WORDS))

    def look(dialog):
        expert.press("End")
        assert "needs about 22.2 GB of memory" in dialog.caution.text()
        assert dialog.confirm.text() == "Download and use"
        expert.press("Esc")

    done = expert.in_dialog((ModelsDialog, look))
    expert.press("Ctrl+M")
    done()
    take_files(expert.window, [starter_model])
    offer = expert.workspace.findChild(Offer)
    assert "this machine has 2.0 GB" in offer.accessibleName() and not expert.workspace.model.run
    offer.findChild(QPushButton).click()
    assert expert.workspace.model.model == starter_model


def test_labelling_goes_on_during_a_download_and_its_failure_is_shown(
    sit, tmp_path, qtbot, monkeypatch
):
    expert, release = sit(make_project(tmp_path, WORDS)), threading.Event()
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**12))
    with scripted_server(None, get=lambda _: release.wait() and (404, b"")) as hub:
        monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_, **__: hub.url)
        done = expert.in_dialog((ModelsDialog, lambda _: expert.press("End Up Up Up Enter")))
        expert.press("Ctrl+M")
        done()
        strip = expert.workspace.findChild(ModelDownload)
        expert.press("1")
        assert expert.labels(1)[0] == (1, "typed") and "Qwen3-4B" in strip.words.text()
        release.set()
        qtbot.waitUntil(lambda: "answered 404" in strip.words.text())
    assert not catalogue.found() and not expert.workspace.model.run


def test_the_policy_greys_out_downloads_and_endpoints(sit, tmp_path, steprail_home):
    (steprail_home / "steprail-policy.toml").write_text("endpoints = false\ndownloads = false")
    expert = sit(make_project(tmp_path, WORDS))

    def look(dialog):
        for page, feature in enumerate(("Downloads", "Endpoints")):
            dialog.pages.setCurrentIndex(page)
            dialog.url.setText("http://localhost:8080")
            assert dialog.caution.text().startswith(f"{feature} are turned off")
            assert not dialog.confirm.isEnabled() and not dialog.test.isEnabled()
        expert.press("Esc")

    done = expert.in_dialog((ModelsDialog, look))
    expert.press("Ctrl+M")
    done()


def test_d_with_the_real_model_goes_ahead_of_the_cascade(sit, tmp_path, qtbot, starter_model):
    records = [{"problem": "Add 2, 3 and 4.", "steps": ["2 + 3 = 5.", "5 + 4 = 9."]}]
    path, profile = make_project(tmp_path, records, doubt_below=100), tmp_path / "short.toml"
    # Led to its verdict, even the starter model gives one in a few tokens.
    text = profiles.path_of("instruct").read_text("utf-8")
    profile.write_text(f'{text}begin = "I have checked it.\\nVerdict:"\nstop = "\\n"\n')
    with Project(path) as project:
        model_choice.choose_model(project, starter_model)
        project.local.set(cascade=True, profile=str(profile))
    expert = sit(path)
    expert.press("D")
    qtbot.waitUntil(lambda: "up to date" in expert.workspace.status.judging.text(), timeout=300_000)
    found = stored_sheet(path, 1).suggestions
    assert [[it.judge for it in found[span]] for span in sorted(found)] == [
        ["deliberate", "quick"],
        ["quick", "deliberate"],
    ]
    assert expert.labels(1) == [None, None]


def test_the_gpu_is_tried_again_and_turned_off_but_not_by_cancel(sit, tmp_path, starter_model):
    expert = sit(make_project(tmp_path))
    model_choice.choose_model(expert.window.state.project, starter_model)
    gpu_trials.give_up("It crashed.")

    def choose(key):
        def fill_in(dialog):
            assert "has failed before" in dialog.gpu.found.text()
            dialog.gpu.again.click()
            assert "another trial" in dialog.gpu.found.text() and dialog.gpu.again.isHidden()
            dialog.gpu.allowed.setFocus()
            expert.press("Space")
            assert "turned off" in dialog.gpu.found.text()
            expert.press(key)

        done = expert.in_dialog((ModelsDialog, fill_in))
        expert.press("Ctrl+M")
        done()
        return gpu_trials.allowed(), gpu_trials.failure()

    assert choose("Escape") == (True, "It crashed.")
    assert choose("Enter") == (False, "")
