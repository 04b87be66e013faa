"""The one way to work in the background: a job is a thread that takes step after step.

The runner owns what every job needs: waking, cancelling, starting again after a failure, the
support log, and who has the model. It knows no Qt; `ui.background` gives it the window's thread.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from enum import IntEnum
from typing import Any, Generic, Protocol, TypeVar

from steprail.domain.errors import Cancelled, SteprailError
from steprail.system import support_log
from steprail.system.helper_process import HelperDied, HelperProcess

_current = threading.local()


class Tool(Protocol):
    """What a job works with: a helper process or a model."""

    def interrupt(self) -> None:
        """Safe from any thread. A call in flight raises SteprailError."""

    def close(self) -> None: ...


T = TypeVar("T")
AnyTool = TypeVar("AnyTool", bound=Tool)


class Claim(IntEnum):
    """How badly a job wants the model. Two models on the same cores crawl, so one job has it."""

    NONE = 0
    WHEN_FREE = 1
    STARTED_BY_HAND = 2
    AWAITED = 3


class Runner:
    def __init__(self, post: Callable[[Callable[[], object]], object] = lambda act: act()) -> None:
        """`post` has something done on the thread that started the jobs."""
        self.post = post
        self._jobs: list[Job] = []
        self._has_model: Job | None = None
        self._lock = threading.RLock()

    def stop(self) -> None:
        jobs = list(self._jobs)
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.join()

    def _add(self, job: "Job") -> None:
        with self._lock:
            self._jobs.append(job)
            self._share_model()

    def _remove(self, job: "Job") -> None:
        with self._lock:
            self._jobs.remove(job)
            self._give_back(job)

    def _first_in_line(self) -> "Job | None":
        return max((it for it in self._jobs if it.claim), key=lambda it: it.claim, default=None)

    def _share_model(self) -> None:
        with self._lock:
            first = self._first_in_line()
            if self._has_model and self._has_model is not first:
                self._has_model.interrupt()
            elif first and not self._has_model:
                first.wake()

    def _take(self, job: "Job") -> bool:
        with self._lock:
            if not self._has_model and job is self._first_in_line():
                self._has_model = job
            return self._has_model is job

    def _give_back(self, job: "Job") -> None:
        with self._lock:
            if self._has_model is job:
                self._has_model = None
            self._share_model()


class Job:
    """A subclass gives `step`, and calls `start` when it is built. A job runs only once."""

    claim = Claim.NONE
    retry_seconds: float | None = 10
    """After a step has failed. With None, the job ends there."""

    def __init__(self, runner: Runner, on_trouble: Callable[[str], object] | None = None) -> None:
        """`on_trouble` is told why a step failed, and is told "" once a step has worked again."""
        self.runner, self._on_trouble = runner, on_trouble
        self.stopped = self._finished = False
        self.tool: Any = None
        self._woken, self._interrupted = threading.Event(), threading.Event()
        self._tool_lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)

    # For a subclass to give

    def step(self) -> float | None:
        """One piece of work. Returns the seconds until the next, or None to wait for `wake`."""
        raise NotImplementedError

    def open_helper(self) -> HelperProcess:
        """The process that `call` reaches. One that has died is started again."""
        raise NotImplementedError

    def troubled(self, words: str) -> None:
        if self._on_trouble:
            self.tell(self._on_trouble, words)

    def waiting_for_model(self) -> None:
        """Called in place of `step` while another job has the model."""

    # From any thread

    def start(self) -> None:
        self.runner._add(self)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def want_model(self, claim: Claim) -> None:
        if claim != self.claim:
            self.claim = claim
            self.runner._share_model()

    def interrupt(self) -> None:
        """End this step and close the tool. It is no failure, and the next step follows."""
        with self._tool_lock:
            self._interrupted.set()
            if self.tool:
                self.tool.interrupt()
        self.wake()

    def cancel(self) -> None:
        """End the job. Whatever it still tells is out of date, and is dropped."""
        self.stopped = True
        self.interrupt()

    def join(self, seconds: float | None = None) -> bool:
        """Whether the job has ended."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def stop(self) -> None:
        self.cancel()
        self.join()

    # From within a step

    def tell(self, listener: Callable[..., object], *args: Any) -> None:
        self.runner.post(lambda: self.stopped or listener(*args))

    def finish(self) -> None:
        """This step is the last."""
        self._finished = True

    def rest(self, seconds: float = 0) -> None:
        """Raises Cancelled if the step is to end."""
        if self._interrupted.wait(max(0, seconds)) or self.stopped:
            raise Cancelled

    def woken_within(self, seconds: float) -> bool:
        """Whether `wake` has been called since this step began."""
        return self._woken.wait(seconds)

    def hold(self, tool: AnyTool) -> AnyTool:
        """The tool stays open from step to step, and is interrupted and closed with the job."""
        with self._tool_lock:
            self.tool = tool
        self.rest()
        return tool

    def call(self, method: str, *args: Any) -> Any:
        return (self.tool or self.hold(self.open_helper())).call(method, *args)

    def _run(self) -> None:
        _current.job, trouble = self, ""
        try:
            while not self._finished:
                self._woken.clear()
                if self._interrupted.is_set():
                    self._put_down()
                if self.stopped:
                    break
                pause, trouble = self._try_step(trouble)
                if not self._finished:
                    self._woken.wait(pause)
        finally:
            self.claim = Claim.NONE
            try:
                self._put_down()
            finally:
                self.runner._remove(self)

    def _try_step(self, trouble: str) -> tuple[float | None, str]:
        """Returns the pause, and the trouble that now stands."""
        if self.claim and not self.runner._take(self):
            self.waiting_for_model()
            return None, trouble
        try:
            pause = self.step()
        except Exception as error:  # Whatever it is, the job must not seem to be at work.
            expected = isinstance(error, SteprailError)
            if expected and self._interrupted.is_set():
                return 0, trouble
            words = str(error) if expected else support_log.in_words(error)
            if words != trouble:
                support_log.record(error)
            if not expected or isinstance(error, HelperDied):
                self._interrupted.set()  # The next step gets a fresh tool.
            self._finished |= self.retry_seconds is None
            self.troubled(words)
            return self.retry_seconds, words
        if trouble:
            self.troubled("")
        return pause, ""

    def _put_down(self) -> None:
        with self._tool_lock:
            tool, self.tool = self.tool, None
            self._interrupted.clear()
        if tool:
            tool.close()
        self.runner._give_back(self)


class Errand(Job, Generic[T]):
    """A job of one step, whose result someone waits for. It is its own work's OnProgress."""

    def __init__(
        self,
        work: Callable[["Errand[Any]"], T],
        runner: Runner | None = None,
        claim: Claim = Claim.NONE,
    ) -> None:
        super().__init__(runner or Runner())
        self._work, self.claim = work, claim
        self.progress = 0.0, ""
        self._outcome = Future[T]()
        self.start()

    def __call__(self, fraction: float, words: str) -> None:
        self.rest()
        self.progress = fraction, words

    def step(self) -> None:
        self.finish()
        try:
            self._outcome.set_result(self._work(self))
        except Exception as error:  # Whoever asks for the result meets it.
            if not (self.stopped and isinstance(error, SteprailError)):
                self._outcome.set_exception(error)

    def result(self) -> T:
        """Once it has ended. Raises the work's error, or Cancelled."""
        if not self._outcome.done():
            raise Cancelled
        return self._outcome.result()


def rest(seconds: float) -> None:
    """Sleep. In a job, cancelling ends it."""
    if job := getattr(_current, "job", None):
        job.rest(seconds)
    else:
        time.sleep(seconds)
