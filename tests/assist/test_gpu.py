"""When a model goes to the GPU and back, with real processes and a pretended device."""

import json
import threading
from contextlib import closing

import pytest

from checkpoints import Tiny
from making import calibrate_starter, make_project, steprail
from pretend_gpu import install
from steprail.assist.llama import gpu_trials, model_process, specimen
from steprail.assist.llama.specimen import Reading, Result
from steprail.assist.models.adding import add
from steprail.assist.rollouts.local_rollouts import LocalPolicy, Prefix, Sampling
from steprail.domain.errors import SteprailError
from steprail.domain.settings import Settings
from steprail.project import Project
from steprail.project.prelabel import gpu
from steprail.project.prelabel.batch import prelabel
from steprail.project.prelabel.model_choice import open_judge
from steprail.project.recovery import doctor
from steprail.system.helper_process import HelperDied
from steprail.system.preferences import Preferences

TRACE = specimen.TRACE


class Pretence:
    def __init__(self, folder):
        self.file, self._log = folder / "plan.json", folder / "uses.txt"
        self.plan()

    def plan(self, **faults):
        self.file.write_text(json.dumps({"log": str(self._log), **faults}))

    def processes(self):
        """Which GPU each was allowed, since this was last asked."""
        found = self._log.read_text().split()
        self._log.unlink()
        return found


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    pretence = Pretence(tmp_path)
    monkeypatch.setenv("STEPRAIL_VULKAN", str(pretence.file))
    install(monkeypatch, "PretendHost")
    return pretence


@pytest.fixture(scope="module")
def prm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prm")
    return add(Tiny(folder / "tiny", "Qwen3").folder, folder, "float", separator="\n\n").path


def judging(model):
    return closing(open_judge(model, Settings(), context=1024))


def scores(judge):
    return [judge.verdict(TRACE, TRACE.steps, at).p_incorrect for at in range(len(TRACE.steps))]


def job(model):
    with judging(model) as judge:
        judge.load()
        return scores(judge)


@pytest.fixture(scope="module")
def on_cpu(prm):
    found = job(prm)
    assert max(found) - min(found) > 0.1
    return pytest.approx(found, abs=1e-3)


def test_a_small_job_never_loads_vulkan(pretend, prm, on_cpu, monkeypatch):
    monkeypatch.setattr(model_process, "TRIAL_AFTER_SECONDS", 600)
    assert job(prm) == on_cpu
    assert pretend.processes() == ["BUILT_IN"]
    assert "until a long job" in gpu_trials.status(prm).words


def test_a_gpu_that_passes_is_used_until_its_driver_changes(pretend, prm, on_cpu, monkeypatch):
    assert job(prm) == on_cpu
    assert pretend.processes() == ["BUILT_IN", "VULKAN", "VULKAN"]
    assert "Pretend Graphics is used" in gpu_trials.status(prm).words
    assert job(prm) == on_cpu
    assert pretend.processes() == ["VULKAN"]
    assert gpu_trials.use_for(prm, "rollouts") is gpu_trials.Use.BUILT_IN
    pretend.plan(driver=2, decode="crash")
    monkeypatch.setattr(model_process, "TRIAL_AFTER_SECONDS", 600)
    assert job(prm) == on_cpu
    assert pretend.processes() == ["VULKAN", "BUILT_IN"] and not gpu_trials.anything_known()


@pytest.mark.parametrize(
    ("plan", "why"),
    [
        ({"seconds": 1.8}, "was not clearly faster in a trial: 1.8 s against 2.0 s"),
        ({"wrong": True}, "gave other results"),
        ({"gpus": []}, "finds no GPU"),
    ],
)
def test_one_that_does_not_pass_is_tried_again_only_with_a_new_driver(
    pretend, prm, on_cpu, plan, why
):
    pretend.plan(**plan)
    assert job(prm) == on_cpu
    assert why in gpu_trials.status(prm).words
    assert pretend.processes()[-1] == ("VULKAN" if "gpus" in plan else "NONE")
    if "seconds" in plan:
        job(prm)
        assert pretend.processes() == ["BUILT_IN", "VULKAN"]  # Only to ask which driver it is.
        pretend.plan(driver=2)
        job(prm)
        assert "Pretend Graphics is used" in gpu_trials.status(prm).words


@pytest.mark.parametrize("fault", [{"start": "crash"}, {"decode": "crash"}, {"load": "refuse"}])
def test_a_failure_in_the_trial_is_for_good(pretend, prm, on_cpu, fault):
    pretend.plan(**fault)
    assert job(prm) == on_cpu
    assert pretend.processes()[-1] == "NONE"
    assert bool(gpu_trials.failure()) == ("load" not in fault)  # Another model may fit.
    pretend.plan(driver=2)
    assert job(prm) == on_cpu
    assert pretend.processes() == ["NONE"] and gpu_trials.status(prm).failure


