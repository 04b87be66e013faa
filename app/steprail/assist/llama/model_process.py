"""A local model in a helper process, on the processor or on a GPU that has earned it.

A driver may crash or hang as soon as it is loaded, and llama.cpp hands work to any GPU that it
knows of. So Vulkan is loaded only for a trial, or where one was passed.
"""

import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from steprail.assist.llama import gpu_trials, specimen
from steprail.assist.llama.gpu_trials import Gpu, Outcome, Use
from steprail.assist.models.header import read_header
from steprail.domain.errors import SteprailError
from steprail.system import cpu
from steprail.system.cores import cores, model_threads
from steprail.system.helper_process import HelperDied, HelperProcess

HOST = "steprail.assist.llama.host:Host"
TRIAL_AFTER_SECONDS = 60.0
"""Of work. So the first suggestions do not wait for a trial, and a small job has none."""
CLEARLY_FASTER = 1.3
_SETTING_UP = ("begin", "begin_trace", "start_reply")
"""The calls that later ones rely on. A new process is given the last of each again."""
_FRESH_STARTS = (*_SETTING_UP, "sample")


def built_in_gpu() -> str:
    with closing(HelperProcess("trial of llama.cpp", HOST, Use.BUILT_IN)) as helper:
        return str(helper.call("gpu").name)


class ModelProcess:
    """One caller at a time. It does not see a change from one process to the next."""

    def __init__(
        self, runner: str, task: str, model: Path, background: bool, *settings: object
    ) -> None:
        """`runner` is the class that holds the model, and `task` its work in the user's words."""
        cpu.require_for_llama()
        read_header(model)
        threads = model_threads(background)
        self._to_load = runner, str(model), threads, *settings
        self._task, self._model, self._background = task, model, background
        self._set_up: dict[str, tuple[object, ...]] = {}
        self._lock, self._interrupted = threading.Lock(), False
        self._helpers: list[HelperProcess] = []
        self._worked = 0.0
        # A processor that is held back would make any GPU look fast.
        self._may_try = threads >= cores().fast - 1
        self._start(gpu_trials.use_for(model, task))

    @property
    def pid(self) -> int:
        return self._helper.pid

    def call(self, method: str, *args: object) -> Any:
        if method in _FRESH_STARTS and self._may_try and self._worked > TRIAL_AFTER_SECONDS:
            self.hold_trial()
        try:
            return self._ask(method, *args)
        except SteprailError as error:
            if self._interrupted or not self._on_gpu:
                raise
            self._start(Use.NONE)
            answer = self._ask(method, *args)  # If this fails too, the GPU was not to blame.
            self._blame_gpu(error)
            return answer

    def hold_trial(self) -> None:
        """Unless it has been held with this driver. One copy of the model is loaded at a time."""
        self._may_try = False
        use = gpu_trials.use_for(self._model, self._task)
        if self._on_gpu or use is not Use.BUILT_IN or not gpu_trials.vulkan_library():
            return
        with gpu_trials.under_way():
            try:
                with closing(self._spawn(Use.VULKAN)) as probe:
                    gpu = probe.call("gpu")
                if not (known := self._outcome()) or known.gpu != gpu:
                    self._remember(self._trial(gpu))
            except SteprailError as error:
                if self._interrupted:
                    raise
                self._blame_gpu(error)
                self._start(Use.NONE)

    def interrupt(self) -> None:
        """Safe from any thread. A call in flight raises HelperDied."""
        with self._lock:
            self._interrupted = True
            for helper in self._helpers:
                helper.interrupt()

    def close(self) -> None:
        self.interrupt()
        self._helper.close()

    def _spawn(self, use: Use) -> HelperProcess:
        with self._lock:
            helper = HelperProcess("model's process", HOST, use, background=self._background)
            self._helpers.append(helper)
            if self._interrupted:
                helper.interrupt()
        return helper

    def _start(self, use: Use) -> None:
        if self._helpers:
            self._helper.close()
        self._helper: HelperProcess = self._spawn(use)
        self._loaded, self._on_gpu = False, use is Use.VULKAN
        outcome = self._outcome()
        self._expected = outcome.gpu if outcome and self._on_gpu else None

    def _ask(self, method: str, *args: object) -> Any:
        if not self._loaded:
            self._load()
        began = time.perf_counter()
        answer = self._helper.call(method, *args)
        self._worked += time.perf_counter() - began
        if method in _SETTING_UP:
            self._set_up[method] = args
        return answer

    def _load(self) -> None:
        gpu = self._helper.call("gpu")
        if self._expected and gpu != self._expected:
            self._remember(None)
            self._start(Use.BUILT_IN)
            gpu = self._helper.call("gpu")
        self._on_gpu = bool(gpu.name)
        self._helper.call("load", *self._to_load)
        self._loaded = True
        self._set_up_again()

    def _set_up_again(self) -> None:
        for method, args in self._set_up.items():
            self._helper.call(method, *args)

    def _trial(self, gpu: Gpu) -> Outcome | None:
        """Leaves the process that is to go on. None if the processor cannot read the specimen."""
        if not gpu.name:
            return Outcome(gpu, False, "the processor is used, since Vulkan finds no GPU.")
        try:
            on_cpu: specimen.Result = self._ask("read_specimen")
        except SteprailError:
            self._start(Use.NONE)
            return None
        self._start(Use.VULKAN)
        self._expected = gpu
        on_gpu: specimen.Result = self._ask("read_specimen")
        if specimen.agree(on_cpu, on_gpu) and on_cpu.seconds < CLEARLY_FASTER * on_gpu.seconds:
            on_gpu = self._ask("read_specimen")  # The first time, the driver compiled its shaders.
        outcome = _judged(gpu, on_cpu, on_gpu)
        if outcome.passed:
            self._set_up_again()
        else:
            self._start(Use.NONE)
        return outcome

    def _blame_gpu(self, error: SteprailError) -> None:
        """A crash or a hang counts for every model. An error, as for lack of memory, for this."""
        if isinstance(error, HelperDied):
            gpu_trials.give_up(str(error))
        else:
            words = "the processor is used, since the GPU could not run this model."
            self._remember(Outcome(Gpu(), False, words, str(error)))

    def _outcome(self) -> Outcome | None:
        return gpu_trials.outcomes(self._model).get(self._task)

    def _remember(self, outcome: Outcome | None) -> None:
        gpu_trials.remember(self._model, self._task, outcome)


def _judged(gpu: Gpu, on_cpu: specimen.Result, on_gpu: specimen.Result) -> Outcome:
    times = f"{on_gpu.seconds:.1f} s against {on_cpu.seconds:.1f} s"
    if not specimen.agree(on_cpu, on_gpu):
        why = "gave other results in a trial"
    elif on_cpu.seconds < CLEARLY_FASTER * on_gpu.seconds:
        why = f"was not clearly faster in a trial: {times}"
    else:
        why = f"in a trial it gave the processor's results, in {times}"
        return Outcome(gpu, True, f"{gpu.name} is used: {why}.")
    return Outcome(gpu, False, f"the processor is used, since {gpu.name} {why}.")
