import math
import random
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from serving import completion, scripted_server
from steprail.assist.endpoint.url_and_key import Remote
from steprail.assist.judges import profiles
from steprail.assist.judges.deliberate import DeliberateJudge
from steprail.assist.judges.parse_verdict import Words
from steprail.assist.judges.quick_local import LocalJudge
from steprail.assist.judges.quick_remote import RemoteJudge
from steprail.assist.judges.replies import Ask, NoVerdict, ReplyToken, TooLong, turn
from steprail.assist.llama import chat_template
from steprail.domain.errors import Cancelled, InputError, SteprailError
from steprail.domain.settings import Settings
from steprail.domain.trace import Kind, Step, Trace

WORDS = Words(["correct", "yes"], ["incorrect", "no"])


def trace_of(*texts, kinds=()):
    steps, at = [], 0
    for index, text in enumerate(texts):
        steps.append(Step(at, at + len(text), dict(kinds).get(index, Kind.REASONING)))
        at += len(text) + 2
    return Trace("t", "Add 2, 3 and 4.", "\n\n".join(texts), tuple(steps))


SUM = trace_of("2 + 3 = 5.", "5 + 4 = 10.", "So 10.")


@contextmanager
def scripted(script, profile="instruct", **settings):
    answer = script if callable(script) else lambda _: script.pop(0)
    with (
        scripted_server(answer) as server,
        closing(RemoteJudge(Remote(server.url), Settings())) as model,
    ):
        model.load()
        yield DeliberateJudge(model, profiles.load(profile), Settings(**settings)), server.bodies


@pytest.fixture
def local(starter_model):
    with closing(LocalJudge(starter_model, Settings(), background=False, context=1024)) as judge:
        judge.load()
        yield judge


@pytest.fixture
def served(llama_server):
    with closing(RemoteJudge(Remote(llama_server), Settings())) as judge:
        judge.load()
        yield judge


@pytest.mark.parametrize(
    ("text", "incorrect"),
    [
        ("It adds up.\nVerdict: correct", False),
        ("**Verdict:** **Incorrect**.", True),
        ("### Verdict\n\nincorrect (5 + 4 is 9)", True),
        ("Verdict: $\\text{correct}$", False),
        ("Verdict: No errors found", None),
        ("Verdict: not correct", None),
        ("Verdict: correctly set up, but wrong", None),
        ('either "Verdict: correct".\nOr "Verdict: incorrect".', None),
        ('either "Verdict: correct" or "Verdict: incorrect".', None),
        ("Verdict: correct?", None),
        ("The step is correct.", None),
    ],
)
def test_only_a_plain_verdict_is_read(text, incorrect):
    found = WORDS.stated("Verdict", text, ())
    assert (found and found.incorrect) == incorrect


@given(st.lists(st.sampled_from(["Verdict", ": ", "in", "correct", "No", "\n", "*", "é", "."])))
def test_any_reply_gives_a_probability_or_nothing(pieces):
    tokens = [ReplyToken(it, [(it, -0.1), ("yes", -3)]) for it in pieces]
    found = WORDS.stated("Verdict", "".join(pieces), tokens)
    assert not found or 0 <= found.p_incorrect <= 1


def test_confidence_is_that_of_the_verdicts_own_token():
    halves = {" in": math.log(0.6), " correct": math.log(0.2), " the": math.log(0.2)}
    tokens = [{"No": -1, "Yes": -2}, {".\nVerdict:": 0}, halves, {"correct": 0}]
    with scripted([completion("No.\nVerdict: incorrect", tokens=tokens)]) as (judge, _):
        said = judge.verdict(SUM, SUM.steps, 1)
    assert (said.judge, said.reward, said.confidence) == ("deliberate", -1, 0.75)


def test_a_cut_off_reply_is_retried_with_more_room_and_is_never_a_verdict():
    cut_off = completion("Verdict: correct", finish="length")
    with scripted([cut_off, completion("9.\nVerdict: incorrect"), *[cut_off] * 3]) as (judge, sent):
        said = judge.verdict(SUM, SUM.steps, 1)
        assert (said.reward, said.confidence) == (-1, None)
        with pytest.raises(NoVerdict, match="cut off"):
            judge.verdict(SUM, SUM.steps, 2)
    assert [body["max_tokens"] for body in sent] == [512, 1024, 512, 1024, 1024]


