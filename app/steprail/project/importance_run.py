"""Rollouts, or the judge's marks, in the background while the expert works."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple, Protocol

from steprail.assist.judge import DEFAULT_CONTEXT
from steprail.assist.rollouts import Sampling
from steprail.domain.errors import Cancelled, SteprailError
from steprail.domain.trace import Trace
from steprail.project.judged_importance import MarkReport, mark, open_judge
from steprail.project.models import Model
from steprail.project.project import OnProgress, Project
from steprail.project.rollouts import Plan, Roller, RolloutReport, open_policy

OnSaved = Callable[[int, Trace], None]


class _Model(Protocol):
    def interrupt(self) -> None: ...

    def close(self) -> None: ...


_Work = Callable[[OnProgress, OnSaved], RolloutReport | MarkReport]


class Job(NamedTuple):
    title: str
    open: Callable[[], tuple[_Model, _Work]]
    """Starts the model without waiting for it. Each call resumes where the last one stopped."""


def rollout_job(
    project: Project, model: Model, sampling: Sampling, replace: bool, plan: Plan
) -> Job:
    def open_() -> tuple[_Model, _Work]:
        policy = open_policy(model, sampling.samples, background=True)

        def work(on_progress: OnProgress, on_saved: OnSaved) -> RolloutReport:
            policy.load()
            return Roller(project, policy, sampling, replace).run(plan, on_progress, on_saved)

        return policy, work

    return Job("Rollouts", open_)


def marking_job(project: Project, model: Model, numbers: Sequence[int]) -> Job:
    def open_() -> tuple[_Model, _Work]:
        judge = open_judge(project, model, background=True, context=DEFAULT_CONTEXT)
        return judge, lambda tell, on_saved: mark(project, judge, numbers, None, tell, on_saved)

    return Job("Importance", open_)


class BackgroundRun:
    """The callbacks come from its own thread. `on_ended` gets a summary and any warnings."""

    def __init__(
        self,
        job: Job,
        on_saved: OnSaved,
        on_progress: Callable[[str], None],
        on_ended: Callable[[str, list[str]], None],
    ) -> None:
        self._model: _Model | None = None
        self._stopping = False

        def tell(fraction: float, words: str) -> None:
            if self._stopping:
                raise Cancelled
            on_progress(f"{fraction:.0%}")

        def run() -> None:
            try:
                self._model, work = job.open()
                with closing(self._model):
                    tell(0, "")  # It may have been stopped before there was a model to interrupt.
                    report = work(tell, on_saved)
            except SteprailError as error:
                on_ended(f"{job.title} stopped.", [str(error)])
            else:
                on_ended(report.summary, report.warnings)

        self._thread = threading.Thread(target=run, name="importance", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Cancels at once. What has been saved stays."""
        self._stopping = True
        if self._model:
            self._model.interrupt()
        self._thread.join()
