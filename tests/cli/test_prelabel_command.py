import math
import os
import shutil

from making import TRACES, make_project, steprail, stored_sheet, suggest
from serving import completion, scripted_server
from steprail.project import Project
from steprail.project.prelabel import model_choice

KEY = "sk-made-up-for-this-test"
UNPROVED = [TRACES[0] | {"steps": ["2 + 3 = 5.", "With 4 more it is ten.", "So 10."]}]
"""The cascade passes over what the checker proves."""


def said(path, number=1):
    found = stored_sheet(path, number).suggestions
    return [[(it.judge, it.reward) for it in found[span]] for span in sorted(found)]


def doubting_the_second_step(body):
    prompt = body["messages"][-1]["content"]
    if "Step to check" in prompt:
        return completion("It is 9.\nVerdict: incorrect")
    sure = 0.6 if prompt.endswith("ten.\nIs this step correct?") else 0.95
    return completion("Yes", tokens=[{"Yes": math.log(sure), "No": math.log(1 - sure)}])


def test_llama_server_prelabels_and_the_project_holds_no_key_or_url(tmp_path, llama_server):
    path = make_project(tmp_path, TRACES[1:2])
    environment = {**os.environ, "STEPRAIL_API_KEY": KEY}
    done = steprail("prelabel", path, "--endpoint", llama_server, env=environment)
    assert "added 2 verdicts and 2 reasons to 1 trace." in done.stdout
    (first,) = stored_sheet(path, 1).opinions(0)
    assert first.model == "smollm2-135m-instruct-q8_0.gguf" and first.reasoning
    assert first.only_ranks and first.confidence is None and 0 < first.p_incorrect < 1
    assert KEY.encode() not in path.read_bytes() and b"127.0.0.1" not in path.read_bytes()
    assert "added 0 verdicts" in steprail("prelabel", path, "--endpoint", llama_server).stdout
    with Project(path) as project:
        assert project.status()["labeled_steps"] == 0 and not model_choice.chosen(project)


def test_a_cascade_deliberates_only_on_doubtful_steps(tmp_path):
    path = make_project(tmp_path, UNPROVED)
    with scripted_server(doubting_the_second_step) as server:
        for _ in range(2):
            steprail("prelabel", path, "--endpoint", server.url, "--cascade", "--no-reasons")
    assert len(server.bodies) == 4
    ranked = ("quick", None)
    assert said(path) == [[ranked], [ranked, ("deliberate", -1)], [ranked]]
    assert stored_sheet(path, 1).suggestion(1).judge == "deliberate"


def test_a_larger_model_takes_the_doubts_of_a_smaller_one(tmp_path):
    path = make_project(tmp_path, [*UNPROVED, TRACES[1]], doubt_below=95)
    suggest(path, 1, [1, 1, 1])
    with scripted_server(doubting_the_second_step) as server:
        options = "--endpoint", server.url, "--model", "large", "--limit", 1
        steprail("prelabel", path, "--judge", "deliberate", "--cascade", *options)
    assert [body["model"] for body in server.bodies] == ["large"] * 3
    assert said(path) == [[("quick", 1), ("deliberate", -1)]] * 3 and not said(path, 2)


def test_failed_steps_get_no_suggestion_and_the_next_run_tries_them(tmp_path):
    path, profile = make_project(tmp_path, UNPROVED), tmp_path / "ours.toml"
    profile.write_text(
        steprail("model", "profile", "instruct").stdout.replace("Redo", "Repeat"), "utf-8"
    )
    troubled = ["Step to check:\nSo 10."]

    def answer(body):
        prompt = body["messages"][-1]["content"]
        assert "Repeat its calculation" in prompt
        cut_off = any(it in prompt for it in troubled)
        return completion("Fine.\nVerdict: correct", "length" if cut_off else "stop")

    with scripted_server(answer) as server:
        options = "--endpoint", server.url, "--judge", "deliberate", "--profile", profile
        assert "No verdict could be read for 1 step" in steprail("prelabel", path, *options).stderr
        assert len(said(path)) == 2
        assert "was cut off" in steprail("prelabel", path, *options, ok=False).stderr
        troubled.clear()
        assert "added 1 verdict to 1 trace" in steprail("prelabel", path, *options).stdout


def test_a_judge_that_never_answers_is_stopped_early(tmp_path):
    path = make_project(tmp_path, [{"problem": "p", "steps": [f"Step {n}" for n in range(40)]}])
    with scripted_server(lambda _: completion("No idea")) as server:
        done = steprail("prelabel", path, "--endpoint", server.url, ok=False)
    assert "failed on its first 10 steps" in done.stderr
    assert len(server.bodies) == 10 and not said(path)


def test_a_received_project_cannot_turn_an_endpoint_on(tmp_path):
    path, elsewhere = make_project(tmp_path, TRACES[:1]), tmp_path / "another home"
    with scripted_server(doubting_the_second_step) as server:
        with Project(path, write=True) as project:
            model_choice.choose_model(project, model_choice.Remote(server.url))
        copy = shutil.copy(path, tmp_path / "received.steprail")
        for received, home in ((copy, os.environ["STEPRAIL_HOME"]), (path, elsewhere)):
            environment = {**os.environ, "STEPRAIL_HOME": str(home)}
            assert (
                "Name a model" in steprail("prelabel", received, ok=False, env=environment).stderr
            )
        assert not server.keys
        steprail("prelabel", path, "--no-reasons")
    assert len(said(path)) == 3


def test_options_that_make_no_sense_are_refused(tmp_path):
    path = make_project(tmp_path)
    with scripted_server(None) as server:
        for options, words in (
            (["--judge", "critic"], "needs a model's hidden states"),
            (["--profile", "thinking"], "--profile needs"),
            (["--cascade", "--profile", "clever"], "neither a file nor a profile"),
        ):
            done = steprail("prelabel", path, "--endpoint", server.url, *options, ok=False)
            assert words in done.stderr
    assert not server.keys
