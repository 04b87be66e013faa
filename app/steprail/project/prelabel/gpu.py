"""Asking which of the processor and the GPU a model uses, and trying the GPU at once."""

from contextlib import closing
from pathlib import Path

from steprail.assist.judges.quick_local import LocalJudge
from steprail.assist.llama import gpu_trials
from steprail.assist.llama.model_process import built_in_gpu
from steprail.domain.settings import Settings
from steprail.project.prelabel import model_choice
from steprail.project.prelabel.reward_judge import RewardJudge
from steprail.system import cpu

TRY_AGAIN = "To try it again, choose Try again in Model > Models, or run `steprail model gpu try`."


def status(model: Path | None) -> gpu_trials.Status:
    """It waits for a helper process. `gpu_trials.status` does not, and knows a little less."""
    return gpu_trials.status(model, "" if cpu.why_no_model() else built_in_gpu())


def try_now(model: Path) -> None:
    """Whatever was found before is forgotten, for every model."""
    gpu_trials.allow(True)
    gpu_trials.forget()
    with closing(model_choice.open_judge(model, Settings())) as judge:
        assert isinstance(judge, LocalJudge | RewardJudge)
        judge.load()
        judge.worker.hold_trial()


def failure_notes(model: model_choice.Model | None) -> list[str]:
    """For the end of a run that the GPU would have made shorter."""
    if isinstance(model, Path) and (found := gpu_trials.status(model)).failure:
        return [f"{found.words} {found.failure} {TRY_AGAIN}"]
    return []