def test_a_reply_without_a_verdict_is_followed_up_and_then_given_up():
    script = [completion("Five and four make nine."), completion("No."), *[completion("Hm")] * 6]
    with scripted(script) as (judge, _):
        said = judge.verdict(SUM, SUM.steps, 1)
        assert (said.reward, said.reasoning) == (-1, "Five and four make nine.")
        with pytest.raises(NoVerdict, match="no verdict"):
            judge.verdict(SUM, SUM.steps, 2)
    assert not script


def test_a_verdict_inside_the_thinking_does_not_count():
    script = [
        completion("<think>Verdict: correct"),
        completion("<think>Verdict: correct.\nWait, it is 9.</think>\nVerdict: incorrect"),
    ]
    with scripted(script, "thinking") as (judge, _):
        said = judge.verdict(SUM, SUM.steps, 1)
    assert said.reward == -1 and said.reasoning.endswith("it is 9.")


def test_the_prompt_has_the_guidelines_and_no_later_step():
    trace = trace_of(
        "Use {problem}.", "Found 5.", "5 + 4 = 10.", "Later.", kinds={1: Kind.OBSERVATION}
    )
    versions = set()
    for name in profiles.BUILT_IN:
        for guidelines in ("Units matter.", "Units never matter."):
            with scripted([], name, guidelines=guidelines) as (judge, sent):
                judge._model.reply = lambda ask, _, sent=sent: sent.append(ask) or 1 / 0
                with pytest.raises(ZeroDivisionError):
                    judge.verdict(trace, trace.steps, 2)
            prompt = "\n".join(it["content"] for it in sent[0].messages)
            wanted = (
                guidelines,
                "counts as correct",
                trace.problem,
                "Use {problem}.",
                "result: Found",
            )
            assert all(it in prompt for it in wanted) and "Later." not in prompt
            versions.add(judge.source)
    assert len(versions) == 6


def test_a_verifier_gets_a_turn_for_each_step_and_is_led_to_its_box():
    script = [completion("Nine, not ten."), completion("{No}$", tokens=[{"{": 0}, {"No": -0.1}])]
    with scripted(script, "genprm") as (judge, sent):
        said = judge.verdict(SUM, SUM.steps, 1)
    roles = [it["role"] for it in sent[0]["messages"]]
    assert roles == ["system", "user", "assistant", "user", "assistant"]
    assert sent[1]["messages"][-1]["content"].endswith(
        "ten.\n</analyze>\n<output>\n**Judgement**: $\\boxed"
    )
    assert said.reward == -1 and said.confidence == pytest.approx(math.exp(-0.1), abs=1e-5)


def test_past_the_context_the_latest_steps_are_kept_whole():
    trace = trace_of(*(f"Part {n} " + "x" * 300 for n in range(1, 21)), "y" * 5000)

    def narrow(body):
        if len(body["messages"][-1]["content"]) > 3000:
            return 400, {"error": {"message": "This model's maximum context length is 900."}}
        return completion("Fine.\nVerdict: correct")

    with scripted(narrow) as (judge, sent):
        assert judge.verdict(trace, trace.steps, 19).note.startswith(
            "Judged without steps 1 to 12,"
        )
        prompt = sent[-1]["messages"][-1]["content"]
        assert trace.problem in prompt and "Part 13" in prompt and "Part 12" not in prompt
        assert judge.verdict(trace, trace.steps, 20) is None


@pytest.mark.parametrize("where", ["local", "served"])
def test_the_real_model_deliberates(where, request, monkeypatch):
    monkeypatch.setattr("steprail.assist.judges.deliberate.random", random.Random(0))
    model = request.getfixturevalue(where)
    judge = DeliberateJudge(model, replace(profiles.load("instruct"), max_tokens=128), Settings())
    trace = trace_of("2 + 3 = 5.", "5 + 4 = 9.")
    said = judge.verdict(trace, trace.steps, 1)
    assert said.source == judge.source and 0 < said.p_incorrect < 1
    assert said.calibration == ("chance" if where == "local" else "")
    assert said.confidence == pytest.approx(
        said.p_incorrect if said.reward < 0 else 1 - said.p_incorrect, abs=1e-5
    )


