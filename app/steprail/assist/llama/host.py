"""The helper process's side of `model_process`: it chooses the GPU, and then holds the model."""

import time
from pkgutil import resolve_name
from typing import Any

import llama_cpp as llama

from steprail.assist.llama import backends, gpu_trials, specimen
from steprail.assist.llama.gpu_trials import Gpu, Use
from steprail.domain.trace import digest


class Host:
    """Any other call goes to the runner."""

    def __init__(self, use: Use) -> None:
        self._use = use
        self._runner: Any = None
        if use is Use.NONE:
            backends.forbid_gpu()
        elif use is Use.VULKAN and (library := gpu_trials.vulkan_library()):
            backends.add(library)

    def gpu(self) -> Gpu:
        names = backends.gpus()
        drivers = backends.vulkan_drivers() if names and self._use is Use.VULKAN else []
        return Gpu(" and ".join(names), digest(llama.__version__, repr(drivers))[:16])

    def load(self, runner: str, *arguments: object) -> None:
        self._runner = resolve_name(runner)(*arguments)

    def ready(self) -> None:
        """Nothing: calling it waits until the model has loaded."""

    def read_specimen(self) -> specimen.Result:
        """Another trace goes first, which pages the weights in and leaves nothing in the cache."""
        self.readings(specimen.WARM_UP)
        began = time.perf_counter()
        readings = self.readings(specimen.TRACE)
        return specimen.Result(readings, time.perf_counter() - began)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runner, name)
