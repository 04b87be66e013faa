"""A model's process whose GPU is the processor, with the faults that a test writes in a file.

It is the real host and the real model. Only the device's name and the trial's clock are made up.
"""

import json
import os
import time
from pathlib import Path

import llama_cpp

from steprail.assist.llama import backends, model_process
from steprail.assist.llama.gpu_trials import Use
from steprail.assist.llama.host import Host
from steprail.assist.llama.specimen import Result


def install(monkeypatch, host):
    """Models get this module's host, and their trial at the first trace."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setattr(model_process, "HOST", f"pretend_gpu:{host}")
    monkeypatch.setattr(model_process, "TRIAL_AFTER_SECONDS", 0)


class PretendHost(Host):
    def __init__(self, use):
        self._plan = plan = json.loads(Path(os.environ["STEPRAIL_VULKAN"]).read_text())
        with Path(plan["log"]).open("a") as log:
            print(use.name, file=log)
        self._on_gpu = use is Use.VULKAN or (use is Use.BUILT_IN and plan.get("built_in"))
        backends.vulkan_drivers = lambda: [plan.get("driver")]
        backends.add = lambda _: self._meet("start")
        if self._on_gpu:
            backends.gpus = lambda: plan.get("gpus", ["Pretend Graphics"])
            self._before("llama_model_load_from_file", "load")
            self._before("llama_decode", "decode")
        super().__init__(use)

    def _before(self, name, place):
        real = getattr(llama_cpp, name)
        refusal = None if place == "load" else -2
        setattr(llama_cpp, name, lambda *given: refusal if self._meet(place) else real(*given))

    def _meet(self, place):
        """Whether the driver refuses. The plan is read afresh, so that a fault can come later."""
        fault = json.loads(Path(os.environ["STEPRAIL_VULKAN"]).read_text()).get(place)
        if fault == "crash":
            os.abort()
        if fault == "hang":
            time.sleep(600)
        return fault == "refuse"

    def load(self, *arguments):
        super().load(*arguments)
        if self._on_gpu and self._plan.get("impatient"):
            backends.PATIENCE_SECONDS = -5  # The starter's size adds seven.

    def read_specimen(self):
        readings = super().read_specimen().readings
        if self._on_gpu and self._plan.get("wrong"):
            readings = readings[::-1]
        return Result(readings, self._plan.get("seconds", 1) if self._on_gpu else 2)


class PatientHost(Host):
    """For a real device that may take minutes over a batch."""

    def __init__(self, use):
        backends.PATIENCE_SECONDS = 900
        super().__init__(use)