@pytest.mark.parametrize(
    ("fault", "cause"), [("crash", "stopped"), ("hang", "no answer in"), ("refuse", "not run")]
)
def test_a_failure_in_the_middle_of_a_trace_loses_nothing(pretend, prm, on_cpu, fault, cause):
    pretend.plan(built_in=True, impatient=fault == "hang")
    with judging(prm) as judge:
        judge.load()
        judge.worker.call("begin", "Another problem", ["Another step."])
        judge._begin(TRACE, TRACE.steps)  # Its first verdict would score every step.
        pretend.plan(decode=fault)
        assert scores(judge) == on_cpu
    assert pretend.processes() == ["BUILT_IN", "NONE"]
    assert cause in gpu_trials.status(prm).failure
    assert gpu_trials.use_for(prm, "suggestions") is gpu_trials.Use.NONE


def test_the_doctor_names_a_crash_and_a_new_trial_mends_it(pretend, prm):
    gpu_trials.give_up("It crashed in /home/ann.")
    found = doctor._gpu(prm)
    assert found.state == "note" and "Try again" in found.words and "ann" not in found.words
    assert "crashed" in gpu.failure_notes(prm)[0]
    gpu.try_now(prm)
    assert doctor._gpu(prm).words.startswith("For suggestions, Pretend Graphics is used")
    assert not gpu.failure_notes(prm)


def test_a_damaged_model_is_not_held_against_the_gpu(pretend, starter_model, tmp_path):
    pretend.plan(built_in=True)
    with starter_model.open("rb") as whole:
        (tmp_path / "bad.gguf").write_bytes(whole.read(4_000_000))
    with pytest.raises(SteprailError, match="could not load"):
        job(tmp_path / "bad.gguf")
    assert pretend.processes() == ["BUILT_IN", "NONE"] and not gpu_trials.anything_known()


def test_closing_in_a_trial_is_no_failure_but_a_power_cut_is(pretend, prm, monkeypatch):
    pretend.plan(load="hang")
    left_behind = []
    with judging(prm) as judge:
        real = judge.worker._start

        def start_and_close(use):
            real(use)
            left_behind.append(gpu_trials.use_for(prm, "suggestions"))
            threading.Timer(0.2, judge.interrupt).start()

        monkeypatch.setattr(judge.worker, "_start", start_and_close)
        judge.load()
        with pytest.raises(HelperDied):
            scores(judge)
    assert left_behind == [gpu_trials.Use.NONE] and not gpu_trials.anything_known()


def test_the_setting_keeps_every_gpu_out(pretend, prm, on_cpu):
    pretend.plan(built_in=True, start="crash", decode="crash")
    assert "turned off" in steprail("model", "gpu", "off").stdout
    assert job(prm) == on_cpu
    assert pretend.processes() == ["NONE"] and not gpu_trials.anything_known()
    assert Preferences().get("gpu", True) is False


def test_a_calibrated_judge_and_rollouts_each_have_a_trial(
    pretend, starter_model, steprail_home, tmp_path
):
    calibrate_starter(steprail_home)
    with Project(make_project(tmp_path), write=True) as project:
        report = prelabel(project, starter_model, limit=1, reasons=False, context=1024)
    assert report.verdicts and not report.failed
    assert gpu_trials.outcomes(starter_model)["suggestions"].passed
    chat = add(Tiny(tmp_path / "chat", task="ForCausalLM").folder, tmp_path, "float").path
    with closing(LocalPolicy(chat, 2, 512, background=False)) as policy:
        policy.load()
        assert len(policy.sample(Prefix("What is 2 + 2?", ""), Sampling(2, 4), seed=0)) == 2
    assert gpu_trials.outcomes(chat)["rollouts"].passed


STATE = bytes(range(0, 256, 2))


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"probability": 0.25, "risk": 0.052, "state": STATE[:-1] + b"\xfd"}, True),
        ({"verdict": "None"}, False),
        ({"probability": 0.35}, False),
        ({"probability": float("nan")}, False),
        ({"risk": 0.07}, False),
        ({"state": STATE[::-1]}, False),
        ({"state": bytes(len(STATE))}, False),
    ],
)
def test_the_verdict_the_risk_and_the_critics_state_must_all_be_alike(change, same):
    one = Reading(0.2, STATE, 0.05, "1")
    other = one._replace(**change)
    assert specimen.agree(Result([one, one], 1), Result([one, other], 1)) == same
