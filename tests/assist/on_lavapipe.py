"""The real Vulkan back end on Mesa's software device, which shows results and not speed.

`make test-gpu` builds the back end and runs these; `make test` has no time to.
"""

import os
import signal
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from checkpoints import Tiny
from making import calibrate_starter, steprail
from pretend_gpu import install
from steprail.assist.llama import gpu_trials, model_process, specimen
from steprail.assist.llama.gpu_trials import Use
from steprail.assist.models.adding import add
from steprail.assist.rollouts.local_rollouts import LocalPolicy, Prefix, Sampling
from steprail.domain.settings import Settings
from steprail.project.prelabel import gpu
from steprail.project.prelabel.model_choice import open_judge

TRACE = specimen.TRACE


@pytest.fixture(autouse=True)
def lavapipe(monkeypatch):
    assert gpu_trials.vulkan_library(), "Run these with `make test-gpu`."
    driver = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    monkeypatch.setenv("VK_ICD_FILENAMES", str(driver))
    monkeypatch.setenv("GGML_VK_VISIBLE_DEVICES", "0")  # Else a software device is passed over.
    install(monkeypatch, "PatientHost")


@pytest.fixture
def any_speed(monkeypatch):
    monkeypatch.setattr(model_process, "CLEARLY_FASTER", 0)


def has_vulkan(worker):
    return "vulkan" in Path(f"/proc/{worker.pid}/maps").read_text()


def verdicts(judge, indices):
    return [judge.verdict(TRACE, TRACE.steps, index) for index in indices]


@pytest.fixture
def prm(tmp_path):
    return add(Tiny(tmp_path / "tiny", "Qwen3").folder, tmp_path, "float", separator="\n\n").path


def test_the_trial_finds_a_reward_model_right_but_slow(prm):
    gpu.try_now(prm)
    said = steprail("model", "gpu", "--model", prm).stdout
    assert "llvmpipe" in said and "was not clearly faster" in said
    assert said.strip() in steprail("doctor", "--model", prm).stdout


def test_a_calibrated_judge_is_as_on_the_processor_and_outlives_a_crash(
    starter_model, steprail_home, any_speed
):
    probe = np.random.default_rng(0).normal(0, 0.001, 2 * 576).tolist()
    # The model's own word, which rounding moves most, weighs as in SmolLM3's calibration.
    calibrate_starter(steprail_home, probe=probe, alone={"verdict": 0.1, "probe": 1})
    with closing(open_judge(starter_model, Settings(), context=1024)) as judge:
        judge.load()
        assert not has_vulkan(judge.worker)
        (first,) = verdicts(judge, [0])
        assert gpu_trials.use_for(starter_model, "suggestions") is Use.VULKAN
        assert has_vulkan(judge.worker)
        on_gpu = [first, *verdicts(judge, range(1, 6))]
        os.kill(judge.worker.pid, signal.SIGSEGV)
        on_cpu = verdicts(judge, range(6))
        assert not has_vulkan(judge.worker)
    assert [it.reward for it in on_gpu] == [it.reward for it in on_cpu]
    risks = pytest.approx([it.p_incorrect for it in on_cpu], abs=0.05)
    assert [it.p_incorrect for it in on_gpu] == risks and on_gpu != on_cpu
    assert "crashed on memory" in gpu_trials.failure()
    assert gpu_trials.use_for(starter_model, "suggestions") is Use.NONE


def test_rollouts_are_as_on_the_processor(tmp_path, any_speed):
    chat = add(Tiny(tmp_path / "chat", task="ForCausalLM").folder, tmp_path, "float").path
    found = {}
    for allowed in (True, False):
        gpu_trials.allow(allowed)
        with closing(LocalPolicy(chat, 4, 512, background=False)) as policy:
            policy.load()
            found[allowed] = policy.sample(Prefix("2 + 2?", "It is"), Sampling(4, 3, 0.01), seed=0)
            assert has_vulkan(policy._worker) == allowed
    assert found[True] == found[False]


def test_without_a_driver_there_is_no_gpu_and_no_failure(prm, monkeypatch, tmp_path):
    monkeypatch.setenv("VK_ICD_FILENAMES", str(tmp_path / "none.json"))
    assert "finds no GPU" in steprail("model", "gpu", "try", "--model", prm).stdout
    assert not gpu_trials.failure()