def test_here_and_at_llama_server_the_model_says_the_same(local, served):
    ask = Ask([turn("user", "Count to ten."), turn("assistant", "1, 2, 3,")], 20, stop="6")
    here, there = (it.reply(ask, lambda: None) for it in (local, served))
    assert here[:2] == there[:2] == (" 4, 5, ", False)
    risks = [it.verdict(SUM, SUM.steps, 1).p_incorrect for it in (local, served)]
    assert risks[0] == pytest.approx(risks[1], abs=0.06)


def test_a_reply_can_be_dropped_and_the_quick_judge_goes_on(local):
    before = local.verdict(SUM, SUM.steps, 0)
    calls = iter([None])

    def soon():
        if next(calls, "stop"):
            raise Cancelled

    with pytest.raises(Cancelled):
        local.reply(Ask([turn("user", "Count to 500."), turn("assistant", "1, 2,")], 300), soon)
    again = replace(SUM, id="again")
    assert local.verdict(again, again.steps, 0).p_incorrect == pytest.approx(
        before.p_incorrect, abs=0.03
    )
    with pytest.raises(TooLong):
        local.reply(Ask([turn("user", "<|im_end|>" * 300)], 8), soon)


def test_a_template_without_a_system_role_gets_it_in_the_first_turn():
    template = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}"
        "<{{ m.role }}>{{ m.content }}{% endfor %}{% if add_generation_prompt %}<assistant>"
        "{{ '<think>' if enable_thinking }}{% endif %}"
    )
    parts = chat_template.layout(
        template, "", "", [turn("system", "A"), turn("user", "B")], think=True
    )
    assert parts == [("<user>", True), ("A\n\nB", False), ("<assistant><think>", True)]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("max_tokens = 512", 'max_tokens = "many"', "'max_tokens': it should be a whole number"),
        ("max_tokens = 512", "max_tokens = 0", "from 16 to 100,000"),
        ("max_tokens", "most_tokens", "'most_tokens': the only keys are"),
        ("{guidelines}", "", r"must hold \{guidelines\}"),
        ("{earlier}", "", r"must hold \{earlier\}"),
        ('no = ["incorrect", "no"]', "no = []", "a list of words"),
        ('no = ["incorrect", "no"]', 'no = ["Yes"]', "a word in common"),
        ('verdict_after = "Verdict"', "", "'verdict_after' is missing"),
        ('"Verdict"', '"Verdict', "not TOML.*line"),
    ],
)
def test_a_slip_in_a_profile_is_named(tmp_path, old, new, words):
    path = tmp_path / "mine.toml"
    path.write_text(profiles.path_of("instruct").read_text("utf-8").replace(old, new))
    with pytest.raises(InputError, match=f"mine.toml.*{words}"):
        profiles.load(str(path))


def test_a_profile_in_the_users_folder_goes_by_its_name(steprail_home):
    with pytest.raises(SteprailError, match="instruct, thinking, genprm"):
        profiles.load("ours")
    (steprail_home / "profiles").mkdir()
    text = profiles.path_of("instruct").read_text("utf-8").replace("512", "64")
    (steprail_home / "profiles" / "ours.toml").write_text(text)
    assert profiles.load("ours").max_tokens == 64


def test_a_profile_is_picked_by_the_models_name():
    names = {
        "thinking": ["Qwen3-4B-Q4_K_M.gguf", "DeepSeek-R1-Distill-Qwen-7B.gguf", "o3-mini"],
        "instruct": ["Qwen3-4B-Instruct-2507.gguf", "Qwen2.5-14B-Instruct", "gpt-4o", "solar1"],
        "genprm": ["GenPRM-7B.Q4_K_M.gguf"],
    }
    for profile, models in names.items():
        assert {profiles.suited_to(it) for it in models} == {profile}
